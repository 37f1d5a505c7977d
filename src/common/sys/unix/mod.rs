//! The system interface on Linux, macOS and other Unix-like systems.
//!
//! Calls go through rustix. Only the few that it does not wrap go to the C library directly.

pub mod host;
pub mod inside_worker;
pub mod loader;
pub mod process;
