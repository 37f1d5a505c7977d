//! Compares what a launch did with what it should have done.
//!
//! Nothing here needs a device, and nothing here decides a status: the answers are findings.

mod conclusion;
mod conditions;
mod flags;
mod launch;
mod literals;
mod output;
mod proposal;
mod rewriting;

pub use conclusion::{
    ExpectedDigest, RunChecks, agreed_proposals, conclude, input_warnings, nothing_to_differ,
};
pub use conditions::{check_until, final_values};
pub use flags::{broken_flag, broken_flags};
pub use launch::{require_sound, require_within_bounds};
pub use output::{LaunchCheck, OutputCheck, check, is_met, still_blank};
pub use proposal::{Blessing, proposals_for, refusals_for};
