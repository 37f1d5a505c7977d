//! Builds a test's program, and answers questions about it.
//!
//! An option that kernlit adds to a build must never change whether it ends as expected.

mod accepted;
mod barriers;
mod build;
mod built;
mod doubles;
mod expected;
mod flat;
mod headless;
mod input;
mod instance;
mod instrumented;
mod joined;
mod log;
mod mutants;
mod needs;
mod options;
mod outline;
mod probe;
mod reader;
mod ready;
mod source_types;
mod survey;
mod transcribed;
mod types;
mod undefined;

pub use accepted::ProgramNames;
pub use flat::flattened;
pub use input::LoadedTest;
pub use instrumented::InstrumentedProgram;
pub use mutants::list_mutants;
pub use needs::KernelNeeds;
pub use outline::outline;
pub use reader::SourceReader;
pub use ready::{ReadyProgram, ReadyVariant};
pub use survey::survey;
pub use transcribed::transcribed;
