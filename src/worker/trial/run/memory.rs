//! Buffers between guards, and images.
//!
//! A small buffer is written and read with its guards in one transfer, and neither is waited for on
//! its own. So a case of small buffers waits for the device only once.

use super::device::{Allocation, OpenDevice};
use crate::common::model::{Finding, Guards, Operation, Shape};
use crate::worker::opencl::{self, Context, DriverError, MemoryObject, Transfer};
use crate::worker::trial::guards::{self, Seed};
use crate::worker::trial::types::{ImageUse, Readback};
use kernlit_parser::Span;
use std::rc::Rc;

/// Up to this size, one transfer with a copy on the host beats three without.
const SMALL_BYTES: usize = 256 << 10;

/// A buffer or an image with its contents.
pub struct Memory {
    /// The write that fills a small buffer. Only the launch waits for it.
    _filling: Option<Transfer>,
    allocation: Rc<Allocation>,
    /// What lies on each side. It is empty without guards.
    pattern: Vec<u8>,
    /// The line that asks for it.
    span: Span,
}

impl Memory {
    pub(super) fn buffer(
        device: &OpenDevice,
        contents: &[u8],
        guards: Guards,
        seed: Seed,
        span: Span,
    ) -> Result<Self, Finding> {
        let bytes = contents.len();
        let made = match guards::length_for(&device.facts, guards, bytes as u128) {
            Some(guard) => Memory::guarded(device, contents, guards::pattern(seed, guard), span),
            None => Memory::unguarded(device, device.context.buffer(bytes), contents, span),
        };
        made.map_err(|error| Finding::driver(span, Operation::MakeBuffer { bytes }, error))
    }

    pub(super) fn image(
        device: &OpenDevice,
        image: ImageUse,
        extent: Shape,
        contents: &[u8],
        span: Span,
    ) -> Result<Self, Finding> {
        let object = device.context.image(image.spec, extent, image.is_written);
        Memory::unguarded(device, object, contents, span)
            .map_err(|error| Finding::driver(span, Operation::MakeImage, error))
    }

    fn guarded(
        device: &OpenDevice,
        contents: &[u8],
        pattern: Vec<u8>,
        span: Span,
    ) -> opencl::Result<Self> {
        let (context, bytes, guard) = (&device.context, contents.len(), pattern.len());
        let allocation = if bytes <= SMALL_BYTES {
            device.reuse(bytes, guard)?
        } else {
            device.allocate(bytes, guard)?
        };
        let whole = allocation.with_guards.as_ref();
        let whole = whole.unwrap_or(&allocation.object);
        let mut filling = None;
        if bytes <= SMALL_BYTES {
            filling = Some(context.start_write(whole, [&pattern, contents, &pattern].concat())?);
        } else {
            context.write(whole, 0, &pattern)?;
            context.write(whole, guard, contents)?;
            context.write(whole, guard + bytes, &pattern)?;
        }
        Ok(Memory {
            _filling: filling,
            allocation,
            pattern,
            span,
        })
    }

    fn unguarded(
        device: &OpenDevice,
        made: opencl::Result<MemoryObject>,
        contents: &[u8],
        span: Span,
    ) -> opencl::Result<Self> {
        let object = made?;
        device.context.write(&object, 0, contents)?;
        let allocation = Allocation {
            object,
            with_guards: None,
            bytes: contents.len(),
        };
        Ok(Memory {
            _filling: None,
            allocation: allocation.into(),
            pattern: Vec::new(),
            span,
        })
    }

    pub(super) fn object(&self) -> &MemoryObject {
        &self.allocation.object
    }

    pub(super) fn is_small(&self) -> bool {
        self.allocation.bytes <= SMALL_BYTES
    }

    /// What it holds now, without its guards.
    pub fn read(&self, context: &Context) -> Result<Vec<u8>, Finding> {
        let read = context.read(self.object(), 0, self.allocation.bytes);
        read.map_err(|error| self.unreadable(error))
    }

    /// Queues the read of a small buffer and its guards behind a kernel that is still running.
    pub(super) fn read_early(&self, context: &Context) -> Option<Transfer> {
        let whole = self.allocation.with_guards.as_ref()?;
        if !self.is_small() {
            return None;
        }
        let length = self.allocation.bytes + 2 * self.pattern.len();
        context.start_read(whole, 0, length).ok()
    }

    /// What a launch left. A large buffer's contents are read only if they are wanted.
    pub(super) fn read_back(
        &self,
        context: &Context,
        early: Option<Transfer>,
        wants_contents: bool,
    ) -> Result<Readback, Finding> {
        let (pattern, bytes) = (&self.pattern, self.allocation.bytes);
        let (start, end) = (pattern.len(), pattern.len() + bytes);
        let mut readback = Readback::default();
        if let Some(transfer) = early {
            let whole = transfer.wait().map_err(|error| self.unreadable(error))?;
            readback.bytes = whole[start..end].to_vec();
            readback.damage = guards::damage(pattern, &whole[..start], &whole[end..], bytes);
            return Ok(readback);
        }
        if wants_contents {
            readback.bytes = self.read(context)?;
        }
        if let Some(whole) = &self.allocation.with_guards {
            let read_guard = |offset| {
                let read = context.read(whole, offset, pattern.len());
                read.map_err(|error| self.unreadable(error))
            };
            readback.damage = guards::damage(pattern, &read_guard(0)?, &read_guard(end)?, bytes);
        }
        Ok(readback)
    }

    fn unreadable(&self, error: DriverError) -> Finding {
        Finding::driver(self.span, Operation::ReadBack, error)
    }
}
