//! Carries the payload of a NaN through the double in which a formula holds it.
//!
//! The processor's conversions make a NaN quiet, and a half's loses its payload. A formula that
//! only copies a value must give its very bits, or `tolerance exact` would refuse a right copy.

use crate::worker::values::array::Bits;
use kernlit_parser::Scalar;

/// The value of a floating component, with a NaN's payload in the high bits of the fraction.
#[inline]
pub(super) fn widened(value: Bits) -> f64 {
    let real = value.real();
    if !real.is_nan() {
        return real;
    }
    f64::from_bits(moved(value.bits, value.scalar, Scalar::Double))
}

/// The nearest value of the floating type `scalar`. It undoes [`widened`].
#[inline]
pub(super) fn narrowed(value: f64, scalar: Scalar) -> u64 {
    if !value.is_nan() {
        return scalar.bits_of_real(value);
    }
    match moved(value.to_bits(), Scalar::Double, scalar) {
        bits if scalar.real(bits).is_nan() => bits,
        // All of the payload lay in the bits that were cut off.
        _ => scalar.bits_of_real(value),
    }
}

/// The bits in `to` that have the sign of the NaN `bits`, and as much of its payload as fits.
#[cold]
fn moved(bits: u64, from: Scalar, to: Scalar) -> u64 {
    let sign = bits >> (8 * from.size() - 1) << (8 * to.size() - 1);
    let payload = bits << (65 - from.precision()) >> (65 - to.precision());
    sign | to.bits_of_real(f64::INFINITY) | payload
}
