//! Finds out whether a launch may be waiting for a user event that the application has yet to set.
//!
//! Such a launch is not recorded. Waiting for it could deadlock, reads behind it could outlive the
//! application's memory, and more commands that wait for the event make PoCL abort if that fails.

use super::snapshot::{self, POLL};
use super::{Driver, Enqueue, Recorder};
use opencl_sys::{CL_COMPLETE, CL_SUCCESS, cl_event};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

/// Earlier commands that are still running after this long count as held up.
const PATIENCE: Duration = Duration::from_millis(100);

impl Recorder {
    pub(super) fn may_be_gated(&self, call: &Enqueue) -> bool {
        if self.unset_events.is_empty() {
            return false;
        }
        !(all_complete(call.driver, call.awaited) && queue_drains(call))
    }
}

fn all_complete(driver: Driver, events: &[cl_event]) -> bool {
    let start = Instant::now();
    while events.iter().any(|&it| driver.status(it) != CL_COMPLETE) {
        if start.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(POLL);
    }
    true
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
    let has_drained = all_complete(call.driver, &[marker]);
    snapshot::release(call.driver, marker);
    has_drained
}
