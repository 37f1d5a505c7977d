//! A flag that asks everything which waits for a worker to give up.
//!
//! Once it is raised, it stays raised.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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
}
