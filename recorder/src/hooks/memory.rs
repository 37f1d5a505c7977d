//! The hooks that make buffers and images, and have them start as zeros.

use super::objects::made;
use crate::ledger::Bytes;
use crate::watch::{ALL, Driver, Kind, KnownContents, Made, NewMemory, Start, quietly};
use opencl_sys::*;
use std::ffi::c_void;

hooks! {
    clCreateBuffer(
        context: cl_context, flags: cl_mem_flags, size: usize, host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |driver, _, function| {
        let create = &|flags, host| function(context, flags, size, host, error);
        let new = NewMemory { flags, host, has_properties: false, create };
        made_whole(new.buffer(driver, context, size))
    };

    clCreateBufferWithProperties(
        context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags, size: usize,
        host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |driver, _, function| {
        let create = &|flags, host| function(context, properties, flags, size, host, error);
        let new = NewMemory { flags, host, has_properties: has_any(properties), create };
        made_whole(new.buffer(driver, context, size))
    };

    clCreateSubBuffer(
        whole: cl_mem, flags: cl_mem_flags, kind: cl_buffer_create_type, part: *const c_void,
        error: *mut cl_int
    ) -> cl_mem,
    |_, real| {
        let handle = real();
        if handle.is_null() {
            return handle;
        }
        let cl_buffer_region { origin, size } = *part.cast();
        made(handle, Kind::Memory(part_of(whole, origin..origin + size)))
    };

    clCreateImage(
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
        shape: *const cl_image_desc, host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |driver, _, function| {
        let create = &|flags, host| function(context, flags, format, shape, host, error);
        made_image(driver, NewMemory { flags, host, has_properties: false, create }, shape.as_ref())
    };

    clCreateImageWithProperties(
        context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags,
        format: *const cl_image_format, shape: *const cl_image_desc, host: *mut c_void,
        error: *mut cl_int
    ) -> cl_mem,
    |driver, _, function| {
        let create =
            &|flags, host| function(context, properties, flags, format, shape, host, error);
        let has_properties = has_any(properties);
        made_image(driver, NewMemory { flags, host, has_properties, create }, shape.as_ref())
    };

    clCreateImage2D(
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format, width: usize,
        height: usize, row: usize, host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |_, _, function| {
        let create = &|flags, host| function(context, flags, format, width, height, row, host, error);
        let new = NewMemory { flags, host, has_properties: false, create };
        made_whole(new.image([width, height, 1], [row, 0]))
    };

    clCreateImage3D(
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format, width: usize,
        height: usize, depth: usize, row: usize, slice: usize, host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |_, _, function| {
        let create = &|flags, host| {
            function(context, flags, format, width, height, depth, row, slice, host, error)
        };
        let new = NewMemory { flags, host, has_properties: false, create };
        made_whole(new.image([width, height, depth], [row, slice]))
    };

    // The application sees the flags that it gave.
    clGetMemObjectInfo(
        memory: cl_mem, name: cl_mem_info, room: usize, value: *mut c_void, size: *mut usize
    ) -> cl_int,
    |_, real| {
        let code = real();
        if code == CL_SUCCESS && name == CL_MEM_FLAGS && !value.is_null()
            && contents_of(memory).is_some_and(|contents| contents.has_added_flag())
        {
            let flags = value.cast::<cl_mem_flags>();
            flags.write_unaligned(flags.read_unaligned() & !CL_MEM_COPY_HOST_PTR);
        }
        code
    };
}

pub fn contents_of(memory: cl_mem) -> Option<KnownContents> {
    quietly(|recorder| recorder.objects.contents(memory))?
}

fn made_whole(new: Made) -> cl_mem {
    made(new.handle, Kind::Memory(KnownContents::new(new.start)))
}

/// For an object that shares these bytes of `whole`.
fn part_of(whole: cl_mem, bytes: Bytes) -> KnownContents {
    let whole = contents_of(whole).unwrap_or_else(|| KnownContents::new(Start::Leftovers));
    whole.part(bytes)
}

/// An image that is made from a buffer or from another image has its bytes, so it is never cleared.
fn made_from_memory(driver: Driver, new: NewMemory, shape: &cl_image_desc) -> cl_mem {
    let (handle, source) = ((new.create)(new.flags, new.host), shape.buffer);
    if handle.is_null() {
        return handle;
    }
    let mut contents = part_of(source, ALL);
    if let Some((backing, bytes)) = driver.backing(handle, source, shape.image_row_pitch) {
        contents = contents.part(0..bytes);
        contents.backing = Some(backing);
    }
    made(handle, Kind::Memory(contents))
}

fn made_image(driver: Driver, new: NewMemory, shape: Option<&cl_image_desc>) -> cl_mem {
    let Some(shape) = shape else {
        let (handle, start) = ((new.create)(new.flags, new.host), Start::Leftovers);
        return made_whole(Made { handle, start });
    };
    if !shape.buffer.is_null() {
        return made_from_memory(driver, new, shape);
    }
    // A field that this type of image has no use for may hold anything.
    let (second, third) = match shape.image_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (1, shape.image_array_size),
        CL_MEM_OBJECT_IMAGE2D => (shape.image_height, 1),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (shape.image_height, shape.image_array_size),
        CL_MEM_OBJECT_IMAGE3D => (shape.image_height, shape.image_depth),
        _ => (1, 1),
    };
    let pitches = [shape.image_row_pitch, shape.image_slice_pitch];
    made_whole(new.image([shape.image_width, second, third], pitches))
}

/// `properties` is null, or a list that ends with 0.
unsafe fn has_any(properties: *const cl_mem_properties) -> bool {
    // SAFETY: the application has promised the driver that list.
    unsafe { properties.as_ref() }.is_some_and(|&first| first != 0)
}
