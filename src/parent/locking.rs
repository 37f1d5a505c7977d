//! Locks a mutex whether or not a thread has panicked with it.
//!
//! A panic ends the run by its own way, and the other threads must get to write what they have.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
