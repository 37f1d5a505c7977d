//! Numbers that are more precise than `double`.
//!
//! `dashu-float` does the arithmetic. It rounds every function correctly, but has no NaN and does
//! not compute with infinities, so those are added here.

mod elementary;
mod series;
mod text;

use clc::{Scalar, float};
use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig, FpError, FpResult, Repr};
use dashu_int::Sign;
use dashu_int::ops::{BitTest, UnsignedAbs};
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

const BITS: usize = 120;
/// Magnitudes beyond two to this power become infinite, and those below its reciprocal zero. That
/// bounds the time that a function takes.
const MAX_EXPONENT: isize = 1 << 14;
const CONTEXT: Context<HalfEven> = Context::new(BITS);

type Big = Repr<2>;
type Computed = FpResult<FBig<HalfEven, 2>>;

/// A number with a significand of 120 bits. As a `double` does, it has infinities, NaN and signed
/// zeros. Its range is far wider, so it holds what overflows or underflows a `double`.
#[derive(Clone, Copy)]
pub struct Precise(Form);

#[derive(Clone, Copy)]
enum Form {
    /// A zero, an infinity or a NaN.
    Special(f64),
    /// `significand * 2^exponent`, where the significand is odd.
    Regular { significand: i128, exponent: isize },
}

use Form::{Regular, Special};

impl Precise {
    pub const NAN: Precise = Precise(Special(f64::NAN));

    /// The nearest `double`.
    pub fn nearest(self) -> f64 {
        f64::from_bits(self.bits(Scalar::Double))
    }

    /// The bits of the nearest number of a floating type.
    pub fn bits(self, scalar: Scalar) -> u64 {
        match self.0 {
            Special(value) => scalar.bits_of_real(value),
            Regular {
                significand,
                exponent,
            } => {
                let sign = u64::from(significand < 0) * float::sign_bit(scalar);
                sign | float::round(scalar, significand.unsigned_abs(), exponent as i64)
            }
        }
    }

    /// The nearest `double`, and the `double` nearest to what that leaves. The rest of an infinity
    /// or a NaN is zero. Near the denormals the rest underflows, so [scale](Self::scaled) first.
    pub fn split(self) -> (f64, f64) {
        let nearest = self.nearest();
        match nearest.is_finite() {
            true => (nearest, (self - nearest.into()).nearest()),
            false => (nearest, 0.0),
        }
    }

    /// The product with `2^power`.
    pub fn scaled(self, power: i32) -> Self {
        match self.0 {
            Special(_) => self,
            Regular {
                significand,
                exponent,
            } => Self::from_parts(significand, exponent.saturating_add(power as isize)),
        }
    }

    pub fn is_nan(self) -> bool {
        self.stand_in().is_nan()
    }

    pub fn is_finite(self) -> bool {
        self.stand_in().is_finite()
    }

    pub fn is_sign_negative(self) -> bool {
        self.stand_in().is_sign_negative()
    }

    pub fn abs(self) -> Self {
        if self.is_sign_negative() { -self } else { self }
    }

    pub fn floor(self) -> Self {
        match self.0 {
            Regular {
                significand,
                exponent: exponent @ ..0,
            } => Self::from_parts(significand >> exponent.unsigned_abs().min(127), 0),
            _ => self,
        }
    }

    /// The exponent of the highest bit, unless it is a zero, an infinity or a NaN.
    pub(crate) fn binade(self) -> Option<i32> {
        match self.0 {
            Special(_) => None,
            Regular {
                significand,
                exponent,
            } => Some(significand.unsigned_abs().ilog2() as i32 + exponent as i32),
        }
    }

    /// A `double` that acts as this number does beside a zero, an infinity or a NaN.
    pub(crate) fn stand_in(self) -> f64 {
        match self.0 {
            Special(value) => value,
            Regular { significand, .. } => significand.signum() as f64,
        }
    }

    fn from_parts(significand: i128, exponent: isize) -> Self {
        let Some(top) = significand.unsigned_abs().checked_ilog2() else {
            return Precise(Special(0.0));
        };
        let sign = significand.signum() as f64;
        let zeros = significand.trailing_zeros();
        Precise(match exponent.saturating_add(top as isize) {
            binade if binade > MAX_EXPONENT => Special(sign * f64::INFINITY),
            binade if binade < -MAX_EXPONENT => Special(sign * 0.0),
            _ => Regular {
                significand: significand >> zeros,
                exponent: exponent + zeros as isize,
            },
        })
    }

    /// Bits that do not fit are cut off, and the last one that is kept is set in their place. So
    /// the number still rounds to a `double` as the exact one does.
    fn from_big(big: Big) -> Self {
        if big.is_infinite() || big.significand().is_zero() {
            let size = if big.is_finite() { 0.0 } else { f64::INFINITY };
            return Precise(Special(signed(big.sign(), size)));
        }
        let sign = signed(big.sign(), 1.0) as i128;
        let (significand, exponent) = big.into_parts();
        let magnitude = significand.unsigned_abs();
        let excess = magnitude.bit_len().saturating_sub(BITS);
        let kept = i128::try_from(magnitude >> excess).expect("it has at most 120 bits");
        let kept = kept | i128::from(excess > 0);
        Self::from_parts(sign * kept, exponent.saturating_add(excess as isize))
    }

    fn from_computed(computed: Computed) -> Self {
        match computed {
            Ok(rounded) => Self::from_big(rounded.value().into_repr()),
            Err(FpError::Overflow(sign)) => signed(sign, f64::INFINITY).into(),
            Err(FpError::Underflow(sign)) => signed(sign, 0.0).into(),
            Err(_) => Self::NAN,
        }
    }

    /// It is `None` for a NaN.
    fn big(self) -> Option<Big> {
        Some(match self.0 {
            Regular {
                significand,
                exponent,
            } => Big::new(significand.into(), exponent),
            Special(f64::INFINITY) => Big::infinity(),
            Special(f64::NEG_INFINITY) => Big::neg_infinity(),
            Special(value) if value.is_nan() => return None,
            Special(value) if value.is_sign_negative() => Big::neg_zero(),
            Special(_) => Big::zero(),
        })
    }

    fn compute_with(self, other: Self, compute: impl FnOnce(&Big, &Big) -> Computed) -> Self {
        match (self.big(), other.big()) {
            (Some(x), Some(y)) => Self::from_computed(compute(&x, &y)),
            _ => Self::NAN,
        }
    }
}

fn signed(sign: Sign, magnitude: f64) -> f64 {
    match sign {
        Sign::Positive => magnitude,
        Sign::Negative => -magnitude,
    }
}

impl Default for Precise {
    fn default() -> Self {
        Precise(Special(0.0))
    }
}

impl From<f64> for Precise {
    fn from(value: f64) -> Self {
        if value == 0.0 || !value.is_finite() {
            return Precise(Special(value));
        }
        let (fraction, exponent) = libm::frexp(value);
        let significand = (fraction * (1u64 << 53) as f64) as i64;
        Self::from_parts(significand.into(), exponent as isize - 53)
    }
}

impl From<i128> for Precise {
    fn from(value: i128) -> Self {
        Self::from_big(Big::new(value.into(), 0))
    }
}

impl PartialEq for Precise {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Precise {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.0, other.0) {
            (Regular { .. }, Regular { .. }) => self.big().partial_cmp(&other.big()),
            _ => self.stand_in().partial_cmp(&other.stand_in()),
        }
    }
}

impl Neg for Precise {
    type Output = Self;

    fn neg(mut self) -> Self {
        match &mut self.0 {
            Special(value) => *value = -*value,
            Regular { significand, .. } => *significand = -*significand,
        }
        self
    }
}

impl Add for Precise {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Regular { .. }, Regular { .. }) => self.compute_with(other, |x, y| CONTEXT.add(x, y)),
            (Regular { .. }, Special(0.0)) => self,
            (Special(0.0), Regular { .. }) => other,
            _ => (self.stand_in() + other.stand_in()).into(),
        }
    }
}

impl Sub for Precise {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Precise {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Regular { .. }, Regular { .. }) => self.compute_with(other, |x, y| CONTEXT.mul(x, y)),
            _ => (self.stand_in() * other.stand_in()).into(),
        }
    }
}

impl Div for Precise {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Regular { .. }, Regular { .. }) => self.compute_with(other, |x, y| CONTEXT.div(x, y)),
            _ => (self.stand_in() / other.stand_in()).into(),
        }
    }
}
