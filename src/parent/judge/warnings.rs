//! Puts warnings into words.
//!
//! A warning never changes a status here. `--deny-warnings` does that later.

use super::{TestText, build, inputs, sanitizer, words};
use crate::common::model::{Cooperation, SanitizerFault, Warning};
use kernlit_parser::{Diagnostic, Span, WarningKind};
use kernlit_reports::TestId;

/// A warning as reports show it.
#[derive(Clone)]
pub struct WordedWarning {
    pub kind: WarningKind,
    /// It ends with the kind's name, which is what a user needs to accept the warning.
    pub text: String,
}

impl WordedWarning {
    pub fn new(kind: WarningKind, words: &str) -> Self {
        let text = format!("{words} [{kind}]");
        WordedWarning { kind, text }
    }

    /// For a warning that a run of the case `id` gave.
    pub fn of_run(warning: &Warning, id: &TestId, text: &TestText) -> Self {
        WordedWarning::new(warning.kind(), &in_words(warning, id, text))
    }
}

fn in_words(warning: &Warning, id: &TestId, text: &TestText) -> String {
    let at = |span: Span, message: &str| {
        Diagnostic::new(span, message).one_line(text.name(), text.source())
    };
    match warning {
        Warning::NoGuards(span) => at(
            *span,
            "this buffer is so near the largest allocation that it has no guards",
        ),
        Warning::NoLocalFill(span, failure) => at(
            *span,
            &format!(
                "this case ran without a check for local memory that it did not set, because the \
                 device cannot build the kernel that fills it ({failure})"
            ),
        ),
        Warning::ChecksNothing(span) => at(
            *span,
            "this case checks nothing: it would pass whatever the kernel wrote",
        ),
        Warning::IdleCheck(span) => at(
            *span,
            "a kernel that does nothing would meet this; is its range empty?",
        ),
        Warning::UnusedOutput(span) => at(
            *span,
            "no kernel that a case launches has this parameter, so this is never checked",
        ),
        Warning::ZerosWouldPass(span) => at(
            *span,
            "this tolerance is so wide that a kernel which writes only zeros would pass; \
             narrow it, use `rel` with a bound below 1, or expect 0 if that is the answer",
        ),
        Warning::AmbiguousName { span, name, index } => at(*span, &ambiguous(name, *index)),
        Warning::InputChanged(change) => at(change.span, &inputs::undeclared(change)),
        Warning::EarlierLanguage { version, log } => {
            let error = build::first_error(log);
            format!(
                "{}: the program does not build as OpenCL C {version}, so it was built without \
                 -cl-std; set `clc_version_max: 12` if that is meant ({})",
                text.name(),
                error.unwrap_or("its log names no error")
            )
        }
        Warning::Undefined { place, message } => {
            format!("{place}: the compiler finds undefined behaviour: {message}")
        }
        Warning::GroupsOfOne {
            span,
            kernel,
            cooperation,
        } => at(*span, &groups_of_one(kernel, *cooperation)),
        Warning::Gap(gap) => sanitizer::gap(gap),
        Warning::SameValueRace(found) => {
            let line = &found.fault.at.line;
            format!("{}:{}: {}", line.file, line.number, same_value_race(found))
        }
        Warning::InstrumentedDiffers(span) => at(
            *span,
            "the instrumented kernel gave wrong values and the plain one did not, so the checks \
             may have missed some of what that does; look for undefined behaviour that no check \
             covers, a tolerance that only one compilation meets, or a wrong compiler",
        ),
        Warning::MostlyRefused {
            span,
            refused,
            points,
        } => at(
            *span,
            &format!(
                "`assume` refused {refused} of {points} points, so few were tried; narrow the \
                 `vary`, or work a value out from it, as in `let: n = 64 * tiles`"
            ),
        ),
        Warning::MostlySkipped { skipped, points } => format!(
            "{id}: {skipped} of {points} points were skipped, so few were tried; narrow the \
             `vary`, or round the global size up, as in `global_size: (round_up(n, local))`"
        ),
        Warning::NotRepeated(finding) => format!(
            "{id}: in a worker that had run other cases, {}; a fresh worker did not repeat that",
            words(finding, text).message
        ),
    }
}

pub(super) fn same_value_race(found: &SanitizerFault) -> String {
    let (kernel, object) = (&found.kernel, found.fault.subject());
    format!(
        "`{kernel}` has a race on `{object}`, but the work-items store the same value, so their \
         order does not matter"
    )
}

fn groups_of_one(kernel: &str, cooperation: Cooperation) -> String {
    let sign = match cooperation {
        Cooperation::LocalMemory => "uses local memory",
        Cooperation::Barrier => "has a barrier or a work-group function",
    };
    format!(
        "`{kernel}` {sign}, but without a `local_size` each group has one work-item, so no bug \
         between them can show; give the application's size, or `local_size: 1` if that is meant"
    )
}

fn ambiguous(name: &str, index: usize) -> String {
    if name == "i" {
        return format!("`i` here is the component's index; write `arg{index}` for the parameter");
    }
    format!(
        "`{name}` here is the built-in, not the kernel's parameter; \
         write `arg{index}` for the parameter, or `builtin_{name}` for the built-in"
    )
}
