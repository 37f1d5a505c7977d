//! The system interface on Windows.
//!
//! Calls go through the standard library where it has them, and through windows-sys otherwise.

pub mod debugger;
pub mod host;
pub mod inside_worker;
pub mod loader;
pub mod process;
mod process_end;
mod streams;

use std::io;

/// The result of a call that gives zero for a failure.
fn checked(has_succeeded: windows_sys::core::BOOL) -> io::Result<()> {
    match has_succeeded {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
