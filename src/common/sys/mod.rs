//! The only code that knows the operating system.
//!
//! The list below is the whole interface that a system must provide. No item in it shows a type of
//! one system, so the rest of kernlit is portable as it stands.

pub mod drafts;
pub mod files;
#[cfg(any(windows, test))]
mod muting;
#[cfg(any(windows, test))]
mod powershell;
mod stack;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as native;
#[cfg(windows)]
use windows as native;

pub use files::FileId;
pub use native::debugger::Debugger;
pub use native::host::{
    FolderAlias, ask_to_end, cache_folder, exit_code, on_termination, shell_quoted, system, zeros,
};
pub use native::inside_worker::{
    Link, STANDARD_ERROR_PATH, exit_at_once, flush_c_streams, is_worker, link_to_parent,
    peak_memory, watch_for_crashes, without_stdout,
};
pub use native::loader::{
    HOW_TO_INSTALL_A_DRIVER, HOW_TO_INSTALL_OCLGRIND, driver_libraries, is_loaded,
    oclgrind_library, only_driver, with_recorder,
};
pub use native::process::WorkerProcess;
pub use stack::{LoadedFrame, take_stack};

/// Only Linux has loaders that the recorder knows its way into.
pub const CAN_RECORD: bool = cfg!(target_os = "linux");

/// The most that a worker can have printed to one stream, and its parent not yet read.
pub const MAX_PIPED_BYTES: usize = 2 << 20;

/// The variable that tells a process to be a worker.
const WORKER_MARK: &str = "KERNLIT_WORKER";
/// The only argument of a worker.
const WORKER_ARGUMENT: &str = "--kernlit-worker";
/// A GPU's driver takes up to a second to clear a worker away, and for ever if it is stuck.
const LONGEST_DEATH: std::time::Duration = std::time::Duration::from_secs(5);

/// Variables to set in a worker, each with its value.
pub type Environment = Vec<(std::ffi::OsString, std::ffi::OsString)>;

/// What the system calls itself.
#[derive(Clone, Debug, Default)]
pub struct System {
    /// Such as `Linux`.
    pub name: String,
    /// The kernel's release.
    pub version: String,
    /// The machine's name on its network.
    pub host: String,
}

/// Which of a worker's streams can be read without waiting.
pub struct Readable {
    pub link: bool,
    pub stdout: bool,
    pub stderr: bool,
}
