//! Whether one value is close enough to another. No rounding here ever changes an answer.

use kernlit_parser::{Scalar, Tolerance};

#[inline(always)]
pub fn accepts(tolerances: &[Tolerance], scalar: Scalar, expected: u64, actual: u64) -> bool {
    const NONE: Tolerance = Tolerance::Absolute {
        bound: 0.0,
        whole: 0,
    };
    let holds = |tolerance: &Tolerance| match scalar.is_float() {
        true => accepts_real(
            *tolerance,
            scalar,
            scalar.real(expected),
            scalar.real(actual),
        ),
        false => accepts_integer(*tolerance, scalar.integer(expected), scalar.integer(actual)),
    };
    expected == actual
        || if tolerances.is_empty() {
            holds(&NONE)
        } else {
            tolerances.iter().any(holds)
        }
}

/// Whether a tolerance lets every value of the type through.
pub fn is_any_value(tolerance: Tolerance, scalar: Scalar) -> bool {
    scalar.is_float()
        && matches!(tolerance, Tolerance::Ulp { bound, .. } if bound >= (1u64 << scalar.precision()) as f64)
}

#[inline]
fn accepts_integer(tolerance: Tolerance, expected: i128, actual: i128) -> bool {
    let distance = expected.abs_diff(actual);
    match tolerance {
        Tolerance::Exact => false,
        Tolerance::Absolute { whole, .. } | Tolerance::Ulp { whole, .. } => {
            distance <= whole.into()
        }
        Tolerance::Relative(share) => {
            let (significand, exponent) = (
                share.to_bits() % (1 << 52) + (1 << 52),
                (share.to_bits() >> 52 & 0x7ff) as i32 - 1075,
            );
            let product = u128::from(significand) * expected.unsigned_abs();
            match exponent {
                ..0 => distance <= product.checked_shr(exponent.unsigned_abs()).unwrap_or(0),
                _ => distance <= product.saturating_mul(1 << exponent.min(127)),
            }
        }
    }
}

#[inline(always)]
fn accepts_real(tolerance: Tolerance, scalar: Scalar, expected: f64, actual: f64) -> bool {
    match tolerance {
        Tolerance::Exact => false,
        _ if expected == actual || is_any_value(tolerance, scalar) => true,
        _ if !expected.is_finite() || !actual.is_finite() => expected.is_nan() && actual.is_nan(),
        Tolerance::Absolute { bound: 0.0, .. } => false,
        Tolerance::Absolute { bound, .. } => {
            // The float 0.1 is a little over a tenth, and is still within `tolerance 0.1` of zero.
            let in_type = Some(scalar.real(scalar.bits_of_real(bound))).filter(|it| it.is_finite());
            distance(expected, actual)
                <= Exactly {
                    rounded: in_type.unwrap_or(bound).max(bound),
                    rest: 0.0,
                }
        }
        Tolerance::Ulp { bound, .. } => {
            let apart = distance(expected, actual);
            Exactly {
                rounded: apart.rounded / spacing(scalar, expected),
                ..apart
            } <= Exactly {
                rounded: bound,
                rest: 0.0,
            }
        }
        Tolerance::Relative(share) => {
            // Scaling by a power of two keeps the product clear of overflow and underflow.
            let scale = match expected.abs() {
                ..1e-150 => power_of_two(600),
                1e150.. => power_of_two(-600),
                _ => 1.0,
            };
            let keep_sign = |scaled: f64| {
                if scaled == 0.0 && actual != 0.0 {
                    power_of_two(-1074).copysign(actual)
                } else {
                    scaled
                }
            };
            let (expected, actual) = (expected * scale, keep_sign(actual * scale));
            let (apart, rounded) = (distance(expected, actual), share * expected.abs());
            apart.rounded < rounded
                || (apart.rounded == rounded
                    && apart.rest <= share.mul_add(expected.abs(), -rounded))
        }
    }
}

/// A real number as its nearest double and what rounding left out.
#[derive(PartialEq, PartialOrd)]
struct Exactly {
    rounded: f64,
    rest: f64,
}

#[inline]
fn distance(a: f64, b: f64) -> Exactly {
    let (large, small) = if a.abs() >= b.abs() { (a, -b) } else { (b, -a) };
    let sum = large + small;
    Exactly {
        rounded: sum.abs(),
        rest: (small - (sum - large)) * sum.signum(),
    }
}

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(if exponent < -1022 {
        1 << (exponent + 1074)
    } else {
        ((exponent + 1023) as u64) << 52
    })
}

/// One ulp: the gap from a finite `value` to the next of its type that is farther from zero.
#[inline]
pub fn spacing(scalar: Scalar, value: f64) -> f64 {
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    power_of_two(exponent.max(scalar.min_exponent()) + 1 - scalar.precision() as i32)
}
