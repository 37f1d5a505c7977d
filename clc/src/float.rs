//! Rounds numbers to the nearest half, float or double.
//!
//! Every result is what a single rounding of the exact number gives. The `half` crate cannot do
//! this job, because it narrows a double by way of float, which rounds twice.

use crate::scalar::Scalar;
use std::cmp::Ordering;

pub fn sign_bit(ty: Scalar) -> u64 {
    1 << (8 * ty.size() - 1)
}

pub fn fraction_mask(ty: Scalar) -> u64 {
    (1 << (ty.precision() - 1)) - 1
}

/// The highest bit of the fraction, which makes a NaN quiet.
pub fn quiet_bit(ty: Scalar) -> u64 {
    1 << (ty.precision() - 2)
}

/// The bits of positive infinity, which are also the mask of the exponent.
pub fn infinity(ty: Scalar) -> u64 {
    (sign_bit(ty) - 1) & !fraction_mask(ty)
}

/// The bits nearest to `significand * 2^exponent`, ties to even. `significand` is under 2^126.
pub fn round(ty: Scalar, significand: u128, exponent: i64) -> u64 {
    let Some(top) = significand.checked_ilog2() else {
        return 0;
    };
    let fraction_bits = i64::from(ty.precision()) - 1;
    let min_exponent = i64::from(ty.min_exponent());
    // This is the exponent of the result. Subnormal values share that of the smallest normal one.
    let binade = (i64::from(top) + exponent).max(min_exponent);
    if binade > 1 - min_exponent {
        return infinity(ty);
    }
    let dropped_bits = binade - fraction_bits - exponent;
    let kept = match dropped_bits {
        ..=0 => significand << -dropped_bits,
        1..128 => {
            let kept = significand >> dropped_bits;
            let rest = significand % (1 << dropped_bits);
            let tie = 1 << (dropped_bits - 1);
            let rounds_up = rest > tie || (rest == tie && kept % 2 == 1);
            kept + u128::from(rounds_up)
        }
        _ => 0,
    };
    // The hidden bit, and a carry out of the fraction, add to the exponent field.
    (((binade - min_exponent) as u64) << fraction_bits) + kept as u64
}

/// The bits of the half that is nearest to `value`. A NaN keeps its sign but not its payload.
pub fn half_from_double(value: f64) -> u64 {
    let sign = u64::from(value.is_sign_negative()) * sign_bit(Scalar::Half);
    if value.is_nan() {
        return sign | infinity(Scalar::Half) | quiet_bit(Scalar::Half);
    }
    let bits = value.abs().to_bits();
    // Zero and subnormal doubles have no hidden bit, but they round to zero even with one.
    let significand = (bits & fraction_mask(Scalar::Double)) | (1 << 52);
    // The stored exponent has a bias of 1023, and the significand is scaled by 2^52.
    let exponent = (bits >> 52) as i64 - 1023 - 52;
    sign | round(Scalar::Half, significand.into(), exponent)
}

/// The value of a half's bits, which a double holds exactly. A NaN becomes quiet.
#[inline]
pub fn double_from_half(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10) & 31, bits & 0x3ff);
    let magnitude = match exponent {
        0 => (fraction as f64 / f64::from(1 << 24)).to_bits(),
        31 if fraction == 0 => infinity(Scalar::Double),
        31 => infinity(Scalar::Double) | quiet_bit(Scalar::Double) | (fraction << 42),
        // The exponents have biases of 15 and 1023.
        _ => ((exponent + 1023 - 15) << 52) | (fraction << 42),
    };
    f64::from_bits(magnitude | ((bits & 0x8000) << 48))
}

/// The bits nearest to an unsigned decimal such as `1.5e3`.
pub fn from_decimal(ty: Scalar, text: &str) -> Option<u64> {
    if ty == Scalar::Float {
        return Some(text.parse::<f32>().ok()?.to_bits().into());
    }
    let double: f64 = text.parse().ok()?;
    if ty == Scalar::Double {
        return Some(double.to_bits());
    }
    let below = half_from_double(double.next_down().max(0.0));
    let above = half_from_double(double.next_up());
    if below == above {
        return Some(below);
    }
    // The double lies on or next to a tie between two halves, so the digits decide.
    let written = significant_digits(text);
    let of_double = significant_digits(&format!("{double:.90e}"));
    match written.cmp(&of_double) {
        Ordering::Less if is_tie(double) => Some(below),
        Ordering::Greater if is_tie(double) => Some(above),
        _ => Some(half_from_double(double)),
    }
}

/// Whether a double that is on or next to a tie between two halves is exactly on it.
///
/// A tie has at most 12 significant bits, so its low bits are zero. Those of its neighbours are
/// not.
fn is_tie(double: f64) -> bool {
    double.to_bits().trailing_zeros() >= 40
}

/// The digits of a decimal, without its point, its exponent and the zeros at both ends.
fn significant_digits(decimal: &str) -> String {
    let significand = decimal.split(['e', 'E']).next().unwrap_or_default();
    significand.replace('.', "").trim_matches('0').into()
}
