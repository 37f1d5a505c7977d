//! Runs a case's rounds, and decides which run is reported.
//!
//! Every round must meet the expectation, and the expectation must not follow the fill.

use super::cause::Search;
use crate::common::model::{Fill, Finding, Outcome, StrayRead, Unsteady, UnsteadyCause};
use crate::worker::launch::check::{self, RunChecks};
use crate::worker::launch::fills::{Fills, Region};
use kernlit_parser::{Case, Span};

/// A way to run one case again and again.
pub trait Runs {
    /// Runs the launches in turn, up to the first that fails. An error ends the whole case.
    fn run(&mut self, fills: &Fills) -> Result<RunChecks, Finding>;

    /// Each region that the runs so far have filled, with what a read of it would be.
    fn regions(&self) -> Vec<(Region, StrayRead)>;

    fn uses_local_memory(&self) -> bool {
        self.regions()
            .iter()
            .any(|(region, _)| *region == Region::Local)
    }
}

/// The rounds up to the first that fails, and the fill of the last.
fn until_failure(
    runs: &mut dyn Runs,
    case: &Case,
    count: u32,
) -> Result<(Vec<RunChecks>, Fill), Finding> {
    let mut done: Vec<RunChecks> = Vec::new();
    let mut fill = Fill::of_round(0);
    while needs_another(&done, count) && !done.last().is_some_and(|run| run.has_failed(case)) {
        fill = Fill::of_round(done.len() as u32);
        done.push(runs.run(&Fills::everywhere(fill))?);
    }
    Ok((done, fill))
}

/// Like [`check`], but it looks for no cause, so that the run which has failed is the last.
pub fn check_without_search(
    runs: &mut dyn Runs,
    case: &Case,
    count: u32,
) -> Result<Outcome, Finding> {
    let last = until_failure(runs, case, count)?.0.pop();
    Ok(check::conclude(
        case,
        last.expect("there is at least one round"),
    ))
}

/// The outcome of `count` rounds.
pub fn check(runs: &mut dyn Runs, case: &Case, count: u32) -> Result<Outcome, Finding> {
    let (mut done, fill) = until_failure(runs, case, count)?;
    let input_warnings = check::input_warnings(&done);
    let last = done.pop().expect("there is at least one round");
    let has_failed = last.has_failed(case);
    let changed_expectation = first_change_of_expectation(&done, &last);

    let mut search = Search::new(runs, count);
    let mut outcome = if case.settings.expect_test_fail || last.has_pending() {
        check::conclude(case, last)
    } else if has_failed {
        let (reported, cause) = search.explain_failure(last, fill, &done)?;
        let wrong = reported.outputs().find(|check| check.finding.is_some());
        let span = wrong.map_or(case.span, |check| check.span);
        with_cause(case, reported, span, cause)
    } else if let Some(span) = changed_expectation
        && last.outputs().all(|check| check.finding.is_none())
    {
        // An earlier launch may rightly leave its results in any order.
        let cause = search.cause_of_differences(fill)?;
        let cause = cause.filter(|cause| matches!(cause, UnsteadyCause::Fill { .. }));
        with_cause(case, last, span, cause)
    } else {
        check::conclude(case, last)
    };
    if outcome.largest_error.is_some() {
        for check in done.iter().flat_map(RunChecks::outputs) {
            outcome.add_error(check.largest_error.clone());
        }
    }
    outcome.warnings.extend(input_warnings);
    Ok(outcome)
}

/// The outcome with the values that all rounds agree on. One round could not show that they do.
pub fn bless(runs: &mut dyn Runs, case: &Case, count: u32) -> Result<Outcome, Finding> {
    let mut done = Vec::new();
    for round in 0..count.max(2) {
        done.push(runs.run(&Fills::everywhere(Fill::of_round(round)))?);
    }
    let proposals = check::agreed_proposals(case, &done);
    let last = done.pop().expect("there are at least two rounds");
    let mut outcome = check::conclude(case, last);
    outcome.proposals = proposals;
    Ok(outcome)
}

/// A single round cannot tell a fill from a written value that equals it, so it may get a second.
fn needs_another(done: &[RunChecks], count: u32) -> bool {
    match done {
        [only] if only.outputs().any(|check| check.is_in_doubt) => true,
        _ => done.len() < count as usize,
    }
}

/// The first `arg_out` whose expected values were not the same in every round.
fn first_change_of_expectation(earlier: &[RunChecks], last: &RunChecks) -> Option<Span> {
    for run in earlier {
        let mut pairs = run.expected.iter().zip(&last.expected);
        if let Some((changed, _)) = pairs.find(|(before, now)| before != now) {
            return Some(changed.span);
        }
    }
    None
}

/// The cause, if there is one, goes before the wrong values that it explains.
fn with_cause(case: &Case, run: RunChecks, span: Span, cause: Option<UnsteadyCause>) -> Outcome {
    let mut outcome = check::conclude(case, run);
    if let Some(cause) = cause {
        let unsteady = Unsteady {
            span,
            is_in_expectation: outcome.findings.is_empty(),
            launches: case.launches.len(),
            cause,
        };
        outcome
            .findings
            .insert(0, Finding::Unsteady(unsteady.into()));
    }
    outcome
}
