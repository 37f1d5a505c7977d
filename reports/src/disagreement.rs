//! Finds the tests that came out differently on different devices.
//!
//! Devices are compared by what happened, before any expectation changed a status. A device that
//! skipped a test does not disagree with any other.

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
    let status_at = |&place: &usize| observed(&run.results[place]);
    let differ = |places: &Vec<usize>| {
        let first = status_at(&places[0]);
        places.iter().any(|place| status_at(place) != first)
    };
    by_test.into_values().filter(differ).collect()
}

fn observed(result: &TestResult) -> Status {
    result.observed.unwrap_or(result.status)
}
