//! The passes that can instrument a program, one in each file.
//!
//! Each implements [`Pass`], and gets a program and a run of its own. CONTRIBUTING.md shows how to
//! add one.

pub mod count;
mod sanitize;

use crate::common::model::{DeviceFacts, PassChoice};
use crate::worker::launch::run::Pass;
use clc::tree::Unit;

/// Instruments the program `unit` in the chosen way.
pub fn apply(choice: PassChoice, unit: &Unit, device: &DeviceFacts) -> Box<dyn Pass> {
    match choice {
        PassChoice::Sanitize(checks) => Box::new(sanitize::Sanitize::new(unit, checks, device)),
        PassChoice::Count => Box::new(count::Count::new(unit)),
    }
}
