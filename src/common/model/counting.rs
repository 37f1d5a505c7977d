//! What a worker says when it is asked for coverage.

use super::{Finding, NotSanitized};
use kernlit_reports::coverage::Coverage;
use serde::{Deserialize, Serialize};

/// All code of a case's programs, with counts of 0.
#[derive(Debug, Serialize, Deserialize)]
pub struct CodeOutline(pub Result<Coverage, NotCounted>);

/// What one run of a case ran, of the functions that its kernels can reach.
#[derive(Debug, Serialize, Deserialize)]
pub struct CaseCounts(pub Result<Coverage, NotCounted>);

#[derive(Debug, Serialize, Deserialize)]
pub enum NotCounted {
    /// The program cannot be read, or cannot be built with counters. That holds for all its cases.
    Program(NotSanitized),
    Stopped(Box<Finding>),
    /// The case fails with counters, so it may have run other code than it does without them.
    Differs,
}
