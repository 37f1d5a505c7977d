//! Compares two runs, test by test.
//!
//! Regressions and fixes are judged by what happened, not by what a baseline made of it. A test
//! that the old run lacks is a regression if it fails and nothing expects that.

use crate::terminal::{paint, short_line};
use crate::text::line;
use crate::{Run, Status, TestResult};
use itertools::Itertools;
use std::collections::HashMap;

/// How a test differs between two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The test fails now and did not before, or its failure has become a crash or a timeout.
    Regression,
    /// The test failed before and passes now.
    Fix,
    /// Any other change of status, such as a pass that became a skip.
    Other,
    /// Only the new run has the test, and it has no unexpected failure.
    New,
    /// Only the old run has the test.
    Missing,
}

/// One test that differs between two runs.
#[derive(Debug)]
pub struct Change<'a> {
    pub kind: Kind,
    pub old: Option<&'a TestResult>,
    pub new: Option<&'a TestResult>,
}

/// The changes from `old` to `new`, in the order of the new run, and then the missing tests.
pub fn compare<'a>(old: &'a Run, new: &'a Run) -> Vec<Change<'a>> {
    // Two runs on one device each are matched even if the devices differ, so that people can
    // compare two drivers.
    let by_device = old.devices.len() > 1 || new.devices.len() > 1;
    let key = |result: &'a TestResult| (result.key(), by_device.then_some(&result.device));
    let old_results = old.results.iter();
    let mut unmatched: HashMap<_, _> = old_results.map(|before| (key(before), before)).collect();

    let mut changes = Vec::new();
    for now in &new.results {
        let old = unmatched.remove(&key(now));
        let kind = match old {
            Some(before) => kind_of_change(before, now),
            None if now.status >= Status::Fail => Some(Kind::Regression),
            None => Some(Kind::New),
        };
        let new = Some(now);
        changes.extend(kind.map(|kind| Change { kind, old, new }));
    }
    for before in &old.results {
        if unmatched.contains_key(&key(before)) {
            changes.push(Change {
                kind: Kind::Missing,
                old: Some(before),
                new: None,
            });
        }
    }
    changes
}

/// The status that a result would have if no failure had been expected.
fn without_expectation(result: &TestResult) -> Status {
    match result.status {
        Status::Xfail => result.observed.unwrap_or(Status::Fail),
        Status::Xpass => Status::Pass,
        status => status,
    }
}

fn kind_of_change(before: &TestResult, now: &TestResult) -> Option<Kind> {
    match (without_expectation(before), without_expectation(now)) {
        (was, is) if was == is => (before.status != now.status).then_some(Kind::Other),
        (was, is) if is.is_failure() && !was.is_failure() => Some(Kind::Regression),
        (Status::Fail | Status::Error, Status::Crash | Status::Timeout) => Some(Kind::Regression),
        (was, Status::Pass) if was.is_failure() => Some(Kind::Fix),
        _ => Some(Kind::Other),
    }
}

/// Lists the changes kind by kind for a terminal, and ends with the number of each kind.
pub fn render(changes: &[Change], name_devices: bool) -> String {
    let headings = [
        (Kind::Regression, "regressions"),
        (Kind::Fix, "fixes"),
        (Kind::Other, "other changes"),
        (Kind::New, "new"),
        (Kind::Missing, "missing"),
    ];
    let mut text = String::new();
    let mut totals = Vec::new();
    for (kind, heading) in headings {
        let of_kind = changes.iter().filter(|change| change.kind == kind);
        let rows = Vec::from_iter(of_kind.map(|change| row(change, name_devices)));
        if !rows.is_empty() {
            text += &format!("{heading}:\n{}\n", rows.concat());
        }
        totals.push(format!("{heading}: {}", rows.len()));
    }
    text + &totals.join(", ") + "\n"
}

fn row(change: &Change, name_device: bool) -> String {
    let Some(latest) = change.new.or(change.old) else {
        return String::new();
    };
    let both = [change.old, change.new].into_iter().flatten();
    let mut statuses = both.map(|result| paint(result.status, result.status));
    let mut row = format!("    {}  {}", statuses.join(" -> "), line(&latest.id));
    if name_device {
        row += &format!(" on {}", line(&latest.device));
    }
    if !latest.message.is_empty() {
        row += &format!(": {}", short_line(&latest.message));
    }
    row + "\n"
}
