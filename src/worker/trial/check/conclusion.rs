//! Draws one outcome from the checks of all of a case's rounds.
//!
//! A kernel that is right with only some of the poisons is not right.

use super::OutputCheck;
use crate::common::model::{Change, Finding, Outcome, Warning};
use kernlit_parser::Case;

const UNSTEADY: &str = "two runs give different values. \
    Does the kernel read an output that has no `arg_in`, read out of bounds, or race?";

/// What one round found: the checks of each launch that ran.
#[derive(Default)]
pub struct RoundChecks {
    pub launches: Vec<Vec<OutputCheck>>,
}

impl RoundChecks {
    pub fn all(&self) -> impl Iterator<Item = &OutputCheck> {
        self.launches.iter().flatten()
    }
}

/// `last` is the final round, which knows best what was never written.
pub fn conclude(case: &Case, mut earlier: Vec<RoundChecks>, mut last: RoundChecks) -> Outcome {
    for round in &earlier {
        refuse_unsteady_proposals(round, &mut last);
    }
    let is_surely_wrong = |round: &RoundChecks| round.all().any(|check| check.is_surely_wrong);
    if last.all().all(|check| check.finding.is_none())
        && let Some(wrong) = earlier.iter().position(is_surely_wrong)
    {
        last = earlier.swap_remove(wrong);
    }
    outcome_of(case, last.launches.into_iter().flatten().collect())
}

fn refuse_unsteady_proposals(earlier: &RoundChecks, last: &mut RoundChecks) {
    for (before, now) in earlier.all().zip(last.launches.iter_mut().flatten()) {
        if let (Some(before), Some(now)) = (&before.proposal, &mut now.proposal)
            && before.change != now.change
            && !before.is_refused()
            && !now.is_refused()
        {
            now.change = Change::Refused(UNSTEADY.into());
        }
    }
}

fn outcome_of(case: &Case, checks: Vec<OutputCheck>) -> Outcome {
    let mut outcome = Outcome::default();
    // The parser has warned of a case that has no `arg_out` at all.
    if !checks.is_empty()
        && checks.iter().all(|check| check.checks_nothing)
        && case.settings.expect_stdout.is_empty()
    {
        outcome.warnings.push(Warning::ChecksNothing(case.span));
    }
    // A `?` differs from nothing, so it cannot meet `expect_test_fail`.
    let is_pending = |check: &OutputCheck| matches!(check.finding, Some(Finding::Pending(_)));
    if case.settings.expect_test_fail && !checks.iter().any(is_pending) {
        let matching = checks.iter().find(|check| check.finding.is_none());
        let finding = matching.map(|check| Finding::UnexpectedMatch(check.span));
        outcome.findings.extend(finding);
        return outcome;
    }
    for check in checks {
        if check.would_take_zeros && !check.checks_nothing {
            outcome.warnings.push(Warning::ZerosWouldPass(check.span));
        }
        outcome.findings.extend(check.finding);
        outcome.proposals.extend(check.proposal);
    }
    outcome
}
