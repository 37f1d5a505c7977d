//! What a task must know when it is one side of a comparison.
//!
//! Two sides agree only if both ran. Whatever kept the other side from that is this side's result.

use super::task::Task;
use crate::common::digest::Digest;
use crate::common::model::{Expected, Finding, OutputUse, SkipReason};
use crate::parent::config::{Comparing, Goal};
use kernlit_reports::Status;
use std::ffi::OsString;

/// What the run's goal means for one task: what is expected, and what becomes of the outputs.
pub fn expected_and_use(task: Task) -> (Expected, OutputUse) {
    match &task.run.settings.terms.goal {
        Goal::Check => (Expected::Header, OutputUse::Checked),
        Goal::Bless => (Expected::DraftHeader, OutputUse::Proposed),
        Goal::FindSkips => (Expected::Header, OutputUse::NotMade),
        Goal::Save(comparison) => (
            Expected::Nothing,
            OutputUse::Saved(saved_outputs(task, comparison)),
        ),
        Goal::Compare(comparison) => {
            let file = saved_outputs(task, comparison);
            let tolerances = comparison.tolerances.clone();
            (Expected::Saved { file, tolerances }, OutputUse::Checked)
        }
    }
}

/// The file that holds the task's outputs. Both sides have the same tests, so they agree on it.
fn saved_outputs(task: Task, comparison: &Comparing) -> OsString {
    let job = task.active.job;
    let size = Digest::default().with(task.size.map_or("", |size| &size.name));
    let mut name = format!(
        "{}-{}-{}-{size}",
        job.file_number, job.variant, task.case.number
    );
    // Each device has the other side run its trials for it, one at a time.
    if task.case.has_trials() {
        name += &format!("-{}", task.run.index);
    }
    comparison.folder.join(name).into()
}

/// Why the task's outputs cannot be compared, if that is known without running it.
pub fn obstacle(task: Task) -> Option<Finding> {
    let goal = &task.run.settings.terms.goal;
    let comparison = goal.comparison()?;
    let skip = |reason: String| Some(Finding::Skipped(SkipReason(reason)));
    if task.case.number == 0 || task.case.settings.expect_test_fail {
        return skip("a build test or an `expect_test_fail` has nothing to compare".into());
    }
    if goal.is_saving() {
        return None;
    }
    let side = &comparison.other_side;
    let Some(theirs) = comparison.results.get(&task.id.to_string()) else {
        return skip(format!("it did not run {side}")).filter(|_| !task.is_for_sizes());
    };
    let status = theirs.observed.unwrap_or(theirs.status);
    finding_from(side, status, &theirs.message, &theirs.detail)
}

/// What it means for this side that the other `side` came to `status`, with these words.
pub fn finding_from(side: &str, status: Status, message: &str, detail: &str) -> Option<Finding> {
    match status {
        Status::Pass => None,
        Status::Skip => Some(SkipReason(format!("{side}: {message}")).into()),
        status => Some(Finding::OtherSideFailed {
            message: format!("{status} {side}: {message}"),
            detail: detail.into(),
            is_mistake: status == Status::Error,
        }),
    }
}

/// A line for a failure's detail, if it has values that come from the other side.
pub fn note_on_values(task: Task, findings: &[Finding]) -> Option<String> {
    let side = &task.run.settings.terms.goal.comparison()?.other_side;
    let has_values = |it: &Finding| matches!(it, Finding::WrongValues(_) | Finding::Overwritten(_));
    let note = format!("what is expected here is what the kernel did {side}");
    findings.iter().any(has_values).then_some(note)
}
