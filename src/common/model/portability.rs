//! What OpenCL promises of every device, and how a kernel may need more.
//!
//! The figures are the least that `clGetDeviceInfo` may give for the full profile, from OpenCL 1.1 on.

use kernlit_parser::Span;
use kernlit_sanitizer::Location;
use serde::{Deserialize, Serialize};

/// One need of a launch that some devices do not meet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unportable {
    /// The launch, or the argument that has the need.
    pub span: Span,
    pub kernel: String,
    pub excess: Excess,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Excess {
    /// The bytes of the kernel's own variables, and those of its `local` arguments.
    LocalMemory {
        own: u64,
        given: u128,
    },
    /// The buffer of a `constant` parameter, or the `constant` variable that is declared `at`.
    ConstantBytes {
        name: String,
        bytes: u128,
        at: Option<Location>,
    },
    /// A driver may pass each `constant` array or struct as one more argument.
    ConstantArguments {
        parameters: usize,
        variables: usize,
    },
    Double(DoubleUse),
}

/// The first place at which a function needs `double`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DoubleUse {
    pub function: String,
    pub at: Location,
    /// The literal, if its want of a suffix is the cause.
    pub literal: Option<String>,
}

impl Unportable {
    /// `CL_DEVICE_LOCAL_MEM_SIZE`.
    pub const MAX_LOCAL_BYTES: u128 = 32 << 10;
    /// `CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE`.
    pub const MAX_CONSTANT_BYTES: u128 = 64 << 10;
    /// `CL_DEVICE_MAX_CONSTANT_ARGS`.
    pub const MAX_CONSTANT_ARGUMENTS: usize = 8;

    /// The function by whose name `allow` accepts it.
    pub fn function(&self) -> &str {
        match &self.excess {
            Excess::Double(used) => &used.function,
            _ => &self.kernel,
        }
    }

    /// Its place in the source, if it has one.
    pub fn location(&self) -> Option<&Location> {
        match &self.excess {
            Excess::Double(used) => Some(&used.at),
            Excess::ConstantBytes { at, .. } => at.as_ref(),
            Excess::LocalMemory { .. } | Excess::ConstantArguments { .. } => None,
        }
    }
}
