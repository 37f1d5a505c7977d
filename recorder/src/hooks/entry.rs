//! The two ways in which a loader lets the recorder in.
//!
//! A loader with layers takes it as one. Any other is told that it is one more driver, and it then
//! puts its hooks into the real drivers' tables.

use super::{BELOW_LAYER, Below, install, patch};
use crate::ledger::Entry;
use crate::watch;
pub use opencl_sys::cl_icd::cl_icd_dispatch as Dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};
use opencl_sys::{CL_INVALID_VALUE, CL_PLATFORM_NOT_FOUND_KHR, CL_SUCCESS, cl_platform_id};
use std::ffi::{CStr, c_char, c_void};

/// # Safety
///
/// The arguments are those of `clGetLayerInfo`.
pub unsafe fn layer_info(name: u32, room: usize, value: *mut c_void, size: *mut usize) -> i32 {
    if name != CL_LAYER_API_VERSION || (!value.is_null() && room < size_of::<u32>()) {
        return CL_INVALID_VALUE;
    }
    // SAFETY: each pointer is null, or has room for its value.
    unsafe {
        if let Some(value) = value.cast::<u32>().as_mut() {
            *value = CL_LAYER_API_VERSION_100;
        }
        if let Some(size) = size.as_mut() {
            *size = size_of::<u32>();
        }
    }
    CL_SUCCESS
}

/// # Safety
///
/// The arguments are those of `clInitLayer`.
pub unsafe fn init_layer(
    entries: u32,
    next: *const Dispatch,
    own_entries: *mut u32,
    own: *mut *const Dispatch,
) -> i32 {
    if !watch::start() || BELOW_LAYER.get().is_some() {
        return CL_INVALID_VALUE;
    }
    let bytes = size_of::<Dispatch>().min(entries as usize * size_of::<usize>());
    // SAFETY: the loader's table has that many entries, and it gives places for the answers.
    unsafe {
        // A loader that has both ways in asks its drivers first.
        patch::undo();
        BELOW_LAYER.get_or_init(|| Below::copy_of(next, bytes));
        let mut table = Below::copy_of(next, bytes).0;
        install(&mut table);
        *own = Box::into_raw(Box::new(table));
        *own_entries = (bytes / size_of::<usize>()) as u32;
    }
    watch::quietly(|recorder| recorder.note(&Entry::Layered));
    CL_SUCCESS
}

/// The loader is about to unload the drivers.
pub fn end_layer() -> i32 {
    watch::wait_for_last_reads();
    CL_SUCCESS
}

/// # Safety
///
/// The argument is that of `clGetExtensionFunctionAddress`.
pub unsafe fn driver_function(name: *const c_char) -> *mut c_void {
    // SAFETY: the loader gives a name that ends in a NUL.
    match unsafe { CStr::from_ptr(name) } == patch::LIST_PLATFORMS {
        true => no_platforms as *mut c_void,
        false => std::ptr::null_mut(),
    }
}

unsafe extern "C" fn no_platforms(_room: u32, _all: *mut cl_platform_id, count: *mut u32) -> i32 {
    if watch::start() && BELOW_LAYER.get().is_none() {
        watch::quietly(patch::all_drivers);
    }
    // SAFETY: the pointer is null, or has room for the count.
    if let Some(count) = unsafe { count.as_mut() } {
        *count = 0;
    }
    CL_PLATFORM_NOT_FOUND_KHR
}
