//! Gets a launch's expected values from a reference kernel.
//!
//! Its values come from a run with a fill that no round has, or else two kernels that both read the
//! fill would agree. They must not follow that fill, or a right kernel would be blamed.

use super::cause::CONFIRMATIONS;
use crate::common::model::{Fill, Finding};
use crate::common::sys;
use crate::worker::launch::check;
use crate::worker::launch::fills::Fills;
use crate::worker::launch::resolve::{self, CaseContext};
use crate::worker::launch::types::{Observed, Output, Resolved};
use crate::worker::values::array::Array;
use kernlit_parser::Spanned;

/// The second shows what was never written, and arithmetic on a guard.
const FILLS: [Fill; 2] = [Fill::OtherPoison, Fill::LowestOrNan];

/// A reference kernel that one of the launch's outputs still waits for.
pub fn next_needed<'a>(resolved: &Resolved<'a>) -> Option<&'a Spanned<String>> {
    let outputs = resolved.outputs.iter();
    let mut waiting = outputs.filter(|output| output.expectation.is_none());
    waiting.find_map(Output::reference)
}

/// Has `launch` run the reference kernel `name`, and makes `tested` expect its outputs.
pub fn supply(
    context: CaseContext,
    tested: &mut Resolved,
    reference: &Resolved,
    name: &Spanned<String>,
    mut launch: impl FnMut(&Fills) -> Result<Observed, Finding>,
) -> Result<(), Finding> {
    let mut run_with = |fill: Fill| -> Result<Vec<Array>, Finding> {
        let mut observed = sys::without_stdout(|| launch(&Fills::everywhere(fill)))?;
        check::require_within_bounds(reference, &observed)?;
        let outputs = reference.outputs.iter();
        Ok(outputs.map(|output| observed.take(output)).collect())
    };
    let arrays = run_with(FILLS[0])?;
    let others = run_with(FILLS[1])?;
    for (number, output) in reference.outputs.iter().enumerate() {
        require_written(reference, output, [&arrays[number], &others[number]], name)?;
    }
    let results = [digests(&arrays), digests(&others)];
    drop(others);
    if follows_the_fill(&results, run_with)? {
        let message = format!(
            "the reference `{}` depends on memory that the test does not give, such as what an \
             output held before; test it as a kernel of its own to see which",
            name.value
        );
        return Err(Finding::mistake(name.span, message));
    }
    let program = context.programs[tested.launch];
    for (output, array) in reference.outputs.iter().zip(arrays) {
        let mut all = tested.outputs.iter_mut();
        if let Some(waiting) = all.find(|waiting| waiting.index == output.index) {
            let (array, written) = (array.into(), output.written);
            let expected =
                resolve::expectation_from(context, program, array, written, output.image);
            waiting.expectation = Some(expected);
        }
    }
    Ok(())
}

fn digests(arrays: &[Array]) -> Vec<u64> {
    arrays.iter().map(Array::digest).collect()
}

/// Whether each of `FILLS` gives its own result every time. A reference may vary by itself.
fn follows_the_fill(
    results: &[Vec<u64>; 2],
    mut run_with: impl FnMut(Fill) -> Result<Vec<Array>, Finding>,
) -> Result<bool, Finding> {
    if results[0] == results[1] {
        return Ok(false);
    }
    for which in CONFIRMATIONS {
        if digests(&run_with(FILLS[which])?) != results[which] {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A value that the reference never wrote is no expectation. It left `arrays` with the `FILLS`.
fn require_written(
    reference: &Resolved,
    output: &Output,
    [array, other]: [&Array; 2],
    name: &Spanned<String>,
) -> Result<(), Finding> {
    let blanks = FILLS.map(|fill| reference.blank(output, &Fills::everywhere(fill)));
    let expectation = output.expectation.as_ref();
    let earlier = check::still_blank(array, blanks[0], expectation, None);
    let unwritten = check::still_blank(other, blanks[1], expectation, Some(&earlier));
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
