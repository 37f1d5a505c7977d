//! What an expression asks of its surroundings.

use super::Value;
use crate::common::model::Shape;
use crate::worker::values::array::{Array, Layout};
use kernlit_parser::{Diagnostic, Expr, Read, Scalar, Span};
use std::sync::Arc;

/// Gives the names in an expression their meaning.
pub trait Names {
    type Error: From<Diagnostic>;

    /// What `let` has defined `name` as. That hides any other meaning of a bare name.
    fn definition(&self, name: &str) -> Option<&Expr>;

    /// Whether the kernel has such a parameter, which hides a name such as `pi`.
    fn is_parameter(&self, name: &str) -> bool;

    /// The number that a bare `name` stands for.
    fn value(&self, name: &str, span: Span) -> Result<Value, Self::Error>;

    /// The type of that number, if it is an argument's.
    fn type_of(&self, _name: &str) -> Option<Scalar> {
        None
    }

    /// What brackets or fields read from.
    fn readable(&self, read: &Read, span: Span) -> Result<Readable, Self::Error>;
}

/// An array that an expression can read.
#[derive(Clone)]
pub struct Readable {
    pub layout: Layout,
    /// In elements.
    pub length: usize,
    /// `None` unless it is an image.
    pub pixels: Option<Pixels>,
    pub held: Held,
}

/// Where a readable's values are.
#[derive(Clone)]
pub enum Held {
    Now(Arc<Array>),
    /// They are still to be read from the device, after the launch.
    Later(Storage),
}

/// Memory on the device, as one launch knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// What the parameter with this index is given.
    Argument(usize),
    /// The named buffer with this index.
    Named(usize),
}

/// A *final* is memory that a condition reads after the launch.
#[derive(Clone)]
pub struct Final {
    pub place: Storage,
    pub layout: Layout,
}

/// How an image's components are arranged.
#[derive(Clone, Copy)]
pub struct Pixels {
    pub extent: Shape,
    /// How many axes of `extent` the image has.
    pub axes: usize,
    pub channels: usize,
}

impl Pixels {
    /// The coordinates along x, y and z of the pixel that has component `index`.
    pub fn coordinates(&self, index: u64) -> Shape {
        let ([width, height, _], pixel) = (self.extent, index / self.channels as u64);
        [
            pixel % width,
            pixel / width % height,
            pixel / width / height,
        ]
    }
}
