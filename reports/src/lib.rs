//! The results of a kernlit run, and the reports made from them.
//!
//! This crate knows neither OpenCL nor the test format. Each report is made from a [`Run`] alone,
//! so a run that was read back from JSON gives the same reports as the run itself.
#![forbid(unsafe_code)]

#[warn(missing_docs)]
mod accuracy;
pub mod coverage;
pub mod diff;
mod disagreement;
mod ending;
pub mod html;
mod id;
pub mod json;
pub mod junit;
pub mod merge;
mod mismatch;
#[warn(missing_docs)]
mod model;
pub mod mutation;
mod notices;
#[warn(missing_docs)]
mod sanitizer;
pub mod source_view;
#[warn(missing_docs)]
mod status;
mod sweep;
pub mod terminal;
pub mod text;
#[warn(missing_docs)]
mod triage;

pub use accuracy::LargestError;
pub use ending::Ending;
pub use id::{MatrixValue, TestId};
pub use mismatch::*;
pub use model::*;
pub use sanitizer::*;
pub use status::{Counts, Status};
pub use triage::{Suspect, Triage, TriageExperiment};
