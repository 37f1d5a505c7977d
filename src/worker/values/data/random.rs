//! Makes the values of `random` data.
//!
//! A value depends only on the seed, the range, its type and its index, so threads can make values
//! in any order. Users' blessed expectations depend on these values, so they must never change.

use crate::common::digest::{GOLDEN_STEP, mix};
use crate::common::model::USUAL_REALS;
use crate::worker::values::array::Layout;
use crate::worker::values::expression::Value;
use kernlit_parser::Scalar;

/// How often a float is drawn before the least value of its range is taken instead.
const MAX_DRAWS: usize = 16;

/// A *spread* says how 64 random bits become a value of one scalar type.
#[derive(Clone, Copy)]
pub(super) enum Spread {
    /// The value is one of the `count` integers from `low` on.
    Integers { low: i128, count: u128 },
    /// The value is at least `low` and below `high`.
    Reals {
        low: f64,
        high: f64,
        /// The bits of the type's least value in that range.
        least: u64,
    },
}

/// Why no value of a type can be drawn from a range.
#[derive(Debug, thiserror::Error)]
pub enum RangeError {
    #[error("this range holds no {}: it takes LO <= x < HI", .0.name())]
    Empty(Scalar),
    #[error("this range reaches past what {} holds", .0.name())]
    TooWide(Scalar),
}

/// The SplitMix64 sequence of one seed, whose members can be computed in any order.
pub struct Random {
    /// The generator's state at index 0.
    origin: u64,
    /// Only the entries for the scalar types of the layout have a meaning.
    by_scalar: [Spread; Scalar::ALL.len()],
}

impl Random {
    /// `range` is the low end and the excluded high end, and it must suit each scalar type of
    /// `layout`. Without it, an integer takes any value of its type, and a float one from -1 to 1.
    pub fn new(seed: u64, range: Option<[Value; 2]>, layout: &Layout) -> Result<Self, RangeError> {
        let mut by_scalar = [Spread::Integers { low: 0, count: 1 }; Scalar::ALL.len()];
        for scalar in Scalar::ALL {
            if !layout.scalars().any(|used| used == scalar) {
                continue;
            }
            by_scalar[scalar as usize] = if scalar.is_float() {
                reals(scalar, range)?
            } else {
                integers(scalar, range)?
            };
        }
        Ok(Random {
            origin: mix(seed.wrapping_add(GOLDEN_STEP)),
            by_scalar,
        })
    }

    pub(super) fn spread(&self, scalar: Scalar) -> Spread {
        self.by_scalar[scalar as usize]
    }

    /// The component at `index`, whose type is `scalar`.
    #[inline(always)]
    pub fn bits(&self, index: usize, scalar: Scalar) -> u64 {
        let steps = (index as u64).wrapping_mul(GOLDEN_STEP);
        let mut draw = mix(self.origin.wrapping_add(steps));
        match self.by_scalar[scalar as usize] {
            Spread::Integers { low, count } => {
                // The draw is read as a fraction of 2^64, which needs no division.
                let above_low = (u128::from(draw) * count) >> 64;
                scalar.bits_of_integer(low + above_low as i128)
            }
            Spread::Reals { low, high, least } => {
                // Rounding to the type may carry a value out of the range. It is then drawn again.
                for _ in 0..MAX_DRAWS {
                    let share = fraction(draw);
                    let bits = scalar.bits_of_real(low * (1.0 - share) + high * share);
                    if (low..high).contains(&scalar.real(bits)) {
                        return bits;
                    }
                    draw = mix(draw.wrapping_add(GOLDEN_STEP));
                }
                least
            }
        }
    }
}

/// The top 53 bits of `draw`, as a number that is at least 0 and below 1.
#[inline(always)]
fn fraction(draw: u64) -> f64 {
    // A signed integer converts to a double faster than an unsigned one.
    (draw >> 11) as i64 as f64 / (1u64 << 53) as f64
}

fn integers(scalar: Scalar, range: Option<[Value; 2]>) -> Result<Spread, RangeError> {
    let least = *scalar.range().start();
    let past_greatest = scalar.range().end() + 1;
    let [low, high] = match range {
        Some(ends) => ends.map(Value::ceiling),
        None => [least, past_greatest],
    };
    if low >= high {
        return Err(RangeError::Empty(scalar));
    }
    if low < least || high > past_greatest {
        return Err(RangeError::TooWide(scalar));
    }
    let count = (high - low) as u128;
    Ok(Spread::Integers { low, count })
}

fn reals(scalar: Scalar, range: Option<[Value; 2]>) -> Result<Spread, RangeError> {
    let [low, high] = match range {
        Some(ends) => ends.map(Value::real),
        None => USUAL_REALS,
    };
    for end in [low, high] {
        let rounded = scalar.real(scalar.bits_of_real(end));
        if !rounded.is_finite() {
            return Err(RangeError::TooWide(scalar));
        }
    }
    // If `low` rounds down, the least value in the range is the next one up. The bits of a negative
    // float fall as its value rises.
    let nearest = scalar.bits_of_real(low);
    let next_up = if low < 0.0 { nearest - 1 } else { nearest + 1 };
    for least in [nearest, next_up] {
        if (low..high).contains(&scalar.real(least)) {
            return Ok(Spread::Reals { low, high, least });
        }
    }
    Err(RangeError::Empty(scalar))
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlit_parser::Type;

    fn draws(scalar: Scalar, range: Option<[Value; 2]>) -> Result<Vec<f64>, RangeError> {
        let random = Random::new(1, range, &Layout::new(&Type::Vector { scalar, width: 1 }))?;
        Ok((0..10_000)
            .map(|index| scalar.real(random.bits(index, scalar)))
            .collect())
    }

    #[test]
    fn values_fill_their_range_evenly_and_never_reach_its_end() {
        for scalar in Scalar::ALL {
            let values = draws(scalar, Some([Value::Integer(3), Value::Integer(7)])).unwrap();
            assert!(
                values.iter().all(|value| (3.0..7.0).contains(value)),
                "{scalar:?}"
            );
            let in_top_quarter = values.iter().filter(|&&value| value >= 6.0).count();
            assert!((2300..2700).contains(&in_top_quarter), "{scalar:?}");
        }
    }

    #[test]
    fn the_sequence_is_the_same_in_every_release() {
        let first_two = |scalar| draws(scalar, None).unwrap()[..2].to_vec();
        assert_eq!(first_two(Scalar::UChar), [220.0, 94.0]);
        assert_eq!(first_two(Scalar::Int), [1558455292.0, -566121720.0]);
        assert_eq!(
            first_two(Scalar::Double),
            [0.7257122977221173, -0.2636209686966611]
        );
    }

    #[test]
    fn a_range_that_is_empty_or_too_wide_is_refused() {
        use Value::{Integer, Real};
        let is_refused = |scalar, low, high| draws(scalar, Some([low, high])).is_err();
        assert!(is_refused(Scalar::Int, Integer(2), Integer(2)));
        assert!(!is_refused(Scalar::UChar, Integer(0), Integer(256)));
        assert!(is_refused(Scalar::UChar, Integer(0), Integer(257)));
        assert!(is_refused(Scalar::Half, Real(1.0001), Real(1.0002)));
        assert!(is_refused(Scalar::Half, Real(0.0), Real(1e6)));
    }
}
