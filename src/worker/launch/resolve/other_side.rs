//! Makes expectations of the outputs that the other side of a comparison has saved.
//!
//! The header still says what is not compared, and how closely the rest is.

use super::binding::Binding;
use super::scope::Scope;
use super::{CaseContext, CasePlan, checks};
use crate::common::model::{Expected, Finding, SavedOutput, SavedOutputs, SkipReason};
use crate::worker::launch::types::{Extent, Turn};
use crate::worker::values::compare::Expectation;
use crate::worker::values::expression::{Mark, Storage};
use kernlit_parser::{Contents, Data, Scalar, Span, Tolerance};

/// `None` unless saved outputs are expected.
pub fn read(context: CaseContext) -> Result<Option<SavedOutputs>, Finding> {
    let Expected::Saved { file, .. } = &context.point.expected else {
        return Ok(None);
    };
    let saved = SavedOutputs::read(file.as_ref()).map_err(|error| {
        let message = format!("cannot read the other side's outputs: {error}");
        Finding::mistake(context.case.span, message)
    })?;
    Ok(Some(saved))
}

impl CasePlan<'_> {
    /// What the other side has saved under this `index`, unless there is no other side.
    ///
    /// Sizes may follow the device's limits. The two sides then did different work.
    pub(super) fn saved(
        &self,
        scope: &Scope,
        turn: Turn,
        index: usize,
        extent: &Extent,
    ) -> Result<Option<&SavedOutput>, Finding> {
        let Some(all) = &self.other_side else {
            return Ok(None);
        };
        let sizes = (scope.range()?.global, extent.bytes());
        let saved = all.of(turn.launch, index);
        let is_alike =
            saved.is_some_and(|saved| (saved.global_size, saved.bytes.len() as u128) == sizes);
        let reason = "its sizes differ between the two sides, so their outputs cannot be compared";
        SkipReason::unless(is_alike, || reason.into())?;
        Ok(saved)
    }
}

/// What a final must hold, if the other side has `saved` this of it.
pub fn of_final(
    extent: &Extent,
    span: Span,
    saved: &SavedOutput,
    tolerances: &[Tolerance],
) -> Expectation {
    let values = extent.array(saved.bytes.clone());
    let contents = Contents::new(Data::Pending, span);
    let mut expectation = Expectation::new(values.into(), &contents);
    set_marks(&mut expectation, saved, false);
    replace_tolerances(&mut expectation, tolerances);
    expectation
}

/// Adapts an expectation that has the other side's values and the header's marks.
pub fn adapt(
    expectation: &mut Expectation,
    saved: &SavedOutput,
    scope: &Scope,
    binding: &Binding,
) -> Result<(), Finding> {
    // An `arg_out` may be all `_` only so that a check can read it.
    let is_all_open = (0..saved.unwritten.len()).all(|index| expectation.is_wildcard(index));
    let keeps_wildcards = !(is_all_open && is_read_by_check(scope, binding)?);
    set_marks(expectation, saved, keeps_wildcards);
    replace_tolerances(expectation, scope.context.point.expected.tolerances());
    Ok(())
}

fn is_read_by_check(scope: &Scope, binding: &Binding) -> Result<bool, Finding> {
    let is_own = |place: Storage| match place {
        Storage::Argument(index) => index == binding.parameter.index,
        Storage::Named(buffer) => binding.named_buffer() == Some(buffer),
    };
    let finals = checks::compile(scope)?.finals;
    Ok(finals.iter().any(|read| is_own(read.place)))
}

/// Marks what the other side did not write. The header's `_` stays if it `keeps_wildcards`.
fn set_marks(expectation: &mut Expectation, saved: &SavedOutput, keeps_wildcards: bool) {
    // If the order is open, so are the places that are left out, unless all are.
    let has_fixed_places = !expectation.unordered || !saved.unwritten.contains(&false);
    let mark = |index: usize| {
        let is_unwritten = if expectation.unwritten.contains(index) {
            // The other side may have written where the header says that nothing must.
            let before = expectation.before.as_ref().map(|before| before.get(index));
            saved.unwritten[index] || before == Some(expectation.array.get(index))
        } else if keeps_wildcards && expectation.is_wildcard(index) {
            return Mark::NotCompared as u8;
        } else {
            saved.unwritten[index] && has_fixed_places
        };
        if is_unwritten {
            Mark::Unwritten as u8
        } else {
            0
        }
    };
    let marks = Vec::from_iter((0..saved.unwritten.len()).map(mark));
    expectation.unwritten = Default::default();
    expectation.set_marks(&marks);
}

/// Takes those of the command line's `tolerances` that suit the type, if any does.
fn replace_tolerances(expectation: &mut Expectation, tolerances: &[Tolerance]) {
    // A share of a large integer would let a wrong hash pass.
    let layout = &expectation.array.layout;
    let suits = |tolerance: &&Tolerance| match tolerance {
        Tolerance::Absolute { .. } | Tolerance::Exact => true,
        Tolerance::SpecUlp(_) => layout.scalars().any(Scalar::is_float),
        _ => layout.scalars().all(Scalar::is_float),
    };
    let suitable = Vec::from_iter(tolerances.iter().filter(suits).copied());
    if !suitable.is_empty() {
        expectation.tolerances = suitable;
    }
}
