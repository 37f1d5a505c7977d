//! Compares each output of a launch with its expectation.
//!
//! An element that has held its fill in every run never counts as right. Where the kernel may have
//! written that very value, the check is in doubt, and a run with another fill settles it.

use super::conditions;
use super::launch::require_sound;
use super::proposal::{Blessing, Proposed, Proposer};
use crate::common::model::{Finding, InputChange};
use crate::worker::launch::fills::Fills;
use crate::worker::launch::types::{Observed, Resolved};
use crate::worker::values::array::Array;
use crate::worker::values::compare::{
    self, Blank, Comparison, Expectation, Nmse, Subject, Unwritten,
};
use kernlit_parser::Span;
use kernlit_reports::LargestError;

/// What one run found in one launch.
#[derive(Default)]
pub struct LaunchCheck {
    pub outputs: Vec<OutputCheck>,
    /// The inputs that the kernel may write, and did.
    pub changed_inputs: Vec<InputChange>,
}

/// What one run found in one `arg_out` or `check`.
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
    /// Whether it is a `check` that read nothing, or an output that must be `unwritten` throughout.
    pub is_idle_check: bool,
    pub would_take_zeros: bool,
    pub largest_error: Option<LargestError>,
    pub proposed: Option<Proposed>,
}

/// `unwritten` holds, for each output and then each final, what the earlier runs of this launch
/// never wrote. It is empty before the first run, and this one narrows it.
pub fn check(
    resolved: &Resolved,
    fills: &Fills,
    mut observed: Observed,
    unwritten: &mut Vec<Unwritten>,
    blessing: Option<&Blessing>,
) -> Result<LaunchCheck, Finding> {
    let changed_inputs = require_sound(resolved, &observed)?;
    let earlier = std::mem::take(unwritten);
    let mut outputs = Vec::new();
    let mut add = |checker: Checker| -> Result<(), Finding> {
        checker.require_unwritten()?;
        let (mut check, still_unwritten) = checker.check(earlier.get(outputs.len()));
        if let Some(Finding::WrongValues(wrong)) = &mut check.finding {
            wrong.launch = resolved.launch;
        }
        outputs.push(check);
        unwritten.push(still_unwritten);
        Ok(())
    };
    for (number, output) in resolved.outputs.iter().enumerate() {
        add(Checker {
            subject: Subject {
                parameter: resolved.parameter(output.index),
                span: output.span,
                image: output.view(),
                actual: &observed.take(output),
            },
            expectation: output.expectation.as_ref(),
            blank: resolved.blank(output, fills),
            fill_cannot_match: observed.memories[output.index].fill_cannot_match,
            proposer: blessing.map(|blessing| blessing.of(number, output)),
        })?;
    }
    if resolved.checks.is_empty() {
        for (compared, bytes) in resolved.compared.iter().zip(observed.finals) {
            add(Checker {
                subject: Subject {
                    parameter: &compared.parameter,
                    span: compared.span,
                    image: compared.extent.view(compared.image),
                    actual: &compared.extent.array(bytes),
                },
                expectation: compared.expectation.as_ref(),
                blank: resolved.blank_at(compared.place, fills),
                fill_cannot_match: false,
                proposer: None,
            })?;
        }
    } else {
        let of_finals = earlier.get(outputs.len()..).unwrap_or_default();
        let checks = conditions::check_all(resolved, fills, observed.finals, of_finals, unwritten);
        outputs.extend(checks);
    }
    Ok(LaunchCheck {
        outputs,
        changed_inputs,
    })
}

/// The components that hold their fill now, and did so in all `earlier` runs. `blank` is how the
/// memory started, unless the test gave its contents.
pub fn still_blank(
    actual: &Array,
    blank: Option<Blank>,
    expectation: Option<&Expectation>,
    earlier: Option<&Unwritten>,
) -> Unwritten {
    match blank {
        Some(blank) => Unwritten::find(actual, blank, expectation, earlier),
        None => Unwritten::default(),
    }
}

/// Whether these values would pass, if a kernel had written them all.
pub fn is_met(expectation: &Expectation, actual: &Array) -> bool {
    // This stops at the first wrong value, where a comparison would count them all.
    if !expectation.unordered && expectation.nmse_bound().is_none() {
        return expectation.is_met_by(actual, 0..actual.length());
    }
    let compared = Compared::new(expectation, actual, &Unwritten::default());
    compared.comparison.wrong == 0
}

/// One output in one run.
struct Checker<'a> {
    subject: Subject<'a>,
    expectation: Option<&'a Expectation>,
    /// How it started, unless the test gave its contents.
    blank: Option<Blank<'a>>,
    /// Whether the expectation refuses every value that it started with.
    fill_cannot_match: bool,
    /// `None` unless it is an `arg_out` that is being blessed.
    proposer: Option<Proposer<'a>>,
}

/// A comparison, with what `nmse` made of the output beforehand.
struct Compared {
    comparison: Comparison,
    nmse: Nmse,
}

impl Compared {
    fn new(expectation: &Expectation, actual: &Array, unwritten: &Unwritten) -> Self {
        let nmse = expectation.nmse(actual, unwritten);
        let comparison = compare::compare(nmse.what_remains_of(expectation), actual, unwritten);
        Compared { comparison, nmse }
    }

    fn finding(
        &self,
        subject: &Subject,
        expectation: &Expectation,
        unwritten: &Unwritten,
    ) -> Option<Finding> {
        if self.comparison.wrong == 0 {
            return None;
        }
        let remaining = self.nmse.what_remains_of(expectation);
        let mut wrong = subject.wrong_values(remaining, &self.comparison, unwritten);
        wrong.tolerances.clone_from(&expectation.tolerances);
        if let Nmse::Exceeded(error) = self.nmse {
            wrong.nmse = Some(error);
        }
        Some(Finding::WrongValues(wrong.into()))
    }
}

impl Checker<'_> {
    /// Like a write out of bounds, this ends the case. A fill that equals the written value would
    /// hide it in some rounds, and the search for a cause would take that for a read of the fill.
    fn require_unwritten(&self) -> Result<(), Finding> {
        let Some(expectation) = self.expectation else {
            return Ok(());
        };
        let before = |index, scalar| match (&expectation.before, self.blank) {
            (Some(given), _) => given.get(index).bits,
            (None, Some(blank)) => blank.bits(index, scalar),
            (None, None) => unreachable!("an output starts with its data or with its fill"),
        };
        match self.subject.overwritten(expectation, before) {
            Some(overwritten) => Err(Finding::Overwritten(overwritten.into())),
            None => Ok(()),
        }
    }

    fn check(&self, earlier: Option<&Unwritten>) -> (OutputCheck, Unwritten) {
        let (expectation, subject, actual) = (self.expectation, &self.subject, self.subject.actual);
        let compare_without =
            |unwritten: &Unwritten| Some(Compared::new(expectation?, actual, unwritten));
        let mut unwritten = Unwritten::default();
        let mut compared = compare_without(&unwritten);
        let is_surely_wrong = compared.as_ref().is_none_or(|it| it.comparison.wrong > 0);
        // An output that matches, where its fill could not, needs no search for the fill.
        if is_surely_wrong || !self.fill_cannot_match {
            unwritten = still_blank(actual, self.blank, expectation, earlier);
            if !unwritten.is_empty() {
                compared = compare_without(&unwritten);
            }
        }

        // The run that blesses reports nothing, and drawing a large image would take most of its time.
        let image = subject.image.filter(|_| self.proposer.is_none());
        let shown = &Subject { image, ..*subject };
        let finding = match expectation.zip(compared.as_ref()) {
            None => Some(Finding::Pending(subject.pending(&unwritten).into())),
            Some((expectation, compared)) => compared.finding(shown, expectation, &unwritten),
        };
        let never_written = Some(&unwritten).filter(|_| finding.is_some());
        let propose =
            |proposer: Proposer| proposer.propose(subject, is_surely_wrong, never_written);
        let check = OutputCheck {
            span: subject.span,
            largest_error: (expectation.zip(compared.as_ref()))
                .and_then(|(expected, found)| subject.largest_error(expected, &found.comparison)),
            is_surely_wrong,
            is_in_doubt: !is_surely_wrong && !unwritten.is_empty(),
            fingerprint: compared.map_or(0, |compared| compared.comparison.fingerprint),
            checks_nothing: expectation.is_some_and(|expected| expected.checks_nothing()),
            is_idle_check: expectation.is_some_and(|expected| expected.is_only_unwritten()),
            would_take_zeros: expectation.is_some_and(|expected| expected.would_take_zeros()),
            proposed: self.proposer.and_then(propose),
            finding,
        };
        (check, unwritten)
    }
}
