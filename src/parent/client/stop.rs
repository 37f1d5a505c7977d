//! A flag that asks everything which waits to give up.
//!
//! Once it is raised, it stays raised.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How often a wait looks at the flag.
pub const STOP_CHECK: Duration = Duration::from_millis(25);
/// How long a read or a write may go on after the flag is raised, before it counts as stuck.
const GRACE: Duration = Duration::from_secs(1);

/// Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct StopFlag {
    own: Arc<AtomicBool>,
    outer: Option<Arc<StopFlag>>,
}

impl StopFlag {
    /// A new flag that also counts as raised whenever this one is. Raising it leaves this one down.
    pub fn inner(&self) -> Self {
        StopFlag {
            own: Arc::default(),
            outer: Some(self.clone().into()),
        }
    }

    pub fn raise(&self) {
        self.own.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.own.load(Ordering::Relaxed)
            || self.outer.as_ref().is_some_and(|outer| outer.is_raised())
    }

    /// Does `work`, which may block for ever, as on a pipe that nobody has open. `None` means that
    /// the flag was raised and the work is stuck. It is then left to end with the process.
    pub fn unless_stuck<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (sender, done) = mpsc::channel();
        let thread = std::thread::spawn(move || drop(sender.send(work())));
        let value = self.wait_for(&done);
        // With the flag down, only a panic leaves the wait without a value.
        if value.is_none()
            && !self.is_raised()
            && let Err(panic) = thread.join()
        {
            std::panic::resume_unwind(panic);
        }
        value
    }

    /// Waits for a value, but only for a moment more once the flag is raised.
    pub fn wait_for<T>(&self, receiver: &Receiver<T>) -> Option<T> {
        let mut last_seen_down = Instant::now();
        while !self.is_raised() || last_seen_down.elapsed() < GRACE {
            match receiver.recv_timeout(STOP_CHECK) {
                Ok(value) => return Some(value),
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) if self.is_raised() => {}
                Err(RecvTimeoutError::Timeout) => last_seen_down = Instant::now(),
            }
        }
        None
    }
}
