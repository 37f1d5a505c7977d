//! Builds a test's program, and answers questions about it.
//!
//! An option that kernlit adds to a build must never change a verdict.

mod build;
mod built;
mod input;
mod instance;
mod instrumented;
mod judge;
mod log;
mod options;
mod probe;
mod types;

pub use build::build;
pub use built::BuiltProgram;
pub use input::LoadedTest;
pub use instance::{Instance, Instances};
pub use instrumented::{InstrumentedProgram, Instrumenter};
