//! The arguments of a launch.

use super::{Contents, Data, Expr, ImageSpec, Sampler, Type};
use crate::diagnostics::{Diagnostic, Span};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    In,
    Out,
}

/// The parameter that an argument is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Index(u32),
    Name(String),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Target::Index(index) => write!(f, "{index}"),
            Target::Name(name) => write!(f, "`{name}`"),
        }
    }
}

/// One `arg_in` or `arg_out` line.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// The index or name, and the kind and type after it.
    pub span: Span,
    pub direction: Direction,
    pub target: Target,
    pub kind: ArgumentKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ArgumentKind {
    Value {
        ty: Type,
        contents: Contents,
    },
    Buffer {
        array: Array,
        contents: Contents,
    },
    Local(Array),
    Image {
        pixel: Type,
        spec: Box<ImageSpec>,
        contents: Contents,
    },
    Sampler(Sampler),
    /// `@NAME`: an index into the case's buffers, and what is expected there.
    Named {
        buffer: usize,
        expected: Option<Contents>,
    },
}

/// `TYPE[LENGTH]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub ty: Type,
    pub length: Expr,
}

impl Argument {
    pub fn contents(&self) -> Option<&Contents> {
        match &self.kind {
            ArgumentKind::Value { contents, .. }
            | ArgumentKind::Buffer { contents, .. }
            | ArgumentKind::Image { contents, .. } => Some(contents),
            ArgumentKind::Named { expected, .. } => expected.as_ref(),
            ArgumentKind::Local(_) | ArgumentKind::Sampler(_) => None,
        }
    }

    /// Every expression on the line.
    pub fn expressions(&self) -> Vec<&Expr> {
        let mut all = self
            .contents()
            .map(Contents::expressions)
            .unwrap_or_default();
        match &self.kind {
            ArgumentKind::Buffer { array, .. } | ArgumentKind::Local(array) => {
                all.push(&array.length)
            }
            ArgumentKind::Image { spec, .. } => all.extend(&spec.extent),
            _ => {}
        }
        all
    }

    /// Checks that this `arg_in` and an `arg_out` for the same parameter can be one buffer or image.
    pub fn check_same_memory(&self, output: &Argument) -> Result<(), Diagnostic> {
        use ArgumentKind::{Buffer, Image, Named};
        let problem = match (&self.kind, &output.kind) {
            (Buffer { contents, .. }, _) if contents.data == Data::Null => {
                "a NULL input cannot also be an output".into()
            }
            (Buffer { array: before, .. }, Buffer { array: after, .. }) => {
                let bytes = |array: &Array| {
                    array
                        .length
                        .as_integer()?
                        .checked_mul(array.ty.size() as i128)
                };
                match (bytes(before), bytes(after)) {
                    (Some(before), Some(after)) if before != after => {
                        format!(
                            "this `arg_out` is {after} bytes, but its `arg_in`, the same buffer, is {before}"
                        )
                    }
                    _ => return Ok(()),
                }
            }
            (Image { spec: before, .. }, Image { spec: after, .. })
                if (before.kind, before.order, before.channel_type)
                    == (after.kind, after.order, after.channel_type) =>
            {
                return Ok(());
            }
            (Named { buffer: before, .. }, Named { buffer: after, .. }) if before == after => {
                return Ok(());
            }
            _ => "this `arg_out` and its `arg_in` must describe the same buffer or image".into(),
        };
        Err(Diagnostic::new(output.span, problem))
    }
}
