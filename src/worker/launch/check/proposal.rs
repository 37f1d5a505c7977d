//! Works out what `--bless` would have to write for one `arg_out` to match.
//!
//! Only the values that are wrong change, so that comments and layout stay. Data that cannot be
//! changed value by value is written anew, as a recording would write it.

use super::literals::Literals;
use super::rewriting;
use crate::common::content_name;
use crate::common::model::{Change, Edit, Overwritten, Proposal};
use crate::worker::launch::types::Output;
use crate::worker::values::array::Array;
use crate::worker::values::compare::{self, Expectation, Subject, Unwritten};
use crate::worker::values::data;
use kernlit_parser::{Case, Contents, Data, Direction, NamedBuffer, Tolerance, Values};
use std::path::Path;
use std::sync::Arc;

const RECORD_AGAIN: &str = ", or renew a recorded test with `kernlit record --update`";

/// The case that is being blessed.
#[derive(Clone, Copy)]
pub struct Blessing<'a> {
    /// That of the test file.
    pub folder: &'a Path,
    pub case: &'a Case,
    /// What the test gave each output of the launch that is checked, as far as that is known.
    pub given: &'a [Option<Arc<Array>>],
}

/// One output of that case.
#[derive(Clone, Copy)]
pub(super) struct Proposer<'a> {
    blessing: &'a Blessing<'a>,
    output: &'a Output<'a>,
    given: Option<&'a Array>,
}

/// What one run proposes for one output.
pub struct Proposed {
    /// It takes the values as they are, so that runs can be compared.
    pub proposal: Proposal,
    /// Why the values are not to be blessed, if some were never written.
    pub objection: Option<String>,
}

/// The same change for each expectation of the case that is written out.
pub fn proposals_for(case: &Case, change: Change) -> Vec<Proposal> {
    let expected = case.contents(Direction::Out);
    let all = expected.filter_map(|expected| Literals::of(case, expected));
    all.map(|literals| literals.proposal(change.clone()))
        .collect()
}

/// For a case that has ended with a write to what must stay `unwritten`. There is at least one.
pub fn refusals_for(case: &Case, overwritten: &Overwritten) -> Vec<Proposal> {
    let change = Change::Refused(format!(
        "the launch wrote to a part of `{}` that must stay `unwritten`; if that is meant, change \
         the formula{RECORD_AGAIN}",
        overwritten.parameter.short_name()
    ));
    let mut proposals = proposals_for(case, change.clone());
    if proposals.is_empty() {
        let (span, file) = (overwritten.span, None);
        proposals.push(Proposal { span, file, change });
    }
    proposals
}

impl Blessing<'_> {
    /// `number` is the output's place among those of its launch.
    pub(super) fn of<'a>(&'a self, number: usize, output: &'a Output) -> Proposer<'a> {
        Proposer {
            blessing: self,
            output,
            given: self.given.get(number).and_then(Option::as_deref),
        }
    }
}

impl Proposer<'_> {
    /// `None` for an expectation that is not written out.
    pub(super) fn propose(
        self,
        subject: &Subject,
        is_wrong: bool,
        unwritten: Option<&Unwritten>,
    ) -> Option<Proposed> {
        let written = self.output.written;
        let proposal = match Literals::of(self.blessing.case, written) {
            Some(literals) if is_wrong => {
                literals.proposal(self.change(&literals, subject.actual, unwritten))
            }
            Some(literals) => literals.proposal(Change::None),
            None if is_wrong && written.data == Data::Unchanged => {
                let reason = format!(
                    "the launch changed what must stay `unchanged`; if that is meant, write \
                     `?`{RECORD_AGAIN}"
                );
                Proposal::new(written, Change::Refused(reason))
            }
            None => return None,
        };
        Some(Proposed {
            proposal,
            objection: unwritten.and_then(|unwritten| self.objection(subject, unwritten)),
        })
    }

    fn is_compared(self, index: usize) -> bool {
        let expectation = self.output.expectation.as_ref();
        !expectation.is_some_and(|expected| expected.is_wildcard(index))
    }

    fn objection(self, subject: &Subject, unwritten: &Unwritten) -> Option<String> {
        let from_first = unwritten.first()?..subject.actual.component_count();
        let mut missing =
            from_first.filter(|&index| unwritten.contains(index) && self.is_compared(index));
        let (first, count) = (subject.place(missing.next()?), 1 + missing.count());
        let mut reason =
            format!("{count} of its values were never written, the first being {first}");
        if self.output.expectation.is_some() {
            reason += &format!("; if that is meant, expect them `unwritten`{RECORD_AGAIN}");
        }
        Some(reason)
    }

    fn change(self, literals: &Literals, actual: &Array, unwritten: Option<&Unwritten>) -> Change {
        let (output, refused) = (self.output, |reason: &str| Change::Refused(reason.into()));
        let is_changed_in_place = matches!(&literals.contents.data,
            Data::File(path) if !content_name::has_form(Path::new(path)));
        // All that is above the `[test]` may hold for other cases too.
        if output.span.min(literals.contents.span) < self.blessing.case.span && !is_changed_in_place
        {
            return refused("it stands in [config], for every case; move it to the [test]");
        }
        if needs_every_digit(output.written) {
            return refused("a `spec_ulp` below 0.5 would refuse the rounded literals");
        }
        // The order may differ from run to run, and variants must agree.
        let values = Arc::new(match output.written.unordered {
            false => actual.clone(),
            true => match self.sorted(actual, unwritten) {
                Some(sorted) => sorted,
                None => {
                    return refused(&format!(
                        "with `_` in an unordered list, no value has a place of its own; write the \
                         values by hand{RECORD_AGAIN}"
                    ));
                }
            },
        });
        let expectation = output.expectation.as_ref();
        if let Some(kernel) = expectation.and_then(|old| old.lost_with(values.clone(), self.given))
        {
            return refused(&format!(
                "its tolerance is too wide for the new values, so it would hardly catch a kernel \
                 that {kernel}; narrow it{RECORD_AGAIN}"
            ));
        }
        let values = Arc::unwrap_or_clone(values);
        match literals.table {
            Some(table) => self.change_table(table, literals.contents, values, is_changed_in_place),
            None => self.change_data(literals.contents, &values, is_changed_in_place),
        }
    }

    /// A `_` may stand for any element. So this is `None` unless each one stands where the kernel has
    /// left an element unwritten, as at the end of a list that it appends to.
    fn sorted(self, actual: &Array, unwritten: Option<&Unwritten>) -> Option<Array> {
        let (size, width) = (actual.layout.size, actual.layout.width());
        let is_spare = |index| {
            !self.is_compared(index) && unwritten.is_some_and(|blank| blank.contains(index))
        };
        let mut places = Vec::new();
        for element in 0..actual.length() {
            let mut components = element * width..(element + 1) * width;
            if components.clone().all(|index| self.is_compared(index)) {
                places.push(element * size..(element + 1) * size);
            } else if !components.all(is_spare) {
                return None;
            }
        }
        let mut all = Array::zeros(actual.layout.clone(), actual.length());
        let bytes = places.iter().flat_map(|place| &actual.bytes[place.clone()]);
        let sorted = compare::sorted(&self.output.extent.array(bytes.copied().collect()));
        for (place, element) in places.into_iter().zip(sorted.bytes.chunks(size)) {
            all.bytes[place].copy_from_slice(element);
        }
        Some(all)
    }

    /// What the formula does not pick stays in the table as it is.
    fn change_table(
        self,
        table: &NamedBuffer,
        contents: &Contents,
        values: Array,
        is_changed_in_place: bool,
    ) -> Change {
        let (layout, length) = (values.layout.clone(), values.length());
        if table.array.ty != layout.ty || table.array.length.as_integer() != Some(length as i128) {
            let (name, ty) = (&table.name.value, &layout.ty);
            return Change::Refused(format!("`{name}` is not declared as {ty}[{length}]"));
        }
        let mut new = Array::zeros(layout.clone(), length);
        match &contents.data {
            Data::File(path) => {
                match data::read_file(&self.blessing.folder.join(path), layout, length) {
                    Ok(old) => new = old,
                    Err(problem) => return Change::Refused(format!("{path}: {problem}")),
                }
            }
            Data::List(old) | Data::Repeat(old) => {
                new.fill(|index, _| old.bits[index % old.bits.len()]);
            }
            _ => {}
        }
        for index in (0..new.component_count()).filter(|&index| self.is_compared(index)) {
            let bits = values.get(index).bits;
            values.layout.place(index).store(bits, &mut new.bytes);
        }
        match &contents.data {
            Data::File(path) if is_changed_in_place => self.change_file(path, &new),
            _ => rewriting::anew(&new, &Values::default()),
        }
    }

    fn change_data(self, contents: &Contents, values: &Array, is_changed_in_place: bool) -> Change {
        match (&contents.data, &self.output.expectation) {
            (Data::File(path), expectation) if is_changed_in_place => {
                self.change_file(path, &with_right_values_kept(expectation.as_ref(), values))
            }
            // One that is there and cannot be read may be a pointer of Git LFS.
            (Data::File(path), None) => match self.change_file(path, values) {
                refused @ Change::Refused(_) => refused,
                _ => rewriting::anew(values, &Values::default()),
            },
            (Data::File(_), _) => rewriting::anew(values, &Values::default()),
            (Data::Repeat(old), _) => rewriting::anew(values, old),
            (Data::List(old), Some(expectation)) => edits(old, expectation, values),
            _ => {
                let text = |element| values.element_text(element, usize::MAX, |_| false);
                Change::List((0..values.length()).map(text).collect())
            }
        }
    }

    fn change_file(self, path: &str, values: &Array) -> Change {
        match data::file_bytes(&self.blessing.folder.join(path), values, self.output.view()) {
            Ok(bytes) => Change::File(bytes),
            Err(problem) => Change::Refused(format!("{path}: {problem}")),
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
