//! Gets between the application and its drivers.
//!
//! A hook hands its call on, and tells [`crate::watch`] what it saw. Only those that make or map
//! memory, link a program or launch a kernel change an argument. Each is as unsafe as the function
//! that it stands for. It reads the application's pointers only once the driver has accepted them,
//! or as far as the driver would.

/// Defines each hook, and `install`. A body gets the `driver`, and calls `real` to hand the call
/// on. One that must change an argument takes the driver's function as a third name.
macro_rules! hooks {
    ($(
        $name:ident($first:ident: $first_type:ty $(, $rest:ident: $type:ty)*) -> $result:ty,
        |$driver:pat_param, $real:pat_param $(, $function:ident)?| $body:expr;
    )*) => {
        $(
            #[allow(non_snake_case)]
            unsafe extern "C" fn $name($first: $first_type $(, $rest: $type)*) -> $result {
                // SAFETY: see the top of `mod.rs`.
                unsafe {
                    let table = super::below($first);
                    let function = table.$name.expect("only a function that is there is hooked");
                    let ($driver, $real) =
                        (crate::watch::Driver(table), || function($first $(, $rest)*));
                    $(let $function = function;)?
                    $body
                }
            }
        )*

        /// Puts a hook in place of each function that the table has.
        pub fn install(table: &mut super::Dispatch) {
            $(table.$name = table.$name.and(Some($name));)*
        }
    };
}

pub mod entry;
mod kernels;
mod memory;
mod objects;
mod patch;
mod programs;
mod writes;

use opencl_sys::cl_icd::cl_icd_dispatch as Dispatch;
use std::ffi::{CStr, c_char, c_void};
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

/// Puts every hook into the table.
fn install(table: &mut Dispatch) {
    kernels::install(table);
    memory::install(table);
    objects::install(table);
    programs::install(table);
    writes::install(table);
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
