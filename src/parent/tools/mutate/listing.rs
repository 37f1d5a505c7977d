//! Finds a program's mutants in the user's own files, and enters them in the roll.

use super::roll::{Roll, RollNumber, Whereabouts};
use super::scope::{Candidate, Scope, Standing};
use super::subject::{Listed, Subject};
use crate::common::model::MutantList;
use crate::common::sys::files;
use itertools::Itertools;
use kernlit_mutator::Mutant;
use kernlit_reports::mutation::{Fate, LineIndex, UnreadProgram};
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
            let test = subject.job.test.name.clone();
            if roll.unread.iter().all(|known| known.test != test) {
                roll.unread.push(UnreadProgram { test, reason });
            }
            return Vec::new();
        }
    };
    let passing = BTreeSet::from_iter(subject.witnesses.iter().map(|witness| witness.case_index()));
    let mut entrants = Vec::new();
    for list in &lists {
        for (whereabouts, mutant, standing) in placed(roll, subject, list, scope) {
            let number = roll.enter(whereabouts, mutant);
            let may_call = |case: &usize| {
                let called = &list.functions_of_cases[*case];
                mutant.functions.iter().any(|own| called.contains(own))
            };
            let cases = BTreeSet::from_iter(passing.iter().copied().filter(may_call));
            if standing == Standing::Ignored {
                roll.note(number, Fate::Ignored);
            } else if !cases.is_empty() {
                let mutant = mutant.clone();
                entrants.push(Entrant {
                    number,
                    mutant,
                    cases,
                });
            }
        }
    }
    entrants.into_iter().unique_by(|own| own.number).collect()
}

/// The mutants of `list` that are within the scope.
fn placed<'a>(
    roll: &mut Roll,
    subject: &Subject,
    list: &'a MutantList,
    scope: &Scope,
) -> Vec<(Whereabouts, &'a Mutant, Standing)> {
    let mut all = Vec::new();
    for mutants in list.mutants.chunk_by(|one, next| one.file == next.file) {
        let compiled = &list.files[mutants[0].file];
        let path = files::resolved(&subject.settings.root.join(&compiled.name));
        let known = roll.texts.entry(compiled.name.clone());
        let Some(text) = known.or_insert_with(|| files::read_text(&path).ok()) else {
            continue;
        };
        let (seen, written) = (Text::of(&compiled.text), Text::of(text));
        for mutant in mutants {
            let ends = [mutant.bytes.start, mutant.bytes.end];
            let [Some(start), Some(end)] = ends.map(|offset| written.offset_for(&seen, offset))
            else {
                continue;
            };
            // The pieces of a raw string may have been put together in another way.
            if text.get(start..end) != compiled.text.get(mutant.bytes.clone()) {
                continue;
            }
            let whereabouts = Whereabouts {
                file: compiled.name.clone(),
                bytes: start..end,
                replacement: mutant.replacement.clone(),
            };
            let candidate = Candidate {
                whereabouts: &whereabouts,
                path: &path,
                lines: written.lines.line_at(start)..=written.lines.line_at(end),
                mutant,
            };
            if let Some(standing) = scope.standing_of(&candidate) {
                all.push((whereabouts, mutant, standing));
            }
        }
    }
    all
}

struct Text<'a> {
    whole: &'a str,
    lines: LineIndex<'a>,
}

impl<'a> Text<'a> {
    fn of(whole: &'a str) -> Self {
        let lines = LineIndex::of(whole);
        Text { whole, lines }
    }

    /// Where this file has the byte at `offset` of what the compiler has `seen` of it. That has the
    /// same lines, but may lack a part of one, such as the start of a raw string.
    fn offset_for(&self, seen: &Text, offset: usize) -> Option<usize> {
        let line = seen.lines.line_at(offset);
        let (theirs, own) = (seen.lines.bytes_of(line)?, self.lines.bytes_of(line)?);
        let code = seen.whole[theirs.clone()].trim_start();
        let start = own.start + self.whole[own].rfind(code)?;
        (start + offset).checked_sub(theirs.end - code.len())
    }
}
