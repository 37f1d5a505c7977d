//! Finds out whether a launch may be waiting for a user event that the application has yet to set.
//!
//! Such a launch is not recorded. Waiting for it could deadlock, reads behind it could outlive the
//! application's memory, and more commands that wait for the event make PoCL abort if that fails.

use super::snapshot::{self, all_complete};
use super::{Enqueue, Recorder};
use opencl_sys::CL_SUCCESS;
use std::ptr::{null, null_mut};
use std::time::Duration;

/// Earlier commands that are still running after this long count as held up.
const PATIENCE: Duration = Duration::from_millis(100);

impl Recorder {
    pub(super) fn may_be_gated(&self, call: &Enqueue) -> bool {
        if self.unset_events.is_empty() {
            return false;
        }
        !(all_complete(call.driver, call.awaited, PATIENCE) && queue_drains(call))
    }
}

/// Whether the commands that are in the launch's queue already come to an end.
fn queue_drains(call: &Enqueue) -> bool {
    let (table, mut marker) = (call.driver.0, null_mut());
    let Some((enqueue, flush)) = table.clEnqueueMarkerWithWaitList.zip(table.clFlush) else {
        return false;
    };
    // SAFETY: the application has just given this queue to the driver.
    unsafe {
        if enqueue(call.queue, 0, null(), &mut marker) != CL_SUCCESS {
            return false;
        }
        flush(call.queue);
    }
    let has_drained = all_complete(call.driver, &[marker], PATIENCE);
    snapshot::release(call.driver, marker);
    has_drained
}
