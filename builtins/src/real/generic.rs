//! The functions that are written once for both doubles and precise numbers.

use crate::Precise;
use std::ops::{Add, Div, Mul, Neg, Sub};

pub(super) trait Number:
    Copy
    + PartialOrd
    + From<f64>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// A double of the same sign, which is a zero, an infinity or a NaN only if this is.
    fn stand_in(self) -> f64;
    fn floor(self) -> Self;
}

impl Number for f64 {
    fn stand_in(self) -> f64 {
        self
    }

    fn floor(self) -> f64 {
        f64::floor(self)
    }
}

impl Number for Precise {
    fn stand_in(self) -> f64 {
        Precise::stand_in(self)
    }

    fn floor(self) -> Precise {
        Precise::floor(self)
    }
}

pub(super) fn truth<T: Number>(holds: bool) -> T {
    f64::from(holds).into()
}

pub(super) fn copysign<T: Number>(x: T, sign: T) -> T {
    let differs = x.stand_in().is_sign_negative() != sign.stand_in().is_sign_negative();
    if differs { -x } else { x }
}

pub(super) fn fabs<T: Number>(x: T) -> T {
    copysign(x, 1.0.into())
}

pub(super) fn trunc<T: Number>(x: T) -> T {
    copysign(fabs(x).floor(), x)
}

/// Ties go away from zero.
pub(super) fn round<T: Number>(x: T) -> T {
    let whole = fabs(x).floor();
    copysign(whole + truth(fabs(x) - whole >= 0.5.into()), x)
}

pub(super) fn fmax<T: Number>(x: T, y: T) -> T {
    if x < y || x.stand_in().is_nan() { y } else { x }
}

pub(super) fn fmin<T: Number>(x: T, y: T) -> T {
    if y < x || x.stand_in().is_nan() { y } else { x }
}

pub(super) fn maxmag<T: Number>(x: T, y: T) -> T {
    match (fabs(x), fabs(y)) {
        (a, b) if a > b => x,
        (a, b) if b > a => y,
        _ => fmax(x, y),
    }
}

pub(super) fn minmag<T: Number>(x: T, y: T) -> T {
    match (fabs(x), fabs(y)) {
        (a, b) if a < b => x,
        (a, b) if b < a => y,
        _ => fmin(x, y),
    }
}

pub(super) fn fdim<T: Number>(x: T, y: T) -> T {
    if x <= y { 0.0.into() } else { x - y }
}

pub(super) fn clamp<T: Number>(x: T, low: T, high: T) -> T {
    fmin(fmax(x, low), high)
}

pub(super) fn mad<T: Number>(x: T, y: T, addend: T) -> T {
    x * y + addend
}

pub(super) fn mix<T: Number>(x: T, y: T, share: T) -> T {
    x + (y - x) * share
}

pub(super) fn step<T: Number>(edge: T, x: T) -> T {
    if x < edge { 0.0.into() } else { 1.0.into() }
}

pub(super) fn smoothstep<T: Number>(low: T, high: T, x: T) -> T {
    let share = clamp((x - low) / (high - low), 0.0.into(), 1.0.into());
    share * share * (T::from(3.0) - T::from(2.0) * share)
}

/// A zero keeps its sign, and a NaN gives zero.
pub(super) fn sign<T: Number>(x: T) -> T {
    match x.stand_in() {
        0.0 => x,
        other if other.is_nan() => 0.0.into(),
        other => other.signum().into(),
    }
}

/// What `modf` returns.
pub(super) fn fraction<T: Number>(x: T) -> T {
    match x.stand_in().is_infinite() {
        true => copysign(0.0.into(), x),
        false => copysign(x - trunc(x), x),
    }
}

/// `below_one` is the type's largest number below 1.
pub(super) fn fract<T: Number>(x: T, below_one: f64) -> T {
    match x.stand_in() {
        other if other == 0.0 || !other.is_finite() => fraction(x),
        _ => fmin(x - x.floor(), below_one.into()),
    }
}
