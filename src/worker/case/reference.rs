//! Gets a trial's expected values from a reference kernel.
//!
//! The reference runs with a fill that no round has. Otherwise two kernels that both read the fill
//! would agree.

use crate::common::model::{Fill, Finding};
use crate::common::sys;
use crate::worker::trial::check;
use crate::worker::trial::fills::Fills;
use crate::worker::trial::resolve::{self, CaseContext};
use crate::worker::trial::types::{Observed, Output, Trial};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Unwritten;
use kernlit_parser::Spanned;

/// A reference kernel that one of the trial's outputs still waits for.
pub fn next_needed<'a>(trial: &Trial<'a>) -> Option<&'a Spanned<String>> {
    let mut waiting = trial.outputs.iter().filter(|it| it.expectation.is_none());
    waiting.find_map(Output::reference)
}

/// Has `launch` run the trial of the reference `name`, and makes `tested` expect its outputs.
pub fn supply(
    context: CaseContext,
    tested: &mut Trial,
    reference: &Trial,
    name: &Spanned<String>,
    mut launch: impl FnMut(&Fills) -> Result<Observed, Finding>,
) -> Result<(), Finding> {
    let mut arrays: Vec<Array> = Vec::new();
    let mut unwritten: Vec<Unwritten> = Vec::new();
    // A value that looks like the fill may be meant, and only another fill can tell.
    for fill in [Fill::OtherPoison, Fill::Poison] {
        let fills = Fills::everywhere(fill);
        let observed = sys::without_stdout(|| launch(&fills))?;
        let produced = check::produced(reference, observed)?;
        let earlier = std::mem::take(&mut unwritten);
        for (number, output) in reference.outputs.iter().enumerate() {
            let (actual, earlier) = (&produced[number].array, earlier.get(number));
            unwritten.push(check::never_written(
                reference, &fills, output, actual, earlier,
            ));
        }
        if arrays.is_empty() {
            arrays = produced.into_iter().map(|it| it.array).collect();
        }
        if unwritten.iter().all(Unwritten::is_empty) {
            break;
        }
    }
    for ((output, array), unwritten) in reference.outputs.iter().zip(arrays).zip(unwritten) {
        require_written(reference, output, &array, &unwritten, name)?;
        let mut all = tested.outputs.iter_mut();
        if let Some(waiting) = all.find(|waiting| waiting.index == output.index) {
            waiting.expectation = Some(resolve::expectation_from(context, array, output.written));
        }
    }
    Ok(())
}

/// A value that the reference never wrote is no expectation.
fn require_written(
    reference: &Trial,
    output: &Output,
    array: &Array,
    unwritten: &Unwritten,
    name: &Spanned<String>,
) -> Result<(), Finding> {
    let Some(first) = unwritten.first() else {
        return Ok(());
    };
    let parameter = reference.parameter(output.index);
    let message = format!(
        "the reference `{}` leaves {} of {} values of {parameter} unwritten, the first in {}[{}]",
        name.value,
        unwritten.count(),
        array.component_count(),
        parameter.short_name(),
        first / array.layout.width()
    );
    Err(Finding::mistake(name.span, message))
}
