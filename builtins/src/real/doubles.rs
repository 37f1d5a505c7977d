//! The functions of doubles that `libm` lacks, and those whose result depends on the type.

use super::generic;
use crate::Precise;
use clc::{Scalar, float};
use std::f64::consts::PI;

pub(super) fn is_whole(x: f64) -> bool {
    x.fract() == 0.0
}

/// The argument is reduced exactly, so the result is as good near a whole number as near zero.
pub(super) fn sinpi(x: f64) -> f64 {
    if is_whole(x) {
        return 0.0f64.copysign(x);
    }
    let angle = libm::remainder(x, 2.0);
    libm::sin(PI * angle.abs().min(1.0 - angle.abs())).copysign(angle)
}

pub(super) fn cospi(x: f64) -> f64 {
    libm::sin(PI * (0.5 - libm::remainder(x, 2.0).abs()))
}

/// The signs of the zeros of `sinpi` and `cospi` give the prescribed zeros and infinities.
pub(super) fn tanpi(x: f64) -> f64 {
    sinpi(x) / cospi(x)
}

pub(super) fn is_powr_invalid(x: f64, y: f64) -> bool {
    let is_indeterminate = match y {
        0.0 => x == 0.0 || x.is_infinite(),
        _ => x == 1.0 && y.is_infinite(),
    };
    x < 0.0 || x.is_nan() || y.is_nan() || is_indeterminate
}

pub(super) fn powr(x: f64, y: f64) -> f64 {
    match is_powr_invalid(x, y) {
        true => f64::NAN,
        false => libm::pow(x.abs(), y),
    }
}

pub(super) fn rootn(x: f64, degree: f64) -> f64 {
    let is_odd = (degree % 2.0).abs() == 1.0;
    if degree == 0.0 || (x < 0.0 && !is_odd) {
        return f64::NAN;
    }
    let mut root = libm::pow(x.abs(), 1.0 / degree);
    // One step of Newton's method removes the error of the rounded exponent.
    let power = libm::pow(root, degree);
    if power.is_normal() && root.is_normal() && degree.abs() < 1e6 {
        root += root * ((x.abs() - power) / power / degree);
    }
    if is_odd { root.copysign(x) } else { root }
}

pub(super) fn logb(x: f64) -> f64 {
    match x.abs() {
        0.0 => f64::NEG_INFINITY,
        size if size.is_finite() => libm::ilogb(x).into(),
        size => size,
    }
}

/// What `remquo` stores: the low seven bits of the quotient, with its sign. A driver may keep more
/// bits.
pub(super) fn low_quotient(x: f64, y: f64) -> f64 {
    (libm::remquo(x, y).1 % 128).into()
}

pub(super) fn below_one(scalar: Scalar) -> f64 {
    scalar.real(scalar.bits_of_real(1.0) - 1)
}

pub(super) fn fract_in(scalar: Scalar, x: &[f64]) -> f64 {
    generic::fract(x[0], below_one(scalar))
}

/// Rounding to a double first could make a tie of what is none.
pub(super) fn fma_in(scalar: Scalar, x: &[f64]) -> f64 {
    scalar.real(
        Precise::from(x[0])
            .fma(x[1].into(), x[2].into())
            .bits(scalar),
    )
}

pub(super) fn nextafter_in(scalar: Scalar, arguments: &[f64]) -> f64 {
    let (x, toward) = (arguments[0], arguments[1]);
    let bits = scalar.bits_of_real(x);
    match x {
        _ if x.is_nan() || toward.is_nan() => f64::NAN,
        _ if x == toward => toward,
        0.0 => scalar.real(1).copysign(toward),
        _ if (toward > x) == (x > 0.0) => scalar.real(bits + 1),
        _ => scalar.real(bits - 1),
    }
}

pub(super) fn isnormal_in(scalar: Scalar, x: &[f64]) -> f64 {
    let smallest = scalar.real(float::fraction_mask(scalar) + 1);
    (x[0].is_finite() && x[0].abs() >= smallest).into()
}

/// That of `libm` gives numbers for some negative arguments.
pub(super) fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}
