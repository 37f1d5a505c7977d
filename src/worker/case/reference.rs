//! Gets a trial's expected values from a reference kernel.
//!
//! The reference runs with other poison and guards than the tested kernel. Otherwise two kernels
//! that both read those would agree.

use crate::common::model::Finding;
use crate::common::sys;
use crate::worker::trial::check;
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
    mut reference: Trial,
    name: &Spanned<String>,
    launch: impl Fn(&Trial) -> Result<Observed, Finding>,
) -> Result<(), Finding> {
    let mut arrays = Vec::new();
    let mut unwritten: Vec<Unwritten> = Vec::new();
    // A value that looks like poison may be meant, and only other poison can tell.
    for round in [tested.round.next(), tested.round] {
        reference.round = round;
        let observed = sys::without_stdout(|| launch(&reference))?;
        let produced = check::produced(&reference, observed)?;
        arrays = produced.into_iter().map(|it| it.array).collect();
        let earlier = std::mem::take(&mut unwritten);
        for (number, output) in reference.outputs.iter().enumerate() {
            let found =
                check::never_written(&reference, output, &arrays[number], earlier.get(number));
            unwritten.push(found);
        }
        if unwritten.iter().all(Unwritten::is_empty) {
            break;
        }
    }
    for ((output, array), unwritten) in reference.outputs.iter().zip(arrays).zip(unwritten) {
        require_written(&reference, output, &array, &unwritten, name)?;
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
