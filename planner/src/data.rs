//! What an input holds, and the values that a rehearsal reads from it.

use crate::rehearsal::{rounded, wrapped};
use clc::Scalar;

/// An odd number whose multiples lie far apart.
const SCATTER: u64 = 0xd1b5_4a32_d192_ed03;

/// The random data that a search tries.
const RANGES: [Data; 10] = [
    Data::Any,
    Data::Range(-100.0, 100.0),
    Data::Range(0.125, 1.0),
    Data::Range(-4.0, 4.0),
    Data::Range(-0.25, 1.5),
    Data::Range(0.0, 4.0),
    Data::Range(-25.0, 25.0),
    Data::Range(0.0, 100.0),
    Data::Range(0.0, 60000.0),
    // The exponents of floats near 1, for bytes that hold those.
    Data::Range(124.0, 128.0),
];

/// What an input holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    /// Random floats between -1 and 1, and random integers of any value.
    Any,
    /// Random values from the first up to the second.
    Range(f64, f64),
    /// Component `i` is `(STEP * i + START) % n`. Random indices would repeat, and work-items that
    /// write to one place race.
    Indices(i64),
    /// What a lock or a counter starts as.
    Zeros,
}

impl Data {
    pub const STEP: i64 = 7;
    pub const START: i64 = 1;

    pub fn is_random(self) -> bool {
        matches!(self, Data::Any | Data::Range(..))
    }

    /// Whether a header can give it for this type.
    pub(crate) fn suits(self, scalar: Scalar) -> bool {
        let holds = |value: f64| scalar.range().contains(&(value.ceil() as i128));
        match self {
            Data::Any | Data::Zeros => true,
            Data::Range(..) if scalar.is_float() => true,
            Data::Range(low, high) => holds(low) && holds(high - 1.0) && high - low > 2.0,
            Data::Indices(count) => !scalar.is_float() && count > 1 && holds(count as f64 - 1.0),
        }
    }
}

/// A search's choice of data. Unlike [`Data`], it tells apart the draws from one range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filling {
    /// `range` is an index of [`RANGES`].
    Random {
        range: usize,
        draw: i64,
    },
    Indices(i64),
    Zeros,
}

impl Filling {
    pub const ANY: Filling = Filling::Random { range: 0, draw: 0 };
    /// Integers whose sums and products do not overflow.
    pub const MODERATE: Filling = Filling::Random { range: 1, draw: 0 };
    pub const RANGE_COUNT: i64 = RANGES.len() as i64;

    /// Counts through the ranges, and then through their further draws.
    pub fn nth_random(number: i64) -> Self {
        let (range, draw) = (
            (number % Self::RANGE_COUNT) as usize,
            number / Self::RANGE_COUNT,
        );
        Filling::Random { range, draw }
    }

    /// A knob is one integer. It counts the indices upwards, and the random fillings downwards.
    pub fn of_knob(value: i64) -> Self {
        match value {
            ..=0 => Self::nth_random(-value),
            1 => Filling::Zeros,
            2.. => Filling::Indices(value),
        }
    }

    pub fn as_knob(self) -> i64 {
        match self {
            Filling::Random { range, draw } => -(draw * Self::RANGE_COUNT + range as i64),
            Filling::Zeros => 1,
            Filling::Indices(count) => count,
        }
    }

    /// The same with other values, if it is random.
    pub fn redrawn(mut self) -> Self {
        if let Filling::Random { draw, .. } = &mut self {
            *draw += 1;
        }
        self
    }

    pub fn data(self) -> Data {
        match self {
            Filling::Random { range, .. } => RANGES[range],
            Filling::Indices(count) => Data::Indices(count),
            Filling::Zeros => Data::Zeros,
        }
    }

    /// The cell at this offset of the input with this `knob`. Random values are not those that a
    /// device will get, but they are spread alike.
    #[inline]
    pub fn cell(self, knob: usize, offset: i64, scalar: Scalar) -> i64 {
        let draw = match self {
            Filling::Random { draw, .. } => draw,
            // Floats cannot be indices, so they are drawn, and otherwise for each count.
            Filling::Indices(count) => count / -Self::RANGE_COUNT,
            Filling::Zeros => return 0,
        };
        let seed =
            (offset as u64).wrapping_mul(SCATTER) ^ ((knob as i64 + (draw << 10)) << 40) as u64;
        let bits = fastrand::Rng::with_seed(seed).u64(..);
        let share = (bits >> 11) as i64 as f64 / (1u64 << 53) as f64;
        match (self.data(), scalar.is_float()) {
            (Data::Range(low, high), true) => rounded(scalar, low + share * (high - low)),
            (Data::Range(low, high), false) => (low + share * (high - low)).floor() as i64,
            (Data::Indices(count), false) => {
                (Data::STEP * (offset / scalar.size() as i64) + Data::START).rem_euclid(count)
            }
            (_, true) => rounded(scalar, 2.0 * share - 1.0),
            (_, false) => wrapped(scalar, bits as i64),
        }
    }
}
