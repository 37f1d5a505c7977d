//! What makes two failures the same one, although their programs differ.

use crate::common::model::protocol::Phase;
use crate::common::model::{BuildProblem, CrashPlace, Finding, Outcome, WorkerFailure};
use crate::parent::judge;
use itertools::Itertools;
use kernlit_sanitizer::Problem;
use std::mem::{Discriminant, discriminant};

#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    /// An output is wrong, or does not stay the same.
    Values,
    /// A line is not printed.
    Silence,
    Sanitizer(Discriminant<Problem>),
    Crash(CrashPlace),
    Hang {
        is_in_build: bool,
    },
    /// The build fails with this error, which has no place in it.
    Rejection(String),
    /// A call of the driver fails with these words.
    DriverError(String),
    /// Any other finding about the kernel, such as a write into a guard.
    Other(Discriminant<Finding>),
}

impl Symptom {
    /// `None` unless the outcome is a failure that a kernel can have.
    pub fn of(outcome: &Outcome) -> Option<Self> {
        Symptom::of_finding(judge::leading_finding(outcome)?)
    }

    /// The sanitizer's findings come in no order that would last.
    pub fn shows_in(&self, outcome: &Outcome) -> bool {
        match self {
            Symptom::Sanitizer(_) => {
                (outcome.findings.iter()).any(|own| Symptom::of_finding(own).as_ref() == Some(self))
            }
            _ => Symptom::of(outcome).as_ref() == Some(self),
        }
    }

    /// Whether only a side that passes can say what is right.
    pub fn needs_right_side(&self) -> bool {
        matches!(self, Symptom::Values | Symptom::Silence)
    }

    fn of_finding(finding: &Finding) -> Option<Self> {
        use Finding::*;
        Some(match finding {
            WrongValues(_)
            | Unsteady(_)
            | Overwritten(_)
            | CheckFailed(_)
            | LoopUnfinished { .. } => Symptom::Values,
            NotPrinted { .. } => Symptom::Silence,
            Sanitizer(found) => Symptom::Sanitizer(discriminant(&found.fault.problem)),
            WorkerFailed(WorkerFailure::Died {
                site,
                is_from_outside: false,
                ..
            }) => Symptom::Crash(site.place()),
            WorkerFailed(WorkerFailure::TimedOut { phase, .. }) => Symptom::Hang {
                is_in_build: matches!(phase, Phase::Building),
            },
            Build {
                problem: BuildProblem::Rejected(_),
                log,
            } => Symptom::Rejection(without_places(
                judge::first_error(log)
                    .or(log.lines().next())
                    .unwrap_or_default(),
            )),
            Build {
                problem: BuildProblem::DriverFailed(failure),
                ..
            } => Symptom::DriverError(failure.text.clone()),
            Driver(call) => Symptom::DriverError(call.failure.text.clone()),
            OutOfBounds(_) | ConstInputChanged(_) | BrokenFlag(_) | Simulator(_)
            | SharedImage(_) | Unportable(_) => Symptom::Other(discriminant(finding)),
            _ => return None,
        })
    }
}

/// Drivers put the place before the word `error` or after it, and a path may have spaces.
fn without_places(error: &str) -> String {
    let is_place = |part: &str| {
        part.trim_end_matches('>')
            .rsplit_once(':')
            .is_some_and(|(_, end)| end.parse::<u32>().is_ok())
    };
    let mut parts = error
        .split(": ")
        .filter(|part| !is_place(part) && *part != "error");
    parts.join(": ")
}

#[test]
fn an_error_is_the_same_wherever_it_stands() {
    for error in [
        "my test.cl:3:9: error: unknown type name 'real'",
        "error: /tmp/a.cl:12:1: unknown type name 'real'",
        "error: a.cl:2:3 <Spelling=b.h:1:9>: unknown type name 'real'",
        "3:9: error: unknown type name 'real'",
    ] {
        assert_eq!(without_places(error), "unknown type name 'real'");
    }
}
