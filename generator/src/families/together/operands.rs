//! The types and the values that items hand in. Floats hold whole numbers, so their sums are exact.

use crate::choices::Choices;
use crate::exercise::{Exercise, listed};
use crate::families::calls::Shape;
use clc::Scalar;
use kernlit_builtins::integer_of_size;

/// Values repeat after so many. No vector's width divides it.
pub const PERIOD: u32 = 23;

/// The types that a function takes, beside the integers of 32 and 64 bits.
#[derive(Clone, Copy)]
pub struct Types {
    pub has_narrow: bool,
    pub has_floats: bool,
}

impl Types {
    /// Size, sign and kind are decided apart, so that shrinking keeps only those that matter.
    pub fn draw(self, choices: &mut Choices, exercise: &mut Exercise) -> Scalar {
        let is_float = self.has_floats && choices.chance("float", 30);
        let sizes = [(4, 4), (3, 8), (2, 2), (2, 1)];
        let size_count = match (is_float, self.has_narrow) {
            (true, _) => 3,
            (false, true) => 4,
            (false, false) => 2,
        };
        let scalar = match (is_float, choices.weighted("size", &sizes[..size_count])) {
            (true, 2) => Scalar::Half,
            (true, 4) => Scalar::Float,
            (true, _) => Scalar::Double,
            (false, size) => integer_of_size(size, !choices.chance("unsigned", 50)),
        };
        exercise.computes_in(scalar);
        exercise.contains_if(is_float, "float");
        exercise.contains_if(!scalar.is_signed(), "unsigned");
        exercise.contains_if(scalar.size() == 8, "64-bit");
        exercise.contains_if(scalar.size() < 4, "narrow");
        scalar
    }
}

/// The number of a vector's components, or 1.
pub fn width(choices: &mut Choices, exercise: &mut Exercise) -> u32 {
    let widths = [(5, 1), (1, 2), (1, 4), (1, 8), (1, 16), (2, 3)];
    let width = choices.weighted("components", &widths);
    exercise.contains_if(width > 1, "vector");
    width
}

pub fn type_name(scalar: Scalar, width: u32) -> String {
    Shape::new(scalar, width as usize).to_string()
}

/// [`PERIOD`] values. Any sum of `terms` of them is exact, unless it is unsigned and wraps.
pub fn values(choices: &mut Choices, scalar: Scalar, terms: u32) -> Vec<i128> {
    let most = match scalar {
        _ if scalar.is_float() => (1 << scalar.precision()) / i128::from(terms),
        _ if scalar.is_signed() => scalar.range().end() / i128::from(terms),
        _ => *scalar.range().end(),
    };
    let least = if scalar.is_signed() { -most } else { 0 };
    if !choices.chance("large", 70) {
        return Vec::from_iter((0..PERIOD).map(|k| 1 + i128::from(5 * k % PERIOD) % most));
    }
    let mut rng = fastrand::Rng::with_seed(choices.bits("values"));
    let value = |_| match rng.u32(..8) {
        0 => least + rng.i128(0..2),
        1 => most - rng.i128(0..2),
        // The next few steps from here carry into the upper half.
        2 => (i128::from(scalar.mask() >> (4 * scalar.size())) - rng.i128(0..3)).min(most),
        3 => rng.i128(least.max(-3)..=most.min(3)),
        _ => rng.i128(least..=most),
    };
    Vec::from_iter((0..PERIOD).map(value))
}

/// [`PERIOD`] values, of which some are zero. The others need not be 1, nor have its bit.
pub fn predicates(choices: &mut Choices) -> Vec<i128> {
    let patterns = [0x7f_ffff, 0, 0x7f_fdff, 0x200, 0x2c_9b35, 0x53_64ca];
    let pattern = choices.pick("pattern", &patterns);
    let truths = choices.pick("truths", &[[1, 1], [2, 2], [-1, 256], [4, 1]]);
    Vec::from_iter((0..PERIOD as usize).map(|k| (pattern >> k & 1) * truths[k % 2]))
}

/// What a header gives for `count` values that repeat those of `period`.
pub fn data(period: &[i128], count: u32) -> String {
    listed(&Vec::from_iter(period.iter().cycle().take(count as usize)))
}

#[test]
fn no_signed_sum_overflows_or_rounds() {
    for seed in 0..50 {
        for (scalar, most) in [(Scalar::Char, 127), (Scalar::Half, 2048)] {
            let values = values(&mut Choices::from_seed(seed), scalar, 66);
            assert!(values.iter().all(|value| value.abs() * 66 <= most));
        }
    }
}
