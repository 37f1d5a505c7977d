//! Draws one outcome from the checks of a case's runs.
//!
//! A kernel that is right with only some of the fills is not right.

use super::{LaunchCheck, OutputCheck, proposals_for};
use crate::common::model::{Change, Finding, InputChange, Outcome, Proposal, Warning};
use kernlit_parser::{Case, Direction, Span};
use std::collections::HashSet;

const UNSTEADY: &str = "two runs give different values. \
    They may follow an output that has no `arg_in`, local memory or memory out of bounds, or vary \
    by themselves. With values in place of `?`, a run says which";
const CHECK_FAILS: &str =
    "a `check` of its case fails, so the kernel's values are not to be trusted";

/// What one run through a case found: the checks of each launch that ran.
#[derive(Default)]
pub struct RunChecks {
    pub launches: Vec<LaunchCheck>,
    /// For each output whose expected values come from a named buffer, a digest of them.
    pub expected: Vec<ExpectedDigest>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ExpectedDigest {
    pub span: Span,
    pub digest: u64,
}

impl RunChecks {
    pub fn outputs(&self) -> impl Iterator<Item = &OutputCheck> {
        self.launches.iter().flat_map(|launch| &launch.outputs)
    }

    /// Whether the run shows by itself that the case fails.
    pub fn has_failed(&self, case: &Case) -> bool {
        // A `?` differs from nothing, so it cannot meet `expect_test_fail`.
        if case.settings.expect_test_fail && !self.has_pending() {
            self.outputs().any(|check| check.finding.is_none())
        } else {
            self.outputs().any(|check| check.is_surely_wrong)
        }
    }

    pub fn has_pending(&self) -> bool {
        let mut outputs = self.outputs();
        outputs.any(|check| matches!(check.finding, Some(Finding::Pending(_))))
    }

    /// Whether two runs had the same expectations, and missed them in the same way if at all.
    pub fn is_like(&self, other: &RunChecks) -> bool {
        let fingerprint = |check: &OutputCheck| check.fingerprint;
        self.expected == other.expected
            && self
                .outputs()
                .map(fingerprint)
                .eq(other.outputs().map(fingerprint))
    }
}

/// The findings and warnings of the one run that is reported.
pub fn conclude(case: &Case, run: RunChecks) -> Outcome {
    let mut outcome = Outcome::default();
    let is_reversed = case.settings.expect_test_fail && !run.has_pending();
    let checks: Vec<OutputCheck> = run.launches.into_iter().flat_map(|it| it.outputs).collect();
    // The parser has warned of a case that expects nothing at all. It could not see that the kernel
    // lacks the parameter of an `arg_out` in `[config]`.
    let is_known = checks.is_empty() && case.contents(Direction::Out).next().is_none();
    let checks_nothing = !is_known
        && checks.iter().all(|check| check.checks_nothing)
        && case.settings.expect_stdout.is_empty();
    if checks_nothing {
        outcome.warnings.push(Warning::ChecksNothing(case.span));
    }
    if is_reversed {
        let matching = checks.iter().find(|check| check.finding.is_none());
        let finding = matching.map(|check| Finding::UnexpectedMatch(check.span));
        outcome.findings.extend(finding);
        if checks.is_empty() {
            outcome.findings.push(nothing_to_differ(case));
        }
        return outcome;
    }
    for check in checks {
        if check.would_take_zeros && !checks_nothing {
            outcome.warnings.push(Warning::ZerosWouldPass(check.span));
        }
        if check.is_idle_check && !checks_nothing {
            outcome.warnings.push(Warning::IdleCheck(check.span));
        }
        outcome.add_error(check.largest_error);
        outcome.findings.extend(check.finding);
    }
    outcome
}

/// The mistake of a case with `expect_test_fail` whose launches have no output.
pub fn nothing_to_differ(case: &Case) -> Finding {
    let message = "`expect_test_fail` needs an `arg_out` that this kernel has";
    Finding::mistake(case.span, message)
}

/// One warning for each `arg_in` that any run changed.
pub fn input_warnings(runs: &[RunChecks]) -> Vec<Warning> {
    let mut known = HashSet::new();
    let launches = runs.iter().flat_map(|run| &run.launches);
    let changes = launches.flat_map(|launch| &launch.changed_inputs);
    let firsts = changes.filter(|change| known.insert(change.span));
    let warning = |change: &InputChange| Warning::InputChanged(change.clone().into());
    firsts.map(warning).collect()
}

/// What all `runs` agree to propose. The last one knows best what was never written.
pub fn agreed_proposals(case: &Case, runs: &[RunChecks]) -> Vec<Proposal> {
    let Some((last, earlier)) = runs.split_last() else {
        return Vec::new();
    };
    let mut proposals = Vec::new();
    let earlier: Vec<Vec<_>> = earlier.iter().map(|run| run.outputs().collect()).collect();
    for (number, check) in last.outputs().enumerate() {
        let Some(proposed) = &check.proposed else {
            continue;
        };
        let mut proposal = proposed.proposal.clone();
        let agrees = |outputs: &Vec<&OutputCheck>| {
            let theirs = outputs.get(number).and_then(|it| it.proposed.as_ref());
            theirs.is_some_and(|theirs| theirs.proposal.change == proposal.change)
        };
        if let Some(objection) = &proposed.objection {
            proposal.change = Change::Refused(objection.clone());
        } else if !proposal.is_refused() && !earlier.iter().all(agrees) {
            proposal.change = Change::Refused(UNSTEADY.into());
        }
        proposals.push(proposal);
    }
    let is_unmet = |check: &OutputCheck| matches!(check.finding, Some(Finding::CheckFailed(_)));
    // An earlier run's doubt about a value that may be the fill is settled by the last.
    let mut of_earlier = earlier.iter().flatten();
    if last.outputs().any(is_unmet)
        || of_earlier.any(|check| is_unmet(check) && check.is_surely_wrong)
    {
        refuse_for_check(case, &mut proposals);
    }
    proposals
}

/// A failed `check` shows that the kernel is wrong, so none of its values are to be taken. It has
/// also kept any later launch from running, and their outputs are refused with the rest.
fn refuse_for_check(case: &Case, proposals: &mut Vec<Proposal>) {
    let refused = || Change::Refused(CHECK_FAILS.into());
    for proposal in proposals.iter_mut() {
        if proposal.is_to_be_written() {
            proposal.change = refused();
        }
    }
    for proposal in proposals_for(case, refused()) {
        if proposals.iter().all(|known| known.span != proposal.span) {
            proposals.push(proposal);
        }
    }
}
