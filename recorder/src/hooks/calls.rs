//! The hooks, one for each OpenCL function that the recorder must see.
//!
//! Each is as unsafe as the function that it stands for. It reads the application's pointers only
//! once the driver has accepted them, or as far as the driver would.

use super::{Dispatch, below};
use crate::watch::{self, Driver, Enqueue, Kind, Value, quietly};
use opencl_sys::*;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

/// Defines each hook, and `install`. A body gets the `driver`, and calls `real` to hand the call
/// on.
macro_rules! hooks {
    ($(
        $name:ident($first:ident: $first_type:ty $(, $rest:ident: $type:ty)*) -> $result:ty,
        |$driver:pat_param, $real:ident| $body:expr;
    )*) => {
        $(
            #[allow(non_snake_case)]
            unsafe extern "C" fn $name($first: $first_type $(, $rest: $type)*) -> $result {
                // SAFETY: see the top of this file.
                unsafe {
                    let table = below($first);
                    let function = table.$name.expect("only a function that is there is hooked");
                    let ($driver, $real) = (Driver(table), || function($first $(, $rest)*));
                    $body
                }
            }
        )*

        /// Puts a hook in place of each function that the table has.
        pub fn install(table: &mut Dispatch) {
            $(table.$name = table.$name.and(Some($name));)*
        }
    };
}

hooks! {
    clCreateBuffer(
        context: cl_context, flags: cl_mem_flags, size: usize, host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |_, real| made(real(), Kind::Memory);

    clCreateBufferWithProperties(
        context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags, size: usize,
        host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |_, real| made(real(), Kind::Memory);

    clCreateSubBuffer(
        whole: cl_mem, flags: cl_mem_flags, kind: cl_buffer_create_type, part: *const c_void,
        error: *mut cl_int
    ) -> cl_mem,
    |_, real| made(real(), Kind::Memory);

    clCreateImage(
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format,
        shape: *const cl_image_desc, host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |_, real| made(real(), Kind::Memory);

    clCreateImageWithProperties(
        context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags,
        format: *const cl_image_format, shape: *const cl_image_desc, host: *mut c_void,
        error: *mut cl_int
    ) -> cl_mem,
    |_, real| made(real(), Kind::Memory);

    clCreateImage2D(
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format, width: usize,
        height: usize, row: usize, host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |_, real| made(real(), Kind::Memory);

    clCreateImage3D(
        context: cl_context, flags: cl_mem_flags, format: *const cl_image_format, width: usize,
        height: usize, depth: usize, row: usize, slice: usize, host: *mut c_void, error: *mut cl_int
    ) -> cl_mem,
    |_, real| made(real(), Kind::Memory);

    clCreateSampler(
        context: cl_context, normalized: cl_bool, addressing: cl_addressing_mode,
        filter: cl_filter_mode, error: *mut cl_int
    ) -> cl_sampler,
    |_, real| made(real(), Kind::Sampler);

    clCreateSamplerWithProperties(
        context: cl_context, properties: *const cl_sampler_properties, error: *mut cl_int
    ) -> cl_sampler,
    |_, real| made(real(), Kind::Sampler);

    clRetainMemObject(object: cl_mem) -> cl_int, |_, real| retained(object, real);
    clRetainSampler(object: cl_sampler) -> cl_int, |_, real| retained(object, real);
    clReleaseMemObject(object: cl_mem) -> cl_int, |_, real| released(object, real);
    clReleaseSampler(object: cl_sampler) -> cl_int, |_, real| released(object, real);

    clCreateUserEvent(context: cl_context, error: *mut cl_int) -> cl_event,
    |_, real| {
        let event = real();
        if !event.is_null() {
            quietly(|it| it.unset_events.add(event, Kind::UserEvent));
        }
        event
    };

    clSetUserEventStatus(event: cl_event, status: cl_int) -> cl_int,
    |_, real| {
        let code = real();
        if code == CL_SUCCESS {
            quietly(|it| it.unset_events.remove(event));
        }
        code
    };

    clRetainEvent(event: cl_event) -> cl_int,
    |_, real| {
        quietly(|it| it.unset_events.retain(event));
        real()
    };

    clReleaseEvent(event: cl_event) -> cl_int,
    |_, real| {
        quietly(|it| it.unset_events.release(event));
        real()
    };

    clCreateProgramWithBinary(
        context: cl_context, count: cl_uint, devices: *const cl_device_id, sizes: *const usize,
        binaries: *mut *const u8, statuses: *mut cl_int, error: *mut cl_int
    ) -> cl_program,
    |_, real| {
        if quietly(|it| it.request.wishes.refuses_binaries) == Some(true) {
            let count = if statuses.is_null() { 0 } else { count as usize };
            let statuses = (0..count).map(|at| statuses.add(at));
            for code in statuses.chain([error]).filter_map(|it| it.as_mut()) {
                *code = CL_INVALID_BINARY;
            }
            return null_mut();
        }
        let program = real();
        if !program.is_null() {
            quietly(|it| it.made_from_binary(program, list(*binaries, *sizes)));
        }
        program
    };

    // The program is noted first, since the application's callback may make kernels at once.
    clBuildProgram(
        program: cl_program, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
        notify: Notify, data: *mut c_void
    ) -> cl_int,
    |driver, real| {
        quietly(|it| it.building(driver, program, &text(options), &[]));
        real()
    };

    clCompileProgram(
        program: cl_program, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
        header_count: cl_uint, headers: *const cl_program, names: *mut *const c_char,
        notify: Notify, data: *mut c_void
    ) -> cl_int,
    |driver, real| {
        let names = list(names, header_count as usize).iter().map(|&name| text(name));
        let programs = list(headers, header_count as usize).iter().copied();
        let headers = Vec::from_iter(names.zip(programs));
        quietly(|it| it.building(driver, program, &text(options), &headers));
        real()
    };

    clLinkProgram(
        context: cl_context, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
        part_count: cl_uint, parts: *const cl_program, notify: Notify, data: *mut c_void,
        error: *mut cl_int
    ) -> cl_program,
    |_, real| {
        let program = real();
        if !program.is_null() {
            quietly(|it| it.linked(program, list(parts, part_count as usize), &text(options)));
        }
        program
    };

    clGetProgramInfo(
        program: cl_program, name: cl_program_info, room: usize, value: *mut c_void,
        size: *mut usize
    ) -> cl_int,
    |driver, real| {
        let code = real();
        if code == CL_SUCCESS && name == CL_PROGRAM_BINARIES && !value.is_null() {
            let places = list(value.cast::<*const u8>(), room / size_of::<usize>());
            quietly(|it| {
                for (&place, size) in places.iter().zip(driver.binary_sizes(program)) {
                    it.gave_binary(program, list(place, size));
                }
            });
        }
        code
    };

    clCreateKernel(program: cl_program, name: *const c_char, error: *mut cl_int) -> cl_kernel,
    |_, real| {
        let kernel = real();
        if !kernel.is_null() {
            quietly(|it| it.made_kernel(kernel, program, &text(name)));
        }
        kernel
    };

    clCreateKernelsInProgram(
        program: cl_program, room: cl_uint, kernels: *mut cl_kernel, count: *mut cl_uint
    ) -> cl_int,
    |driver, real| {
        let code = real();
        if code == CL_SUCCESS {
            quietly(|it| {
                for &kernel in list(kernels, driver.kernel_count(program).min(room as usize)) {
                    it.made_kernel(kernel, program, &driver.kernel_name(kernel));
                }
            });
        }
        code
    };

    clCloneKernel(original: cl_kernel, error: *mut cl_int) -> cl_kernel,
    |_, real| {
        let kernel = real();
        quietly(|it| it.cloned_kernel(kernel, original));
        kernel
    };

    clSetKernelArg(kernel: cl_kernel, index: cl_uint, size: usize, value: *const c_void) -> cl_int,
    |_, real| {
        let code = real();
        if code == CL_SUCCESS {
            quietly(|it| it.change_argument(kernel, index as usize, |old| match value.is_null() {
                true => *old = Value::Size(size),
                false => old.set_bytes(list(value.cast::<u8>(), size)),
            }));
        }
        code
    };

    clSetKernelArgSVMPointer(kernel: cl_kernel, index: cl_uint, value: *const c_void) -> cl_int,
    |_, real| {
        let code = real();
        if code == CL_SUCCESS {
            let set = |old: &mut Value| *old = Value::SharedMemory;
            quietly(|it| it.change_argument(kernel, index as usize, set));
        }
        code
    };

    clEnqueueNDRangeKernel(
        queue: cl_command_queue, kernel: cl_kernel, dimensions: cl_uint, offset: *const usize,
        global: *const usize, local: *const usize, count: cl_uint, awaited: *const cl_event,
        event: *mut cl_event
    ) -> cl_int,
    |driver, real| {
        if !(1..=3).contains(&dimensions) || awaited.is_null() != (count == 0) {
            return real();
        }
        let sizes = [offset, global, local].map(|it| list(it, dimensions as usize));
        let [offset, global, local] = sizes;
        let awaited = list(awaited, count as usize);
        let call = Enqueue { driver, queue, kernel, offset, global, local, awaited, event };
        watch::launch(&call).unwrap_or_else(real)
    };

    clEnqueueTask(
        queue: cl_command_queue, kernel: cl_kernel, count: cl_uint, awaited: *const cl_event,
        event: *mut cl_event
    ) -> cl_int,
    |driver, real| {
        if awaited.is_null() != (count == 0) {
            return real();
        }
        let (offset, global, local, awaited) = (&[], &[1], &[1], list(awaited, count as usize));
        let call = Enqueue { driver, queue, kernel, offset, global, local, awaited, event };
        watch::launch(&call).unwrap_or_else(real)
    };
}

fn made(object: *mut c_void, kind: Kind) -> *mut c_void {
    if !object.is_null() {
        quietly(|it| it.objects.add(object, kind));
    }
    object
}

fn retained(object: *mut c_void, real: impl FnOnce() -> cl_int) -> cl_int {
    quietly(|it| it.objects.retain(object));
    real()
}

/// The object is forgotten first, since another thread may get its address at once.
fn released(object: *mut c_void, real: impl FnOnce() -> cl_int) -> cl_int {
    quietly(|it| it.objects.release(object));
    real()
}

/// It is empty for a null pointer.
unsafe fn list<'a, T>(start: *const T, length: usize) -> &'a [T] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: the application has promised the driver that many.
    unsafe { std::slice::from_raw_parts(start, length) }
}

/// It is empty for a null pointer.
unsafe fn text(start: *const c_char) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the application has promised the driver a NUL.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into()
}
