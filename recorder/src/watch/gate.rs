//! Finds out whether a launch may be waiting for a user event that the application has yet to set.
//!
//! Such a launch is not recorded. Waiting for it could deadlock, reads behind it could outlive the
//! application's memory, and more commands that wait for the event make PoCL abort if that fails.

use super::Recorder;
use super::turn::{Turn, enqueue};
use opencl_sys::{CL_INVALID_OPERATION, CL_SUCCESS};
use std::time::Duration;

/// Earlier commands that are still running after this long count as held up.
const PATIENCE: Duration = Duration::from_millis(100);

impl Recorder {
    pub(super) fn may_be_gated(&self, turn: Turn) -> bool {
        if self.unset_events.is_empty() {
            return false;
        }
        !(turn.driver.all_complete(turn.awaited, PATIENCE) && queue_drains(turn))
    }
}

/// Whether the commands that are in the launch's queue already come to an end.
fn queue_drains(turn: Turn) -> bool {
    // SAFETY: the application has just given this queue to the driver.
    let marker = unsafe { enqueue!(turn.after(&[]), clEnqueueMarkerWithWaitList()) };
    marker.is_ok_and(|marker| turn.completes(marker, PATIENCE))
}
