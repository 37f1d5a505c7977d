//! Decides what the journal's word on a task is still worth.
//!
//! When in doubt the task runs again, since a result that is replayed is not checked.

use super::fingerprint;
use super::gathered::CaseReport;
use super::journal::{Earlier, Stamped};
use super::task::Task;
use kernlit_reports::Status;

/// What the journal has for a task. A result that something has changed under is only counted.
pub fn recall(task: Task, report: &mut CaseReport) -> Option<Earlier> {
    let stamped = task.run.journal?.take_earlier(&task.journal_key())?;
    if still_holds(task, &stamped) {
        return Some(stamped.entry);
    }
    if let Earlier::Finished(..) = stamped.entry {
        report.out_of_date += 1;
    }
    None
}

fn still_holds(task: Task, Stamped { entry, fingerprint }: &Stamped<Earlier>) -> bool {
    let Some(contents) = task.contents() else {
        return false;
    };
    // A case that took the machine down must not do so after every boot, and is never a pass.
    let is_in_flight = matches!(entry, Earlier::InFlight);
    if contents.may_lack_some && !is_in_flight && !is_crash(entry) {
        return false;
    }
    if let Some(stored) = fingerprint {
        let now = match entry {
            Earlier::Finished(result, _) => fingerprint::of_result(task, result),
            Earlier::InFlight | Earlier::Sweep(_) => fingerprint::of_task(task),
        };
        return *stored == now.to_string();
    }
    // kernlit 0.1.0 has one digest for the run, which knows of no other file and of no list.
    let is_skip = matches!(entry, Earlier::Finished(result, _) if result.status == Status::Skip);
    let is_unaffected = !contents.uses_other_files()
        && !is_skip
        && task.run.expectations.reason_to_skip(task.id).is_none();
    let is_same_run = task.run.journal.is_some_and(|it| it.began_with_this_run);
    is_same_run && (is_unaffected || is_in_flight || is_crash(entry))
}

fn is_crash(entry: &Earlier) -> bool {
    matches!(entry, Earlier::Finished(result, _) if result.status == Status::Crash)
}
