//! Finds the tests that came out differently on different devices.
//!
//! Devices are compared by what happened, before any expectation changed a status. Two that fail
//! with different values disagree too. A device that skipped a test disagrees with no other.

use crate::id::ResultKey;
use crate::{Run, Status, TestResult};
use std::collections::BTreeMap;

/// For each such test, in the order of the ids, the places of its results in `run.results`.
pub(crate) fn find(run: &Run) -> Vec<Vec<usize>> {
    if run.devices.len() < 2 {
        return Vec::new();
    }
    // The printed id gives the order, and the key keeps apart two tests whose ids print alike.
    let mut by_test: BTreeMap<(&str, ResultKey), Vec<usize>> = BTreeMap::new();
    for (place, result) in run.results.iter().enumerate() {
        if observed(result) != Status::Skip {
            let test = (result.id.as_str(), result.key());
            by_test.entry(test).or_default().push(place);
        }
    }
    let differ = |places: &Vec<usize>| {
        let first = &run.results[places[0]];
        let mut others = places[1..].iter().map(|&place| &run.results[place]);
        others.any(|other| observed(other) != observed(first) || values_differ(first, other))
    };
    by_test.into_values().filter(differ).collect()
}

/// Whether the results at `places`, which disagree, all had the same status.
pub(crate) fn is_only_in_values(run: &Run, places: &[usize]) -> bool {
    let status_at = |&place: &usize| observed(&run.results[place]);
    let first = status_at(&places[0]);
    places.iter().all(|place| status_at(place) == first)
}

fn observed(result: &TestResult) -> Status {
    result.observed.unwrap_or(result.status)
}

/// Other failures are in a driver's own words, which differ even where the devices agree.
fn values_differ(one: &TestResult, other: &TestResult) -> bool {
    if let (Some(one), Some(other)) = (&one.values_digest, &other.values_digest) {
        return one != other;
    }
    // An older report has no digests, but its maps and messages show most differences.
    let has_values =
        |result: &TestResult| result.values_digest.is_some() || !result.mismatches.is_empty();
    let has_wrong_values = has_values(one) || has_values(other);
    has_wrong_values && (one.mismatches != other.mismatches || one.message != other.message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, MismatchMap};

    fn failure(message: &str, wrong: &[u64]) -> TestResult {
        let map = MismatchMap {
            wrong: wrong.into(),
            ..Default::default()
        };
        TestResult {
            status: Status::Fail,
            message: message.into(),
            mismatches: Vec::from_iter((!wrong.is_empty()).then_some(map)),
            ..Default::default()
        }
    }

    fn disagree(one: TestResult, other: TestResult) -> bool {
        let run = Run {
            devices: vec![Device::default(); 2],
            results: vec![one, other],
            ..Default::default()
        };
        find(&run) == [[0, 1]]
    }

    #[test]
    fn two_failures_disagree_in_their_values_but_not_in_a_driver_s_words() {
        let got_two = || failure("got 2", &[1, 0]);
        assert!(!disagree(got_two(), got_two()));
        assert!(disagree(got_two(), failure("got 3", &[1, 0])));
        assert!(disagree(got_two(), failure("got 2", &[0, 1])));
        assert!(disagree(failure("the build failed", &[]), got_two()));
        assert!(!disagree(
            failure("no `;`", &[]),
            failure("`;` expected", &[])
        ));
    }
}
