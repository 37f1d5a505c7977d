//! Compares two runs, test by test.

use crate::terminal::paint;
use crate::text::line;
use crate::{Run, Status, TestResult};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It fails now and did not before, or it now brings the driver down.
    Regression,
    Fix,
    /// Any other change of status, such as a pass that became a skip.
    Other,
    New,
    Missing,
}

#[derive(Debug)]
pub struct Change<'a> {
    pub kind: Kind,
    pub old: Option<&'a TestResult>,
    pub new: Option<&'a TestResult>,
}

pub fn compare<'a>(old: &'a Run, new: &'a Run) -> Vec<Change<'a>> {
    // Two runs on one device each are compared even if those differ: that is how drivers are compared.
    let by_device = old.devices.len() > 1 || new.devices.len() > 1;
    let key = |result: &'a TestResult| (result.key(), by_device.then_some(&result.device));
    let mut unmatched: HashMap<_, _> = old
        .results
        .iter()
        .map(|result| (key(result), result))
        .collect();
    let mut changes = Vec::new();
    for now in &new.results {
        let before = unmatched.remove(&key(now));
        let kind = before.map_or(Some(Kind::New), |before| kind_of_change(before, now));
        changes.extend(kind.map(|kind| Change {
            kind,
            old: before,
            new: Some(now),
        }));
    }
    let missing = old
        .results
        .iter()
        .filter(|result| unmatched.contains_key(&key(result)));
    changes.extend(missing.map(|result| Change {
        kind: Kind::Missing,
        old: Some(result),
        new: None,
    }));
    // A sweep that no longer builds, or a file that no longer parses, fails under a shorter id than it passed under.
    let lost = changes
        .iter()
        .filter(|change| change.kind == Kind::Missing)
        .filter_map(|change| change.old);
    let passed: HashSet<&str> = lost
        .filter(|it| it.status == Status::Pass)
        .flat_map(|it| [it.case_id(), &it.file])
        .collect();
    for change in changes.iter_mut().filter(|change| change.kind == Kind::New) {
        if change
            .new
            .is_some_and(|now| now.status >= Status::Fail && passed.contains(now.id.as_str()))
        {
            change.kind = Kind::Regression;
        }
    }
    changes
}

fn kind_of_change(before: &TestResult, now: &TestResult) -> Option<Kind> {
    // What a baseline made of a result is no change in the code under test.
    let observed = |result: &TestResult| match result.status {
        Status::Xfail => result.observed.unwrap_or(Status::Fail),
        Status::Xpass => Status::Pass,
        status => status,
    };
    match (observed(before), observed(now)) {
        (was, is) if was == is => (before.status != now.status).then_some(Kind::Other),
        (was, is) if is.is_failure() && !was.is_failure() => Some(Kind::Regression),
        (Status::Fail | Status::Error, Status::Crash | Status::Timeout) => Some(Kind::Regression),
        (was, Status::Pass) if was.is_failure() => Some(Kind::Fix),
        _ => Some(Kind::Other),
    }
}

pub fn render(changes: &[Change], name_devices: bool) -> String {
    let headings = [
        (Kind::Regression, "regressions"),
        (Kind::Fix, "fixes"),
        (Kind::Other, "other changes"),
        (Kind::New, "new"),
        (Kind::Missing, "missing"),
    ];
    let (mut text, mut totals) = (String::new(), Vec::new());
    for (kind, heading) in headings {
        let rows: Vec<_> = changes
            .iter()
            .filter(|change| change.kind == kind)
            .map(|it| row(it, name_devices))
            .collect();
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
    let statuses: Vec<_> = change
        .old
        .iter()
        .chain(&change.new)
        .map(|it| paint(it.status, it.status))
        .collect();
    let device = if name_device {
        format!(" on {}", line(&latest.device))
    } else {
        String::new()
    };
    let reason = if latest.message.is_empty() {
        String::new()
    } else {
        format!(": {}", line(&latest.message))
    };
    format!(
        "    {}  {}{device}{reason}\n",
        statuses.join(" -> "),
        line(&latest.id)
    )
}
