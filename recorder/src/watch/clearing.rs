//! Makes the application's new buffers and images start as zeros.
//!
//! A driver hands out memory as it finds it, which on a CPU is the application's own freed heap. No
//! hook can see which bytes a kernel or a map has written since, so the only way to keep those
//! leftovers out of a recording is that they are never there. OpenCL leaves the contents undefined,
//! so zeros change nothing for a correct application.

use super::Driver;
use super::contents::Start;
use super::turn::{Turn, enqueue};
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::time::Duration;

/// A larger buffer for a GPU is filled there, since its driver may keep a copy on the host of all
/// that it is given. Otherwise a copy is better, because it waits for no running kernel.
const MAX_COPIED: usize = 64 << 20;
const PATIENCE_FOR_FILL: Duration = Duration::from_secs(2);
/// The size of the largest format, which has four channels of 32 bits.
const MAX_PIXEL_BYTES: usize = 16;

/// The application's call, with these flags and this host pointer in place of its own.
pub type Create<'a> = &'a dyn Fn(cl_mem_flags, *mut c_void) -> cl_mem;

/// What the application has asked for.
pub struct NewMemory<'a> {
    pub flags: cl_mem_flags,
    pub host: *mut c_void,
    /// Properties may name memory of another interface, which must not be overwritten.
    pub has_properties: bool,
    pub create: Create<'a>,
}

/// `handle` is null if the driver has refused the application's call.
pub struct Made {
    pub handle: cl_mem,
    pub start: Start,
}

impl NewMemory<'_> {
    pub fn buffer(&self, driver: Driver, context: cl_context, bytes: usize) -> Made {
        self.made(|| {
            let filled = (bytes > MAX_COPIED).then(|| self.filled(driver, context, bytes));
            filled.flatten().or_else(|| self.copied(bytes))
        })
    }

    /// The `pitches` of a row and of a slice should be 0 without a host pointer, but some drivers
    /// let others pass, and would then read the zeros by them.
    pub fn image(&self, [width, height, layers]: [usize; 3], pitches: [usize; 2]) -> Made {
        self.made(|| {
            let row = width.checked_mul(MAX_PIXEL_BYTES)?.max(pitches[0]);
            let slice = row.checked_mul(height)?.max(pitches[1]);
            self.copied(slice.checked_mul(layers)?)
        })
    }

    /// If `clear` fails, the application gets the answer to its own call.
    fn made(&self, clear: impl FnOnce() -> Option<Made>) -> Made {
        let is_given = self.flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0;
        let can_clear = !is_given && self.host.is_null() && !self.has_properties;
        can_clear.then(clear).flatten().unwrap_or_else(|| Made {
            handle: (self.create)(self.flags, self.host),
            start: match is_given {
                true => Start::Given,
                false => Start::Leftovers,
            },
        })
    }

    fn copied(&self, bytes: usize) -> Option<Made> {
        // SAFETY: any size may be asked for. Pages that nobody writes take no memory.
        let zeros = unsafe { libc::calloc(bytes, 1) };
        if zeros.is_null() {
            return None;
        }
        // Most drivers report no flags at all as `CL_MEM_READ_WRITE`, and must go on doing so.
        let flags = if self.flags == 0 {
            CL_MEM_READ_WRITE
        } else {
            self.flags
        };
        let handle = (self.create)(flags | CL_MEM_COPY_HOST_PTR, zeros);
        // SAFETY: the driver has made its copy by now.
        unsafe { libc::free(zeros) };
        let start = Start::CopiedZeros;
        (!handle.is_null()).then_some(Made { handle, start })
    }

    fn filled(&self, driver: Driver, context: cl_context, bytes: usize) -> Option<Made> {
        // With several devices, a fill would put the buffer on one that may never use it.
        let (device, release) = (driver.only_gpu(context)?, driver.0.clReleaseMemObject?);
        let handle = (self.create)(self.flags, null_mut());
        if handle.is_null() {
            return None;
        }
        if fill(driver, context, device, handle, bytes) == Some(true) {
            let start = Start::FilledZeros;
            return Some(Made { handle, start });
        }
        // A fill that is still to come would wipe the application's data, so it gets a new buffer.
        // SAFETY: the buffer is the recorder's own so far.
        unsafe { release(handle) };
        None
    }
}

/// Fills the buffer through a queue of its own, and says whether that has ended well.
fn fill(
    driver: Driver,
    context: cl_context,
    device: cl_device_id,
    buffer: cl_mem,
    bytes: usize,
) -> Option<bool> {
    let table = driver.0;
    let (create_queue, release_queue) = (table.clCreateCommandQueue?, table.clReleaseCommandQueue?);
    let pattern = std::ptr::from_ref(&0u8).cast();
    // SAFETY: the context and the buffer are live, and the driver copies the pattern at once.
    unsafe {
        let queue = create_queue(context, device, 0, null_mut());
        if queue.is_null() {
            return None;
        }
        let turn = Turn {
            driver,
            queue,
            awaited: &[],
        };
        let filling = enqueue!(turn, clEnqueueFillBuffer(buffer, pattern, 1, 0, bytes));
        let is_done = filling.is_ok_and(|event| turn.completes(event, PATIENCE_FOR_FILL));
        // To release a busy queue may block.
        if is_done || filling.is_err() {
            release_queue(queue);
        }
        Some(is_done)
    }
}
