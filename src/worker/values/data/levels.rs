//! Picks values that lie evenly over the range of a `random`, with both of its ends.

use super::edges::greatest_below;
use super::random::Spread;
use crate::common::model::Draw;
use kernlit_parser::Scalar;

/// The bits of the value at this `level`. A range of integers with no more values than there are
/// levels has each of them at some level.
pub(super) fn bits(spread: Spread, scalar: Scalar, level: u8) -> u64 {
    match spread {
        Spread::Integers { low, count } => {
            let above_low = (count - 1) * u128::from(level) / u128::from(Draw::TOP_LEVEL);
            scalar.bits_of_integer(low + above_low as i128)
        }
        Spread::Reals { low, high, least } => {
            let share = f64::from(level) / f64::from(Draw::TOP_LEVEL);
            let nearest = scalar.bits_of_real(low * (1.0 - share) + high * share);
            match scalar.real(nearest) {
                value if value < low => least,
                value if value >= high => greatest_below(scalar, high),
                _ => nearest,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::random::Random;
    use super::*;
    use crate::worker::values::array::Layout;
    use crate::worker::values::expression::Value;
    use itertools::Itertools;
    use kernlit_parser::Type;

    fn levels(scalar: Scalar, range: [f64; 2]) -> Vec<f64> {
        let layout = Layout::new(&Type::of(scalar));
        let random = Random::new(1, Some(range.map(Value::Real)), &layout).unwrap();
        let value = |level| scalar.real(bits(random.spread(scalar), scalar, level));
        (0..=Draw::TOP_LEVEL).map(value).dedup().collect()
    }

    #[test]
    fn levels_stay_within_the_range_and_miss_no_value_of_a_short_one() {
        for scalar in Scalar::ALL {
            let values = levels(scalar, [2.1, 7.0]);
            assert!(values.iter().all(|value| (2.1..7.0).contains(value)));
            match scalar.is_float() {
                true => assert!(values[0] < 2.11 && values[15] > 6.99, "{values:?}"),
                false => assert_eq!(values, [3.0, 4.0, 5.0, 6.0]),
            }
        }
        assert_eq!(levels(Scalar::Char, [-8.0, 8.0]).len(), 16);
    }
}
