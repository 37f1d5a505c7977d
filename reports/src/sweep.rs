//! Puts the results of one sweep into one sentence.

use crate::{Status, TestResult};

/// Longer lists of sizes keep their start and their end.
const MAX_LISTED: usize = 10;

/// The results one case at a time: all sizes of a sweep together, any other result alone.
pub fn by_case(results: &[TestResult]) -> impl Iterator<Item = &[TestResult]> {
    results.chunk_by(|a, b| {
        a.swept_size.is_some() && a.device == b.device && a.case_id() == b.case_id()
    })
}

/// The first result with the worst status. `results` is not empty.
pub fn worst(results: &[TestResult]) -> &TestResult {
    results.iter().fold(&results[0], |worst, result| {
        if result.status > worst.status {
            result
        } else {
            worst
        }
    })
}

/// Such as `passes at 1, 2, 4 ... 4096; fails at 3, 7`.
pub fn pattern(results: &[TestResult]) -> String {
    let verbs = [
        "passes",
        "fails",
        "is an error",
        "crashes",
        "times out",
        "passes unexpectedly",
        "fails as expected",
        "is flaky",
        "is skipped",
    ];
    let clause = |(status, verb): (Status, &str)| {
        let at = results.iter().filter(|result| result.status == status);
        let sizes: Vec<&str> = at
            .filter_map(|result| result.swept_size.as_deref())
            .collect();
        // Each size that fails is a clue, so those lists are cut later.
        let most = if status.is_failure() {
            4 * MAX_LISTED
        } else {
            MAX_LISTED
        };
        match sizes.len() {
            0 => None,
            count if count <= most => Some(format!("{verb} at {}", sizes.join(", "))),
            count => Some(format!(
                "{verb} at {} ... {}",
                sizes[..most - 4].join(", "),
                sizes[count - 2..].join(", ")
            )),
        }
    };
    Status::ALL
        .into_iter()
        .zip(verbs)
        .filter_map(clause)
        .collect::<Vec<_>>()
        .join("; ")
}
