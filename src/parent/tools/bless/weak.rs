//! Refuses the cases that are empty, and warns of the inputs that no output follows.
//!
//! The variants, sizes and devices that share an expectation are one test, which is weak only
//! where each of them is.

use super::counting::Counter;
use super::decision::Decision;
use super::{Remark, Tests};
use crate::common::model::{Emptiness, InputLine, StrayWrite};
use crate::parent::config::AllowedWarning;
use crate::parent::judge::warnings::WordedWarning;
use crate::parent::session::{CaseSlot, Proposed};
use crate::parent::suite::{CaseOutline, Job};
use itertools::Itertools;
use kernlit_parser::WarningKind;
use std::collections::{HashMap, HashSet};

const MORE_WORK: &str = "give it sizes and values with which the kernel does its work";
const OTHER_RANGE: &str = "the likely cause is the range of its inputs, so give them values for \
    which the outputs differ";
const MORE_USE: &str = "give the case sizes and values with which the kernel uses each input, and \
    no `arg_in` for a buffer that is only written";
const CUT_SHORT: &str = "went wrong with other values for its random inputs, so it is not known \
    which of them the outputs follow";

/// Adds to the `decisions` that are not refused yet. What it finds is said once for each case, so
/// it leaves out the other decisions of a case that it has refused.
pub fn review(decisions: &mut Vec<Decision>, tests: &Tests) {
    let mut outlines = HashMap::new();
    for device in 0..tests.devices.len() {
        for (job, case) in tests.suite.cases_with_jobs() {
            outlines.insert(CaseSlot::of(job, case, device), (job, case));
        }
    }
    let mut reviewer = Reviewer {
        tests,
        outlines,
        counter: Counter::new(tests),
        refused: HashSet::new(),
        warned: HashSet::new(),
    };
    decisions.retain_mut(|decision| decision.refusal.is_some() || reviewer.review(decision));
}

struct Reviewer<'a> {
    tests: &'a Tests<'a>,
    outlines: HashMap<CaseSlot, (&'a Job, &'a CaseOutline)>,
    counter: Counter<'a>,
    refused: HashSet<CaseSlot>,
    warned: HashSet<CaseSlot>,
}

/// Why a case is not blessed.
struct Refusal {
    reason: String,
    advice: String,
}

impl Reviewer<'_> {
    /// Says whether there is still something to do or to say about the decision.
    fn review(&mut self, decision: &mut Decision) -> bool {
        // Several cases may expect one data file.
        let case_of = |one: &&Proposed| (one.place.file, one.place.case);
        let cases = decision.alike.iter().copied().into_group_map_by(case_of);
        for (_, runs) in cases.into_iter().sorted_by_key(|(case, _)| *case) {
            let first = runs[0];
            let (job, case) = self.outlines[&first.place];
            let unused = self.unused_inputs(&runs, case);
            if let Some(refusal) = self.refusal(&runs, case, &unused) {
                if !self.refused.insert(first.place) {
                    return false;
                }
                decision.refusal =
                    Some(format!("{} is refused, since {}", case.id, refusal.reason));
                decision.details = self.counter.missed_branches(job, case, first);
                decision.details.extend(stray_write(&runs, case));
                decision.details.push(refusal.advice);
                return true;
            }
            if !self.allows(case, WarningKind::ChecksNothing) {
                decision.details.extend(constant_output(&runs, case));
            }
            if self.warned.insert(first.place) {
                decision.details.extend(stray_write(&runs, case));
                let warnings = unused
                    .iter()
                    .map(|input| warning(input, case, decision.proposed, first));
                decision.warnings.extend(warnings);
                if runs.iter().any(|run| run.weakness.is_cut_short) {
                    decision.details.push(format!("{} {CUT_SHORT}", case.id));
                }
            }
        }
        true
    }

    fn allows(&self, case: &CaseOutline, kind: WarningKind) -> bool {
        AllowedWarning::covers(&self.tests.settings.terms.allowed, &case.settings, kind)
    }

    /// Those to warn of. A case that is empty gets no such warning.
    fn unused_inputs<'r>(&self, runs: &[&'r Proposed], case: &CaseOutline) -> Vec<&'r InputLine> {
        let all = runs.iter().map(|run| &run.weakness);
        let mut working = all.filter(|weakness| weakness.emptiness.is_none());
        let mut unused = match working.next() {
            Some(first) if !self.allows(case, WarningKind::UnusedInput) => {
                Vec::from_iter(&first.unused_inputs)
            }
            _ => Vec::new(),
        };
        for other in working {
            unused.retain(|input| other.unused_inputs.iter().any(|own| own.span == input.span));
        }
        unused
    }

    fn refusal(
        &self,
        runs: &[&Proposed],
        case: &CaseOutline,
        unused: &[&InputLine],
    ) -> Option<Refusal> {
        let (weakness, mut kind) = (&runs[0].weakness, WarningKind::ChecksNothing);
        let is_empty = runs.iter().all(|run| run.weakness.emptiness.is_some());
        let (reason, other_way) = match weakness.emptiness.filter(|_| is_empty) {
            Some(_) if self.allows(case, kind) => return None,
            Some(Emptiness::AsGiven) => (
                "the kernel left every output as the test gave it".into(),
                "expect `unchanged` or ",
            ),
            Some(Emptiness::FollowsNothing) => {
                let inputs = names(&weakness.unused_inputs);
                let reason = format!("nothing that the kernel wrote follows the random {inputs}");
                (reason, "")
            }
            Some(Emptiness::Constant) => {
                let inputs = names(&weakness.unused_inputs);
                let reason = format!(
                    "every output gets one value throughout, also with another random {inputs}, \
                     so a kernel that stores a constant would pass"
                );
                (reason, "")
            }
            Some(Emptiness::AllNan) => ("every value of its outputs is NaN".into(), ""),
            None if !unused.is_empty() && self.tests.settings.expectations.deny_warnings => {
                kind = WarningKind::UnusedInput;
                let inputs = names(unused.iter().copied());
                let reason = format!("no output follows the random {inputs} (--deny-warnings)");
                (reason, "")
            }
            None => return None,
        };
        let remedy = match weakness.emptiness {
            _ if !is_empty => MORE_USE,
            Some(Emptiness::Constant | Emptiness::AllNan) => OTHER_RANGE,
            _ => MORE_WORK,
        };
        let advice = format!("{remedy}; if it is meant so, {other_way}write `allow: {kind}`");
        Some(Refusal { reason, advice })
    }
}

/// A line about the output that these `runs` expect, if it is constant in each. It is no warning,
/// since an output such as a status may rightly be so.
fn constant_output(runs: &[&Proposed], case: &CaseOutline) -> Option<String> {
    let in_each = runs.iter().map(|run| {
        let mut outputs = run.weakness.constant_outputs.iter();
        outputs.find(|output| output.span == run.proposal.span)
    });
    let output = *in_each.collect::<Option<Vec<_>>>()?.first()?;
    Some(format!(
        "`{}` is {} throughout, also with other random inputs, so {} may not check how it is computed",
        output.name, output.value, case.id
    ))
}

/// A line about the first stray write of any of these `runs`.
fn stray_write(runs: &[&Proposed], case: &CaseOutline) -> Option<String> {
    let mut writes = runs.iter().flat_map(|run| &run.weakness.stray_write);
    let place = match writes.next()? {
        StrayWrite::OutOfBounds(name) => format!("out of the bounds of `{name}`"),
        StrayWrite::IntoConstInput(name) => format!("into the read-only `{name}`"),
    };
    Some(format!(
        "{} wrote {place} with other values within the ranges of its random inputs; mend the \
         kernel, or narrow the `range`",
        case.id
    ))
}

fn names<'a>(inputs: impl IntoIterator<Item = &'a InputLine>) -> String {
    let quoted = inputs.into_iter().map(|input| format!("`{}`", input.name));
    match quoted.unique().collect_vec().as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        only => only.concat(),
    }
}

/// It stands at the input, unless that is in another test than the expectation that is `written`.
fn warning(input: &InputLine, case: &CaseOutline, written: &Proposed, run: &Proposed) -> Remark {
    let words = format!(
        "no output of {} follows `{}`, so a kernel that ignores it would pass; {MORE_USE}",
        case.id, input.name
    );
    Remark {
        span: match run.place.file == written.place.file {
            true => input.span,
            false => written.proposal.span,
        },
        text: WordedWarning::new(WarningKind::UnusedInput, &words).text,
    }
}
