//! Buffers between guards, and images.
//!
//! A launch's own small buffers travel in a batch. A small named buffer outlasts the batch, so it
//! is written and read with its guards in one transfer of its own, which is queued with the kernel.

use super::device::{Allocation, OpenDevice};
use crate::common::model::{Finding, Operation};
use crate::worker::launch::guards::GuardBytes;
use crate::worker::launch::types::{ChangedElements, Readback};
use crate::worker::opencl::{self, Context, DriverError, MemoryObject, Transfer};
use crate::worker::values::array::Array;
use kernlit_parser::Span;
use std::ops::Range;
use std::rc::Rc;

/// Up to this size, one transfer with a copy on the host beats three without.
pub(super) const SMALL_BYTES: usize = 256 << 10;
/// A large input is compared in pieces of about this size, so that it needs no second copy.
const PIECE_BYTES: usize = 1 << 20;

/// A buffer or an image with its contents.
pub struct Memory {
    /// The write that fills a small buffer. Only the launch waits for it.
    filling: Option<Transfer>,
    allocation: Rc<Allocation>,
    pub(super) guards: GuardBytes,
    /// Where its first guard starts in the row of a batch, if it lies in one.
    pub(super) offset_in_batch: Option<usize>,
    /// The line that asks for it.
    span: Span,
}

impl Memory {
    /// It has no guards yet, and nothing is written to it.
    pub(super) fn new(allocation: Rc<Allocation>, span: Span) -> Self {
        Memory {
            filling: None,
            allocation,
            guards: GuardBytes::default(),
            offset_in_batch: None,
            span,
        }
    }

    pub(super) fn guarded(
        device: &OpenDevice,
        contents: &[u8],
        guards: GuardBytes,
        span: Span,
    ) -> opencl::Result<Self> {
        let (context, bytes, guard) = (&device.context, contents.len(), guards.before.len());
        let allocation = if bytes <= SMALL_BYTES {
            device.reuse(bytes, guard)?
        } else {
            device.allocate(bytes, guard)?
        };
        let mut memory = Memory::new(allocation, span);
        let (whole, _) = memory.outermost();
        if memory.is_small() {
            let all = [&guards.before, contents, &guards.after].concat();
            memory.filling = Some(context.start_write(whole, all)?);
        } else {
            context.write(whole, 0, &guards.before)?;
            context.write(whole, guard, contents)?;
            context.write(whole, guard + bytes, &guards.after)?;
        }
        memory.guards = guards;
        Ok(memory)
    }

    pub(super) fn unguarded(
        context: &Context,
        object: MemoryObject,
        contents: &[u8],
        span: Span,
    ) -> opencl::Result<Self> {
        context.write(&object, 0, contents)?;
        Ok(Memory::new(Allocation::plain(object, contents.len()), span))
    }

    pub(super) fn object(&self) -> &MemoryObject {
        &self.allocation.object
    }

    pub(super) fn is_small(&self) -> bool {
        self.allocation.bytes <= SMALL_BYTES
    }

    /// The object that holds all of it, and where its contents start in that.
    fn outermost(&self) -> (&MemoryObject, usize) {
        match &self.allocation.with_guards {
            Some(whole) => (whole, self.guards.before.len()),
            None => (self.object(), 0),
        }
    }

    /// Sets its contents from `offset` on. It must not lie in a batch.
    pub(super) fn write(
        &self,
        context: &Context,
        offset: usize,
        bytes: &[u8],
    ) -> Result<(), Finding> {
        let (object, start) = self.outermost();
        let written = context.write(object, start + offset, bytes);
        written.map_err(|error| self.unmade(bytes.len(), error))
    }

    /// A sub-buffer for these bytes of a named buffer. OpenCL makes none of another sub-buffer.
    pub(super) fn sub_buffer(
        &self,
        context: &Context,
        bytes: &Range<usize>,
    ) -> Result<MemoryObject, Finding> {
        let (object, start) = self.outermost();
        let made = context.sub_buffer(object, start + bytes.start, bytes.len());
        made.map_err(|error| self.unmade(bytes.len(), error))
    }

    fn unmade(&self, bytes: usize, error: DriverError) -> Finding {
        Finding::driver(self.span, Operation::MakeBuffer { bytes }, error)
    }

    /// What it holds now, without its guards.
    pub fn read(&self, context: &Context) -> Result<Vec<u8>, Finding> {
        let read = context.read(self.object(), 0, self.allocation.bytes);
        read.map_err(|error| self.unreadable(error))
    }

    /// At most `length` of the bytes from `offset` on, which may reach into the guard behind it.
    pub(super) fn read_on(
        &self,
        context: &Context,
        offset: usize,
        length: usize,
    ) -> Result<Vec<u8>, Finding> {
        let (object, start) = self.outermost();
        let rest = self.allocation.bytes + self.guards.after.len() - offset;
        let read = context.read(object, start + offset, length.min(rest));
        read.map_err(|error| self.unreadable(error))
    }

    /// Queues the read of a small buffer and its guards behind a kernel that is still running.
    pub(super) fn read_early(&self, context: &Context) -> Option<Transfer> {
        let whole = self.allocation.with_guards.as_ref()?;
        if !self.is_small() {
            return None;
        }
        let length = self.allocation.bytes + 2 * self.guards.before.len();
        context.start_read(whole, 0, length).ok()
    }

    /// What a launch left in the guards, and in a small buffer. `batch` is the row of the
    /// launch's batch as it was read back, and `input` is what the memory must still hold.
    pub(super) fn inspect(
        &self,
        context: &Context,
        early: Option<Transfer>,
        batch: &[u8],
        input: Option<&Array>,
    ) -> Result<Readback, Finding> {
        let (guards, bytes) = (&self.guards, self.allocation.bytes);
        let (start, end) = (guards.before.len(), guards.before.len() + bytes);
        let mut readback = Readback::default();
        let own = early.map(Transfer::wait).transpose();
        let own = own.map_err(|error| self.unreadable(error))?;
        let in_batch = self
            .offset_in_batch
            .map(|offset| &batch[offset..][..end + start]);
        if let Some(whole) = in_batch.or(own.as_deref()) {
            readback.bytes = whole[start..end].to_vec();
            readback.damage = guards.damage(&whole[..start], &whole[end..], bytes);
            if let Some(input) = input {
                note_changes(&mut readback.change, input, 0, &readback.bytes);
            }
            return Ok(readback);
        }
        if let Some(whole) = &self.allocation.with_guards {
            let read_guard = |offset| {
                let read = context.read(whole, offset, guards.before.len());
                read.map_err(|error| self.unreadable(error))
            };
            readback.damage = guards.damage(&read_guard(0)?, &read_guard(end)?, bytes);
        }
        if let Some(input) = input {
            readback.change = self.changes_from(context, input)?;
        }
        Ok(readback)
    }

    fn changes_from(
        &self,
        context: &Context,
        input: &Array,
    ) -> Result<Option<ChangedElements>, Finding> {
        let bytes = self.allocation.bytes;
        // An image can only be read whole.
        let step = if self.object().is_image() {
            bytes
        } else {
            PIECE_BYTES.next_multiple_of(input.layout.size)
        };
        let mut change = None;
        for offset in (0..bytes).step_by(step) {
            let piece = context.read(self.object(), offset, step.min(bytes - offset));
            let piece = piece.map_err(|error| self.unreadable(error))?;
            note_changes(&mut change, input, offset, &piece);
        }
        Ok(change)
    }

    fn unreadable(&self, error: DriverError) -> Finding {
        Finding::driver(self.span, Operation::ReadBack, error)
    }
}

/// Adds to `change` the elements in which `piece` differs from `input` at this offset.
pub(super) fn note_changes(
    change: &mut Option<ChangedElements>,
    input: &Array,
    offset: usize,
    piece: &[u8],
) {
    let (before, size) = (&input.bytes[offset..][..piece.len()], input.layout.size);
    if piece == before {
        return;
    }
    for (index, (now, before)) in piece.chunks(size).zip(before.chunks(size)).enumerate() {
        if now != before {
            let first = offset / size + index;
            let change = change.get_or_insert(ChangedElements { first, count: 0 });
            change.count += 1;
        }
    }
}
