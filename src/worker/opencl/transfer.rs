//! Moves bytes between the host and a device.
//!
//! The host's bytes are never freed while the driver may still use them.

use super::{Context, Handle, MemoryObject, NO_EVENTS, Result};
use opencl3::command_queue::*;
use opencl3::event::release_event;

const ORIGIN: *const usize = [0; 3].as_ptr();

/// A transfer that may still be under way. It keeps the host's bytes alive until it is over.
pub struct Transfer {
    /// `None` once it is over.
    event: Option<Handle>,
    bytes: Vec<u8>,
}

impl Transfer {
    pub fn wait(mut self) -> Result<Vec<u8>> {
        // After a failure the driver may still hold the bytes, so `drop` gets to look again.
        self.event.as_ref().map_or(Ok(()), Handle::wait)?;
        self.event = None;
        Ok(std::mem::take(&mut self.bytes))
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        if let Some(event) = &self.event
            && event.wait().is_err()
        {
            std::mem::forget(std::mem::take(&mut self.bytes));
        }
    }
}

impl Context {
    /// An image is written whole.
    pub fn write(&self, object: &MemoryObject, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks.
        unsafe { self.enqueue_write(object, offset, bytes, true) }.map(drop)
    }

    /// Queues the filling of a buffer's first `bytes` with zeros. It needs OpenCL 1.2.
    pub fn clear(&self, buffer: &MemoryObject, bytes: usize) -> Result<()> {
        let (queue, raw, zero) = (self.queue.raw, buffer.handle.raw, 0u64);
        let (pattern, size) = ((&raw const zero).cast(), size_of_val(&zero));
        // SAFETY: the driver copies the pattern before the call returns.
        let event =
            unsafe { enqueue_fill_buffer(queue, raw, pattern, size, 0, bytes, 0, NO_EVENTS) };
        Handle::new("clEnqueueFillBuffer", event, release_event).map(drop)
    }

    pub fn start_write(&self, object: &MemoryObject, bytes: Vec<u8>) -> Result<Transfer> {
        // SAFETY: the transfer keeps the bytes.
        let event = Some(unsafe { self.enqueue_write(object, 0, &bytes, false) }?);
        Ok(Transfer { event, bytes })
    }

    /// # Safety
    /// Unless it blocks, `bytes` must live until the event is over.
    unsafe fn enqueue_write(
        &self,
        object: &MemoryObject,
        offset: usize,
        bytes: &[u8],
        blocks: bool,
    ) -> Result<Handle> {
        let (queue, raw, blocks) = (self.queue.raw, object.handle.raw, blocks.into());
        let (from, length) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
        // SAFETY: the driver reads just the slice, and the caller sees to its life.
        let event = unsafe {
            match &object.image_extent(length) {
                None => {
                    enqueue_write_buffer(queue, raw, blocks, offset, length, from, 0, NO_EVENTS)
                }
                Some(extent) => {
                    let extent = extent.as_ptr();
                    enqueue_write_image(
                        queue, raw, blocks, ORIGIN, extent, 0, 0, from, 0, NO_EVENTS,
                    )
                }
            }
        };
        Handle::new("writing to the device", event, release_event)
    }

    pub fn read(&self, object: &MemoryObject, offset: usize, length: usize) -> Result<Vec<u8>> {
        self.start_read(object, offset, length)?.wait()
    }

    /// An image is read whole.
    pub fn start_read(
        &self,
        object: &MemoryObject,
        offset: usize,
        length: usize,
    ) -> Result<Transfer> {
        let mut bytes = crate::common::sys::zeros(length);
        let (queue, raw, to) = (self.queue.raw, object.handle.raw, bytes.as_mut_ptr().cast());
        // SAFETY: the driver writes just the vector, which the transfer keeps.
        let made = unsafe {
            match &object.image_extent(length) {
                None => enqueue_read_buffer(queue, raw, 0, offset, length, to, 0, NO_EVENTS),
                Some(extent) => {
                    let extent = extent.as_ptr();
                    enqueue_read_image(queue, raw, 0, ORIGIN, extent, 0, 0, to, 0, NO_EVENTS)
                }
            }
        };
        let event = Some(Handle::new("reading from the device", made, release_event)?);
        Ok(Transfer { event, bytes })
    }
}
