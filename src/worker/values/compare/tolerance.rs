//! Decides whether one value is close enough to another.
//!
//! Each answer is the one that exact arithmetic would give. Where a double must round, the part
//! that it loses is kept and compared too.

use kernlit_parser::{Scalar, Tolerance, Unrounded};

/// What applies if a test gives no tolerance. Unlike `Exact`, it lets 0 match -0, and a NaN match
/// any other NaN.
const EQUAL_VALUES: Tolerance = Tolerance::Absolute {
    bound: 0.0,
    whole: 0,
};

/// Whether the bits `actual` are right. They are if they equal the bits `expected`, or if any one
/// of the tolerances allows the difference.
#[inline(always)]
pub fn accepts(tolerances: &[Tolerance], scalar: Scalar, expected: u64, actual: u64) -> bool {
    if expected == actual {
        return true;
    }
    // Most tests give at most one tolerance, and that is checked faster without a loop.
    match tolerances {
        [] => allows(EQUAL_VALUES, scalar, expected, actual),
        [only] => allows(*only, scalar, expected, actual),
        several => several
            .iter()
            .any(|&tolerance| allows(tolerance, scalar, expected, actual)),
    }
}

/// The most that an integer field of a struct may be off. Such a field is a count, an index or a
/// tag, so only an absolute tolerance holds for it, and the others are for the floats beside it.
pub fn bound_for_fields(tolerances: &[Tolerance]) -> u64 {
    let bounds = tolerances.iter().filter_map(|tolerance| match tolerance {
        Tolerance::Absolute { whole, .. } => Some(*whole),
        _ => None,
    });
    bounds.max().unwrap_or(0)
}

/// Like [`accepts`], but `spec_ulp` measures from `unrounded`, of which `expected` is the rounding.
pub fn accepts_unrounded(
    tolerances: &[Tolerance],
    scalar: Scalar,
    expected: u64,
    unrounded: Unrounded,
    actual: u64,
) -> bool {
    tolerances.iter().any(|&tolerance| match tolerance {
        Tolerance::SpecUlp(bound) if scalar.is_float() => {
            is_within_spec_ulps(bound, scalar, unrounded, scalar.real(actual))
        }
        _ => expected == actual || allows(tolerance, scalar, expected, actual),
    })
}

/// Whether a tolerance lets every value of the type through, as a huge number of ulps does.
pub fn is_any_value(tolerance: Tolerance, scalar: Scalar) -> bool {
    match tolerance {
        Tolerance::Ulp { bound, .. } if scalar.is_float() => {
            bound >= (1u64 << scalar.precision()) as f64
        }
        _ => false,
    }
}

/// Whether `tolerance` allows the difference between two values whose bits differ.
#[inline(always)]
fn allows(tolerance: Tolerance, scalar: Scalar, expected: u64, actual: u64) -> bool {
    if scalar.is_float() {
        allows_real(
            tolerance,
            scalar,
            scalar.real(expected),
            scalar.real(actual),
        )
    } else {
        allows_integer(tolerance, scalar.integer(expected), scalar.integer(actual))
    }
}

#[inline]
fn allows_integer(tolerance: Tolerance, expected: i128, actual: i128) -> bool {
    let distance = expected.abs_diff(actual);
    match tolerance {
        Tolerance::Exact | Tolerance::SpecUlp(_) | Tolerance::Nmse(_) => false,
        Tolerance::Absolute { whole, .. } | Tolerance::Ulp { whole, .. } => {
            distance <= whole.into()
        }
        Tolerance::Relative(share) => distance <= share_of(share, expected.unsigned_abs()),
    }
}

/// The product of `share` and `magnitude`, rounded down. A double cannot hold every 64-bit integer,
/// so `share` is taken apart into `significand * 2^exponent` and the product is made in integers.
#[inline]
fn share_of(share: f64, magnitude: u128) -> u128 {
    let bits = share.to_bits();
    let significand = bits % (1 << 52) + (1 << 52);
    let exponent = ((bits >> 52) & 0x7ff) as i32 - 1075;
    let product = u128::from(significand) * magnitude;
    if exponent < 0 {
        product.checked_shr(exponent.unsigned_abs()).unwrap_or(0)
    } else {
        product.saturating_mul(1 << exponent.min(127))
    }
}

#[inline(always)]
fn allows_real(tolerance: Tolerance, scalar: Scalar, expected: f64, actual: f64) -> bool {
    match tolerance {
        Tolerance::Exact => false,
        Tolerance::SpecUlp(bound) => is_within_spec_ulps(bound, scalar, expected.into(), actual),
        _ if expected == actual || is_any_value(tolerance, scalar) => true,
        // No bound reaches from a number to an infinity or a NaN.
        _ if !expected.is_finite() || !actual.is_finite() => expected.is_nan() && actual.is_nan(),
        Tolerance::Absolute { bound: 0.0, .. } | Tolerance::Nmse(_) => false,
        Tolerance::Absolute { bound, .. } => is_within_bound(bound, scalar, expected, actual),
        Tolerance::Ulp { bound, .. } => is_within_ulps(bound, scalar, expected, actual),
        Tolerance::Relative(share) => is_within_share(share, expected, actual),
    }
}

#[inline(always)]
fn is_within_bound(bound: f64, scalar: Scalar, expected: f64, actual: f64) -> bool {
    // The float 0.1 is a little over a tenth, and should still be within `tolerance 0.1` of zero.
    // So the bound is rounded to the type as well, and the larger of the two counts.
    let in_type = scalar.real(scalar.bits_of_real(bound));
    let bound = if in_type.is_finite() {
        in_type.max(bound)
    } else {
        bound
    };
    distance(expected, actual) <= TwoParts::of(bound)
}

#[inline(always)]
fn is_within_ulps(bound: f64, scalar: Scalar, expected: f64, actual: f64) -> bool {
    let apart = distance(expected, actual);
    // The rest is compared with zero, so only its sign matters and it need not be divided.
    let ulps = TwoParts {
        rounded: apart.rounded / spacing(scalar, expected),
        rest: apart.rest,
    };
    ulps <= TwoParts::of(bound)
}

/// This stays out of line, so that the loops for the other tolerances stay small.
#[inline(never)]
fn is_within_spec_ulps(bound: f64, scalar: Scalar, exact: Unrounded, actual: f64) -> bool {
    spec_error(scalar, exact, actual).is_some_and(|error| error <= TwoParts::of(bound))
}

/// The error of `actual` in the ulps of the OpenCL specification, or `None` if no bound covers it.
pub fn spec_ulps(scalar: Scalar, exact: Unrounded, actual: f64) -> Option<f64> {
    spec_error(scalar, exact, actual).map(|error| error.rounded)
}

/// As with [`is_within_ulps`], only the sign of the result's rest has a meaning.
fn spec_error(scalar: Scalar, exact: Unrounded, actual: f64) -> Option<TwoParts> {
    if exact.rest != 0.0 && scalar == Scalar::Double {
        return error_between_doubles(exact, actual);
    }
    let exact = exact.near;
    if !exact.is_finite() || actual.is_nan() {
        let is_same = exact == actual || (exact.is_nan() && actual.is_nan());
        return is_same.then_some(TwoParts::of(0.0));
    }
    // A step towards zero leaves a power of two on the side of its smaller gap, and changes the gap
    // of no other value. Past the largest value, the last gap goes on.
    let gap = spacing(scalar, exact.abs().next_down().min(largest(scalar)));
    let mut apart = distance(exact, actual);
    let mut scale = 1.0;
    if !apart.rounded.is_finite() {
        // The specification lets a result overflow if the number that would follow the largest one
        // is within the bound. For a double, only half of that number can be held.
        let mut half_of_actual = actual / 2.0;
        if actual.is_infinite() {
            let half_of_next = power_of_two(1 - scalar.min_exponent());
            if exact == 0.0 || exact.signum() != actual.signum() {
                return None;
            }
            half_of_actual = half_of_next.max(exact.abs() / 2.0).copysign(actual);
        }
        apart = distance(exact / 2.0, half_of_actual);
        scale = 2.0;
    }
    Some(TwoParts {
        rounded: apart.rounded / gap * scale,
        rest: apart.rest,
    })
}

/// The same for a double, whose `exact` value is no double. All is counted in the gaps at that value.
fn error_between_doubles(exact: Unrounded, actual: f64) -> Option<TwoParts> {
    let (gap, size) = (exact.gap(), exact.near.abs());
    let outwards = exact.rest * exact.near.signum();
    let mut apart = if actual.is_finite() {
        distance(actual / gap - exact.near / gap, exact.rest)
    } else if size > 0.0 && exact.near.signum() == actual.signum() {
        let to_overflow = (power_of_two(1023) / gap - size / gap / 2.0) * 2.0;
        distance(to_overflow.max(outwards), outwards)
    } else {
        return None;
    };
    if outwards < 0.0 {
        // Below a power of two, the gaps are half as wide.
        apart.rounded *= gap / spacing(Scalar::Double, size.next_down());
    }
    Some(apart)
}

#[inline(always)]
fn is_within_share(share: f64, expected: f64, actual: f64) -> bool {
    // Scaling by a power of two keeps the product below clear of overflow and underflow.
    let scale = match expected.abs() {
        ..1e-150 => power_of_two(600),
        1e150.. => power_of_two(-600),
        _ => 1.0,
    };
    let scaled_expected = expected * scale;
    let mut scaled_actual = actual * scale;
    // A tiny value must not vanish when it is scaled down, because its sign can decide a tie.
    if scaled_actual == 0.0 && actual != 0.0 {
        scaled_actual = power_of_two(-1074).copysign(actual);
    }
    let apart = distance(scaled_expected, scaled_actual);
    let bound = share * scaled_expected.abs();
    if apart.rounded != bound {
        return apart.rounded < bound;
    }
    // A fused multiply-add gives exactly what the product lost in rounding.
    let rest_of_bound = share.mul_add(scaled_expected.abs(), -bound);
    apart.rest <= rest_of_bound
}

/// A real number as its nearest double, and the rest that rounding left out. The derived order
/// compares the fields in turn, which is the order of the real numbers.
#[derive(PartialEq, PartialOrd)]
struct TwoParts {
    rounded: f64,
    rest: f64,
}

impl TwoParts {
    #[inline]
    fn of(value: f64) -> Self {
        TwoParts {
            rounded: value,
            rest: 0.0,
        }
    }
}

/// The exact value of `|a - b|`, by Dekker's method for the rounding error of a sum.
#[inline]
fn distance(a: f64, b: f64) -> TwoParts {
    let (large, small) = if a.abs() >= b.abs() { (a, -b) } else { (b, -a) };
    let sum = large + small;
    let lost = small - (sum - large);
    TwoParts {
        rounded: sum.abs(),
        rest: lost * sum.signum(),
    }
}

/// The double `2^exponent`, for an exponent from -1074 to 1023.
#[inline]
fn power_of_two(exponent: i32) -> f64 {
    let is_subnormal = exponent < -1022;
    let bits = if is_subnormal {
        1 << (exponent + 1074)
    } else {
        ((exponent + 1023) as u64) << 52
    };
    f64::from_bits(bits)
}

/// The size of one *ulp* at a finite `value`, which is the gap to the next value of its type that
/// is farther from zero.
#[inline]
pub fn spacing(scalar: Scalar, value: f64) -> f64 {
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    power_of_two(exponent.max(scalar.min_exponent()) + 1 - scalar.precision() as i32)
}

/// The largest finite value of a floating type.
pub fn largest(scalar: Scalar) -> f64 {
    scalar.real(scalar.bits_of_real(f64::INFINITY) - 1)
}

/// The smallest positive value of a floating type that is no denormal.
pub fn smallest_normal(scalar: Scalar) -> f64 {
    power_of_two(scalar.min_exponent())
}
