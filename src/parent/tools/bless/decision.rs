//! Decides which of the workers' proposals are to be written.
//!
//! A value is written only if all variants, sizes and devices agree on it, and none of them is
//! known to get it wrong.

use super::Remark;
use crate::common::model::Change;
use crate::parent::judge::expectations::DeviceExpectations;
use crate::parent::session::Proposed;
use crate::parent::suite::Suite;
use kernlit_parser::Span;
use kernlit_reports::{Run, Status, TestResult};
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

/// What a change would be written to.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Destination<'a> {
    Header { file: &'a str, span: Span },
    DataFile(PathBuf),
}

/// What the proposals for one target come to, if one at least is a change.
pub struct Decision<'a> {
    /// The first that is a change.
    pub proposed: &'a Proposed,
    /// Those of all cases, variants, sizes and devices that have this expectation.
    pub alike: Vec<&'a Proposed>,
    /// Why it is not to be made.
    pub refusal: Option<String>,
    /// Further lines to show.
    pub details: Vec<String>,
    /// They are shown if it is made.
    pub warnings: Vec<Remark>,
}

/// A case, whatever its matrix values.
#[derive(PartialEq, Eq, Hash)]
struct CaseOfFile<'a> {
    file: &'a str,
    case: u32,
}

/// The cases whose values are not to be taken, because of one of their variants, sizes or devices.
#[derive(Default)]
pub struct Doubts<'a> {
    known_to_fail: HashSet<CaseOfFile<'a>>,
    flaky: HashSet<CaseOfFile<'a>>,
    without_values: HashSet<CaseOfFile<'a>>,
}

impl<'a> Doubts<'a> {
    /// `on_devices` has the expectations of the run's devices.
    pub fn of(run: &'a Run, suite: &'a Suite, on_devices: &[DeviceExpectations]) -> Self {
        let mut doubts = Doubts::default();
        for result in &run.results {
            let cases = match result.status {
                Status::Xfail => &mut doubts.known_to_fail,
                Status::Flaky => &mut doubts.flaky,
                _ if gave_no_values(result) => &mut doubts.without_values,
                _ => continue,
            };
            let (file, case) = (result.file.as_str(), result.case);
            cases.insert(CaseOfFile { file, case });
        }
        // A case that is known to fail is no more to be trusted when it fails in another way.
        for job in &suite.jobs {
            for outline in &job.cases {
                if on_devices
                    .iter()
                    .any(|it| it.has_known_failure(&outline.id))
                {
                    let (file, case) = (job.test.name.as_str(), outline.number);
                    doubts.known_to_fail.insert(CaseOfFile { file, case });
                }
            }
        }
        doubts
    }

    /// Why the values of case number `case` of the test `file` are not to be taken.
    pub fn about(&self, file: &str, case: u32) -> Option<&'static str> {
        let case = CaseOfFile { file, case };
        if self.known_to_fail.contains(&case) {
            Some("it is a known failure; take it out of the baseline or the override first")
        } else if self.flaky.contains(&case) {
            Some("it is flaky, so these may be the values of a run that went wrong")
        } else if self.without_values.contains(&case) {
            Some("another of its variants, sizes or devices gave no values")
        } else {
            None
        }
    }
}

/// One decision for each expectation that is to change, in the order of the files and their lines.
pub fn decide_all<'a>(proposals: &'a [Proposed], doubts: &Doubts) -> Vec<Decision<'a>> {
    let mut by_target: BTreeMap<Destination, Vec<&Proposed>> = BTreeMap::new();
    for proposed in proposals {
        let alike = by_target.entry(target_of(proposed)).or_default();
        alike.push(proposed);
    }
    let mut decisions =
        Vec::from_iter(by_target.values().filter_map(|alike| decide(alike, doubts)));
    decisions.sort_by_key(|it| (&it.proposed.test.name, it.proposed.proposal.span));
    decisions
}

/// Whether the result is of a case that should have run, but never got as far as its outputs.
fn gave_no_values(result: &TestResult) -> bool {
    let failed_to_build = result.whole_file && result.status != Status::Skip;
    failed_to_build || result.observed.unwrap_or(result.status) > Status::Fail
}

fn target_of(proposed: &Proposed) -> Destination<'_> {
    let Proposed { test, proposal, .. } = proposed;
    match proposal.file_to_change() {
        Some(file) => {
            let path = test.folder().join(file);
            Destination::DataFile(crate::common::sys::files::canonical(&path).unwrap_or(path))
        }
        None => Destination::Header {
            file: &test.name,
            span: proposal.span,
        },
    }
}

fn decide<'a>(alike: &[&'a Proposed], doubts: &Doubts) -> Option<Decision<'a>> {
    if !alike.iter().any(|one| one.is_selected) {
        return None;
    }
    let proposed = *alike.iter().find(|it| it.proposal.change != Change::None)?;
    let refused = alike.iter().find_map(|one| match &one.proposal.change {
        Change::Refused(reason) => Some(reason.as_str()),
        _ => None,
    });
    let doubt = |one: &&Proposed| doubts.about(&one.test.name, one.place.case);
    let mut refusal = refused.or_else(|| alike.iter().find_map(doubt));
    let differs = |one: &&Proposed| one.proposal.change != proposed.proposal.change;
    if refusal.is_none() && alike.iter().any(differs) {
        refusal = Some("its variants, sizes or devices disagree on the values");
    }
    Some(Decision {
        proposed,
        refusal: refusal.map(String::from),
        alike: alike.to_vec(),
        details: Vec::new(),
        warnings: Vec::new(),
    })
}
