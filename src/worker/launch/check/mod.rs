//! Compares what a launch did with what it should have done.
//!
//! Nothing here needs a device, and nothing here decides a status: the answers are findings.

mod conclusion;
mod conditions;
mod launch;
mod output;
mod proposal;

pub use conclusion::{ExpectedDigest, RunChecks, agreed_proposals, conclude, input_warnings};
pub use conditions::check_until;
pub use launch::{produced, require_sound};
pub use output::{LaunchCheck, OutputCheck, check, never_written, still_blank};
pub use proposal::Blessing;
