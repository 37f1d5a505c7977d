//! The results of a kernlit run, and the reports made from them.
//!
//! This crate knows neither OpenCL nor the test format.
#![forbid(unsafe_code)]

pub mod diff;
pub mod html;
pub mod json;
pub mod junit;
pub mod merge;
mod model;
mod status;
mod sweep;
pub mod terminal;
pub mod text;

pub use model::*;
pub use status::{Counts, Status};
