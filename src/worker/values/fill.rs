//! The bits that each fill has in each type.
//!
//! Between them, the first four fills change any sum, product, minimum, maximum or bit operation
//! that takes one of them in.

use crate::common::digest::mix;
use crate::common::model::Fill;
use clc::float::{infinity, sign_bit};
use kernlit_parser::Scalar;

/// The component at `index` of an array that holds `fill`.
#[inline(always)]
pub fn bits(fill: Fill, index: usize, scalar: Scalar) -> u64 {
    match fill {
        Fill::Poison => poison(scalar),
        Fill::OtherPoison if scalar.is_float() => poison(scalar) ^ (sign_bit(scalar) | 1),
        Fill::OtherPoison => poison(scalar) ^ scalar.mask(),
        Fill::Highest if scalar.is_float() => infinity(scalar),
        Fill::Highest if scalar.is_signed() => sign_bit(scalar) - 1,
        Fill::Highest => scalar.mask(),
        // The NaN is a signalling one, so any arithmetic that writes it back changes its bits.
        Fill::LowestOrNan if scalar.is_float() => infinity(scalar) | 0xa5,
        Fill::LowestOrNan if scalar.is_signed() => sign_bit(scalar),
        Fill::Zero if scalar.is_float() => sign_bit(scalar),
        Fill::LowestOrNan | Fill::Zero => 0,
        Fill::Random(seed) => mix(mix(seed.into()).wrapping_add(index as u64)) & scalar.mask(),
    }
}

/// Floats are huge and negative, so that they swamp a sum and win a minimum.
#[inline(always)]
pub fn poison(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Half => 0xfbad,
        Scalar::Float => 0xfbad_beef,
        Scalar::Double => 0xfbad_beef_fbad_beef,
        _ => 0xa5c3_a5c3_a5c3_a5c3 & scalar.mask(),
    }
}

/// Eight bytes to repeat through local memory. No driver tells the types of a kernel's own arrays,
/// so `likely` is a guess. In case it is wrong, the poison is that of a float of its size, which is
/// a large negative integer too, and the zeros have no bit set.
pub fn local_bytes(fill: Fill, likely: Scalar) -> u64 {
    let scalar = match (fill, likely.size()) {
        (Fill::Zero, _) => return 0,
        (Fill::Poison | Fill::OtherPoison, 2) => Scalar::Half,
        (Fill::Poison | Fill::OtherPoison, 8) => Scalar::Double,
        (Fill::Poison | Fill::OtherPoison, _) => Scalar::Float,
        _ => likely,
    };
    bits(fill, 0, scalar) * (u64::MAX / scalar.mask())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_three(scalar: Scalar) -> [u64; 3] {
        [0, 1, 2].map(|round| bits(Fill::of_round(round), 0, scalar))
    }

    #[test]
    fn three_rounds_give_floats_a_huge_negative_an_infinity_and_a_nan() {
        for scalar in [Scalar::Half, Scalar::Float, Scalar::Double] {
            let [low, high, odd] = first_three(scalar).map(|bits| scalar.real(bits));
            assert!(low.is_finite() && low < -60_000.0);
            assert!(high == f64::INFINITY && odd.is_nan());
        }
        let nan = f32::from_bits(first_three(Scalar::Float)[2] as u32);
        assert_ne!((std::hint::black_box(nan) + 1.0).to_bits(), nan.to_bits());
    }

    #[test]
    fn three_rounds_give_integers_both_ends_of_their_range() {
        for scalar in Scalar::ALL.into_iter().filter(|ty| !ty.is_float()) {
            let [_, high, low] = first_three(scalar).map(|bits| scalar.integer(bits));
            assert_eq!(low..=high, scalar.range());
        }
    }

    #[test]
    fn the_poison_differs_from_the_fills_that_follow_it() {
        for scalar in Scalar::ALL {
            for fill in [Fill::OtherPoison, Fill::Highest, Fill::LowestOrNan] {
                assert_ne!(bits(fill, 0, scalar), poison(scalar));
            }
        }
    }

    #[test]
    fn local_memory_repeats_a_value_of_the_likely_type() {
        let highest = |scalar| local_bytes(Fill::Highest, scalar);
        assert_eq!(highest(Scalar::Short), 0x7fff_7fff_7fff_7fff);
        assert_eq!(highest(Scalar::UInt), u64::MAX);
        assert_eq!(highest(Scalar::Double), f64::INFINITY.to_bits());
        assert_eq!(
            local_bytes(Fill::Poison, Scalar::Int),
            0xfbad_beef_fbad_beef
        );
        assert_eq!(local_bytes(Fill::Zero, Scalar::Float), 0);
    }
}
