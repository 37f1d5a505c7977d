//! A launch of a transcript, and what its kernel is given.

use super::{Bytes, ConditionInC, ConditionInput, Premise, TranscribedOutput};
use crate::common::model::{Parameter, Range, Shape};
use kernlit_parser::{ImageKind, MemoryFlag, Span, Type};
use serde::{Deserialize, Serialize};
use std::ops;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedLaunch {
    /// The `[launch]` line, or else the `[test]` line.
    pub span: Span,
    /// The index of its program.
    pub program: usize,
    pub kernel: String,
    pub range: Range,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<TranscribedArgument>,
    pub outputs: Vec<TranscribedOutput>,
    pub checks: Vec<ConditionInC>,
    /// What its formulas took the named buffers to hold before it.
    pub premises: Vec<Premise>,
    /// The eight bytes that are repeated through local memory, in each of the usual rounds.
    pub local_fills: Vec<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedArgument {
    pub parameter: Parameter,
    pub value: Passed,
    pub flag: Option<MemoryFlag>,
    /// Whether the case still passes if the kernel changes the memory that this argument is.
    pub may_change: bool,
    /// The image that the kernel gets in place of `value`, if it gets one.
    pub overlay: Option<TranscribedOverlay>,
}

/// What one parameter is given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Passed {
    /// A scalar, a vector or a struct.
    Plain {
        ty: Type,
        bytes: Bytes,
    },
    Sampler(TranscribedSampler),
    /// So many bytes of local memory.
    Local(u64),
    Null,
    /// `NULL` for a parameter of unknown kind: local memory if the driver takes that.
    LocalOrNull(u64),
    /// A buffer or an image that is made for this launch.
    Own(TranscribedMemory),
    /// Two parameters are given the same memory only in this way.
    Named {
        /// The buffer's index.
        buffer: usize,
        /// The bytes that are passed as a sub-buffer, unless all are.
        part: Option<ops::Range<usize>>,
        /// What those bytes are set to before the launch.
        contents: Option<Bytes>,
    },
}

/// A named buffer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedBuffer {
    pub name: String,
    pub flag: Option<MemoryFlag>,
    pub memory: TranscribedMemory,
}

/// A buffer or an image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedMemory {
    /// That of an element or a pixel.
    pub ty: Type,
    /// In elements. A buffer lies along the first axis.
    pub along: Shape,
    /// `None` for a buffer.
    pub image: Option<ImageFormat>,
    /// What it holds at first. `None` is the fill.
    pub contents: Option<Bytes>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageFormat {
    pub kind: ImageKind,
    pub order: NamedCode,
    pub channel_type: NamedCode,
    /// Whether a kernel may write it.
    pub is_written: bool,
}

/// An image whose pixels are the first bytes of a buffer, or of a part of one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedOverlay {
    pub format: ImageFormat,
    pub along: Shape,
    pub pixel_bytes: usize,
    /// The pixels from the start of one row to that of the next.
    pub pitch: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedSampler {
    pub normalized_coords: bool,
    pub addressing_mode: NamedCode,
    pub filter_mode: NamedCode,
}

/// One of OpenCL's enumerated values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedCode {
    /// As a header spells it, such as `RGBA`.
    pub name: String,
    pub code: u32,
}

impl From<kernlit_parser::Constant> for NamedCode {
    fn from(constant: kernlit_parser::Constant) -> Self {
        let (name, code) = (constant.name.into(), constant.code);
        NamedCode { name, code }
    }
}

impl TranscribedMemory {
    /// In elements.
    pub fn length(&self) -> u64 {
        self.along.iter().product()
    }
}

impl TranscribedLaunch {
    /// The launch with `places[n]` wherever it names the buffer `n`.
    pub(super) fn with_buffers_at(&self, places: &[usize]) -> Self {
        let mut launch = self.clone();
        for argument in &mut launch.arguments {
            if let Passed::Named { buffer, .. } = &mut argument.value {
                *buffer = places[*buffer];
            }
        }
        for premise in &mut launch.premises {
            premise.buffer = places[premise.buffer];
        }
        for (_, input) in launch.checks.iter_mut().flat_map(|it| &mut it.inputs) {
            if let ConditionInput::Named(buffer) = input {
                *buffer = places[*buffer];
            }
        }
        launch
    }
}
