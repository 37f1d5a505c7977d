//! Gets between the application and its drivers.
//!
//! A hook hands its call on as it came, and tells [`crate::watch`] what it saw.

mod calls;
pub mod entry;
mod patch;

use opencl_sys::cl_icd::cl_icd_dispatch as Dispatch;
use std::ffi::c_void;
use std::sync::OnceLock;

/// What lies below the recorder, if the loader has taken it as a layer.
static BELOW_LAYER: OnceLock<Below> = OnceLock::new();

/// A copy of a table of functions, as it was without the hooks.
struct Below(Dispatch);

// SAFETY: it holds only the addresses of functions, which any thread may call.
unsafe impl Send for Below {}
// SAFETY: as above, and it never changes.
unsafe impl Sync for Below {}

impl Below {
    /// `table` must have `bytes` bytes. A function beyond those counts as missing.
    unsafe fn copy_of(table: *const Dispatch, bytes: usize) -> Self {
        // SAFETY: zero is `None` for each entry, and the caller vouches for the bytes.
        unsafe {
            let mut copy: Dispatch = std::mem::zeroed();
            let bytes = bytes.min(size_of::<Dispatch>());
            std::ptr::copy_nonoverlapping(table.cast::<u8>(), (&raw mut copy).cast(), bytes);
            Below(copy)
        }
    }
}

/// The functions to which a call on `object` is handed on. It must be one that reached a hook.
unsafe fn below(object: *mut c_void) -> &'static Dispatch {
    match BELOW_LAYER.get() {
        Some(below) => &below.0,
        // SAFETY: the loader has found the hook through this very object.
        None => unsafe { patch::below(object) },
    }
}
