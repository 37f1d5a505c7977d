//! The hooks that see what each program is built from.

use super::{list, text};
use crate::watch::{KnownProgram, Recorder, quietly};
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

type Callback = unsafe extern "C" fn(cl_program, *mut c_void);
type Notify = Option<Callback>;

hooks! {
    clCreateProgramWithBinary(
        context: cl_context, count: cl_uint, devices: *const cl_device_id, sizes: *const usize,
        binaries: *mut *const u8, statuses: *mut cl_int, error: *mut cl_int
    ) -> cl_program,
    |_, real| {
        if quietly(|recorder| recorder.request.wishes.refuses_binaries) == Some(true) {
            let count = if statuses.is_null() { 0 } else { count as usize };
            let statuses = (0..count).map(|at| statuses.add(at));
            for code in statuses.chain([error]).filter_map(|place| place.as_mut()) {
                *code = CL_INVALID_BINARY;
            }
            return null_mut();
        }
        let program = real();
        if !program.is_null() {
            quietly(|recorder| recorder.made_from_binary(program, list(*binaries, *sizes)));
        }
        program
    };

    clBuildProgram(
        program: cl_program, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
        notify: Notify, data: *mut c_void
    ) -> cl_int,
    |driver, real| built(program, |it| it.building(driver, program, &text(options), &[]), real);

    clCompileProgram(
        program: cl_program, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
        header_count: cl_uint, headers: *const cl_program, names: *mut *const c_char,
        notify: Notify, data: *mut c_void
    ) -> cl_int,
    |driver, real| {
        let names = list(names, header_count as usize).iter().map(|&name| text(name));
        let programs = list(headers, header_count as usize).iter().copied();
        let headers = Vec::from_iter(names.zip(programs));
        built(program, |it| it.building(driver, program, &text(options), &headers), real)
    };

    clLinkProgram(
        context: cl_context, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
        part_count: cl_uint, parts: *const cl_program, notify: Notify, data: *mut c_void,
        error: *mut cl_int
    ) -> cl_program,
    |_, real, function| {
        let all = list(parts, part_count as usize);
        let Some(known) = quietly(|recorder| recorder.linking(all, &text(options))) else {
            return real();
        };
        let program = match notify {
            None => real(),
            Some(callback) => {
                let link = Box::into_raw(Box::new(Link { known: known.clone(), callback, data }));
                let (notify, data) = (Some(has_linked as Callback), link.cast());
                function(context, count, devices, options, part_count, parts, notify, data, error)
            }
        };
        if !program.is_null() {
            quietly(|recorder| recorder.programs.put(program, known));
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
            quietly(|recorder| {
                for (&place, size) in places.iter().zip(driver.binary_sizes(program)) {
                    recorder.gave_binary(program, list(place, size));
                }
            });
        }
        code
    };
}

/// The program is noted first, since the application's callback may make kernels at once. If the
/// driver then refuses the build, the program is still what it was.
fn built(
    program: cl_program,
    note: impl FnOnce(&Recorder),
    real: impl FnOnce() -> cl_int,
) -> cl_int {
    let earlier = quietly(|recorder| recorder.programs.get(program));
    quietly(note);
    let code = real();
    if code != CL_SUCCESS
        && let Some(earlier) = earlier
    {
        quietly(|recorder| recorder.programs.put(program, earlier));
    }
    code
}

/// A link whose callback may come, and make kernels, before the call has returned its program.
struct Link {
    known: Arc<KnownProgram>,
    callback: Callback,
    data: *mut c_void,
}

/// Stands in for the application's callback. `link` is a [`Link`] that is never freed, since a
/// driver may call once for each device.
unsafe extern "C" fn has_linked(program: cl_program, link: *mut c_void) {
    // SAFETY: the driver hands back what the hook gave it, and the callback expects its own data.
    unsafe {
        let link = &*link.cast::<Link>();
        quietly(|recorder| recorder.programs.put(program, link.known.clone()));
        (link.callback)(program, link.data);
    }
}
