//! The hooks that follow the lives of samplers, user events and memory.

use crate::watch::{Kind, quietly};
use opencl_sys::*;
use std::ffi::c_void;

hooks! {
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
            quietly(|recorder| recorder.unset_events.add(event, Kind::UserEvent));
        }
        event
    };

    clSetUserEventStatus(event: cl_event, status: cl_int) -> cl_int,
    |_, real| {
        let code = real();
        if code == CL_SUCCESS {
            quietly(|recorder| recorder.unset_events.remove(event));
        }
        code
    };

    clRetainEvent(event: cl_event) -> cl_int,
    |_, real| {
        quietly(|recorder| recorder.unset_events.retain(event));
        real()
    };

    clReleaseEvent(event: cl_event) -> cl_int,
    |_, real| {
        quietly(|recorder| recorder.unset_events.release(event));
        real()
    };
}

pub fn made(object: *mut c_void, kind: Kind) -> *mut c_void {
    if !object.is_null() {
        quietly(|recorder| recorder.objects.add(object, kind));
    }
    object
}

fn retained(object: *mut c_void, real: impl FnOnce() -> cl_int) -> cl_int {
    quietly(|recorder| recorder.objects.retain(object));
    real()
}

/// The object is forgotten first, since another thread may get its address at once.
fn released(object: *mut c_void, real: impl FnOnce() -> cl_int) -> cl_int {
    quietly(|recorder| recorder.objects.release(object));
    real()
}
