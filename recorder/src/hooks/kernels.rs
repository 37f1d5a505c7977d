//! The hooks that see kernels made, given their arguments and launched.

use super::{list, text};
use crate::watch::{self, Enqueue, Turn, Value, quietly};
use opencl_sys::*;
use std::ffi::{c_char, c_void};

hooks! {
    clCreateKernel(program: cl_program, name: *const c_char, error: *mut cl_int) -> cl_kernel,
    |_, real| {
        let kernel = real();
        if !kernel.is_null() {
            quietly(|recorder| recorder.made_kernel(kernel, program, &text(name)));
        }
        kernel
    };

    clCreateKernelsInProgram(
        program: cl_program, room: cl_uint, kernels: *mut cl_kernel, count: *mut cl_uint
    ) -> cl_int,
    |driver, real| {
        let code = real();
        if code == CL_SUCCESS {
            quietly(|recorder| {
                for &kernel in list(kernels, driver.kernel_count(program).min(room as usize)) {
                    recorder.made_kernel(kernel, program, &driver.kernel_name(kernel));
                }
            });
        }
        code
    };

    clCloneKernel(original: cl_kernel, error: *mut cl_int) -> cl_kernel,
    |_, real| {
        let kernel = real();
        quietly(|recorder| recorder.cloned_kernel(kernel, original));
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
            quietly(|recorder| recorder.change_argument(kernel, index as usize, set));
        }
        code
    };

    clEnqueueNDRangeKernel(
        queue: cl_command_queue, kernel: cl_kernel, dimensions: cl_uint, offset: *const usize,
        global: *const usize, local: *const usize, count: cl_uint, awaited: *const cl_event,
        event: *mut cl_event
    ) -> cl_int,
    |driver, real, function| {
        if !(1..=3).contains(&dimensions) || awaited.is_null() != (count == 0) {
            return real();
        }
        let enqueue = |count, awaited, event| {
            function(queue, kernel, dimensions, offset, global, local, count, awaited, event)
        };
        let sizes = [offset, global, local].map(|size| list(size, dimensions as usize));
        let [offset, global, local] = sizes;
        let turn = Turn { driver, queue, awaited: list(awaited, count as usize) };
        watch::launch(&Enqueue { turn, kernel, offset, global, local, event }, enqueue)
    };

    clEnqueueTask(
        queue: cl_command_queue, kernel: cl_kernel, count: cl_uint, awaited: *const cl_event,
        event: *mut cl_event
    ) -> cl_int,
    |driver, real, function| {
        if awaited.is_null() != (count == 0) {
            return real();
        }
        let turn = Turn { driver, queue, awaited: list(awaited, count as usize) };
        let call = Enqueue { turn, kernel, offset: &[], global: &[1], local: &[1], event };
        watch::launch(&call, |count, awaited, event| function(queue, kernel, count, awaited, event))
    };
}
