//! The hooks that see the application set its buffers and images.
//!
//! A write to a rectangle or to an image counts for the whole object.

use super::memory::contents_of;
use crate::ledger::Bytes;
use crate::watch::ALL;
use opencl_sys::*;
use std::ffi::c_void;

type Queue = cl_command_queue;
type Triple = *const usize;
type Awaited = *const cl_event;
type Event = *mut cl_event;

hooks! {
    clEnqueueWriteBuffer(
        queue: Queue, to: cl_mem, blocks: cl_bool, offset: usize, size: usize, data: *const c_void,
        count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| written(real(), to, stretch(offset, size));

    clEnqueueFillBuffer(
        queue: Queue, to: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize,
        size: usize, count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| written(real(), to, stretch(offset, size));

    clEnqueueWriteBufferRect(
        queue: Queue, to: cl_mem, blocks: cl_bool, origin: Triple, data_origin: Triple,
        region: Triple, row: usize, slice: usize, data_row: usize, data_slice: usize,
        data: *const c_void, count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| written(real(), to, ALL);

    clEnqueueWriteImage(
        queue: Queue, to: cl_mem, blocks: cl_bool, origin: Triple, region: Triple, row: usize,
        slice: usize, data: *const c_void, count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| written(real(), to, ALL);

    clEnqueueFillImage(
        queue: Queue, to: cl_mem, colour: *const c_void, origin: Triple, region: Triple,
        count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| written(real(), to, ALL);

    clEnqueueCopyBuffer(
        queue: Queue, from: cl_mem, to: cl_mem, from_offset: usize, offset: usize, size: usize,
        count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| copied(real(), from, to, stretch(offset, size));

    clEnqueueCopyBufferRect(
        queue: Queue, from: cl_mem, to: cl_mem, from_origin: Triple, origin: Triple, region: Triple,
        from_row: usize, from_slice: usize, row: usize, slice: usize, count: cl_uint,
        awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| copied(real(), from, to, ALL);

    clEnqueueCopyImage(
        queue: Queue, from: cl_mem, to: cl_mem, from_origin: Triple, origin: Triple, region: Triple,
        count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| copied(real(), from, to, ALL);

    clEnqueueCopyImageToBuffer(
        queue: Queue, from: cl_mem, to: cl_mem, from_origin: Triple, region: Triple, offset: usize,
        count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| copied(real(), from, to, offset..ALL.end);

    clEnqueueCopyBufferToImage(
        queue: Queue, from: cl_mem, to: cl_mem, from_offset: usize, origin: Triple, region: Triple,
        count: cl_uint, awaited: Awaited, event: Event
    ) -> cl_int,
    |_, real| copied(real(), from, to, ALL);

    clEnqueueMapBuffer(
        queue: Queue, to: cl_mem, blocks: cl_bool, flags: cl_map_flags, offset: usize, size: usize,
        count: cl_uint, awaited: Awaited, event: Event, error: *mut cl_int
    ) -> *mut c_void,
    |_, _, function| {
        let kept = keeping_contents(flags);
        let view = function(queue, to, blocks, kept, offset, size, count, awaited, event, error);
        mapped(view, flags, to, stretch(offset, size))
    };

    clEnqueueMapImage(
        queue: Queue, to: cl_mem, blocks: cl_bool, flags: cl_map_flags, origin: Triple,
        region: Triple, row: *mut usize, slice: *mut usize, count: cl_uint, awaited: Awaited,
        event: Event, error: *mut cl_int
    ) -> *mut c_void,
    |_, _, function| {
        let kept = keeping_contents(flags);
        let view = function(
            queue, to, blocks, kept, origin, region, row, slice, count, awaited, event, error,
        );
        mapped(view, flags, to, ALL)
    };
}

fn stretch(offset: usize, size: usize) -> Bytes {
    offset..offset.saturating_add(size)
}

fn written(code: cl_int, to: cl_mem, bytes: Bytes) -> cl_int {
    if code == CL_SUCCESS
        && let Some(contents) = contents_of(to)
    {
        contents.note_write(bytes);
    }
    code
}

fn copied(code: cl_int, from: cl_mem, to: cl_mem, bytes: Bytes) -> cl_int {
    if code == CL_SUCCESS
        && contents_of(from).is_some_and(|contents| contents.has_leftovers())
        && let Some(contents) = contents_of(to)
    {
        contents.note_leftovers();
    }
    written(code, to, bytes)
}

fn mapped(view: *mut c_void, flags: cl_map_flags, to: cl_mem, bytes: Bytes) -> *mut c_void {
    if !view.is_null() && flags != CL_MAP_READ {
        written(CL_SUCCESS, to, bytes);
    }
    view
}

/// A map that may drop the contents can be fresh memory of the host's, whose leftovers would go to
/// the device wherever the application writes nothing.
fn keeping_contents(flags: cl_map_flags) -> cl_map_flags {
    match flags {
        CL_MAP_WRITE_INVALIDATE_REGION => CL_MAP_WRITE,
        _ => flags,
    }
}
