//! Makes expectations of the outputs that the other side of a comparison has saved.
//!
//! The header still says what is not compared, and how closely the rest is.

use super::binding::Binding;
use super::scope::Scope;
use super::{CaseContext, checks};
use crate::common::model::{Expected, Finding, SavedOutput, SavedOutputs, SkipReason};
use crate::worker::launch::types::{ComparedFinal, Extent};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Expectation;
use crate::worker::values::expression::{Mark, Storage};
use kernlit_parser::{Contents, Data, Scalar, Tolerance};

/// `None` unless saved outputs are expected.
pub fn read(context: CaseContext) -> Result<Option<SavedOutputs>, Finding> {
    let Expected::Saved { file, .. } = &context.point.expected else {
        return Ok(None);
    };
    SavedOutputs::read(file.as_ref())
        .map(Some)
        .map_err(|error| {
            let message = format!("cannot read the other side's outputs: {error}");
            Finding::mistake(context.case.span, message)
        })
}

/// Sizes may follow the device's limits. The two sides then did different work.
pub fn values<'s>(
    saved: Option<&'s SavedOutput>,
    scope: &Scope,
    extent: &Extent,
) -> Result<&'s SavedOutput, Finding> {
    let global = scope.range()?.global;
    let is_alike =
        |it: &&SavedOutput| it.global_size == global && it.bytes.len() as u128 == extent.bytes();
    let reason = "its sizes differ between the two sides, so their outputs cannot be compared";
    saved
        .filter(is_alike)
        .ok_or_else(|| SkipReason(reason.into()).into())
}

/// What a final must hold, if the other side has `saved` this of it.
pub fn of_final(
    compared: &ComparedFinal,
    saved: &SavedOutput,
    tolerances: &[Tolerance],
) -> Expectation {
    let values = Array {
        layout: compared.extent.layout.clone(),
        bytes: saved.bytes.clone(),
    };
    let contents = Contents::new(Data::Pending, compared.span);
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
        if expectation.unwritten.contains(index) {
            // The other side may have written where the header says that nothing must.
            let is_as_before = expectation
                .before
                .as_ref()
                .is_some_and(|it| it.get(index) == expectation.array.get(index));
            if !is_as_before && !saved.unwritten[index] {
                return 0;
            }
            Mark::Unwritten as u8
        } else if keeps_wildcards && expectation.is_wildcard(index) {
            Mark::NotCompared as u8
        } else if saved.unwritten[index] && has_fixed_places {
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
    let scalars = || expectation.array.layout.scalars();
    let (has_floats, has_integers) = (
        scalars().any(Scalar::is_float),
        !scalars().all(Scalar::is_float),
    );
    let suits = |it: &&Tolerance| match it {
        Tolerance::Absolute { .. } | Tolerance::Exact => true,
        Tolerance::SpecUlp(_) => has_floats,
        _ => !has_integers,
    };
    let suitable = Vec::from_iter(tolerances.iter().filter(suits).copied());
    if !suitable.is_empty() {
        expectation.tolerances = suitable;
    }
}
