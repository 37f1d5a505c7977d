//! The arguments of a launch.
//!
//! An argument records what its line says. Whether it suits the kernel's parameter is checked only
//! when the case runs, because the parser does not know the kernel's signature.

use super::{Contents, Data, Expr, ImageSpec, Sampler, Type};
use crate::diagnostics::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

/// Whether data is given to a kernel or expected of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The data is given to the kernel, as by `arg_in`.
    In,
    /// The data is expected after the launch, as by `arg_out`.
    Out,
}

/// The parameter that an argument is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, derive_more::Display)]
pub enum Target {
    /// The parameter's position in the kernel's signature, from 0.
    Index(u32),
    #[display("`{_0}`")]
    Name(String),
}

/// One `arg_in` or `arg_out` line.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// Where the index or name stands, with the kind and type after it.
    pub span: Span,
    pub direction: Direction,
    pub target: Target,
    pub flag: Option<MemoryFlag>,
    pub kind: ArgumentKind,
}

/// What a kernel may do with a buffer or an image, as the application has told OpenCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum MemoryFlag {
    ReadOnly,
    WriteOnly,
}

/// What an argument passes to its parameter. Only buffers and images can be outputs.
#[derive(Clone, Debug, PartialEq)]
pub enum ArgumentKind {
    /// `TYPE VALUES`: a scalar, vector or struct that is passed by value.
    Value { ty: Type, contents: Contents },
    /// `buffer TYPE[LENGTH] DATA`: the memory behind a `global` or `constant` pointer.
    Buffer {
        array: Array,
        /// What the buffer holds before the launch, or must hold after it.
        contents: Contents,
    },
    /// `local TYPE[LENGTH]`: the memory behind a `local` pointer, which has no data.
    Local(Array),
    /// `image TYPE DATA PROPERTIES`: an image.
    Image {
        /// The type of one pixel as the image stores it.
        pixel: Type,
        spec: Box<ImageSpec>,
        /// What the image holds before the launch, or must hold after it.
        contents: Contents,
    },
    /// `sampler PROPERTIES`: a sampler.
    Sampler(Sampler),
    /// `@NAME [DATA]`: a buffer or an image that the launches of the case share.
    Named {
        /// The buffer's index in [`Case::buffers`](super::Case::buffers).
        buffer: usize,
        /// What the buffer is set to before the launch, or must hold after it, if the line says.
        contents: Option<Contents>,
        /// The elements that are passed, unless the whole buffer is. The data is only of those.
        part: Option<Box<BufferPart>>,
        /// The image that the kernel gets in place of those elements, if the line has one.
        overlay: Option<Box<OverlaySpec>>,
    },
    /// What `other_args: zero` gives: a value of zeros, or a null pointer.
    Zero,
}

/// The `[FROM:TO]` after a named buffer, whose elements are passed as a sub-buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct BufferPart {
    /// The first element. `None` is the buffer's first.
    pub from: Option<Expr>,
    /// The element after the last. `None` is the buffer's end.
    pub to: Option<Expr>,
    /// Where the brackets stand.
    pub span: Span,
}

/// The `image FORMAT SIZE` after a named buffer: an image whose pixels are that buffer's bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct OverlaySpec {
    /// It has one or two axes.
    pub image: ImageSpec,
    /// The pixels from the start of one row to that of the next. `None` is the width.
    pub pitch: Option<Expr>,
    pub span: Span,
}

/// The shape of a buffer, which is written `TYPE[LENGTH]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub ty: Type,
    pub length: Expr,
}

impl Array {
    /// The size in bytes, if the length is a plain number and the product does not overflow.
    fn known_bytes(&self) -> Option<i128> {
        let length = self.length.as_integer();
        let length = length.filter(|_| !self.ty.is_provisional())?;
        length.checked_mul(self.ty.size() as i128)
    }
}

impl Argument {
    /// The data that the line gives or expects, if it has any.
    pub fn contents(&self) -> Option<&Contents> {
        match &self.kind {
            ArgumentKind::Value { contents, .. }
            | ArgumentKind::Buffer { contents, .. }
            | ArgumentKind::Image { contents, .. } => Some(contents),
            ArgumentKind::Named { contents, .. } => contents.as_ref(),
            ArgumentKind::Local(_) | ArgumentKind::Sampler(_) | ArgumentKind::Zero => None,
        }
    }

    pub fn overlay(&self) -> Option<&OverlaySpec> {
        match &self.kind {
            ArgumentKind::Named { overlay, .. } => overlay.as_deref(),
            _ => None,
        }
    }

    pub fn expressions(&self) -> Vec<&Expr> {
        let mut all = self.contents().map_or(Vec::new(), Contents::expressions);
        match &self.kind {
            ArgumentKind::Buffer { array, .. } | ArgumentKind::Local(array) => {
                all.push(&array.length)
            }
            ArgumentKind::Image { spec, .. } => all.extend(&spec.extent),
            ArgumentKind::Named {
                part: Some(part), ..
            } => all.extend(part.from.iter().chain(&part.to)),
            _ => {}
        }
        if let Some(overlay) = self.overlay() {
            all.extend(overlay.image.extent.iter().chain(&overlay.pitch));
        }
        all
    }

    /// Checks that this `arg_in` and `output`, the same parameter's `arg_out`, can be one buffer or
    /// image. A length that is not a plain number passes, because it is not known yet.
    pub fn check_same_memory(&self, output: &Argument) -> Result<(), Diagnostic> {
        use ArgumentKind::{Buffer, Image, Named};
        if let (Some(before), Some(after)) = (self.flag, output.flag)
            && before != after
        {
            let message = format!("this `arg_out` is `{after}`, but its `arg_in` is `{before}`");
            return Err(Diagnostic::new(output.span, message));
        }
        let is_same = match (&self.kind, &output.kind) {
            (Buffer { contents, .. }, _) if contents.data == Data::Null => {
                let message = "a NULL input cannot also be an output";
                return Err(Diagnostic::new(output.span, message));
            }
            (Buffer { array: before, .. }, Buffer { array: after, .. }) => {
                if let Some(before) = before.known_bytes()
                    && let Some(after) = after.known_bytes()
                    && before != after
                {
                    let message = format!(
                        "this `arg_out` is {after} bytes, \
                         but its `arg_in`, the same buffer, is {before}"
                    );
                    return Err(Diagnostic::new(output.span, message));
                }
                true
            }
            (Image { pixel, .. }, Image { .. }) | (Image { .. }, Image { pixel, .. })
                if pixel.is_provisional() =>
            {
                true
            }
            (Image { spec: before, .. }, Image { spec: after, .. }) => {
                before.kind == after.kind
                    && before.order == after.order
                    && before.channel_type == after.channel_type
            }
            (Named { buffer: before, .. }, Named { buffer: after, .. }) => before == after,
            _ => false,
        };
        if !is_same {
            let message = "this `arg_out` and its `arg_in` must describe the same buffer or image";
            return Err(Diagnostic::new(output.span, message));
        }
        Ok(())
    }
}
