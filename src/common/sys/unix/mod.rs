//! The system interface on Linux, macOS and other Unix-like systems.
//!
//! Calls go through rustix. Only the few that it does not wrap go to the C library directly.

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod crash_handler;
pub mod debugger;
pub mod host;
pub mod inside_worker;
pub mod loader;
pub mod process;
