//! Gives a kernel its arguments, runs it, and looks at the guards.

use super::Step;
use super::arguments::is_null;
use super::call::FreshKernel;
use super::memory::{GuardSeed, Memory, Overrun};
use super::outcome::Stop;
use super::scope::Scope;
use super::signature::{ParameterKind, Slot};
use super::sizing::divides;
use crate::common::model::{SkipReason, items, shape_name};
use crate::worker::opencl::{DriverError, KernelArgument, Range, Sampler};
use crate::worker::values::compare::Round;
use kernlit_parser::{ArgumentKind, Type};
use std::rc::Rc;
use std::time::Instant;

/// For each slot, its buffer or image if it has one.
pub type Memories = Vec<Option<Rc<Memory>>>;

impl Scope<'_> {
    /// A new buffer or image for a slot.
    pub fn upload(&self, slot: &Slot, contents: &[u8], round: Round) -> Result<Rc<Memory>, Stop> {
        let Slot {
            parameter,
            given,
            output,
        } = slot;
        Ok(Rc::new(match &given.kind {
            ArgumentKind::Image { spec, .. } => {
                let along = self.extent(parameter.index, given.span)?.along;
                Memory::image(
                    self.bench,
                    spec,
                    along,
                    contents,
                    output.is_some() || !parameter.is_read_only,
                    given.span,
                )?
            }
            _ => Memory::buffer(
                self.bench,
                contents,
                GuardSeed::new(parameter.index, round),
                given.span,
            )?,
        }))
    }

    /// The samplers that it returns must live until the kernel has run.
    pub fn set_arguments(
        &self,
        kernel: &FreshKernel,
        memories: &Memories,
    ) -> Result<Vec<Sampler>, Stop> {
        let mut samplers = Vec::new();
        for (
            slot @ Slot {
                parameter, given, ..
            },
            memory,
        ) in self.call.slots.iter().zip(memories)
        {
            let set = |argument| kernel.object.set(parameter.index, argument);
            let outcome = match (&given.kind, memory) {
                (_, Some(memory)) => set(KernelArgument::Memory(memory.object())),
                (ArgumentKind::Value { ty, .. }, _) => match kernel.object.set(
                    parameter.index,
                    KernelArgument::Bytes(&self.input(parameter.index, given.span)?.bytes),
                ) {
                    Err(error) if error.is_wrong_argument_size() => {
                        return Err(slot.wrong_size(ty, None).into());
                    }
                    outcome => outcome,
                },
                (ArgumentKind::Sampler(sampler), _) => {
                    self.bench.context.sampler(sampler).and_then(|sampler| {
                        let outcome = kernel
                            .object
                            .set(parameter.index, KernelArgument::Sampler(&sampler));
                        samplers.push(sampler);
                        outcome
                    })
                }
                _ if is_null(given) && parameter.kind == ParameterKind::Buffer => {
                    set(KernelArgument::Null)
                }
                _ if is_null(given) && parameter.kind == ParameterKind::Unknown => {
                    let bytes = self
                        .extent(parameter.index, given.span)?
                        .bytes()
                        .clamp(8, self.bench.facts.local_memory.max(8).into());
                    set(KernelArgument::Local(bytes as u64)).or_else(|_| set(KernelArgument::Null))
                }
                // Local memory was set when it was checked.
                _ => Ok(()),
            };
            outcome.map_err(|error| {
                Stop::driver(
                    given.span,
                    &format!("the driver refuses {parameter}"),
                    error,
                )
            })?;
        }
        Ok(samplers)
    }

    /// Runs the kernel, and reads back the slots that are `wanted`. Others may come back empty.
    pub fn launch(
        &self,
        kernel: &FreshKernel,
        memories: &Memories,
        wanted: impl Fn(&Slot) -> bool,
    ) -> Result<Vec<Vec<u8>>, Stop> {
        let (bench, range, span) = (self.bench, self.range()?, self.call.launch.span);
        (bench.announce)(Step::Running {
            kernel: kernel.name.clone(),
        });
        let start = Instant::now();
        let running = bench
            .context
            .launch(&kernel.object, &range)
            .map_err(|error| self.refusal(kernel, &range, error))?;
        let ahead: Vec<_> = memories
            .iter()
            .map(|memory| memory.as_ref()?.read_ahead(bench))
            .collect();
        let on_device = running.wait().map_err(|error| Stop::Failure {
            span,
            message: format!("the device failed while it ran `{}`: {error}", kernel.name),
            detail:
                "on a GPU this is most often an access far outside a buffer; --oclgrind finds those"
                    .into(),
            health: super::Health::Faulted,
        })?;
        bench.times.update(|mut times| {
            times.launching += start.elapsed();
            times.on_device += on_device.min(start.elapsed());
            times
        });
        // Telling the parent costs more than comparing a small output.
        if memories.iter().flatten().any(|memory| !memory.is_small()) {
            (bench.announce)(Step::Comparing);
        }
        let read_back = |((slot, memory), ahead): ((&Slot, &Option<Rc<Memory>>), _)| {
            let Some(memory) = memory else {
                return Ok(Vec::new());
            };
            let inspection = memory.inspect(bench, ahead, wanted(slot))?;
            inspection
                .overrun
                .map_or(Ok(inspection.contents), |overrun| {
                    Err(self.out_of_bounds(kernel, slot, overrun))
                })
        };
        self.call
            .slots
            .iter()
            .zip(memories)
            .zip(ahead)
            .map(read_back)
            .collect()
    }

    fn refusal(&self, kernel: &FreshKernel, range: &Range, error: DriverError) -> Stop {
        let (name, limit, named) = (&kernel.name, kernel.limits.max_group_size, |shape| {
            shape_name(shape, range.dimensions)
        });
        let past_device = range
            .local
            .and_then(|local| self.call.device_limits.check(local).err());
        let cause = match (range.local, kernel.limits.required) {
            _ if past_device.is_some() => past_device.map(|reason| reason.0).unwrap_or_default(),
            (local, Some(required)) if local != Some(required) => {
                format!("`{name}` has reqd_work_group_size {}", shape_name(required, 3))
            }
            (Some(local), _) if !divides(local, range.global) && !self.bench.built.has_non_uniform_groups => {
                "the local size does not divide the global size; if that is meant, set `non_uniform`".into()
            }
            (Some(local), _) if items(local) > limit.into() => {
                let reason = format!(
                    "a work-group of {} items exceeds the limit of {limit} that `{name}` has on this device",
                    items(local)
                );
                if !self.call.is_forced {
                    return SkipReason(reason).into();
                }
                reason
            }
            (Some(local), _) if !divides(local, range.global) => {
                "the local size does not divide the global size; see `non_uniform`".into()
            }
            _ => String::new(),
        };
        let (global, local) = (
            named(range.global),
            range.local.map_or("NULL".into(), named),
        );
        let because = if cause.is_empty() {
            cause
        } else {
            format!(", as {cause}")
        };
        Stop::driver(
            self.call.launch.span,
            &format!("the driver refused global size {global} with local size {local}{because}"),
            error,
        )
    }

    fn out_of_bounds(&self, kernel: &FreshKernel, slot: &Slot, overrun: Overrun) -> Stop {
        let Slot {
            parameter,
            given,
            output,
        } = slot;
        let argument = output.unwrap_or(given);
        let extent = match self.extent_of(argument) {
            Ok(extent) => extent,
            Err(stop) => return stop,
        };
        let element = |offset: i64| {
            format!(
                "{}[{}]",
                parameter.short_name(),
                offset.div_euclid(extent.layout.size as i64)
            )
        };
        let (first, last) = (element(overrun.first), element(overrun.last));
        let place = if first == last {
            format!("at {first}")
        } else {
            format!("from {first} to {last}")
        };
        let message = format!(
            "`{}` wrote out of bounds: {place}, but {parameter} is {}[{}]",
            kernel.name,
            extent.layout.ty,
            extent.length()
        );
        let mut detail = format!(
            "the buffer has {} bytes, and the kernel changed bytes between offsets {} and {}",
            extent.bytes(),
            overrun.first,
            overrun.last
        );
        if let Type::Struct(layout) = &extent.layout.ty {
            detail += &format!("\n{}", layout.describe_layout());
        }
        Stop::Failure {
            span: argument.span,
            message,
            detail,
            health: overrun.health,
        }
    }
}
