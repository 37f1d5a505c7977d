//! The only code that calls OpenCL.
//!
//! It gives out handles of its own and plain data, and knows nothing of tests or verdicts.
//! It calls opencl3's plain functions and owns the handles itself, because opencl3's own
//! types panic when a failing driver refuses a release. Those for samplers are only in cl3, on
//! which opencl3 is built.

mod context;
mod devices;
mod memory;
mod program;
mod transfer;

pub use context::Context;
pub use devices::list_devices;
pub use memory::{MemoryObject, Sampler};
pub use program::{Kernel, KernelArgument, Program, ProgramInput};
pub use transfer::Transfer;

use crate::common::model::DriverFailure;
use opencl3::error_codes::{self, error_text};
use std::ffi::c_void;

/// A call that the driver refused.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{call} gave {} ({code})", error_text(*code))]
pub struct DriverError {
    call: &'static str,
    code: i32,
}

impl DriverError {
    /// Whether the request was at fault, so that the device and the context are still sound.
    pub fn is_refusal(self) -> bool {
        (error_codes::CL_INVALID_DEVICE_PARTITION_COUNT..=error_codes::CL_INVALID_VALUE)
            .contains(&self.code)
            && !matches!(
                self.code,
                error_codes::CL_INVALID_COMMAND_QUEUE | error_codes::CL_INVALID_CONTEXT
            )
    }

    pub fn is_wrong_argument_size(self) -> bool {
        self.code == error_codes::CL_INVALID_ARG_SIZE
    }

    /// Whether the compiler refused the program, as opposed to never getting that far.
    pub fn is_from_compiler(self) -> bool {
        use error_codes::*;
        matches!(
            self.code,
            CL_BUILD_PROGRAM_FAILURE
                | CL_INVALID_BUILD_OPTIONS
                | CL_INVALID_BINARY
                | CL_INVALID_VALUE
                | CL_COMPILE_PROGRAM_FAILURE
                | CL_LINK_PROGRAM_FAILURE
        )
    }
}

impl From<DriverError> for DriverFailure {
    fn from(error: DriverError) -> Self {
        DriverFailure {
            text: error.to_string(),
            is_refusal: error.is_refusal(),
        }
    }
}

pub type Result<T> = std::result::Result<T, DriverError>;

/// Gives an error code the name of the call that it came from.
fn named<T>(call: &'static str, result: std::result::Result<T, i32>) -> Result<T> {
    result.map_err(|code| DriverError { call, code })
}

/// The queue is in order, so no command has a list of events to wait for.
const NO_EVENTS: *const *mut c_void = std::ptr::null();

/// A new object, or else an error code.
type Creation = std::result::Result<*mut c_void, i32>;
type Release = unsafe fn(*mut c_void) -> std::result::Result<(), i32>;

/// One reference to an OpenCL object.
struct Handle {
    raw: *mut c_void,
    release: Release,
}

impl Handle {
    fn new(call: &'static str, made: Creation, release: Release) -> Result<Self> {
        named(call, made).map(|raw| Handle { raw, release })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle holds one reference, and `release` is the function for its kind.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

/// The answer to one of OpenCL's queries. A refused query reads as empty, or as zero.
struct Answer(Vec<u8>);

impl Answer {
    fn of(result: std::result::Result<Vec<u8>, i32>) -> Self {
        Answer(result.unwrap_or_default())
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(self.0.split(|&byte| byte == 0).next().unwrap_or_default())
            .trim()
            .into()
    }

    /// An integer of 64 or 32 bits.
    fn number(&self) -> u64 {
        match (self.0.first_chunk(), self.0.first_chunk()) {
            (Some(wide), _) => u64::from_ne_bytes(*wide),
            (_, Some(narrow)) => u32::from_ne_bytes(*narrow).into(),
            _ => 0,
        }
    }

    /// Three `size_t`s. One that is missing reads as zero.
    fn sizes(&self) -> [u64; 3] {
        let (sizes, _) = self.0.as_chunks();
        [0, 1, 2].map(|axis| sizes.get(axis).copied().map_or(0, usize::from_ne_bytes) as u64)
    }
}
