//! The sizes and the contents of a launch's arguments.

use super::memory::{GuardSeed, Memory};
use super::outcome::Stop;
use super::scope::Scope;
use super::signature::{ParameterKind, Slot};
use crate::common::model::{self, Shape, SkipReason, items};
use crate::worker::values::compare::{Poison, Round};
use crate::worker::values::data::{self, Array, Layout, Site};
use kernlit_parser::{Argument, ArgumentKind, Contents, Data, NamedBuffer, Span, Type};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// How many elements of which type an argument has.
#[derive(Clone)]
pub struct Extent {
    pub layout: Layout,
    /// A buffer lies along the first axis.
    pub along: Shape,
}

impl Extent {
    fn line(ty: &Type, length: u64) -> Self {
        Extent {
            layout: Layout::new(ty),
            along: [length, 1, 1],
        }
    }

    /// Call this only once the extent is known to fit the device.
    pub fn length(&self) -> usize {
        items(self.along) as usize
    }

    pub fn bytes(&self) -> u128 {
        items(self.along).saturating_mul(self.layout.size as u128)
    }
}

/// A buffer that a case's launches share.
pub struct NamedMemory {
    pub memory: Rc<Memory>,
    pub extent: Extent,
    /// What it started as, if it was given no data.
    pub poison: Option<Poison>,
    /// Whether a launch has had it.
    pub is_used: Cell<bool>,
}

pub fn is_null(argument: &Argument) -> bool {
    argument
        .contents()
        .is_some_and(|contents| contents.data == Data::Null)
}

impl Scope<'_> {
    /// It skips the case if the argument is too large for the device.
    pub fn extent_of(&self, argument: &Argument) -> Result<Extent, Stop> {
        let extent = match &argument.kind {
            ArgumentKind::Value { ty, .. } => return Ok(Extent::line(ty, 1)),
            ArgumentKind::Local(array) => {
                return Ok(Extent::line(
                    &array.ty,
                    self.count(&array.length, "a length", 1)?,
                ));
            }
            ArgumentKind::Buffer { array, .. } if is_null(argument) => {
                return Ok(Extent::line(
                    &array.ty,
                    self.count(&array.length, "a length", 0)?,
                ));
            }
            ArgumentKind::Named { buffer, .. } => {
                return Ok(self.named(*buffer, argument.span)?.extent.clone());
            }
            ArgumentKind::Sampler(_) => {
                return Err(Stop::mistake(argument.span, "a sampler holds no values"));
            }
            ArgumentKind::Buffer { array, .. } => {
                Extent::line(&array.ty, self.count(&array.length, "a length", 1)?)
            }
            ArgumentKind::Image { pixel, spec, .. } => {
                let mut along = [1; 3];
                for ((size, expr), axis) in along.iter_mut().zip(&spec.extent).zip(spec.kind.axes())
                {
                    *size = self.count(expr, axis, 1)?;
                }
                model::check_image(self.bench.facts, spec.kind, along)?;
                Extent {
                    layout: Layout::new(pixel),
                    along,
                }
            }
        };
        model::check_allocation(self.bench.facts, extent.bytes())?;
        Ok(extent)
    }

    pub fn extent(&self, slot: usize, used_at: Span) -> Result<Extent, Stop> {
        let Slot {
            parameter, given, ..
        } = &self.call.slots[slot];
        self.extents[slot].get(used_at, parameter, || self.extent_of(given))
    }

    pub fn named(&self, buffer: usize, used_at: Span) -> Result<&NamedMemory, Stop> {
        let named = self.named.get().map(|all| &all[buffer]);
        named.ok_or_else(|| {
            Stop::mistake(
                used_at,
                "this is settled before the first launch, so it cannot read a named buffer",
            )
        })
    }

    pub fn expand(
        &self,
        contents: &Contents,
        extent: &Extent,
        stream: usize,
    ) -> Result<Array, Stop> {
        let site = Site {
            layout: extent.layout.clone(),
            length: extent.length(),
            folder: self.bench.loaded.test.folder(),
            stream: stream as u64,
        };
        data::expand(contents, site, self)
    }

    /// What an argument holds before the launch.
    pub fn input(&self, slot: usize, used_at: Span) -> Result<Arc<Array>, Stop> {
        let Slot {
            parameter, given, ..
        } = &self.call.slots[slot];
        self.inputs[slot].get(used_at, parameter, || {
            match (&given.kind, given.contents()) {
                (ArgumentKind::Named { buffer, .. }, _) => {
                    let named = self.named(*buffer, used_at)?;
                    Ok(Array {
                        layout: named.extent.layout.clone(),
                        bytes: named.memory.read(self.bench)?,
                    }
                    .into())
                }
                (_, Some(contents)) if contents.data != Data::Null => Ok(self
                    .expand(contents, &self.extent(slot, used_at)?, slot)?
                    .into()),
                _ => Err(Stop::mistake(
                    used_at,
                    format!("{parameter} holds no values that the host knows"),
                )),
            }
        })
    }

    /// In bytes, if the argument is for local memory, or may be.
    pub fn local_bytes(&self, slot: &Slot) -> Result<Option<u128>, Stop> {
        let least = match slot.given.kind {
            ArgumentKind::Local(_) => 1,
            _ if is_null(slot.given) && slot.parameter.kind == ParameterKind::Local => 8,
            _ => return Ok(None),
        };
        Ok(Some(
            self.extent(slot.parameter.index, slot.given.span)?
                .bytes()
                .max(least),
        ))
    }

    /// The bytes that the launch's own buffers and images take. It checks each against the device.
    pub fn device_bytes(&self) -> Result<u128, Stop> {
        let mut total = 0;
        for Slot {
            parameter,
            given,
            output,
        } in &self.call.slots
        {
            if !matches!(
                given.kind,
                ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. }
            ) || is_null(given)
            {
                continue;
            }
            let extent = self.extent(parameter.index, given.span)?;
            if let ArgumentKind::Image { spec, .. } = &given.kind
                && !self
                    .bench
                    .context
                    .supports_image(spec, output.is_some() || !parameter.is_read_only)
            {
                let (kind, order, channel_type) =
                    (spec.kind.name(), spec.order.name, spec.channel_type.name);
                return Err(SkipReason(format!(
                    "the device does not support {kind} images of {order} {channel_type}"
                ))
                .into());
            }
            if let Some(output) = output.filter(|output| !std::ptr::eq(*output, *given)) {
                let after = self.extent_of(output)?;
                if after.bytes() != extent.bytes() || after.along[1..] != extent.along[1..] {
                    let message = format!(
                        "this `arg_out` ({} bytes) and its `arg_in` ({} bytes) are one object, but differ in size or shape",
                        after.bytes(),
                        extent.bytes()
                    );
                    return Err(Stop::mistake(output.span, message));
                }
            }
            total += extent.bytes();
        }
        Ok(total)
    }

    pub fn named_extent(&self, buffer: &NamedBuffer) -> Result<Extent, Stop> {
        let extent = Extent::line(
            &buffer.array.ty,
            self.count(&buffer.array.length, "a length", 1)?,
        );
        model::check_allocation(self.bench.facts, extent.bytes())?;
        Ok(extent)
    }

    /// Makes the case's named buffer `index`.
    pub fn allocate_named(&self, index: usize, round: Round) -> Result<NamedMemory, Stop> {
        let buffer = &self.bench.case.buffers[index];
        let (extent, poison) = (
            self.named_extent(buffer)?,
            Poison {
                round,
                is_tailored: false,
            },
        );
        let start = match &buffer.contents {
            Some(contents) => self.expand(contents, &extent, 1 << 20 | index)?,
            None => {
                poison
                    .fill(extent.layout.clone(), extent.length(), None)
                    .array
            }
        };
        let memory = Memory::buffer(
            self.bench,
            &start.bytes,
            GuardSeed::new(!index, round),
            buffer.name.span,
        )?
        .into();
        Ok(NamedMemory {
            memory,
            extent,
            poison: buffer.contents.is_none().then_some(poison),
            is_used: Cell::new(false),
        })
    }
}
