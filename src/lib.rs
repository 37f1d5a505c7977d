//! Runs declarative OpenCL kernel tests: `.cl` files whose header gives the inputs and the
//! expected outputs.
//!
//! To make each case a test under `cargo test` and `cargo nextest run`, add a test target with
//! `harness = false` and this `main`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     kernlit::Runner::new().path("tests/cl").harness()
//! }
//! ```
//!
//! To get the results as data, use [`Runner::run`]. Either way the drivers are loaded in child
//! processes, which are copies of your own executable, so no `kernlit` needs to be installed.
#![warn(missing_docs)]

mod common;
mod parent;
mod worker;

pub use kernlit_reports::{Counts, Device, Run, Status, TestResult};
#[doc(hidden)]
pub use parent::cli::main as command_line;
pub use parent::error::{Error, ErrorKind};
pub use parent::library::runner::Runner;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
