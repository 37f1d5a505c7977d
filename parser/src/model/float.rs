//! Correct rounding into half, float and double, without going through a wider type.
//!
//! The `half` crate narrows doubles by way of float, which rounds twice.

use super::Scalar;
use std::cmp::Ordering;

pub(crate) fn sign_bit(ty: Scalar) -> u64 {
    1 << (8 * ty.size() - 1)
}

pub(crate) fn fraction_mask(ty: Scalar) -> u64 {
    (1 << (ty.precision() - 1)) - 1
}

pub(crate) fn quiet_bit(ty: Scalar) -> u64 {
    1 << (ty.precision() - 2)
}

pub(crate) fn infinity(ty: Scalar) -> u64 {
    (sign_bit(ty) - 1) & !fraction_mask(ty)
}

/// The bits nearest to `significand * 2^exponent`, ties to even. `significand` is under 2^126.
pub(crate) fn round(ty: Scalar, significand: u128, exponent: i64) -> u64 {
    let Some(top) = significand.checked_ilog2() else {
        return 0;
    };
    let (fraction_bits, min_exponent) =
        (i64::from(ty.precision()) - 1, i64::from(ty.min_exponent()));
    let binade = (i64::from(top) + exponent).max(min_exponent);
    if binade > 1 - min_exponent {
        return infinity(ty);
    }
    let kept = match binade - fraction_bits - exponent {
        dropped @ ..=0 => significand << -dropped,
        dropped @ 1..128 => {
            let (kept, rest, tie) = (
                significand >> dropped,
                significand % (1 << dropped),
                1 << (dropped - 1),
            );
            kept + u128::from(rest > tie || (rest == tie && kept % 2 == 1))
        }
        _ => 0,
    };
    // The hidden bit, and a carry out of the fraction, add to the exponent field.
    (((binade - min_exponent) as u64) << fraction_bits) + kept as u64
}

pub(crate) fn half_from_double(value: f64) -> u64 {
    let sign = if value.is_sign_negative() {
        sign_bit(Scalar::Half)
    } else {
        0
    };
    if value.is_nan() {
        return sign | infinity(Scalar::Half) | quiet_bit(Scalar::Half);
    }
    let bits = value.abs().to_bits();
    let significand = bits & fraction_mask(Scalar::Double) | 1 << 52;
    sign | round(Scalar::Half, significand.into(), (bits >> 52) as i64 - 1075)
}

/// The bits nearest to an unsigned decimal such as `1.5e3`.
pub(crate) fn from_decimal(ty: Scalar, text: &str) -> Option<u64> {
    if ty == Scalar::Float {
        return Some(text.parse::<f32>().ok()?.to_bits().into());
    }
    let double: f64 = text.parse().ok()?;
    if ty == Scalar::Double {
        return Some(double.to_bits());
    }
    let [below, above] = [double.next_down().max(0.0), double.next_up()].map(half_from_double);
    if below == above {
        return Some(below);
    }
    // The double lies on or next to a tie between two halves, so the digits decide.
    Some(
        match significant_digits(text).cmp(&significant_digits(&format!("{double:.90e}"))) {
            Ordering::Equal => half_from_double(double),
            Ordering::Less if is_tie(double) => below,
            Ordering::Greater if is_tie(double) => above,
            _ => half_from_double(double),
        },
    )
}

/// Whether a double at which the nearest half changes is the tie itself, and not its neighbour.
fn is_tie(double: f64) -> bool {
    double.to_bits().trailing_zeros() >= 40
}

fn significant_digits(decimal: &str) -> String {
    let digits = decimal
        .split(['e', 'E'])
        .next()
        .unwrap_or_default()
        .replace('.', "");
    digits.trim_matches('0').into()
}
