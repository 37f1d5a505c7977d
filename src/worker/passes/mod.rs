//! The passes that can instrument a program, one in each file.
//!
//! Each implements [`Pass`], and gets a program and a run of its own. CONTRIBUTING.md shows how to
//! add one.

mod aliases;
pub mod count;
mod mutate;
mod sanitize;

use crate::common::model::{DeviceFacts, PassChoice};
use crate::worker::launch::run::Pass;
use clc::Obstacle;
use clc::tree::Unit;
use kernlit_mutator::UsedKernels;
use mutate::Mutate;
use sanitize::Sanitize;

/// Instruments the program `unit` in the chosen way. `used` are the kernels of the choice's cases.
pub fn apply(
    choice: &PassChoice,
    unit: &Unit,
    used: &UsedKernels,
    device: &DeviceFacts,
) -> Result<Box<dyn Pass>, Obstacle> {
    Ok(match choice {
        PassChoice::Sanitize(checks) => Box::new(Sanitize::new(unit, *checks, device, None)),
        PassChoice::Count => Box::new(count::Count::new(unit)),
        PassChoice::Mutate(program) => Box::new(Mutate::new(unit, &program.form, used, device)?),
    })
}
