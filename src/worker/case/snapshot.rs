//! Keeps the outputs of one run, and tells how those of a run with other inputs differ.
//!
//! Only a difference counts that would fail the blessed test, so none within a tolerance or at a
//! `_` does.

use super::given::GivenOutputs;
use crate::common::model::{ConstantOutput, items};
use crate::worker::launch::check;
use crate::worker::launch::types::{Observed, Resolved};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Expectation;
use itertools::Itertools;
use kernlit_parser::{Case, Contents, Data, Span};
use std::sync::Arc;

/// A message shows at most this many components of an element.
const MAX_SHOWN: usize = 4;

/// What other inputs do to the outputs. The order is from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// A kernel wrote where it must not, so the outputs show nothing.
    Unknown,
    /// Outputs differ only where they are inputs that the kernels have left as they were.
    Untouched,
    /// Something differs that a kernel wrote.
    Worked,
}

/// All that a case's `arg_out` and `check` keys see of one run.
#[derive(Default)]
pub struct Snapshot {
    pub outputs: Vec<KeptOutput>,
    /// The work-items of its launches and the bytes that they are given, all added up. Unlike its
    /// time, this is the same on every machine.
    pub effort: u128,
}

pub struct KeptOutput {
    /// Where its expected data stands, or the `check` that reads it.
    span: Span,
    name: String,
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
        given: &GivenOutputs,
    ) {
        // A check may read what an `arg_out` leaves out, and hold it to any bound.
        let has_checks = case.launches.iter().any(|launch| !launch.checks.is_empty());
        let whole = Contents::new(Data::Pending, case.span);
        let mut all = Vec::new();
        for output in &resolved.outputs {
            let written = if has_checks { &whole } else { output.written };
            let blessed = Expectation::new(observed.take(output).into(), written);
            let name = resolved.parameter(output.index).short_name();
            all.push((output.written.span, name, blessed));
        }
        for (compared, bytes) in resolved.compared.iter().zip(observed.finals) {
            let blessed = Expectation::new(compared.extent.array(bytes).into(), &whole);
            all.push((compared.span, compared.parameter.short_name(), blessed));
        }
        for ((span, name, blessed), given) in all.into_iter().zip(given.0.clone()) {
            self.outputs.push(KeptOutput {
                span,
                name,
                blessed,
                given,
            });
        }
    }

    /// One for each output.
    pub fn effects_in(&self, other: &Snapshot) -> Vec<Effect> {
        let pairs = self.outputs.iter().zip(&other.outputs);
        pairs.map(|(usual, other)| usual.effect_in(other)).collect()
    }

    pub fn is_all_nan(&self) -> bool {
        let mut checked = self
            .outputs
            .iter()
            .filter(|own| own.is_checked())
            .peekable();
        checked.peek().is_some() && checked.all(KeptOutput::is_all_nan)
    }
}

impl KeptOutput {
    /// The indices of the components that are not `_`.
    fn components(&self) -> impl Iterator<Item = usize> {
        let all = 0..self.blessed.array.component_count();
        all.filter(|&index| !self.blessed.is_wildcard(index))
    }

    pub fn is_checked(&self) -> bool {
        self.components().next().is_some()
    }

    /// Whether more than one of its elements is checked.
    pub fn has_several_elements(&self) -> bool {
        let width = self.blessed.array.layout.width();
        !self.components().map(|index| index / width).all_equal()
    }

    pub fn is_all_nan(&self) -> bool {
        let mut values = self.components().map(|index| self.blessed.array.get(index));
        values.all(|value| value.scalar.is_float() && value.real().is_nan())
    }

    /// Whether a kernel that stores one element throughout would pass.
    pub fn is_uniform(&self) -> bool {
        self.is_uniform_in(self.components())
    }

    /// The same for a kernel that leaves some elements as the test gave them, such as those of a margin.
    pub fn is_uniform_where_changed(&self) -> bool {
        self.is_uniform_in(self.changed_components())
    }

    /// Whether just one of its checked elements is not as the test gave it.
    pub fn has_one_changed_element(&self) -> bool {
        let width = self.blessed.array.layout.width();
        let elements = self.changed_components().map(|index| index / width);
        elements.dedup().exactly_one().is_ok()
    }

    fn changed_components(&self) -> impl Iterator<Item = usize> {
        let array = &self.blessed.array;
        self.components().filter(move |&index| {
            let bits = |of: &Array| array.layout.place(index).bits_in(&of.bytes);
            self.given
                .as_ref()
                .is_none_or(|given| bits(given) != bits(array))
        })
    }

    fn is_uniform_in(&self, mut components: impl Iterator<Item = usize>) -> bool {
        let array = &self.blessed.array;
        let width = array.layout.width();
        let mut element = vec![None; width];
        components.all(|index| {
            let bits = array.get(index).bits;
            let first = *element[index % width].get_or_insert(bits);
            first == bits || self.blessed.accepts(index, first)
        })
    }

    pub fn as_constant(&self) -> ConstantOutput {
        let array = &self.blessed.array;
        let first = self.components().next().unwrap_or(0) / array.layout.width();
        let is_blank = |index| self.blessed.is_wildcard(index);
        ConstantOutput {
            span: self.span,
            name: self.name.clone(),
            value: array.element_text(first, MAX_SHOWN, is_blank),
        }
    }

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
