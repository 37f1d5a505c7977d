//! Runs declarative OpenCL kernel tests: `.cl` files whose header gives the inputs and the expected outputs.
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

mod bless;
mod cli;
mod compare;
mod config;
mod data;
mod devices;
mod digest;
mod discover;
mod dispatch;
mod error;
mod execute;
mod expression;
mod files;
mod harness;
mod journal;
mod judge;
mod opencl;
mod parallel;
mod plan;
mod platform;
mod runner;
mod selftest;
mod skeleton;
mod suite;
mod test_source;
mod worker;

#[doc(hidden)]
pub use cli::main as command_line;
pub use error::{Error, ErrorKind};
pub use kernlit_reports::{Counts, Device, Run, Status, TestResult};
pub use runner::Runner;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
