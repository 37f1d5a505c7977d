//! The only code that knows the operating system.
//!
//! The list below is the whole interface that a system must provide. No item in it shows a type of
//! one system, so the rest of kernlit is portable as it stands.

#[cfg(not(unix))]
compile_error!("kernlit's `sys` module is written for Unix-like systems only");

pub mod files;
#[cfg(unix)]
mod unix;

#[cfg(unix)]
use unix as native;

pub use native::host::{
    FileId, FolderAlias, System, ask_to_end, cache_folder, exit_code, on_termination, shell_quoted,
    system, zeros,
};
pub use native::inside_worker::{
    STANDARD_ERROR_PATH, exit_at_once, flush_c_streams, is_worker, link_to_parent, peak_memory,
    without_stdout,
};
pub use native::loader::{
    HOW_TO_INSTALL_A_DRIVER, HOW_TO_INSTALL_OCLGRIND, driver_libraries, is_loaded,
    oclgrind_library, only_driver, with_recorder,
};
pub use native::process::{Link, Readable, WorkerProcess};

/// Variables to set in a worker, each with its value.
pub type Environment = Vec<(std::ffi::OsString, std::ffi::OsString)>;
