//! Each thing that is worth knowing about a case, but does not fail it.
//!
//! Like a finding, a warning is data, and the parent's `judge` module gives it words.

use super::{DriverFailure, Finding, InputChange, SanitizerFault};
use kernlit_parser::{Span, Version, WarningKind};
use kernlit_sanitizer::Gap;
use serde::{Deserialize, Serialize};
use std::mem::discriminant;

/// Spans are places in the test file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Warning {
    /// This buffer is so large that there is no room for guards.
    NoGuards(Span),
    /// This case uses local memory, and the kernel that fills it could not be built.
    NoLocalFill(Span, DriverFailure),
    /// Any value matches each `arg_out` of this case.
    ChecksNothing(Span),
    /// This `check` or `arg_out` came to expect no value at all.
    IdleCheck(Span),
    /// No kernel that a case launches has the parameter of this `arg_out` in `[config]`.
    UnusedOutput(Span),
    /// This `arg_out` expects more than zeros, but its tolerance takes them.
    ZerosWouldPass(Span),
    /// A formula uses a built-in name that the parameter with this index has too.
    AmbiguousName {
        span: Span,
        name: String,
        index: usize,
    },
    /// A kernel changed an argument that has no `arg_out`.
    InputChanged(Box<InputChange>),
    /// The program did not build as this version, with this log, but did without `-cl-std`.
    EarlierLanguage { version: Version, log: String },
    /// The compiler has found undefined behaviour at this `place`, which is `FILE:LINE:COLUMN`.
    Undefined { place: String, message: String },
    /// This launch gives no local size, so the work-items of its kernel cannot cooperate.
    GroupsOfOne {
        span: Span,
        kernel: String,
        cooperation: Cooperation,
    },
    /// A worker that had run other cases found this, and a fresh one did not.
    NotRepeated(Finding),
    /// The sanitizer has left this out.
    Gap(Box<Gap>),
    /// Work-items race, but all of them store one value.
    SameValueRace(Box<SanitizerFault>),
    /// The instrumented kernels of this case gave wrong values, and the plain ones did not.
    InstrumentedDiffers(Span),
    /// Of the `points` that were chosen for a case, `assume` refused this many, the first here.
    MostlyRefused {
        span: Span,
        refused: u64,
        points: u64,
    },
    /// Of the `points` that `assume` let through, this many were skipped.
    MostlySkipped { skipped: u64, points: u64 },
}

/// What shows that a kernel is written for groups of several work-items.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Cooperation {
    LocalMemory,
    /// Or any other function that all items of a group must reach.
    Barrier,
}

impl Warning {
    pub fn kind(&self) -> WarningKind {
        match self {
            Warning::NoGuards(_) => WarningKind::NoGuards,
            Warning::NoLocalFill(..) => WarningKind::NoLocalFill,
            Warning::ChecksNothing(_) | Warning::IdleCheck(_) => WarningKind::ChecksNothing,
            Warning::UnusedOutput(_) => WarningKind::ReplacedCheck,
            Warning::ZerosWouldPass(_) => WarningKind::ZerosWouldPass,
            Warning::AmbiguousName { .. } => WarningKind::AmbiguousName,
            Warning::InputChanged(_) => WarningKind::InputChanged,
            Warning::EarlierLanguage { .. } => WarningKind::EarlierLanguage,
            Warning::Undefined { .. } => WarningKind::CompilerWarning,
            Warning::GroupsOfOne { .. } => WarningKind::GroupsOfOne,
            Warning::NotRepeated(_) => WarningKind::NotRepeated,
            Warning::Gap(_) | Warning::InstrumentedDiffers(_) => WarningKind::NotSanitized,
            Warning::SameValueRace(_) => WarningKind::SameValueRace,
            Warning::MostlyRefused { .. } => WarningKind::MostlyRefused,
            Warning::MostlySkipped { .. } => WarningKind::MostlySkipped,
        }
    }

    /// Whether the two say the same of one place, apart from their figures.
    pub fn is_like(&self, other: &Warning) -> bool {
        match (self, other) {
            (Warning::Gap(own), Warning::Gap(theirs)) => own.at == theirs.at,
            (Warning::SameValueRace(own), Warning::SameValueRace(theirs)) => {
                (&own.fault.at, own.fault.subject()) == (&theirs.fault.at, theirs.fault.subject())
            }
            (Warning::Undefined { place: own, .. }, Warning::Undefined { place, .. }) => {
                own == place
            }
            _ => discriminant(self) == discriminant(other) && self.span() == other.span(),
        }
    }

    fn span(&self) -> Option<Span> {
        match self {
            Warning::NoGuards(span)
            | Warning::NoLocalFill(span, _)
            | Warning::ChecksNothing(span)
            | Warning::IdleCheck(span)
            | Warning::UnusedOutput(span)
            | Warning::ZerosWouldPass(span)
            | Warning::AmbiguousName { span, .. }
            | Warning::GroupsOfOne { span, .. }
            | Warning::InstrumentedDiffers(span)
            | Warning::MostlyRefused { span, .. } => Some(*span),
            Warning::InputChanged(change) => Some(change.span),
            Warning::EarlierLanguage { .. }
            | Warning::Undefined { .. }
            | Warning::NotRepeated(_)
            | Warning::Gap(_)
            | Warning::SameValueRace(_)
            | Warning::MostlySkipped { .. } => None,
        }
    }
}
