//! The ways in which a build can end otherwise than its test expects.
//!
//! Each is a finding, so no case of such a program runs.

use super::DriverFailure;
use kernlit_parser::Span;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BuildProblem {
    /// The driver failed before its compiler could judge the program.
    DriverFailed(DriverFailure),
    Rejected(DriverFailure),
    /// It failed because this `#include` finds the test itself.
    IncludesItself(String),
    /// It built under `expect_build_fail`.
    Accepted,
    /// It failed under `expect_build_fail`, but for want of the included file with this name.
    MissingInclude(String),
    /// It failed under `expect_build_fail`, but because an included file cannot be read as source.
    UnreadableInclude,
    /// It failed under `expect_build_fail`, but because the driver cannot work here.
    DriverUnable(DriverFailure),
    /// It failed under `expect_build_fail`, but so would any program with these options.
    NothingBuilds(DriverFailure),
    /// This `expect_build_log` matches only the names of files, or the options, in the log.
    OnlyEchoMatches {
        span: Span,
        pattern: String,
    },
    /// The log does not match this `expect_build_log`.
    OtherLog {
        span: Span,
        pattern: String,
    },
}
