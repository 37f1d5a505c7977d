//! Turns findings into a status and words. No other code does.
//!
//! A case passes only if there is no finding. A verdict says what was observed; what a baseline or
//! a list makes of it is left to [`expectations`].

mod build;
mod conditions;
mod counting;
pub mod expectations;
mod flags;
mod inputs;
mod launch;
mod lost_worker;
mod portable;
mod sanitizer;
mod sanitizer_data;
mod scrutiny;
mod shared_image;
mod simulator;
mod test_text;
#[cfg(test)]
mod tests;
mod trials;
mod unsteady;
mod values;
mod values_digest;
pub mod warnings;

pub use build::first_error;
pub use counting::not_counted;
pub use sanitizer::why_not_instrumented;
pub use sanitizer_data::warning_as_data;
pub use test_text::TestText;
pub use trials::{Explored, FailedTrial, Shrinking, SkippedPoint};
pub use values::tolerance;

use crate::common::model::{CodeOwner, Finding, LineShortfall, Outcome, WorkerFailure};
use kernlit_parser::{Checks, Span};
use kernlit_reports::{MismatchMap, PictureGuide, SanitizerFinding, Status, Trials};
use scrutiny::Scrutiny;

/// All that is known of one case after it was tried.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub outcome: Outcome,
    /// The sanitizer's checks that were on.
    pub checks: Checks,
    /// Whether the file as a whole was skipped or failed, before the case could start.
    pub whole_file: bool,
    /// Whether an earlier case met this very failure of the build, and explains it in full.
    pub is_repeat: bool,
    /// What the compiler said of a program that built.
    pub build_log: String,
    /// The start of what the kernels printed.
    pub stdout: String,
    /// The start of what the driver printed.
    pub stderr: String,
    /// Which retry had no finding, counted from 1, if one had none.
    pub passed_on_retry: Option<u32>,
    /// `None` unless the case has trials. The rest is then about one of them.
    pub explored: Option<Box<Explored>>,
}

impl From<Finding> for Observation {
    fn from(finding: Finding) -> Self {
        Observation {
            outcome: finding.into(),
            ..Default::default()
        }
    }
}

/// An observation as a result gives it.
pub struct Verdict {
    pub status: Status,
    pub words: Words,
    pub mismatches: Vec<MismatchMap>,
    pub picture_guides: Vec<PictureGuide>,
    pub values_digest: Option<String>,
    pub sanitizer_findings: Vec<SanitizerFinding>,
    pub trials: Option<Trials>,
}

/// What is said of one finding, or of all of a case's findings.
#[derive(Debug, Default, PartialEq)]
pub struct Words {
    /// One line.
    pub message: String,
    /// Paragraphs, with an empty line between them.
    pub detail: String,
    /// The line of the test file that is to blame, if one is.
    pub line: Option<u32>,
}

impl Words {
    fn new(message: impl ToString) -> Self {
        Words {
            message: message.to_string(),
            ..Default::default()
        }
    }

    fn at(mut self, span: Span, text: &TestText) -> Self {
        self.line = Some(text.line(span));
        self
    }

    fn with_detail(mut self, paragraph: &str) -> Self {
        self.add_detail(paragraph);
        self
    }

    fn add_detail(&mut self, paragraph: &str) {
        if !self.detail.is_empty() {
            self.detail += "\n\n";
        }
        self.detail += paragraph.trim_end();
    }
}

/// The status that an outcome has by itself.
pub fn status(outcome: &Outcome) -> Status {
    leading_finding(outcome).map_or(Status::Pass, status_of)
}

/// The finding that gives an outcome its status.
pub fn leading_finding(outcome: &Outcome) -> Option<&Finding> {
    leading(&outcome.findings).map(|index| &outcome.findings[index])
}

/// The verdict on a case of the file `text`.
pub fn verdict(observation: &Observation, text: &TestText) -> Verdict {
    let outcome = &observation.outcome;
    let mut status = status(outcome);
    let mut words = words_of_all(&outcome.findings, Scrutiny::of(observation), text);
    let printed = [
        (title_of_stdout(outcome), &observation.stdout),
        ("the driver said", &observation.stderr),
    ];
    for (title, excerpt) in printed {
        if !excerpt.is_empty() {
            words.add_detail(&format!("{title}:\n{excerpt}"));
        }
    }
    let explored = observation.explored.as_ref();
    let trials = explored.map(|explored| explored.add_to(&mut words, outcome, text));
    if let Some(retry) = observation.passed_on_retry {
        let first = &words.message;
        words.message = format!("passed on retry {retry}, after a {status}: {first}");
        status = Status::Flaky;
    }
    let mut mismatches = Vec::new();
    let mut picture_guides = Vec::new();
    for finding in &outcome.findings {
        if let Finding::WrongValues(wrong) = finding {
            if let Some(mut guide) = wrong.picture_guide.clone() {
                guide.mismatch = mismatches.len();
                picture_guides.push(guide);
            }
            mismatches.push(wrong.map.clone());
        }
    }
    Verdict {
        status,
        words,
        mismatches,
        picture_guides,
        values_digest: values_digest::of(&outcome.findings, text),
        sanitizer_findings: sanitizer_data::of(&outcome.findings, text),
        trials,
    }
}

/// A driver's compiler may print to standard output as it gives up.
fn title_of_stdout(outcome: &Outcome) -> &'static str {
    match leading_finding(outcome) {
        Some(Finding::WorkerFailed(WorkerFailure::Died { site, .. }))
            if site.owner != Some(CodeOwner::Kernel) =>
        {
            "the kernel or the driver printed"
        }
        _ => "the kernel printed",
    }
}

/// The finding that gives the status and the message: the first that is a failure, if any is.
fn leading(findings: &[Finding]) -> Option<usize> {
    let failure = findings.iter().position(|it| status_of(it).is_failure());
    failure.or((!findings.is_empty()).then_some(0))
}

fn status_of(finding: &Finding) -> Status {
    match finding {
        Finding::Skipped(_) | Finding::Refused(_) | Finding::NotSanitized(_) => Status::Skip,
        Finding::NotLaunched | Finding::BrokenFile(_) | Finding::Mistake(_) => Status::Error,
        Finding::OtherSideFailed {
            is_mistake: true, ..
        } => Status::Error,
        Finding::Build { .. }
        | Finding::OtherSideFailed { .. }
        | Finding::Driver(_)
        | Finding::ForcedSizeTooLarge { .. }
        | Finding::OutOfBounds(_)
        | Finding::ConstInputChanged(_)
        | Finding::BrokenFlag(_)
        | Finding::Unsteady(_)
        | Finding::WrongValues(_)
        | Finding::Overwritten(_)
        | Finding::CheckFailed(_)
        | Finding::LoopUnfinished { .. }
        | Finding::InIteration { .. }
        | Finding::LocalMemoryInDoubt
        | Finding::Pending(_)
        | Finding::UnexpectedMatch(_)
        | Finding::NotPrinted { .. }
        | Finding::Sanitizer(_)
        | Finding::SharedImage(_)
        | Finding::Unportable(_)
        | Finding::Simulator(_) => Status::Fail,
        Finding::WorkerFailed(WorkerFailure::TimedOut { .. }) | Finding::RanAway => Status::Timeout,
        Finding::WorkerFailed(_) | Finding::InFlight => Status::Crash,
    }
}

/// The words of the leading finding, with each other finding as a paragraph of the detail.
fn words_of_all(findings: &[Finding], scrutiny: Scrutiny, text: &TestText) -> Words {
    let Some(lead) = leading(findings) else {
        return Words::default();
    };
    let mut all = words_after(&findings[lead], scrutiny, text);
    for (index, finding) in findings.iter().enumerate() {
        if index != lead {
            let other = words_after(finding, scrutiny, text);
            let place = other.line.map(|line| format!("{}:{line}: ", text.name()));
            let place = place.unwrap_or_default();
            all.add_detail(&format!("{place}{}\n{}", other.message, other.detail));
        }
    }
    all
}

/// What to say of one finding.
pub fn words(finding: &Finding, text: &TestText) -> Words {
    words_after(finding, Scrutiny::default(), text)
}

fn words_after(finding: &Finding, scrutiny: Scrutiny, text: &TestText) -> Words {
    match finding {
        Finding::Skipped(reason) => Words::new(reason),
        Finding::Refused(span) => Words::new("this `assume` does not hold").at(*span, text),
        Finding::NotLaunched => Words::new("it fits the device, but it was not run"),
        Finding::RanAway => {
            Words::new("its loops ran far longer than the original's, and were ended")
        }
        Finding::BrokenFile(broken) => Words {
            message: broken.message.clone(),
            detail: broken.detail.clone(),
            line: (broken.line > 0).then_some(broken.line),
        },
        Finding::Mistake(mistake) => Words::new(mistake)
            .at(mistake.span, text)
            .with_detail(&mistake.render(text.name(), text.source())),
        Finding::Build { problem, log } => build::words(problem, log, text),
        Finding::Driver(call) => launch::failed_call(call, scrutiny).at(call.span, text),
        Finding::ForcedSizeTooLarge { span, reason } => {
            Words::new(format!("at the local size given for the run, {reason}")).at(*span, text)
        }
        Finding::OutOfBounds(overrun) => {
            launch::out_of_bounds(overrun, scrutiny).at(overrun.span, text)
        }
        Finding::ConstInputChanged(change) => {
            Words::new(inputs::forbidden(change)).at(change.span, text)
        }
        Finding::BrokenFlag(broken) => flags::words(broken, scrutiny).at(broken.span, text),
        Finding::Unsteady(found) => unsteady::words(found, scrutiny).at(found.span, text),
        Finding::WrongValues(wrong) => values::wrong(wrong).at(wrong.span, text),
        Finding::Overwritten(found) => values::overwritten(found).at(found.span, text),
        Finding::CheckFailed(unmet) => conditions::failed_check(unmet, text).at(unmet.span, text),
        Finding::LoopUnfinished { iterations, until } => {
            conditions::unfinished_loop(*iterations, until, text).at(until.span, text)
        }
        Finding::InIteration { span, iteration } => {
            Words::new(format!("that was in iteration {iteration} of this loop")).at(*span, text)
        }
        Finding::LocalMemoryInDoubt => Words::new(
            "this driver overwrites a part of local memory by itself, so kernlit cannot tell \
             whether the result depends on what local memory held; --sanitize looks for that",
        ),
        Finding::Pending(output) => values::pending(output).at(output.span, text),
        Finding::UnexpectedMatch(span) => {
            Words::new("this `arg_out` matches, but `expect_test_fail` says that each must differ")
                .at(*span, text)
        }
        Finding::NotPrinted {
            span,
            line,
            shortfall,
        } => not_printed(line, *shortfall).at(*span, text),
        Finding::Simulator(report) => simulator::words(report, text),
        Finding::Sanitizer(found) => sanitizer::fault(found, text),
        Finding::SharedImage(shared) => shared_image::words(shared).at(shared.span, text),
        Finding::Unportable(found) => portable::words(found, text),
        Finding::NotSanitized(reason) => sanitizer::not_sanitized(reason, text),
        Finding::WorkerFailed(failure) => lost_worker::words(failure, scrutiny),
        Finding::OtherSideFailed {
            message, detail, ..
        } => Words::new(message).with_detail(detail),
        Finding::InFlight => Words::new(
            "the run was killed, or the machine went down, while this case was in flight; \
             it was not run again",
        ),
    }
}

fn not_printed(line: &str, shortfall: LineShortfall) -> Words {
    let mut message = format!("the kernel did not print the line `{line}`");
    if shortfall.is_expected_again {
        message += " as often as expected";
    }
    if shortfall.printed_nothing {
        message += "; it printed nothing";
    }
    Words::new(message)
}
