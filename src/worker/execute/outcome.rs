//! What a worker observed of one build or case, before expectations are applied.

use super::Proposal;
use crate::common::model::SkipReason;
use crate::worker::opencl::DriverError;
use kernlit_parser::{Diagnostic, Span};
use kernlit_reports::{MismatchMap, Status};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// What an outcome means for the worker that reports it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Health {
    #[default]
    Sound,
    /// The verdict stands, but the kernel may have damaged the worker.
    Tainted,
    /// The device failed, perhaps through an earlier case's doing.
    Faulted,
}

/// Where a case's time went.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CaseTimes {
    pub preparing: Duration,
    /// With whatever the driver compiles at launch.
    pub launching: Duration,
    /// The part of `launching` in which the device ran the kernel.
    pub on_device: Duration,
    pub comparing: Duration,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    pub message: String,
    pub detail: String,
    /// 0 if no line is to blame.
    pub line: u32,
    pub warnings: Vec<String>,
    pub mismatches: Vec<MismatchMap>,
    pub rounded_up: bool,
    pub health: Health,
    pub proposals: Vec<Proposal>,
    pub times: CaseTimes,
}

impl Outcome {
    pub fn new(status: Status, message: impl ToString) -> Self {
        Outcome {
            status,
            message: message.to_string(),
            ..Default::default()
        }
    }

    pub fn pass() -> Self {
        Outcome::new(Status::Pass, "")
    }

    /// Adds a paragraph to the detail.
    pub fn add_detail(&mut self, text: &str) {
        if !self.detail.is_empty() {
            self.detail += "\n\n";
        }
        self.detail += text.trim_end();
    }
}

/// Why a case ends before its outputs are compared.
#[derive(Debug)]
pub enum Stop {
    Skip(SkipReason),
    Mistake(Diagnostic),
    Failure {
        span: Span,
        message: String,
        detail: String,
        health: Health,
    },
}

impl Stop {
    pub fn mistake(span: Span, message: impl Into<String>) -> Self {
        Stop::Mistake(Diagnostic::new(span, message))
    }

    pub fn failure(span: Span, message: String) -> Self {
        Stop::Failure {
            span,
            message,
            detail: String::new(),
            health: Health::Sound,
        }
    }

    pub fn driver(span: Span, what: &str, error: DriverError) -> Self {
        let health = if error.is_refusal() {
            Health::Sound
        } else {
            Health::Faulted
        };
        Stop::Failure {
            span,
            message: format!("{what}: {error}"),
            detail: String::new(),
            health,
        }
    }
}

impl From<Diagnostic> for Stop {
    fn from(mistake: Diagnostic) -> Self {
        Stop::Mistake(mistake)
    }
}

impl From<SkipReason> for Stop {
    fn from(reason: SkipReason) -> Self {
        Stop::Skip(reason)
    }
}
