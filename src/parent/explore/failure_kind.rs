//! Tells whether two trials fail in the same way.
//!
//! Shrinking must not slip from the failure that was found to another, which may be far less
//! interesting. So a kind has the check that failed and its place, but none of its figures.

use crate::common::model::{CrashPlace, Distance, Finding, Outcome, UnsteadyCause, WorkerFailure};
use crate::parent::judge;
use kernlit_parser::{Check, Span};
use kernlit_sanitizer::Location;
use std::mem::{Discriminant, discriminant};

#[derive(Clone, Debug, PartialEq)]
pub enum FailureKind {
    /// An output or a `check` is wrong. An infinity or a NaN is another fault than a wrong number.
    Wrong {
        span: Span,
        is_finite: bool,
    },
    /// The result at this place follows memory that the test did not give.
    StrayRead(Span),
    Sanitizer(Check, Location),
    /// The simulator's report names this line.
    Simulator(Option<u32>),
    Timeout,
    Crash(CrashPlace),
    /// Any other finding, with its place if it has one.
    Other(Discriminant<Finding>, Option<Span>),
}

impl FailureKind {
    /// `None` for a pass or a skip.
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let lead = judge::leading_finding(outcome)?;
        if !judge::status(outcome).is_failure() {
            return None;
        }
        Some(match lead {
            Finding::Unsteady(found) => match (&found.cause, outcome.findings.get(1)) {
                (UnsteadyCause::Fill { .. }, _) | (_, None) => FailureKind::StrayRead(found.span),
                // Whether a race shows as one is itself a matter of chance.
                (_, Some(wrong)) => FailureKind::of_finding(wrong),
            },
            _ => FailureKind::of_finding(lead),
        })
    }

    fn of_finding(finding: &Finding) -> Self {
        let span = match finding {
            Finding::WrongValues(wrong) => {
                let first = wrong.first.first().and_then(|value| value.actual.as_ref());
                let is_finite =
                    !matches!(first, Some((_, Distance::Overflow | Distance::Bits { .. })));
                let span = wrong.span;
                return FailureKind::Wrong { span, is_finite };
            }
            Finding::Sanitizer(found) => {
                let fault = &found.fault;
                return FailureKind::Sanitizer(fault.problem.check(), fault.at.clone());
            }
            Finding::Simulator(report) => return FailureKind::Simulator(report.line),
            Finding::WorkerFailed(WorkerFailure::TimedOut { .. }) => return FailureKind::Timeout,
            Finding::WorkerFailed(WorkerFailure::Died { site, .. }) => {
                return FailureKind::Crash(site.place());
            }
            Finding::Mistake(mistake) => Some(mistake.span),
            Finding::Driver(call) => Some(call.span),
            Finding::OutOfBounds(overrun) => Some(overrun.span),
            Finding::ConstInputChanged(change) => Some(change.span),
            Finding::SharedImage(shared) => Some(shared.span),
            Finding::Unportable(found) => Some(found.span),
            Finding::Overwritten(found) => Some(found.span),
            Finding::CheckFailed(unmet) | Finding::LoopUnfinished { until: unmet, .. } => {
                Some(unmet.span)
            }
            Finding::UnexpectedMatch(span) | Finding::NotPrinted { span, .. } => Some(*span),
            _ => None,
        };
        FailureKind::Other(discriminant(finding), span)
    }
}
