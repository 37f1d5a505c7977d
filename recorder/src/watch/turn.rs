//! Queues the recorder's own commands, and waits for them without blocking in the driver.

use super::Driver;
use opencl_sys::*;
use std::ptr::null;
use std::time::{Duration, Instant};

/// How often a wait looks at its events.
pub const POLL: Duration = Duration::from_micros(200);

/// A live queue, and the events that a command in it must wait for.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub driver: Driver,
    pub queue: cl_command_queue,
    pub awaited: &'a [cl_event],
}

/// Calls a `clEnqueue...` of the driver, and gives the event or the error code. Each starts with
/// the queue and ends with the events, so only the arguments in between are given.
macro_rules! enqueue {
    ($turn:expr, $name:ident($($argument:expr),*)) => {{
        let ((count, awaited), mut event) = ($turn.wait_list(), std::ptr::null_mut());
        let call = $turn.driver.0.$name;
        match call.map(|call| call($turn.queue, $($argument,)* count, awaited, &mut event)) {
            Some(CL_SUCCESS) => Ok(event),
            code => Err(code.unwrap_or(CL_INVALID_OPERATION)),
        }
    }};
}
pub(super) use enqueue;

impl Turn<'_> {
    /// The same queue, with other events to wait for.
    pub fn after<'a>(self, awaited: &'a [cl_event]) -> Turn<'a> {
        Turn { awaited, ..self }
    }

    /// The two arguments that give a list of events.
    pub fn wait_list(self) -> (cl_uint, *const cl_event) {
        match self.awaited {
            [] => (0, null()),
            events => (events.len() as cl_uint, events.as_ptr()),
        }
    }

    pub fn flush(self) {
        if let Some(flush) = self.driver.0.clFlush {
            // SAFETY: the queue is live.
            unsafe { flush(self.queue) };
        }
    }

    /// Whether a command of the recorder's ends well within `patience`. It releases the `event`.
    pub fn completes(self, event: cl_event, patience: Duration) -> bool {
        self.flush();
        let is_complete = self.driver.all_complete(&[event], patience);
        self.driver.release_event(event);
        is_complete
    }
}

impl Driver {
    /// Whether all events end well within `patience`.
    pub fn all_complete(self, events: &[cl_event], patience: Duration) -> bool {
        let start = Instant::now();
        events.iter().all(|&event| {
            while self.status(event) > CL_COMPLETE && start.elapsed() <= patience {
                std::thread::sleep(POLL);
            }
            self.status(event) == CL_COMPLETE
        })
    }

    /// The event must be the recorder's own.
    pub fn release_event(self, event: cl_event) {
        if let Some(release) = self.0.clReleaseEvent {
            // SAFETY: the caller has one reference to it, and gives that up.
            unsafe { release(event) };
        }
    }
}
