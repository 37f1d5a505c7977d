//! Lists the mutants of a variant's programs, and tells which kernels some cases use.
//!
//! It builds nothing of the test, so it also serves for one that the device or a list skips.

use super::build::{self, Recipe};
use super::joined::{Joined, JoinedFile};
use super::{LoadedTest, SourceReader};
use crate::common::model::{Finding, MutantList, MutantLists, ProgramChoice, ProgramFile};
use crate::worker::launch::run::OpenDevice;
use clc::tree::Unit;
use itertools::Itertools;
use kernlit_mutator::{Mutants, UsedKernels};
use kernlit_parser::{Case, Data, Direction};
use std::collections::BTreeSet;
use std::path::Path;

pub fn used_kernels<'a>(cases: impl IntoIterator<Item = &'a Case>, unit: &Unit) -> UsedKernels {
    let kernels = unit.functions.iter().filter(|function| function.is_kernel);
    let only = kernels.map(|kernel| &*kernel.name).all_equal_value().ok();
    let mut used = UsedKernels::default();
    for case in cases {
        for launch in &case.launches {
            let named = launch.kernel.as_ref().map(|name| name.value.as_str());
            used.tested.extend(named.or(only).map(String::from));
        }
        for expected in case.contents(Direction::Out) {
            if let Data::Reference(kernel) = &expected.data {
                used.references.insert(kernel.value.clone());
            }
        }
    }
    used
}

/// `home` is the user's working directory.
pub fn list_mutants(
    device: &OpenDevice,
    test: &LoadedTest,
    choice: ProgramChoice,
    home: &Path,
    reader: &mut SourceReader,
) -> MutantLists {
    let variant = &test.parsed.file.variants[choice.variant];
    let list_of = |added: &String| {
        let recipe = Recipe::of_choice(device, test, choice, added, home)?;
        if variant.config.expect_build_fail {
            return Ok(without_mutants(&test.source.name, &recipe.joined));
        }
        let list_in = |unit: &Unit| list(unit, &variant.cases, &recipe.joined);
        let read = reader.read_recipe(&test.source, device, &recipe, |program, answers| {
            clc::parse(program, answers, list_in)
        });
        read.map_err(Finding::NotSanitized)
    };
    let all_options = build::all_added_options(variant, choice);
    MutantLists(all_options.iter().map(list_of).collect())
}

/// A program that must not build has no mutants, but its files are tested all the same.
fn without_mutants(own_name: &str, joined: &Joined) -> MutantList {
    let names = joined.files.iter().map(|file| file.name.as_str());
    let named = |name: &str| ProgramFile {
        name: name.into(),
        ..ProgramFile::default()
    };
    MutantList {
        files: names.chain([own_name]).map(named).collect(),
        functions_of_cases: Vec::new(),
    }
}

fn list(unit: &Unit, cases: &[Case], joined: &Joined) -> MutantList {
    let mut by_file = Mutants::of(unit).list(&used_kernels(cases, unit));
    let mut files = Vec::new();
    for (index, file) in unit.files.iter().enumerate() {
        let mut mutants = Vec::from_iter(by_file.extract_if(.., |mutant| mutant.file == index));
        let is_same = |other: &&JoinedFile| other.source_file() == *file;
        let text = match joined
            .files
            .iter()
            .find(is_same)
            .and_then(|own| own.holder.as_ref())
        {
            _ if mutants.is_empty() => "",
            Some(holder) => {
                // No one stretch of the file gives what runs from one raw string into the next.
                mutants.retain_mut(|own| holder.move_into(&mut own.bytes));
                &holder.text
            }
            None => &file.text,
        };
        let lines_among = |all: &[(u32, u32)]| {
            let own = all.iter().filter(|(file, _)| *file as usize == index);
            own.map(|(_, line)| *line as usize).collect()
        };
        files.push(ProgramFile {
            name: file.name.clone(),
            text: text.into(),
            mutants,
            built_lines: lines_among(&unit.lines.taken),
            left_out_lines: lines_among(&unit.lines.left_out),
        });
    }
    let functions_of = |case: &Case| -> BTreeSet<String> {
        let used = used_kernels([case], unit);
        let reached = unit.reached_from(used.tested.iter().map(String::as_str));
        reached.into_iter().map(String::from).collect()
    };
    MutantList {
        files,
        functions_of_cases: cases.iter().map(functions_of).collect(),
    }
}
