//! Gets expected values from a reference kernel, run on copies of a launch's inputs.

use super::arguments::is_null;
use super::call::FreshKernel;
use super::launch::Memories;
use super::outcome::Stop;
use super::scope::Scope;
use super::signature::{self, Parameter, Slot};
use crate::common::sys;
use crate::worker::values::compare::{Poison, Round, Suspects};
use crate::worker::values::data::Array;
use kernlit_parser::{ArgumentKind, Data, Diagnostic, Direction, Spanned};

pub fn reference_of<'a>(slot: &Slot<'a>) -> Option<&'a Spanned<String>> {
    if let Data::Reference(name) = &slot.output?.contents()?.data {
        Some(name)
    } else {
        None
    }
}

impl Scope<'_> {
    /// For each slot that expects it, what the kernel `name` leaves there.
    pub fn run_reference(
        &self,
        name: &Spanned<String>,
        tested: Round,
    ) -> Result<Vec<Option<Array>>, Stop> {
        let kernel = self.reference_kernel(name)?;
        let is_wanted = |slot: &Slot| reference_of(slot).is_some_and(|it| it.value == name.value);
        let mut earlier: Vec<Option<Suspects>> = vec![None; self.call.slots.len()];
        // With the tested kernel's poison and guards, two kernels that both read them would agree.
        let mut round = tested.other();
        loop {
            let poison = Poison {
                round,
                is_tailored: false,
            };
            let memories = self.copies(poison)?;
            let _samplers = self.set_arguments(&kernel, &memories)?;
            let contents = sys::without_stdout(|| self.launch(&kernel, &memories, is_wanted))?;
            let (mut outputs, mut is_in_doubt) = (Vec::new(), false);
            for ((slot, bytes), earlier) in self.call.slots.iter().zip(contents).zip(&mut earlier) {
                let Some(output) = slot.output.filter(|_| is_wanted(slot)) else {
                    outputs.push(None);
                    continue;
                };
                let array = Array {
                    layout: self.extent_of(output)?.layout,
                    bytes,
                };
                if self.starts_poisoned(slot)? {
                    let suspects =
                        earlier.insert(Suspects::find(&array, poison, None, earlier.as_ref()));
                    if let Some(first) = suspects.first().filter(|_| round == tested) {
                        let place = format!(
                            "{}[{}]",
                            slot.parameter.short_name(),
                            first / array.layout.width()
                        );
                        let message = format!(
                            "the reference `{}` leaves {} of {} values of {} unwritten, the first in {place}",
                            name.value,
                            suspects.count(),
                            array.component_count(),
                            slot.parameter
                        );
                        return Err(Stop::mistake(name.span, message));
                    }
                    is_in_doubt |= suspects.first().is_some();
                }
                outputs.push(Some(array));
            }
            if !is_in_doubt {
                return Ok(outputs);
            }
            round = tested;
        }
    }

    fn reference_kernel(&self, name: &Spanned<String>) -> Result<FreshKernel, Stop> {
        let tested = &self.call.kernel;
        if name.value == tested.name {
            return Err(Stop::mistake(
                name.span,
                "a kernel cannot be its own reference: that would check nothing",
            ));
        }
        let kernel = FreshKernel::new(self.bench, Some(name), name.span)?;
        let traits = |it: &Parameter| {
            (
                it.kind,
                it.built_in_type()
                    .filter(|_| it.kind == signature::ParameterKind::Value),
            )
        };
        if !kernel
            .parameters
            .iter()
            .map(traits)
            .eq(tested.parameters.iter().map(traits))
        {
            let both =
                [&**tested, &kernel].map(|it| signature::declaration(&it.name, &it.parameters));
            return Err(Diagnostic::new(
                name.span,
                format!(
                    "the reference `{}` must have the same parameters as `{}`",
                    kernel.name, tested.name
                ),
            )
            .help(both.join("\n"))
            .into());
        }
        self.set_local_arguments(&kernel.object, kernel.limits.own_local_memory)?;
        Ok(kernel)
    }

    fn starts_poisoned(&self, slot: &Slot) -> Result<bool, Stop> {
        Ok(match slot.given.kind {
            ArgumentKind::Named { buffer, .. } => self
                .named(buffer, slot.given.span)
                .map(|it| it.poison.is_some() && !it.is_used.get())?,
            _ => slot.given.direction == Direction::Out,
        })
    }

    fn copies(&self, poison: Poison) -> Result<Memories, Stop> {
        let named = |slot: &Slot| {
            if let ArgumentKind::Named { buffer, .. } = slot.given.kind {
                Some(buffer)
            } else {
                None
            }
        };
        let mut memories = Memories::new();
        for (index, slot) in self.call.slots.iter().enumerate() {
            let twin = self.call.slots[..index]
                .iter()
                .position(|other| named(other).is_some() && named(other) == named(slot));
            memories.push(match (&slot.given.kind, twin) {
                (_, Some(twin)) => memories[twin].clone(),
                (
                    ArgumentKind::Value { .. } | ArgumentKind::Local(_) | ArgumentKind::Sampler(_),
                    _,
                ) => None,
                _ if is_null(slot.given) => None,
                _ if self.starts_poisoned(slot)? => {
                    let extent = self.extent(index, slot.given.span)?;
                    Some(
                        self.upload(
                            slot,
                            &poison
                                .fill(extent.layout.clone(), extent.length(), None)
                                .array
                                .bytes,
                            poison.round,
                        )?,
                    )
                }
                _ => Some(self.upload(
                    slot,
                    &self.input(index, slot.given.span)?.bytes,
                    poison.round,
                )?),
            });
        }
        Ok(memories)
    }
}
