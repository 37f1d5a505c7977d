//! Compares each output of a trial with its expectation.
//!
//! An element that still holds its poison never counts as right. Where the kernel may have written
//! that very value, the check is in doubt, and a round with other poison settles it.

use super::launch::{Produced, produced};
use super::proposal::Blessing;
use crate::common::model::{Finding, Proposal};
use crate::worker::trial::types::{Observed, Output, Trial};
use crate::worker::values::array::Array;
use crate::worker::values::compare::{self, Comparison, ImageView, Subject, Unwritten};
use kernlit_parser::Span;

/// What one round found in one `arg_out`.
pub struct OutputCheck {
    pub span: Span,
    /// `None` if the output is as expected.
    pub finding: Option<Finding>,
    /// Whether something is wrong that other poison could not put right.
    pub is_surely_wrong: bool,
    /// Whether a round with other poison could change the answer.
    pub is_in_doubt: bool,
    /// Whether any value at all would have matched.
    pub checks_nothing: bool,
    pub would_take_zeros: bool,
    pub unwritten: Unwritten,
    pub proposal: Option<Proposal>,
}

/// One check for each output. `earlier` are those of this launch in the round before, if any.
pub fn check(
    trial: &Trial,
    observed: Observed,
    earlier: &[OutputCheck],
    blessing: Option<&Blessing>,
) -> Result<Vec<OutputCheck>, Finding> {
    let mut checks = Vec::new();
    for (number, produced) in produced(trial, observed)?.into_iter().enumerate() {
        let earlier = earlier.get(number).map(|check| &check.unwritten);
        let output = &trial.outputs[number];
        checks.push(check_output(trial, output, &produced, earlier, blessing));
    }
    Ok(checks)
}

/// The components of an output that hold their poison now, and did so in all `earlier` rounds.
pub fn never_written(
    trial: &Trial,
    output: &Output,
    actual: &Array,
    earlier: Option<&Unwritten>,
) -> Unwritten {
    match output.poison(trial.round) {
        Some(poison) => Unwritten::find(actual, poison, output.expectation.as_ref(), earlier),
        None => Unwritten::default(),
    }
}

fn check_output(
    trial: &Trial,
    output: &Output,
    produced: &Produced,
    earlier: Option<&Unwritten>,
    blessing: Option<&Blessing>,
) -> OutputCheck {
    let (actual, expectation) = (&produced.array, output.expectation.as_ref());
    let compare_without = |unwritten: &Unwritten| -> Option<Comparison> {
        Some(compare::compare(expectation?, actual, unwritten))
    };
    let mut unwritten = Unwritten::default();
    let mut comparison = compare_without(&unwritten);
    let is_surely_wrong = comparison.as_ref().is_none_or(|it| it.wrong > 0);
    // An output that matches, where no poison could, needs no search for poison.
    if is_surely_wrong || !produced.poison_cannot_match {
        unwritten = never_written(trial, output, actual, earlier);
        if !unwritten.is_empty() {
            comparison = compare_without(&unwritten);
        }
    }

    let subject = Subject {
        parameter: trial.parameter(output.index),
        span: output.span,
        image: output.image.map(|spec| ImageView {
            spec,
            extent: output.extent.along,
        }),
        actual,
    };
    let finding = match expectation.zip(comparison.as_ref()) {
        None => Some(Finding::Pending(subject.pending(&unwritten).into())),
        Some((_, comparison)) if comparison.wrong == 0 => None,
        Some((expectation, comparison)) => {
            let wrong = subject.wrong_values(expectation, comparison);
            Some(Finding::WrongValues(wrong.into()))
        }
    };
    let is_wrong = finding.is_some();
    let proposal = blessing.and_then(|it| it.propose(output, &subject, is_wrong, &unwritten));
    // What is to be blessed must come out the same with other poison and guards.
    let is_to_be_blessed = proposal.is_some() && is_wrong;
    OutputCheck {
        span: output.span,
        finding,
        is_surely_wrong,
        is_in_doubt: comparison.is_some_and(|it| it.is_in_doubt) || is_to_be_blessed,
        checks_nothing: expectation.is_some_and(|it| it.checks_nothing()),
        would_take_zeros: expectation.is_some_and(|it| it.would_take_zeros()),
        unwritten,
        proposal,
    }
}
