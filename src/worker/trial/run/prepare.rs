//! Makes the buffers and images of a launch, with their contents, fills and guards.
//!
//! Every byte that a kernel can reach near them is written anew for each run.

use super::batch::Batch;
use super::memory::{self, Memory};
use super::{OpenDevice, Target};
use crate::common::model::{Finding, Guards, Operation};
use crate::worker::trial::fills::{Fills, Holder, Region};
use crate::worker::trial::guards::{self, GuardBytes};
use crate::worker::trial::types::{NewMemory, Trial, Value};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Blank;
use kernlit_parser::Span;
use std::rc::Rc;
use std::sync::Arc;

/// A buffer or an image that is ready for a launch.
#[derive(Clone)]
pub(super) struct Prepared {
    pub memory: Rc<Memory>,
    pub fill_cannot_match: bool,
    /// What it must still hold after the launch, if it is only an input.
    pub input: Option<Arc<Array>>,
}

/// Makes memory for one run.
#[derive(Clone, Copy)]
pub struct Allocator<'a> {
    pub device: &'a OpenDevice,
    pub guards: Guards,
    pub fills: &'a Fills,
}

impl Allocator<'_> {
    /// Makes a case's named buffer with this index.
    pub fn named(self, index: usize, new: &NewMemory, span: Span) -> Result<Rc<Memory>, Finding> {
        Ok(self
            .prepare(Holder::Named(index), new, None, span, None)?
            .memory)
    }

    /// Memory without given contents starts as `blank`, or else with its plain fill.
    fn prepare(
        self,
        holder: Holder,
        new: &NewMemory,
        blank: Option<Blank>,
        span: Span,
        batch: Option<&mut Batch>,
    ) -> Result<Prepared, Finding> {
        let (device, extent) = (self.device, &new.extent);
        let mut fill_cannot_match = false;
        let contents = new.contents.clone().unwrap_or_else(|| {
            let blank = blank.unwrap_or(Blank::Plain(self.fills.of(Region::Contents(holder))));
            let filled = blank.array(extent.layout.clone(), extent.length());
            fill_cannot_match = !filled.may_match;
            filled.array.into()
        });
        let guards = |length| GuardBytes::new(self.fills, holder, &extent.layout, length);
        let in_batch = batch.zip(guard_in_batch(device, self.guards, new));
        let memory = match (new.image, in_batch) {
            (Some(image), _) => Memory::image(device, image, extent.along, &contents.bytes, span)?,
            (None, Some((batch, length))) => {
                let operation = Operation::MakeBuffer {
                    bytes: contents.bytes.len(),
                };
                let added = batch.add(&contents.bytes, guards(length), span);
                added.map_err(|error| Finding::driver(span, operation, error))?
            }
            (None, None) => {
                let length = guards::length_for(&device.facts, self.guards, extent.bytes());
                Memory::buffer(device, &contents.bytes, length.map(guards), span)?
            }
        };
        Ok(Prepared {
            memory: memory.into(),
            fill_cannot_match,
            input: None,
        })
    }
}

/// The length of each guard, if this is a buffer that goes into a batch.
fn guard_in_batch(device: &OpenDevice, guards: Guards, new: &NewMemory) -> Option<usize> {
    let bytes = new.extent.bytes();
    if new.image.is_some() || bytes > memory::SMALL_BYTES as u128 {
        return None;
    }
    guards::length_for(&device.facts, guards, bytes)
}

/// The room that one run of the trial needs in a batch.
pub(super) fn room_in_batch(trial: &Trial, device: &OpenDevice) -> usize {
    let mut room = 0;
    for argument in &trial.arguments {
        if let Value::New(new) = &argument.value
            && let Some(guard) = guard_in_batch(device, trial.guards, new)
        {
            room += Batch::room_for(device, new.extent.bytes() as usize, guard);
        }
    }
    room
}

/// Whether all of the trial's memory is its own and small, so that several copies cost little.
pub fn is_small(trial: &Trial) -> bool {
    trial
        .arguments
        .iter()
        .all(|argument| match &argument.value {
            Value::New(new) => new.extent.bytes() <= memory::SMALL_BYTES as u128,
            Value::Named { .. } => false,
            _ => true,
        })
}

/// For each parameter, its buffer or image if it has one.
pub(super) fn prepare_all(
    trial: &Trial,
    fills: &Fills,
    target: &Target,
    batch: &mut Batch,
) -> Result<Vec<Option<Prepared>>, Finding> {
    let (device, guards) = (target.device, trial.guards);
    let allocator = Allocator {
        device,
        guards,
        fills,
    };
    let mut memories: Vec<Option<Prepared>> = Vec::new();
    for (index, argument) in trial.arguments.iter().enumerate() {
        let output = trial.output_for(index);
        memories.push(match &argument.value {
            Value::New(new) => {
                let blank = output.and_then(|output| trial.blank(output, fills));
                let mut prepared = allocator.prepare(
                    trial.holder(index),
                    new,
                    blank,
                    argument.span,
                    Some(batch),
                )?;
                prepared.input = new.contents.clone().filter(|_| output.is_none());
                Some(prepared)
            }
            Value::Named { buffer, .. } => Some(Prepared {
                memory: target.named[*buffer].clone(),
                fill_cannot_match: false,
                input: None,
            }),
            Value::SameAs(first) => memories[*first].clone(),
            _ => None,
        });
    }
    // Launches pass a named buffer on by writing it, so only one that is read-only must not change.
    for (index, prepared) in memories.iter_mut().enumerate() {
        if let (Value::Named { extent, .. }, Some(prepared)) =
            (&trial.arguments[index].value, prepared)
            && is_read_only_for_all(trial, trial.holder(index))
        {
            let (layout, bytes) = (
                extent.layout.clone(),
                prepared.memory.read(&device.context)?,
            );
            prepared.input = Some(Arc::new(Array { layout, bytes }));
        }
    }
    Ok(memories)
}

/// Whether each parameter that is given this buffer is read-only.
fn is_read_only_for_all(trial: &Trial, holder: Holder) -> bool {
    let mut parameters = trial.kernel.parameters.iter();
    parameters.all(|it| it.is_read_only || trial.holder(it.index) != holder)
}
