//! Each reason why a case does not pass, as data.
//!
//! Whoever notices something only says what it was. The parent's `judge` module alone turns
//! findings into a status and words.

use super::protocol::Phase;
use super::{
    Broken, BrokenFlag, BuildProblem, CrashSite, NotSanitized, Overwritten, Parameter,
    PendingOutput, Range, SanitizerFault, Shape, SharedImage, SimulatorReport, UnmetCondition,
    Unportable, Unsteady, WrongValues,
};
use kernlit_parser::{Diagnostic, Span};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A *finding* is one reason why a case does not pass. Spans are places in the test file.
#[derive(Clone, Debug, Serialize, Deserialize, derive_more::From)]
pub enum Finding {
    /// The device cannot run the case, or a list says not to.
    #[from]
    Skipped(SkipReason),
    /// The `assume` at this place does not hold.
    Refused(Span),
    /// The case was only measured against the device's limits, and fits them.
    NotLaunched,
    /// The plain kernel has no other finding, but the sanitizer could not check it.
    NotSanitized(NotSanitized),
    /// The loops of a program with mutants have used up their budget.
    RanAway,

    /// The file cannot be read or parsed.
    BrokenFile(Broken),
    /// The test has a mistake that only its program or its values show.
    #[from]
    Mistake(Diagnostic),

    /// The build did not end as the test expects.
    Build {
        problem: BuildProblem,
        log: String,
    },
    /// The driver refused a call, or failed in it.
    Driver(Box<DriverCall>),
    /// A local size from the command line needs more local memory than there is.
    ForcedSizeTooLarge {
        span: Span,
        reason: SkipReason,
    },

    OutOfBounds(Box<Overrun>),
    /// A kernel changed an input through a `const` or `constant` parameter.
    ConstInputChanged(Box<InputChange>),
    BrokenFlag(Box<BrokenFlag>),
    Unsteady(Box<Unsteady>),
    WrongValues(Box<WrongValues>),
    /// A kernel wrote where a formula says `unwritten`.
    Overwritten(Box<Overwritten>),
    CheckFailed(Box<UnmetCondition>),
    /// A loop's `until` was still not met after this many iterations.
    LoopUnfinished {
        iterations: u64,
        until: Box<UnmetCondition>,
    },
    /// It follows a finding that ended the loop at this place early.
    InIteration {
        span: Span,
        iteration: u64,
    },
    /// It follows wrong values that unset local memory could explain, if the fill cannot show that.
    LocalMemoryInDoubt,
    /// An output's expectation is still `?`.
    Pending(Box<PendingOutput>),
    /// This `arg_out` matches under `expect_test_fail`.
    UnexpectedMatch(Span),
    /// An `expect_stdout` is not met.
    NotPrinted {
        span: Span,
        line: String,
        shortfall: LineShortfall,
    },
    Simulator(SimulatorReport),
    Sanitizer(Box<SanitizerFault>),
    SharedImage(Box<SharedImage>),
    Unportable(Box<Unportable>),

    WorkerFailed(WorkerFailure),
    /// The journal shows that the case had started when an earlier run was killed.
    InFlight,
    /// The case failed on the side that it is to be compared with, so there is nothing to compare.
    OtherSideFailed {
        message: String,
        detail: String,
        is_mistake: bool,
    },
}

/// Why a case does not run here. Where a limit is the reason, it gives both figures.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{0}")]
pub struct SkipReason(pub String);

/// An OpenCL call that gave an error code.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{text}")]
pub struct DriverFailure {
    /// Names the call and the code.
    pub text: String,
    /// Whether the request was at fault, so that the device and the context are still sound.
    pub is_refusal: bool,
}

/// A failed call, with what kernlit was doing for which line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DriverCall {
    pub span: Span,
    pub operation: Operation,
    pub failure: DriverFailure,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Operation {
    /// Building the program again, so that its variables start afresh.
    Rebuild,
    FillLocalMemory,
    /// Making or reading the sanitizer's state, or asking for the group size that it needs.
    Sanitize,
    MakeKernel(String),
    MakeBuffer {
        bytes: usize,
    },
    MakeImage,
    SetArgument(Parameter),
    /// The value has as many `bytes` as the driver's own compiler gives the parameter.
    SetValueOfRightSize {
        parameter: Parameter,
        bytes: usize,
    },
    Launch {
        range: Range,
        cause: Option<RefusalCause>,
    },
    /// Waiting for the kernel with this name.
    Run(String),
    ReadBack,
}

/// Why a driver would refuse a launch. Its error code seldom says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RefusalCause {
    GroupTooLarge(SkipReason),
    RequiredSize {
        kernel: String,
        required: Shape,
    },
    /// The local size does not divide the global size, and the program was built to need that.
    UniformGroupsOnly,
    /// It does not divide it, and the driver refuses although the program may have such groups.
    Undivided,
}

/// A kernel's write outside one of its buffers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overrun {
    pub span: Span,
    pub kernel: String,
    pub parameter: Parameter,
    pub element_type: String,
    pub element_bytes: usize,
    /// The buffer's length in elements.
    pub length: usize,
    /// The fields and their offsets, if the elements are structs.
    pub layout: Option<String>,
    pub damage: GuardDamage,
}

/// The first and the last byte of a buffer's guards that changed, counted from the buffer's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuardDamage {
    pub first: i64,
    pub last: i64,
    /// Whether it reaches so far into a guard that the writes may have gone on beyond it.
    pub is_far: bool,
}

/// A kernel's write into a buffer or an image that has only an `arg_in`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputChange {
    pub span: Span,
    pub kernel: String,
    pub parameter: Parameter,
    pub is_image: bool,
    pub element_type: String,
    /// The argument's length in elements, as are the two fields that follow.
    pub length: usize,
    pub changed: usize,
    pub first: usize,
}

/// In what way an expected line is missing from what a kernel printed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LineShortfall {
    pub is_expected_again: bool,
    pub printed_nothing: bool,
}

/// Why a worker gave no answer to a request.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum WorkerFailure {
    #[error("the worker {how} while {phase}{site}")]
    Died {
        /// Such as "died of SIGSEGV".
        how: String,
        /// Whether a person or the system killed it, so that the test is not to blame.
        is_from_outside: bool,
        phase: Phase,
        site: Box<CrashSite>,
    },
    #[error("no answer in {} while {phase}", humantime::format_duration(*limit))]
    TimedOut { limit: Duration, phase: Phase },
    /// It could not start, or gave this in place of an answer.
    #[error("{0}")]
    Unable(String),
}

impl Finding {
    /// Whether it shows that a kernel breaks a flag. One that reads a write-only buffer may crash
    /// or hang on other data there.
    pub fn is_about_flag(&self) -> bool {
        match self {
            Finding::WorkerFailed(
                WorkerFailure::Died {
                    phase,
                    is_from_outside: false,
                    ..
                }
                | WorkerFailure::TimedOut { phase, .. },
            ) => matches!(phase, Phase::RunningOnOtherData { .. }),
            _ => matches!(self, Finding::BrokenFlag(_)),
        }
    }

    pub fn mistake(span: Span, message: impl Into<String>) -> Self {
        Finding::Mistake(Diagnostic::new(span, message))
    }

    pub fn driver(span: Span, operation: Operation, failure: impl Into<DriverFailure>) -> Self {
        Finding::Driver(Box::new(DriverCall {
            span,
            operation,
            failure: failure.into(),
        }))
    }
}

impl SkipReason {
    /// Succeeds if `holds`, and otherwise gives the reason.
    pub fn unless(holds: bool, reason: impl FnOnce() -> String) -> Result<(), SkipReason> {
        if holds {
            Ok(())
        } else {
            Err(SkipReason(reason()))
        }
    }
}
