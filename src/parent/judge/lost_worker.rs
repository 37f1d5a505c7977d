//! The words for a worker that died or hung.
//!
//! A crash says whose code was running. It names a cause only as one that is possible.

use super::{Scrutiny, Words};
use crate::common::model::protocol::Phase;
use crate::common::model::{CodeOwner, CrashSite, Frame, WorkerFailure};
use kernlit_parser::{Check, Checks};

const MAX_SHOWN_FRAMES: usize = 12;

pub(super) fn words(failure: &WorkerFailure, scrutiny: Scrutiny) -> Words {
    let mut words = Words::new(failure);
    match failure {
        WorkerFailure::Died {
            phase,
            site,
            is_from_outside: false,
            ..
        } => {
            if let Phase::Running { .. } = phase {
                words.add_detail(&causes_in_launch(site, scrutiny));
            }
            if site.backtrace.iter().any(|frame| *frame != Frame::Kernel) {
                words.add_detail(&backtrace(&site.backtrace));
            }
        }
        WorkerFailure::TimedOut { phase, .. } => words.add_detail(&why_slow(phase, scrutiny)),
        _ => {}
    }
    words
}

fn causes_in_launch(site: &CrashSite, scrutiny: Scrutiny) -> String {
    let cause = match site.owner {
        Some(CodeOwner::Compiler) => {
            return "this driver compiles a kernel when it is launched".into();
        }
        // The assertion says more than a guess could.
        _ if (site.complaint.as_ref()).is_some_and(|it| it.source_line.is_some()) => {
            return String::new();
        }
        _ if scrutiny.checks.contains(Check::Bounds) => {
            return "the check `bounds` reported nothing before this, so the driver may be at fault"
                .into();
        }
        Some(CodeOwner::Kernel) | None => {
            "an index that is read out of bounds, or from an output without an `arg_in`, is huge \
             and can cause this, as can a wrong compiler"
        }
        Some(CodeOwner::Driver | CodeOwner::Kernlit) => {
            "that is not the kernel's code, but a write out of bounds can damage what it uses"
        }
    };
    let advice = scrutiny.advice("; ", Check::Bounds, "looks for such an access");
    format!("{cause}{advice}")
}

fn backtrace(frames: &[Frame]) -> String {
    let mut text = String::from("backtrace:");
    for frame in frames.iter().take(MAX_SHOWN_FRAMES) {
        text += &format!("\n  {frame}");
    }
    if frames.len() > MAX_SHOWN_FRAMES {
        text += "\n  ...";
    }
    text
}

fn why_slow(phase: &Phase, scrutiny: Scrutiny) -> String {
    match phase {
        Phase::Instrumenting | Phase::RunningInstrumented(_) => {
            let mut advice = String::from(
                "an instrumented kernel takes many times as long to build and to run; raise the \
                 timeout",
            );
            if scrutiny.checks.without(Check::Portable) != Checks::from_iter([Check::Bounds]) {
                advice += ", or choose fewer checks, such as `bounds` alone";
            }
            advice
        }
        Phase::Preparing | Phase::NextRound => {
            "formulas are worked out at this stage, and a `sum` in each element of a long output \
             is slow; a `reference` kernel is faster"
                .into()
        }
        _ => String::new(),
    }
}
