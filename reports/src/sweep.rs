//! Sums up the results of a *sweep*, which runs one case at many local sizes.
//!
//! A sweep has one result for each size, but people read it as one case. So it gets one status,
//! which is the worst of its results, and one sentence.

use crate::text::counted;
use crate::{Status, TestResult};
use std::cmp::Reverse;

/// A longer list of sizes keeps only its start and its end.
const MAX_LISTED: usize = 10;
/// Each size that fails is a clue to the cause, so a list of those may be longer.
const MAX_FAILURES_LISTED: usize = 40;

/// The results one case at a time: all sizes of a sweep together, and any other result alone.
pub fn by_case(results: &[TestResult]) -> impl Iterator<Item = &[TestResult]> {
    results.chunk_by(|a, b| {
        a.swept_size.is_some() && a.device == b.device && a.case_id() == b.case_id()
    })
}

/// The first result with the worst status. `results` must not be empty.
pub fn worst(results: &[TestResult]) -> &TestResult {
    let worst = results.iter().min_by_key(|result| Reverse(result.status));
    worst.expect("a case has a result")
}

/// Says which sizes have each status, as in `passes at 1, 2, 4 ... 4096; fails at 3, 7`.
pub fn pattern(results: &[TestResult]) -> String {
    let mut clauses = Vec::new();
    for status in Status::ALL {
        let sizes: Vec<&str> = results
            .iter()
            .filter(|result| result.status == status)
            .filter_map(|result| result.swept_size.as_deref())
            .collect();
        if sizes.is_empty() {
            continue;
        }
        let most = if status.is_failure() {
            MAX_FAILURES_LISTED
        } else {
            MAX_LISTED
        };
        clauses.push(format!("{} at {}", verb(status), listed(&sizes, most)));
    }
    let all_trials = results.iter().filter_map(|result| result.trials.as_ref());
    let ran: u64 = all_trials.map(|trials| trials.ran).sum();
    if ran > 0 {
        clauses.push(counted(ran as usize, "trial"));
    }
    clauses.join("; ")
}

fn verb(status: Status) -> &'static str {
    match status {
        Status::Pass => "passes",
        Status::Fail => "fails",
        Status::Error => "is an error",
        Status::Crash => "crashes",
        Status::Timeout => "times out",
        Status::Xpass => "passes unexpectedly",
        Status::Xfail => "fails as expected",
        Status::Flaky => "is flaky",
        Status::Skip => "is skipped",
    }
}

/// Joins the sizes with commas, and leaves out the middle if there are more than `most`.
fn listed(sizes: &[&str], most: usize) -> String {
    if sizes.len() <= most {
        return sizes.join(", ");
    }
    let start = sizes[..most - 4].join(", ");
    let end = sizes[sizes.len() - 2..].join(", ");
    format!("{start} ... {end}")
}
