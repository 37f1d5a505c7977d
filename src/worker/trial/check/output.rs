//! Compares each output of a trial with its expectation.
//!
//! An element that has held its fill in every run never counts as right. Where the kernel may have
//! written that very value, the check is in doubt, and a run with another fill settles it.

use super::launch::{Produced, changed_inputs, produced};
use super::proposal::{Blessing, Proposed};
use crate::common::model::{Finding, InputChange};
use crate::worker::trial::fills::Fills;
use crate::worker::trial::types::{Observed, Output, Trial};
use crate::worker::values::array::Array;
use crate::worker::values::compare::{self, Comparison, ImageView, Subject, Unwritten};
use kernlit_parser::Span;

/// What one run found in one launch.
pub struct LaunchCheck {
    pub outputs: Vec<OutputCheck>,
    /// The inputs that the kernel may write, and did.
    pub changed_inputs: Vec<InputChange>,
}

/// What one run found in one `arg_out`.
pub struct OutputCheck {
    pub span: Span,
    /// `None` if the output is as expected.
    pub finding: Option<Finding>,
    /// Whether a value is wrong, whoever put it there.
    pub is_surely_wrong: bool,
    /// Whether the values match, but some may be the fill.
    pub is_in_doubt: bool,
    /// It is the same for two runs that are wrong in the same way, and 0 for one that is right.
    pub fingerprint: u64,
    /// Whether any value at all would have matched.
    pub checks_nothing: bool,
    pub would_take_zeros: bool,
    pub proposed: Option<Proposed>,
}

/// `unwritten` holds, for each output, what the earlier runs of this launch never wrote. It is
/// empty before the first run, and this one narrows it.
pub fn check(
    trial: &Trial,
    fills: &Fills,
    observed: Observed,
    unwritten: &mut Vec<Unwritten>,
    blessing: Option<&Blessing>,
) -> Result<LaunchCheck, Finding> {
    let changed_inputs = changed_inputs(trial, &observed);
    let all_produced = produced(trial, observed)?;
    if let Some(change) = changed_inputs.iter().find(|it| it.parameter.is_read_only) {
        return Err(Finding::ConstInputChanged(change.clone().into()));
    }
    let earlier = std::mem::take(unwritten);
    let mut outputs = Vec::new();
    for (number, produced) in all_produced.into_iter().enumerate() {
        let checker = Checker {
            trial,
            fills,
            output: &trial.outputs[number],
            blessing,
        };
        let (check, still_unwritten) = checker.check(&produced, earlier.get(number));
        outputs.push(check);
        unwritten.push(still_unwritten);
    }
    Ok(LaunchCheck {
        outputs,
        changed_inputs,
    })
}

/// The components of an output that hold their fill now, and did so in all `earlier` runs.
pub fn never_written(
    trial: &Trial,
    fills: &Fills,
    output: &Output,
    actual: &Array,
    earlier: Option<&Unwritten>,
) -> Unwritten {
    match trial.blank(output, fills) {
        Some(blank) => Unwritten::find(actual, blank, output.expectation.as_ref(), earlier),
        None => Unwritten::default(),
    }
}

/// One output in one run.
struct Checker<'a> {
    trial: &'a Trial<'a>,
    fills: &'a Fills,
    output: &'a Output<'a>,
    blessing: Option<&'a Blessing<'a>>,
}

impl Checker<'_> {
    fn check(&self, produced: &Produced, earlier: Option<&Unwritten>) -> (OutputCheck, Unwritten) {
        let (output, actual) = (self.output, &produced.array);
        let expectation = output.expectation.as_ref();
        let compare_without = |unwritten: &Unwritten| -> Option<Comparison> {
            Some(compare::compare(expectation?, actual, unwritten))
        };
        let mut unwritten = Unwritten::default();
        let mut comparison = compare_without(&unwritten);
        let is_surely_wrong = comparison.as_ref().is_none_or(|it| it.wrong > 0);
        // An output that matches, where its fill could not, needs no search for the fill.
        if is_surely_wrong || !produced.fill_cannot_match {
            unwritten = never_written(self.trial, self.fills, output, actual, earlier);
            if !unwritten.is_empty() {
                comparison = compare_without(&unwritten);
            }
        }

        let subject = self.subject(actual);
        let finding = match expectation.zip(comparison.as_ref()) {
            None => Some(Finding::Pending(subject.pending(&unwritten).into())),
            Some((_, comparison)) if comparison.wrong == 0 => None,
            Some((expectation, comparison)) => {
                let wrong = subject.wrong_values(expectation, comparison, &unwritten);
                Some(Finding::WrongValues(wrong.into()))
            }
        };
        let never_written = Some(&unwritten).filter(|_| finding.is_some());
        let propose = |it: &Blessing| it.propose(output, &subject, is_surely_wrong, never_written);
        let check = OutputCheck {
            span: output.span,
            is_surely_wrong,
            is_in_doubt: !is_surely_wrong && !unwritten.is_empty(),
            fingerprint: comparison.map_or(0, |it| it.fingerprint),
            checks_nothing: expectation.is_some_and(|it| it.checks_nothing()),
            would_take_zeros: expectation.is_some_and(|it| it.would_take_zeros()),
            proposed: self.blessing.and_then(propose),
            finding,
        };
        (check, unwritten)
    }

    fn subject<'s>(&'s self, actual: &'s Array) -> Subject<'s> {
        let output = self.output;
        Subject {
            parameter: self.trial.parameter(output.index),
            span: output.span,
            image: output.image.map(|spec| ImageView {
                spec,
                extent: output.extent.along,
            }),
            actual,
        }
    }
}
