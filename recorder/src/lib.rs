//! The library that `kernlit record` loads into an application, and the files that it leaves.
//!
//! It is not a part of kernlit's public interface. It does not link kernlit, whose start-up code
//! would otherwise run inside the application.
//!
//! The application comes first. No hook blocks without a time limit, no panic leaves a hook, and
//! whatever fails here costs only the recording of one launch.

// Elsewhere the spool is only read.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod hooks;
pub mod ledger;
pub mod loss;
pub mod quota;
pub mod spool;
#[cfg(target_os = "linux")]
mod watch;

#[cfg(target_os = "linux")]
pub use hooks::entry;

/// Defines the symbols that an OpenCL loader looks for. Only the shared library uses it.
#[macro_export]
macro_rules! export {
    () => {
        use std::ffi::{c_char, c_void};
        use $crate::entry::{self, Dispatch};

        #[unsafe(no_mangle)]
        unsafe extern "C" fn clGetLayerInfo(
            name: u32,
            room: usize,
            value: *mut c_void,
            size: *mut usize,
        ) -> i32 {
            unsafe { entry::layer_info(name, room, value, size) }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn clInitLayer(
            entries: u32,
            next: *const Dispatch,
            own_entries: *mut u32,
            own: *mut *const Dispatch,
        ) -> i32 {
            unsafe { entry::init_layer(entries, next, own_entries, own) }
        }

        // Khronos's loader takes a layer only through this one. No property concerns the recorder.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn clInitLayerWithProperties(
            entries: u32,
            next: *const Dispatch,
            own_entries: *mut u32,
            own: *mut *const Dispatch,
            _properties: *const u64,
        ) -> i32 {
            unsafe { entry::init_layer(entries, next, own_entries, own) }
        }

        #[unsafe(no_mangle)]
        extern "C" fn clDeinitLayer() -> i32 {
            entry::end_layer()
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
            unsafe { entry::driver_function(name) }
        }
    };
}
