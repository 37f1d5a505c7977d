//! Finds the mutants of an OpenCL C program, and writes programs that hold them.
//!
//! This crate is a part of kernlit, and its interface may change with any release. It needs no
//! device.
//!
//! A *mutant* is one small wrong change to one of the user's files. It makes one *change* to the
//! tree, or several if it lies in a macro. A program holds many mutants behind *switches*, and a
//! number that the host passes turns one of them on. Only the sanitizer can make such a program
//! whole, since it supplies the switches, and keeps each mutant from harming the device.

#![warn(missing_docs)]

mod change;
mod find;
mod mutant;
mod place;
mod switch;

pub use mutant::{Clue, Mutant, MutantKey, MutantKind};

use clc::Printer;
use clc::tree::Unit;
use place::PlacedMutant;
use std::collections::{BTreeSet, HashMap};

/// All mutants of one program.
pub struct Mutants<'a> {
    unit: &'a Unit,
    all: Vec<PlacedMutant>,
}

/// The kernels that a program's tests use, by their names.
#[derive(Default)]
pub struct UsedKernels {
    /// Those that a case launches.
    pub tested: BTreeSet<String>,
    /// Those that give a case its expected values.
    pub references: BTreeSet<String>,
}

/// A program with mutants.
pub struct Mutated {
    /// It lacks the functions that no used kernel reaches.
    pub source: String,
    /// For each of its marks, the mutants that are reached if that mark is.
    pub marks: Vec<Vec<MutantKey>>,
}

impl<'a> Mutants<'a> {
    /// Finds them all.
    pub fn of(unit: &'a Unit) -> Self {
        let all = place::mutants(unit, find::changes(unit));
        Mutants { unit, all }
    }

    /// Those in code that some kernel reaches. What only a reference reaches is a part of the test,
    /// and has none.
    pub fn list(&self, used: &UsedKernels) -> Vec<Mutant> {
        let kernels = self.unit.functions.iter().filter(|own| own.is_kernel);
        let names = kernels.map(|kernel| &*kernel.name);
        let is_subject =
            |name: &&str| used.tested.contains(*name) || !used.references.contains(*name);
        let reached = self.unit.reached_from(names.filter(is_subject));
        let is_reached = |name: &String| reached.contains(name.as_str());
        let all = self.all.iter().map(|placed| &placed.mutant);
        let listed = all.filter(|mutant| mutant.functions.iter().any(is_reached));
        listed.cloned().collect()
    }

    /// The program with a switch for each of `keys`, whose numbers count from 1.
    pub fn switched(&self, keys: &[MutantKey], used: &UsedKernels) -> Mutated {
        let numbers: HashMap<&MutantKey, u32> = keys.iter().zip(1..).collect();
        let numbered = self.all.iter().filter_map(|placed| {
            let number = numbers.get(&placed.mutant.key)?;
            Some((*number, placed.changes.as_slice()))
        });
        let (mut printer, marks) = switch::put_in(self.unit, numbered.collect());
        self.drop_unused(&mut printer, used);
        let key_of = |number: u32| keys[number as usize - 1];
        let keys_of = |mark: Vec<u32>| mark.into_iter().map(key_of).collect();
        Mutated {
            source: printer.program(),
            marks: marks.into_iter().map(keys_of).collect(),
        }
    }

    /// The program as it is with this one mutant in its source, or with none.
    pub fn pasted(&self, key: Option<MutantKey>, used: &UsedKernels) -> Mutated {
        let mut printer = Printer::new(self.unit);
        let chosen = self
            .all
            .iter()
            .filter(|placed| Some(placed.mutant.key) == key);
        for change in chosen.flat_map(|placed| &placed.changes) {
            change.apply(&mut printer);
        }
        self.drop_unused(&mut printer, used);
        Mutated {
            source: printer.program(),
            marks: Vec::new(),
        }
    }

    /// Some drivers compile every kernel at once, so those that are never launched would cost time.
    fn drop_unused(&self, printer: &mut Printer, used: &UsedKernels) {
        let kernels = used.tested.iter().chain(&used.references);
        let reached = self.unit.reached_from(kernels.map(String::as_str));
        for kernel in self.unit.functions.iter().filter(|own| own.is_kernel) {
            if kernel.body.is_some() && !reached.contains(&*kernel.name) {
                printer.remove(&kernel.tokens);
            }
        }
    }
}
