//! Which passes the parent asks for, and what a worker says back.

use super::MutantProgram;
use kernlit_parser::{Checks, Span};
use kernlit_sanitizer::{Fault, GapReason};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// Asks for one instrumented program for each pass, beside the plain one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Instrumenting {
    pub passes: Vec<PassChoice>,
    /// The checks that the user has turned on. The source is read for what they need to know of it.
    pub checks: Checks,
    /// The absolute path, without its ending, at which their sources are to be saved.
    pub kept_source: Option<OsString>,
}

impl From<PassChoice> for Instrumenting {
    fn from(only: PassChoice) -> Self {
        Instrumenting {
            passes: vec![only],
            ..Default::default()
        }
    }
}

/// A *pass* is one way to instrument a program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PassChoice {
    Sanitize(Checks),
    /// It fills [`super::Outcome::coverage`]. A case that it cannot count keeps its status.
    Count,
    /// It must be the only one, and the point must choose a mutant.
    Mutate(MutantProgram),
}

impl PassChoice {
    /// The indices of the cases that its program is for. It is empty if that is for all.
    pub fn cases(&self) -> &[usize] {
        match self {
            PassChoice::Mutate(program) => &program.cases,
            PassChoice::Sanitize(_) | PassChoice::Count => &[],
        }
    }

    /// What follows the test's name in the name of the instrumented source.
    pub fn ending(&self) -> &'static str {
        match self {
            PassChoice::Sanitize(_) => "sanitized",
            PassChoice::Count => "counted",
            PassChoice::Mutate(_) => "mutated",
        }
    }
}

/// A program with its includes and macros expanded, which can be parsed without its driver.
#[derive(Debug, Serialize, Deserialize)]
pub struct Expanded(pub Result<String, NotSanitized>);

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

/// One image that a launch gives both to a `read_only` and to a `write_only` parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SharedImage {
    /// The argument of `writer`.
    pub span: Span,
    /// That of `reader`.
    pub readers_span: Span,
    pub kernel: String,
    pub reader: String,
    pub writer: String,
}

/// Why a case did not run under the sanitizer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum NotSanitized {
    /// The program is a binary or SPIR-V.
    NoSource,
    /// The device is Oclgrind, which would take the sanitizer's own accesses for races.
    Simulator,
    /// The checks did not fit the kernel. They have learnt from that, so the case runs again.
    MustRepeat,
    /// The source cannot be instrumented, or the launch cannot be checked, for this reason.
    Obstacle(String),
    /// For this reason, some place of the kernel has no check that would stop a mutant.
    Unguarded(GapReason),
    /// The driver does not build the instrumented program, and gives this log.
    Rejected(String),
    /// The instrumented run ended so, and the plain one did not.
    Stopped(Box<super::Finding>),
}
