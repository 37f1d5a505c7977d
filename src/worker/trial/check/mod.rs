//! Compares what a trial did with what it should have done.
//!
//! Nothing here needs a device, and nothing here decides a status: the answers are findings.

mod conclusion;
mod launch;
mod output;
mod proposal;

pub use conclusion::{RoundChecks, conclude};
pub use launch::produced;
pub use output::{OutputCheck, check, never_written};
pub use proposal::Blessing;
