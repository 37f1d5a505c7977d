//! Finds the cases that expect the same data file as one that is to be blessed.
//!
//! The file is their expectation too, so each of them must have run and must be free of doubt.

use super::decision::Doubts;
use crate::common::dependencies::Role;
use crate::common::model::TestSource;
use crate::common::sys::FileId;
use crate::parent::session::Proposed;
use crate::parent::suite::{Suite, UsedFile};
use kernlit_parser::{Case, Data, Direction};
use std::collections::{BTreeSet, HashMap, HashSet};

/// A case that expects a data file.
struct Sharer<'a> {
    test: &'a str,
    case: u32,
    /// Whether it ran, and so has said what it produces.
    has_run: bool,
    is_meant_to_differ: bool,
}

#[derive(Default)]
pub struct Sharers<'a> {
    /// The cases of the run's test files, by the data file that they expect.
    cases: HashMap<FileId, Vec<Sharer<'a>>>,
    /// For a data file, one test outside the run that expects it.
    outside: HashMap<FileId, String>,
}

impl<'a> Sharers<'a> {
    pub fn among(used: &[UsedFile], suite: &'a Suite, proposals: &[Proposed]) -> Self {
        let taken = HashMap::<_, _>::from_iter(suite.files().map(|test| (&test.name, test)));
        let ran = proposals
            .iter()
            .map(|proposed| (&*proposed.test.name, proposed.place.case));
        let ran = HashSet::from_iter(ran);
        let mut sharers = Sharers::default();
        let mut inside = BTreeSet::new();
        for UsedFile { file, test } in used.iter().filter(|used| used.file.role == Role::Expected) {
            if taken.contains_key(test) {
                inside.insert(test);
            } else if let Some(id) = FileId::of(&file.path) {
                sharers.outside.entry(id).or_insert_with(|| test.clone());
            }
        }
        for name in inside {
            sharers.add_cases(taken[name], &ran);
        }
        sharers
    }

    /// `ran` has the file and the number of each case that ran.
    fn add_cases(&mut self, test: &'a TestSource, ran: &HashSet<(&str, u32)>) {
        let Ok(parsed) = test.parse() else {
            return;
        };
        for case in parsed.file.variants.iter().flat_map(|it| &it.cases) {
            for id in expected_files(test, case) {
                self.cases.entry(id).or_default().push(Sharer {
                    test: &test.name,
                    case: case.number,
                    has_run: ran.contains(&(&test.name, case.number)),
                    is_meant_to_differ: case.settings.expect_test_fail,
                });
            }
        }
    }

    /// Why the data file of `proposed` must stay as it is, for the sake of another case.
    pub fn objection(&self, proposed: &Proposed, doubts: &Doubts) -> Option<String> {
        const NOT_RUN: &str = "it was skipped or left out; bless them together";
        let file = proposed.proposal.file_to_change()?;
        let id = FileId::of(&proposed.test.folder().join(file))?;
        if let Some(test) = self.outside.get(&id) {
            return Some(format!("{test} expects {file} too, and {NOT_RUN}"));
        }
        self.cases.get(&id)?.iter().find_map(|sharer| {
            let Sharer { test, case, .. } = *sharer;
            let reason = if sharer.is_meant_to_differ {
                "it has `expect_test_fail`"
            } else if let Some(doubt) = doubts.about(test, case) {
                doubt
            } else if sharer.has_run {
                return None;
            } else {
                NOT_RUN
            };
            Some(format!(
                "case {case} of {test} expects {file} too, and {reason}"
            ))
        })
    }
}

fn expected_files(test: &TestSource, case: &Case) -> Vec<FileId> {
    let mut ids = Vec::new();
    for contents in case.contents(Direction::Out) {
        if let Data::File(path) = &contents.data {
            ids.extend(FileId::of(&test.folder().join(path)));
        }
    }
    ids
}
