//! Everything that depends on the operating system. The rest of kernlit is portable.

#[cfg(not(unix))]
compile_error!("kernlit's `platform` module is written for Unix-like systems only");

pub mod files;
mod process;
mod system;

pub use process::*;
pub use system::*;
