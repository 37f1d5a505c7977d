//! Finds the memory that a comparison must take for outputs, because only a `check` reads it.
//!
//! A comparison evaluates no check. Without this, the two sides could differ there and agree.

use super::binding::Binding;
use super::checks::Checks;
use super::scope::Scope;
use super::{CasePlan, arguments, other_side};
use crate::common::model::{Finding, Parameter};
use crate::worker::launch::types::{ComparedFinal, Turn};
use crate::worker::values::expression::Storage;
use kernlit_parser::{Argument, Span};

impl<'a> CasePlan<'a> {
    /// Takes the conditions out of `checks`, and leaves it one final for each that is returned.
    pub(super) fn compare_in_place_of(
        &self,
        checks: &mut Checks,
        scope: &Scope<'_, 'a>,
        turn: Turn,
    ) -> Result<Vec<ComparedFinal<'a>>, Finding> {
        let Checks { conditions, .. } = std::mem::take(checks);
        let mut all: Vec<ComparedFinal> = Vec::new();
        for condition in conditions {
            for read in condition.finals() {
                let is_known = all.iter().any(|known| known.place == read.place);
                if is_known || self.has_arg_out(read.place, turn) {
                    continue;
                }
                if let Some(compared) = self.compared(read.place, condition.span, scope, turn)? {
                    all.push(compared);
                    checks.finals.push(read.clone());
                }
            }
        }
        Ok(all)
    }

    /// Whether an `arg_out` says how to compare all that `place` holds after this turn.
    fn has_arg_out(&self, place: Storage, turn: Turn) -> bool {
        let buffer = match place {
            Storage::Named(buffer) => buffer,
            Storage::Argument(index) => {
                let binding = &self.launches[turn.launch].launch.bindings[index];
                match binding.named_buffer() {
                    Some(buffer) if !is_output(binding) => buffer,
                    _ => return is_output(binding),
                }
            }
        };
        for sized in self.launches[..=turn.launch].iter().rev() {
            let bindings = sized.launch.bindings.iter();
            let mut users = bindings.filter(|binding| binding.named_buffer() == Some(buffer));
            let is_whole_output = |user: &Binding| is_output(user) && user.has_whole(buffer);
            if users.clone().any(is_whole_output) {
                return true;
            }
            if users.any(|user| !user.parameter.is_read_only) {
                return false;
            }
        }
        false
    }

    /// It is `None` for a named buffer that no kernel can reach.
    fn compared(
        &self,
        place: Storage,
        span: Span,
        scope: &Scope<'_, 'a>,
        turn: Turn,
    ) -> Result<Option<ComparedFinal<'a>>, Finding> {
        let (case, bindings) = (self.context.case, &scope.launch.bindings);
        let (saved_as, parameter, extent, image) = match place {
            Storage::Argument(index) => {
                let (parameter, given) = (&bindings[index].parameter, bindings[index].given);
                let extent = arguments::extent_of(scope, given)?;
                (index, parameter.clone(), extent, case.image_of(given))
            }
            Storage::Named(buffer) => {
                let Some(parameter) = self.parameter_for_buffer(buffer) else {
                    return Ok(None);
                };
                let extent = self.named_extents[buffer].clone();
                let image = case.buffers[buffer].image.as_deref();
                (bindings.len() + buffer, parameter, extent, image)
            }
        };
        let tolerances = self.context.point.expected.tolerances();
        let saved = self.saved(scope, turn, saved_as, &extent)?;
        Ok(Some(ComparedFinal {
            place,
            saved_as,
            parameter,
            span,
            expectation: saved.map(|saved| other_side::of_final(&extent, span, saved, tolerances)),
            extent,
            image,
        }))
    }

    /// The last parameter that is given the buffer, perhaps after a swap, under the buffer's name.
    fn parameter_for_buffer(&self, buffer: usize) -> Option<Parameter> {
        let case = self.context.case;
        let last_given = |is_meant: &dyn Fn(usize) -> bool| {
            let launches = self.launches.iter();
            let mut bindings = launches.flat_map(|sized| &sized.launch.bindings);
            bindings.rfind(|binding| binding.named_buffer().is_some_and(is_meant))
        };
        let binding = last_given(&|given| given == buffer)
            .or_else(|| last_given(&|given| case.is_swapped(buffer) && case.is_swapped(given)))?;
        Some(Parameter {
            name: format!("@{}", case.buffers[buffer].name.value),
            ..binding.parameter.clone()
        })
    }
}

/// A named buffer may be an `arg_out` of which nothing is expected yet, and that does not count.
fn is_output(binding: &Binding) -> bool {
    binding.output.and_then(Argument::contents).is_some()
}
