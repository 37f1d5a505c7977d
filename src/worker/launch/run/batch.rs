//! Moves all small buffers of some launches to the device and back, in one transfer each way.
//!
//! On a GPU a transfer costs more than a small kernel. So the buffers lie in a row in one larger
//! buffer, each between its own guards, and all of that row is written before each use.

use super::device::{Allocation, OpenDevice};
use super::memory::Memory;
use crate::worker::launch::guards::GuardBytes;
use crate::worker::opencl::{self, MemoryObject, Transfer};
use kernlit_parser::Span;
use std::rc::Rc;

pub struct Batch<'a> {
    device: &'a OpenDevice,
    /// `None` if the batch is for no buffer.
    row: Option<Rc<MemoryObject>>,
    /// What the row is to hold, as far as buffers have been added.
    bytes: Vec<u8>,
    length: usize,
}

impl<'a> Batch<'a> {
    /// How much of the row a buffer of `bytes` takes, with guards of this length.
    pub fn room_for(device: &OpenDevice, bytes: usize, guard: usize) -> usize {
        bytes.next_multiple_of(device.facts.base_alignment.max(8) as usize) + 2 * guard
    }

    /// `length` is the room for all buffers that will be added.
    pub fn new(device: &'a OpenDevice, length: usize) -> opencl::Result<Self> {
        Ok(Batch {
            device,
            row: (length > 0).then(|| device.row(length)).transpose()?,
            bytes: Vec::with_capacity(length),
            length,
        })
    }

    /// The buffer has its contents only after `start_write`.
    pub fn add(
        &mut self,
        contents: &[u8],
        guards: GuardBytes,
        span: Span,
    ) -> opencl::Result<Memory> {
        let row = self.row.as_ref().expect("a batch with buffers has a row");
        let (offset, guard, bytes) = (self.bytes.len(), guards.before.len(), contents.len());
        let object = self.device.context.sub_buffer(row, offset + guard, bytes)?;
        for part in [&guards.before, contents, &guards.after] {
            self.bytes.extend_from_slice(part);
        }
        let room = Batch::room_for(self.device, bytes, guard);
        self.bytes.resize(offset + room, 0);
        let mut memory = Memory::new(Allocation::plain(object, bytes), span);
        (memory.guards, memory.offset_in_batch) = (guards, Some(offset));
        Ok(memory)
    }

    pub fn start_write(&mut self) -> opencl::Result<Option<Transfer>> {
        let bytes = std::mem::take(&mut self.bytes);
        let start = |row| self.device.context.start_write(row, bytes);
        self.row.as_deref().map(start).transpose()
    }

    /// Queues the read of the whole row behind the kernels.
    pub fn start_read(&self) -> opencl::Result<Option<Transfer>> {
        let start = |row| self.device.context.start_read(row, 0, self.length);
        self.row.as_deref().map(start).transpose()
    }
}
