//! What the parent asks of the sanitizer, and what a worker says back.

use kernlit_parser::Checks;
use kernlit_sanitizer::Fault;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// Asks for an instrumented program beside the plain one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instrumenting {
    pub checks: Checks,
    /// The absolute path at which its source is to be saved.
    pub kept_source: Option<OsString>,
}

/// One faulty place that the sanitizer found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SanitizerFault {
    /// It may be a reference.
    pub kernel: String,
    /// The launch's number from 1, if the case has several.
    pub launch: Option<usize>,
    pub fault: Fault,
    /// How many places that come after it are not reported.
    pub places_left_out: usize,
}

/// Why a case did not run under the sanitizer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum NotSanitized {
    /// The program is a binary or SPIR-V.
    NoSource,
    /// The device is Oclgrind, which would take the sanitizer's own accesses for races.
    Simulator,
    /// The source cannot be instrumented, or the launch cannot be checked, for this reason.
    Obstacle(String),
    /// The driver does not build the instrumented program, and gives this log.
    Rejected(String),
    /// The instrumented run ended so, and the plain one did not.
    Stopped(Box<super::Finding>),
}
