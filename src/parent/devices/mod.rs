//! Finds this machine's devices, scores them, and chooses those that a run uses.
//!
//! Every question to a driver goes through a worker, so one that crashes or hangs hides no other.

mod choose;
mod machine;
mod no_device;
mod score;

pub use machine::Machine;
pub use no_device::NoDevice;
pub use score::slower_than_host;
