//! Enters a program's mutants in the roll, as places in the user's own files.

use super::roll::{Roll, RollNumber, Whereabouts};
use super::scope::{Candidate, Scope, Standing};
use super::subject::{Listed, Subject};
use crate::common::model::ProgramFile;
use crate::common::sys::files;
use itertools::Itertools;
use kernlit_mutator::Mutant;
use kernlit_reports::mutation::{Fate, LineIndex};
use std::collections::BTreeSet;

/// A mutant that one program is to try.
pub struct Entrant {
    pub number: RollNumber,
    pub mutant: Mutant,
    /// The indices of the cases whose kernels may call its function.
    pub cases: BTreeSet<usize>,
}

pub fn enrol(roll: &mut Roll, subject: &Subject, listed: Listed, scope: &Scope) -> Vec<Entrant> {
    let lists = match listed {
        Listed::Mutants(lists) => lists,
        Listed::Unread(reason) => {
            roll.note_unread(&subject.job.test.name, reason);
            return Vec::new();
        }
    };
    let passing = subject.witnesses.iter().map(|own| own.case_index());
    let passing = BTreeSet::from_iter(passing);
    let mut entrants = Vec::new();
    for list in &lists {
        for file in &list.files {
            for (number, mutant) in enter_file(roll, subject, file, scope) {
                let may_call = |case: &usize| {
                    let called = &list.functions_of_cases[*case];
                    mutant.functions.iter().any(|own| called.contains(own))
                };
                entrants.push(Entrant {
                    number,
                    mutant: mutant.clone(),
                    cases: passing.iter().copied().filter(may_call).collect(),
                });
            }
        }
    }
    entrants.retain(|own| !own.cases.is_empty());
    let entrants = entrants.into_iter().unique_by(|own| own.number);
    entrants
        .inspect(|own| roll.await_verdict(own.number))
        .collect()
}

/// Enters the mutants of one file that are within the scope, and gives those that are to be run.
fn enter_file<'a>(
    roll: &mut Roll,
    subject: &Subject,
    file: &'a ProgramFile,
    scope: &Scope,
) -> Vec<(RollNumber, &'a Mutant)> {
    let test = &subject.job.test;
    let path = test.path_of_source(&file.name);
    scope.note_file(&path, file);
    if file.mutants.is_empty() {
        return Vec::new();
    }
    let name = files::name_from(&subject.settings.root, &path);
    let text = roll.text_of(&name, &path);
    // The compiler may have been given only the end of a test's file, after empty lines.
    let code = file.text.trim_start_matches('\n');
    if !text.ends_with(code) {
        let reason = format!("{name} has changed during the run, or cannot be read");
        roll.note_unread(&test.name, reason);
        return Vec::new();
    }
    let in_file = |offset: usize| offset + text.len() - file.text.len();
    let (lines, mut taken) = (LineIndex::of(&text), Vec::new());
    for mutant in &file.mutants {
        let bytes = in_file(mutant.bytes.start)..in_file(mutant.bytes.end);
        let candidate = Candidate {
            lines: lines.line_at(bytes.start)..=lines.line_at(bytes.end),
            whereabouts: Whereabouts {
                file: name.clone(),
                bytes,
                replacement: mutant.replacement.clone(),
            },
            path: &path,
            mutant,
        };
        if let Some(standing) = scope.standing_of(&candidate) {
            let number = roll.enter(candidate.whereabouts, mutant);
            match standing {
                Standing::Taken => taken.push((number, mutant)),
                Standing::Ignored => roll.note(number, Fate::Ignored),
            }
        }
    }
    taken
}
