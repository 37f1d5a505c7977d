//! Random values that depend only on the seed and the index, so that they are the same on every run.

use super::Layout;
use crate::common::digest::{GOLDEN_STEP, mix};
use crate::worker::values::expression::Value;
use kernlit_parser::Scalar;

#[derive(Clone, Copy)]
enum Spread {
    Integers {
        low: i128,
        count: u128,
    },
    /// `least` is the bits of the least value of the type in the range.
    Reals {
        low: f64,
        high: f64,
        least: u64,
    },
}

pub struct Random {
    origin: u64,
    by_scalar: [Spread; Scalar::ALL.len()],
}

impl Random {
    pub fn new(seed: u64, range: Option<[Value; 2]>, layout: &Layout) -> Result<Self, String> {
        let mut by_scalar = [Spread::Integers { low: 0, count: 1 }; Scalar::ALL.len()];
        for scalar in Scalar::ALL
            .into_iter()
            .filter(|scalar| layout.scalars().any(|it| it == *scalar))
        {
            by_scalar[scalar as usize] = if scalar.is_float() {
                reals(scalar, range)
            } else {
                integers(scalar, range)
            }?;
        }
        Ok(Random {
            origin: mix(seed.wrapping_add(GOLDEN_STEP)),
            by_scalar,
        })
    }

    #[inline(always)]
    pub fn bits(&self, index: usize, scalar: Scalar) -> u64 {
        let mut draw = mix(self
            .origin
            .wrapping_add((index as u64).wrapping_mul(GOLDEN_STEP)));
        match self.by_scalar[scalar as usize] {
            Spread::Integers { low, count } => {
                scalar.bits_of_integer(low + ((u128::from(draw) * count) >> 64) as i128)
            }
            Spread::Reals { low, high, least } => {
                // Rounding may carry a value out of the range.
                for _ in 0..16 {
                    let share = (draw >> 11) as i64 as f64 / (1u64 << 53) as f64;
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

fn empty(scalar: Scalar) -> String {
    format!(
        "this range holds no {}: it takes LO <= x < HI",
        scalar.name()
    )
}

fn too_wide(scalar: Scalar) -> String {
    format!("this range reaches past what {} holds", scalar.name())
}

fn integers(scalar: Scalar, range: Option<[Value; 2]>) -> Result<Spread, String> {
    let (least, past_greatest) = (*scalar.range().start(), scalar.range().end() + 1);
    let ceiling = |value| match value {
        Value::Integer(value) => value,
        Value::Real(value) => value.ceil() as i128,
    };
    match range.map_or([least, past_greatest], |range| range.map(ceiling)) {
        [low, high] if low >= high => Err(empty(scalar)),
        [low, high] if low < least || high > past_greatest => Err(too_wide(scalar)),
        [low, high] => Ok(Spread::Integers {
            low,
            count: (high - low) as u128,
        }),
    }
}

fn reals(scalar: Scalar, range: Option<[Value; 2]>) -> Result<Spread, String> {
    let [low, high] = range.map_or([-1.0, 1.0], |range| range.map(Value::real));
    if [low, high]
        .iter()
        .any(|&end| !scalar.real(scalar.bits_of_real(end)).is_finite())
    {
        return Err(too_wide(scalar));
    }
    let nearest = scalar.bits_of_real(low);
    let next_up = if low < 0.0 { nearest - 1 } else { nearest + 1 };
    let least = [nearest, next_up]
        .into_iter()
        .find(|&bits| (low..high).contains(&scalar.real(bits)));
    Ok(Spread::Reals {
        low,
        high,
        least: least.ok_or_else(|| empty(scalar))?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlit_parser::Type;

    fn draws(scalar: Scalar, range: Option<[Value; 2]>) -> Result<Vec<f64>, String> {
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
            assert!(
                (2300..2700).contains(&values.iter().filter(|value| **value >= 6.0).count()),
                "{scalar:?}"
            );
        }
    }

    /// Blessed expectations depend on these.
    #[test]
    fn the_sequence_is_the_same_in_every_release() {
        let first = [Scalar::UChar, Scalar::Int, Scalar::Double]
            .map(|scalar| draws(scalar, None).unwrap()[..2].to_vec());
        insta::assert_compact_debug_snapshot!(first, @"[[220.0, 94.0], [1558455292.0, -566121720.0], [0.7257122977221173, -0.2636209686966611]]");
    }

    #[test]
    fn a_range_that_is_empty_or_too_wide_is_refused() {
        assert!(draws(Scalar::Int, Some([Value::Integer(2); 2])).is_err());
        assert!(
            draws(
                Scalar::UChar,
                Some([Value::Integer(0), Value::Integer(256)])
            )
            .is_ok()
        );
        assert!(
            draws(
                Scalar::UChar,
                Some([Value::Integer(0), Value::Integer(257)])
            )
            .is_err()
        );
        assert!(
            draws(
                Scalar::Half,
                Some([Value::Real(1.0001), Value::Real(1.0002)])
            )
            .is_err()
        );
        assert!(draws(Scalar::Half, Some([Value::Real(0.0), Value::Real(1e6)])).is_err());
    }
}
