//! Works out what `--bless` would have to write for one `arg_out` to match.
//!
//! Only the values that are wrong change, so that comments and layout stay.

use crate::common::model::{Change, Edit, Proposal};
use crate::worker::launch::types::Output;
use crate::worker::values::array::Array;
use crate::worker::values::compare::{self, Expectation, Subject, Unwritten};
use crate::worker::values::data;
use kernlit_parser::{Contents, Data, Span, Tolerance, Values};
use std::path::Path;

/// The test file that is being blessed.
pub struct Blessing<'a> {
    pub folder: &'a Path,
    /// Where the case's `[test]` stands. All above it may hold for other cases too.
    pub case: Span,
}

/// What one run proposes for one output.
pub struct Proposed {
    /// It takes the values as they are, so that runs can be compared.
    pub proposal: Proposal,
    /// Why the values are not to be blessed, if some were never written.
    pub objection: Option<String>,
}

impl Blessing<'_> {
    /// `None` for an expectation that is not written out.
    pub(super) fn propose(
        &self,
        output: &Output,
        subject: &Subject,
        is_wrong: bool,
        unwritten: Option<&Unwritten>,
    ) -> Option<Proposed> {
        let proposal = Proposal::new(output.written, || {
            if !is_wrong {
                Change::None
            } else if output.span < self.case && !matches!(output.written.data, Data::File(_)) {
                Change::Refused(
                    "it stands in [config], for every case; move it to the [test]".into(),
                )
            } else if needs_every_digit(output.written) {
                Change::Refused("a `spec_ulp` below 0.5 would refuse the rounded literals".into())
            } else if output.written.unordered {
                // The order may differ from run to run, and variants must agree.
                self.change(output, &compare::sorted(subject.actual))
            } else {
                self.change(output, subject.actual)
            }
        })?;
        let objection = unwritten.and_then(|unwritten| {
            let (count, first) = (unwritten.count(), subject.place(unwritten.first()?));
            Some(format!(
                "{count} of its values were never written, the first being {first}"
            ))
        });
        Some(Proposed {
            proposal,
            objection,
        })
    }

    fn change(&self, output: &Output, actual: &Array) -> Change {
        match (&output.written.data, &output.expectation) {
            (Data::File(path), expectation) => {
                let values = with_right_values_kept(expectation.as_ref(), actual);
                match data::file_bytes(&self.folder.join(path), &values, output.view()) {
                    Ok(bytes) => Change::File(bytes),
                    Err(problem) => Change::Refused(format!("{path}: {problem}")),
                }
            }
            (Data::List(values), Some(expectation)) => edits(values, expectation, actual),
            _ => {
                let text = |element| actual.element_text(element, usize::MAX, |_| false);
                Change::List((0..actual.length()).map(text).collect())
            }
        }
    }
}

/// Whether the shortest literal for a value may be too far from that value to accept it.
fn needs_every_digit(written: &Contents) -> bool {
    let is_below_half = |tolerance: &Tolerance| matches!(tolerance, Tolerance::SpecUlp(..0.5));
    written.needs_unrounded()
        && written.tolerances.iter().all(is_below_half)
        && !matches!(&written.data, Data::File(path) if !data::is_text(Path::new(path)))
}

/// `actual`, with the expected value wherever that accepts the actual one.
fn with_right_values_kept(expectation: Option<&Expectation>, actual: &Array) -> Array {
    let mut values = actual.clone();
    if let Some(expectation) = expectation.filter(|expected| !expected.unordered) {
        values.fill(|index, _| match actual.get(index).bits {
            bits if expectation.accepts(index, bits) => expectation.array.get(index).bits,
            bits => bits,
        });
    }
    values
}

fn edits(values: &Values, expectation: &Expectation, actual: &Array) -> Change {
    if expectation.unordered && !values.wildcards.is_empty() {
        let reason = "with `_` in an unordered list, no value has a place of its own";
        return Change::Refused(reason.into());
    }
    let is_wrong = |index: usize| {
        !expectation.is_wildcard(index) && !expectation.accepts(index, actual.get(index).bits)
    };
    if values.computed.iter().any(|it| is_wrong(it.index)) {
        return Change::Refused("a value that is wrong is written as an expression".into());
    }
    let mut edits = Vec::new();
    for (index, &span) in values.spans.iter().enumerate() {
        if is_wrong(index) && span.range().is_empty() {
            let name = actual
                .layout
                .ty
                .component_name(index % actual.layout.width());
            return Change::Refused(format!(
                "`{name}` is wrong, but has no value of its own in the list; write `?` for all of it"
            ));
        }
        if is_wrong(index) {
            let text = actual.get(index).to_string();
            edits.push(Edit { span, text });
        }
    }
    Change::Values(edits)
}
