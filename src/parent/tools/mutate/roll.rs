//! What is known of each mutant so far. Several programs may hold one mutant, and all tell of it here.

use crate::common::sys::files;
use crate::parent::locking::locked;
use kernlit_mutator::{Clue, Mutant};
use kernlit_parser::{Check, Checks};
use kernlit_reports::mutation::{Fate, MutantResult, MutatedFile, MutationReport, UnreadProgram};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

/// A mutant's place in the roll.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RollNumber(usize);

/// Tells a mutant from all others, in the terms of the user's file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Whereabouts {
    pub file: String,
    pub bytes: Range<usize>,
    pub replacement: String,
}

#[derive(Default)]
pub struct Roll {
    /// The text of each file, by its name.
    texts: HashMap<String, Arc<str>>,
    unread: Vec<UnreadProgram>,
    numbers: HashMap<Whereabouts, RollNumber>,
    records: Vec<Mutex<Record>>,
}

struct Record {
    result: MutantResult,
    /// It is dropped once a case reaches the mutant and the clue does not hold there.
    clue: Option<Clue>,
    /// The first of the sanitizer's checks that finds it.
    found_by: Option<Check>,
    /// How many programs are yet to give their verdict on it.
    awaited: usize,
}

/// A fate gives way only to a weightier one.
fn weight(fate: &Fate) -> u8 {
    match fate {
        Fate::NotReached => 0,
        Fate::DoesNotBuild(_) => 1,
        Fate::Survived(_) => 2,
        // The case that could not try it might have caught it.
        Fate::NotTried(_) => 3,
        Fate::Caught(_) | Fate::RanAway(_) => 4,
        Fate::Ignored => 5,
    }
}

impl Roll {
    /// Each file is read once. One that cannot be read has no text.
    pub fn text_of(&mut self, name: &str, path: &Path) -> Arc<str> {
        let read = || files::read_text(path).unwrap_or_default().into();
        self.texts.entry(name.into()).or_insert_with(read).clone()
    }

    pub fn note_unread(&mut self, test: &str, reason: String) {
        if self.unread.iter().all(|known| known.test != test) {
            let test = test.into();
            self.unread.push(UnreadProgram { test, reason });
        }
    }

    /// Adds a mutant, unless another program has done so.
    pub fn enter(&mut self, whereabouts: Whereabouts, mutant: &Mutant) -> RollNumber {
        let entry = self.numbers.entry(whereabouts);
        *entry.or_insert_with_key(|whereabouts| {
            let result = MutantResult {
                bytes: whereabouts.bytes.clone(),
                replacement: whereabouts.replacement.clone(),
                kind: mutant.kind.into(),
                function: mutant.functions[0].clone(),
                fate: Fate::NotReached,
            };
            self.records.push(Mutex::new(Record {
                result,
                clue: mutant.clue.clone(),
                found_by: None,
                awaited: 0,
            }));
            RollNumber(self.records.len() - 1)
        })
    }

    fn record(&self, number: RollNumber) -> MutexGuard<'_, Record> {
        locked(&self.records[number.0])
    }

    pub fn is_caught(&self, number: RollNumber) -> bool {
        self.record(number).result.fate.is_caught()
    }

    pub fn note(&self, number: RollNumber, fate: Fate) {
        let known = &mut self.record(number).result.fate;
        if weight(&fate) > weight(known) {
            *known = fate;
        }
    }

    /// Notes that one more program is to try the mutant.
    pub fn await_verdict(&self, number: RollNumber) {
        self.record(number).awaited += 1;
    }

    pub fn note_verdict(&self, number: RollNumber) {
        self.record(number).awaited -= 1;
    }

    /// Ends a run early. A mutant that has not had all its tries must not be called a survivor.
    pub fn cut_short(&self) {
        for &number in self.numbers.values() {
            if self.record(number).awaited > 0 {
                self.note(number, Fate::NotTried("the run ended early".into()));
            }
        }
    }

    /// Drops the mutant's clue unless it `holds` for a case that has reached the mutant.
    pub fn test_clue(&self, number: RollNumber, holds: impl FnOnce(&Clue) -> bool) {
        self.record(number).clue.take_if(|clue| !holds(clue));
    }

    pub fn note_check(&self, number: RollNumber, check: Check) {
        let found_by = &mut self.record(number).found_by;
        *found_by = Some(found_by.map_or(check, |earlier| earlier.min(check)));
    }

    /// `checks` are those that the user has turned on.
    pub fn into_report(self, checks: Checks) -> MutationReport {
        let mut by_file: BTreeMap<String, Vec<MutantResult>> = BTreeMap::new();
        for (whereabouts, number) in &self.numbers {
            let record = self.record(*number);
            let mut result = record.result.clone();
            if let Fate::Survived(reason) = &mut result.fate {
                let by_sanitizer = record.found_by.map(|check| only_by(check, checks));
                *reason = by_sanitizer.or_else(|| record.clue.as_ref().map(words_for));
            }
            by_file
                .entry(whereabouts.file.clone())
                .or_default()
                .push(result);
        }
        let files = by_file.into_iter().map(|(name, mut mutants)| {
            mutants.sort_by_cached_key(|own| {
                (own.bytes.start, own.bytes.end, own.replacement.clone())
            });
            let text = self.texts[&name].to_string();
            (name, MutatedFile { text, mutants })
        });
        MutationReport {
            files: files.collect(),
            unread: self.unread,
            caveats: Vec::new(),
        }
    }
}

fn only_by(check: Check, turned_on: Checks) -> String {
    let name = check.name();
    match turned_on.is_empty() {
        true => format!("only --sanitize catches this, with its check `{name}`"),
        false => format!("only the check `{name}` finds this"),
    }
}

fn words_for(clue: &Clue) -> String {
    match clue {
        Clue::Zero(name) => format!("`{name}` is 0 in every case"),
        Clue::One(name) => format!("`{name}` is 1 in every case"),
        Clue::Equal(one, other) => format!("`{one}` and `{other}` are always equal"),
        Clue::OneGroup(axis) => format!("every case has one work-group along dimension {axis}"),
        Clue::SameSizes(one, other) => {
            format!("dimensions {one} and {other} always have the same sizes")
        }
    }
}
