//! Keeps the outputs of one run, and tells how those of a run with other inputs differ.
//!
//! Only a difference counts that would fail the blessed test, so none within a tolerance or at a
//! `_` does.

use super::given::GivenOutputs;
use crate::common::model::items;
use crate::worker::launch::check;
use crate::worker::launch::types::{Observed, Resolved};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Expectation;
use kernlit_parser::{Case, Contents, Data};
use std::sync::Arc;

/// What other inputs do to the outputs. The order is from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// Outputs differ only where they are inputs that the kernels have left as they were.
    Untouched,
    /// Something differs that a kernel wrote.
    Worked,
}

/// All that a case's `arg_out` and `check` keys see of one run.
#[derive(Default)]
pub struct Snapshot {
    outputs: Vec<KeptOutput>,
    /// The work-items of its launches and the bytes that they are given, all added up. Unlike its
    /// time, this is the same on every machine.
    pub effort: u128,
}

struct KeptOutput {
    /// Its values, as the test would expect them once they were blessed.
    blessed: Expectation,
    /// `None` if it started with the fill.
    given: Option<Arc<Array>>,
}

impl Snapshot {
    pub fn count_launch(&mut self, resolved: &Resolved) {
        let extents = (0..resolved.arguments.len()).filter_map(|index| resolved.extent(index));
        self.effort += extents.map(|extent| extent.bytes()).sum::<u128>();
        self.effort += items(resolved.range.global);
    }

    /// Adds what one launch of `case` has left.
    pub fn add(
        &mut self,
        case: &Case,
        resolved: &Resolved,
        mut observed: Observed,
        given: GivenOutputs,
    ) {
        // A check may read what an `arg_out` leaves out, and hold it to any bound.
        let has_checks = case.launches.iter().any(|launch| !launch.checks.is_empty());
        let whole = Contents::new(Data::Pending, case.span);
        let mut all = Vec::new();
        for output in &resolved.outputs {
            let written = if has_checks { &whole } else { output.written };
            all.push(Expectation::new(observed.take(output).into(), written));
        }
        for (compared, bytes) in resolved.compared.iter().zip(observed.finals) {
            let values = compared.extent.array(bytes);
            all.push(Expectation::new(values.into(), &whole));
        }
        for (blessed, given) in all.into_iter().zip(given.0) {
            self.outputs.push(KeptOutput { blessed, given });
        }
    }

    pub fn effect_in(&self, other: &Snapshot) -> Effect {
        let mut most = Effect::None;
        for (usual, other) in self.outputs.iter().zip(&other.outputs) {
            if most < Effect::Worked {
                most = most.max(usual.effect_in(other));
            }
        }
        most
    }
}

impl KeptOutput {
    fn effect_in(&self, other: &KeptOutput) -> Effect {
        let (usual, values) = (&*self.blessed.array, &*other.blessed.array);
        if usual.bytes.len() != values.bytes.len() {
            return Effect::Worked;
        }
        if usual.bytes == values.bytes || check::is_met(&self.blessed, values) {
            return Effect::None;
        }
        let (Some(usual_given), Some(given)) = (&self.given, &other.given) else {
            return Effect::Worked;
        };
        let mut written = values.clone();
        written.fill(|index, _| {
            // An `arg_out` may give the buffer another type than its `arg_in`.
            let bits = |array: &Array| usual.layout.place(index).bits_in(&array.bytes);
            let is_untouched = bits(usual) == bits(usual_given) && bits(values) == bits(given);
            bits(if is_untouched { usual } else { values })
        });
        match check::is_met(&self.blessed, &written) {
            true => Effect::Untouched,
            false => Effect::Worked,
        }
    }
}
