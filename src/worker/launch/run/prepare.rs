//! Makes the buffers and images of a launch, with their contents, fills and guards.
//!
//! Every byte that a kernel can reach near them is written anew for each run.

use super::batch::Batch;
use super::memory::{self, Memory};
use super::overlay::PassedImage;
use super::part::PassedPart;
use super::{OpenDevice, Venue};
use crate::common::model::{Finding, Guards, Operation};
use crate::worker::launch::fills::{Fills, Holder, Region};
use crate::worker::launch::guards::{self, GuardBytes};
use crate::worker::launch::types::{NamedUse, NewMemory, Readback, Resolved, Value};
use crate::worker::opencl::{Context, MemoryObject, Transfer};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Blank;
use kernlit_parser::Span;
use std::rc::Rc;
use std::sync::Arc;

/// A buffer or an image that is ready for a launch.
#[derive(Clone)]
pub(super) struct Prepared {
    pub memory: Rc<Memory>,
    /// What is passed of it, unless all is.
    pub part: Option<Rc<PassedPart>>,
    /// What is passed in its place, if it has an overlay.
    pub image: Option<Rc<PassedImage>>,
    pub fill_cannot_match: bool,
    /// What it must still hold after the launch, if it must not change.
    pub input: Option<Arc<Array>>,
}

impl Prepared {
    /// What the kernel is given.
    pub fn object(&self) -> &MemoryObject {
        match (&self.image, &self.part) {
            (Some(image), _) => &image.object,
            (_, Some(part)) => &part.object,
            _ => self.memory.object(),
        }
    }

    /// What it holds now.
    pub fn read(&self, context: &Context) -> Result<Vec<u8>, Finding> {
        let whole = self.memory.read(context)?;
        Ok(match &self.part {
            Some(part) => whole[part.bytes.clone()].to_vec(),
            None => whole,
        })
    }

    /// See [`Memory::inspect`].
    pub fn inspect(
        &self,
        context: &Context,
        early: Option<Transfer>,
        batch: &[u8],
    ) -> Result<Readback, Finding> {
        let input = self.input.as_deref();
        let Some(part) = &self.part else {
            return self.memory.inspect(context, early, batch, input);
        };
        let mut of_whole = self.memory.inspect(context, early, batch, None)?;
        if of_whole.bytes.is_empty() {
            of_whole.bytes = self.memory.read(context)?;
        }
        Ok(part.inspect(of_whole, input))
    }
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
        let prepared = self.prepare(Holder::Named(index), new, None, span, None)?;
        Ok(prepared.memory)
    }

    /// Memory without given contents starts as `blank`, or else with its plain fill. Its `input` is
    /// what it starts with.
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
        let input = new.contents.clone().unwrap_or_else(|| {
            let blank = blank.unwrap_or(Blank::Plain(self.fills.of(Region::Contents(holder))));
            let filled = blank.array(extent.layout.clone(), extent.length());
            fill_cannot_match = !filled.may_match;
            filled.array.into()
        });
        let (context, contents) = (&device.context, &input.bytes);
        let bytes = contents.len();
        let unguarded = |object| Memory::unguarded(context, object, contents, span);
        let memory = if let Some(image) = new.image {
            let object = context.image(image.spec, extent.along, image.is_written);
            let made = object.and_then(unguarded);
            made.map_err(|error| Finding::driver(span, Operation::MakeImage, error))?
        } else {
            let length = guards::length_for(&device.facts, self.guards, extent.bytes());
            let guards =
                length.map(|length| GuardBytes::new(self.fills, holder, &extent.layout, length));
            let made = match (guards, batch.filter(|_| bytes <= memory::SMALL_BYTES)) {
                (Some(guards), Some(batch)) => batch.add(contents, guards, span),
                (Some(guards), None) => Memory::guarded(device, contents, guards, span),
                (None, _) => context.buffer(bytes).and_then(unguarded),
            };
            made.map_err(|error| Finding::driver(span, Operation::MakeBuffer { bytes }, error))?
        };
        Ok(Prepared {
            memory: memory.into(),
            part: None,
            image: None,
            fill_cannot_match,
            input: Some(input),
        })
    }
}

/// The room that one run of the launch needs in a batch, which takes its small buffers with guards.
/// A launch with an overlay uses none, since its bytes must be there when that is made.
pub(super) fn room_in_batch(resolved: &Resolved, device: &OpenDevice) -> usize {
    if resolved.has_overlay() {
        return 0;
    }
    let mut room = 0;
    for argument in &resolved.arguments {
        if let Value::New(NewMemory { extent, image, .. }) = &argument.value
            && image.is_none()
            && extent.bytes() <= memory::SMALL_BYTES as u128
            && let Some(guard) = guards::length_for(&device.facts, resolved.guards, extent.bytes())
        {
            room += Batch::room_for(device, extent.bytes() as usize, guard);
        }
    }
    room
}

/// Whether all of the launch's memory is its own and small, so that several copies cost little.
pub fn is_small(resolved: &Resolved) -> bool {
    let mut values = resolved.arguments.iter().map(|argument| &argument.value);
    values.all(|value| match value {
        Value::New(new) => new.extent.bytes() <= memory::SMALL_BYTES as u128,
        Value::Named(_) => false,
        _ => true,
    })
}

/// For each parameter, its buffer or image if it has one.
pub(super) fn prepare_all(
    resolved: &Resolved,
    fills: &Fills,
    venue: &Venue,
    batch: &mut Batch,
) -> Result<Vec<Option<Prepared>>, Finding> {
    let (device, guards) = (venue.device, resolved.guards);
    let allocator = Allocator {
        device,
        guards,
        fills,
    };
    for (buffer, memory) in venue.named.iter().enumerate() {
        for (offset, data) in resolved.data_for(buffer) {
            memory.write(&device.context, offset, &data.bytes)?;
        }
    }
    let mut memories: Vec<Option<Prepared>> = Vec::new();
    for (index, argument) in resolved.arguments.iter().enumerate() {
        let output = resolved.output_for(index);
        memories.push(match &argument.value {
            Value::New(new) => {
                let blank = output.and_then(|output| resolved.blank(output, fills));
                let (holder, span) = (resolved.holder(index), argument.span);
                let batch = Some(&mut *batch).filter(|_| !resolved.has_overlay());
                let mut prepared = allocator.prepare(holder, new, blank, span, batch)?;
                let is_read_only = output.is_none() && resolved.parameter(index).is_read_only;
                let must_stay = is_read_only || !resolved.is_looked_at(index);
                if !(must_stay && new.contents.is_some() || resolved.is_read_only_by_flag(index)) {
                    prepared.input = None;
                }
                Some(prepared)
            }
            Value::Named(named) => Some(prepare_named(resolved, index, named, venue)?),
            Value::SameAs(first) => memories[*first].clone(),
            _ => None,
        });
    }
    for (index, prepared) in memories.iter_mut().enumerate() {
        if let Some(prepared) = prepared {
            let image = PassedImage::of(resolved, index, &prepared.memory, device)?;
            prepared.image = image.map(Rc::new);
        }
    }
    Ok(memories)
}

/// For the parameter with this index, which is given `named`.
fn prepare_named(
    resolved: &Resolved,
    index: usize,
    named: &NamedUse,
    venue: &Venue,
) -> Result<Prepared, Finding> {
    let (memory, context) = (venue.named[named.buffer].clone(), &venue.device.context);
    // Launches pass a named buffer on by writing it, so only one that is read-only must not change.
    let is_flagged = resolved.is_read_only_by_flag(index);
    let must_stay = resolved.sharers(index).all(|sharer| {
        resolved.parameter(sharer).is_read_only
            || (is_flagged && resolved.is_read_only_by_flag(sharer))
    });
    let mut prepared = Prepared {
        part: PassedPart::of(resolved, index, &memory, context)?.map(Rc::new),
        memory,
        image: None,
        fill_cannot_match: false,
        input: None,
    };
    if must_stay {
        prepared.input = Some(named.extent.array(prepared.read(context)?).into());
    }
    Ok(prepared)
}
