//! How far OpenCL lets a result be from the exact one.

use crate::{GeometricFunction, RealFunction};
use clc::Scalar;

/// The largest error that the specification allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// The result needs no rounding.
    Exact,
    /// The result is the nearest number of its type, with ties to even.
    Rounded,
    /// In ulps, as the specification measures them.
    Ulps(f64),
    Absolute(f64),
    /// An absolute bound, as a multiple of the square of the largest operand.
    OfLargestSquare(f64),
    /// Some version of the specification allows any error.
    Unlimited,
}

impl Bound {
    /// The bound of the real or geometric function `name`, for operands of `width` components.
    pub fn of(name: &str, scalar: Scalar, width: usize) -> Option<Bound> {
        let geometric = || Some(GeometricFunction::named(name)?.bound(scalar, width));
        let real = RealFunction::named(name).map(|function| function.bound(scalar));
        real.or_else(geometric)
    }
}
