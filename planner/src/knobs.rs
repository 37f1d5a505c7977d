//! All that a search can choose for one launch.
//!
//! A *knob* is one such choice, and a *candidate* gives each knob an integer.

use crate::rehearsal::{rounded, wrapped};
use clc::Scalar;
use derive_more::{BitAnd, BitOr, BitOrAssign};

/// A float's knob counts in steps of one over this.
pub const STEPS_IN_ONE: f64 = 100.0;

/// An odd number whose multiples lie far apart.
const SCATTER: u64 = 0xd1b5_4a32_d192_ed03;

/// The first knobs are the three sides of a group, and the three numbers of groups.
pub const GRID_KNOBS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Knob {
    GroupSide(usize),
    GroupCount(usize),
    /// One scalar of a parameter that is passed by value.
    Number(Scalar),
    /// What a buffer or an image holds.
    Data,
    /// It counts only if the kernel asks for the image's size.
    ImageSide,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Candidate(pub Vec<i64>);

impl Candidate {
    pub fn group_side(&self, dimension: usize) -> i64 {
        self.0[dimension]
    }

    pub fn group_count(&self, dimension: usize) -> i64 {
        self.0[3 + dimension]
    }

    pub fn global_size(&self, dimension: usize) -> i64 {
        self.group_side(dimension) * self.group_count(dimension)
    }

    pub fn group_size(&self) -> i64 {
        self.0[..3].iter().product()
    }
}

/// The knobs on which a value depends. The knobs that it has no room for share its last place.
#[derive(Clone, Copy, Debug, Default, PartialEq, BitAnd, BitOr, BitOrAssign)]
pub struct Knobs(u128);

impl Knobs {
    pub const NONE: Knobs = Knobs(0);
    pub const GRID: Knobs = Knobs((1 << GRID_KNOBS) - 1);
    /// Marks a value that comes from a spread stride, and so must not wrap at its type's width.
    pub const SPREAD: Knobs = Knobs(1 << 127);
    /// Marks a product of two such values, which may not even fit in an address.
    pub const OVERFLOWN: Knobs = Knobs(1 << 126);
    /// Marks, in the survey, a value that changes from one round of a loop to the next.
    pub const ROUND: Knobs = Knobs(1 << 125);

    pub fn of(knob: usize) -> Self {
        Knobs(1 << knob.min(124))
    }

    pub fn group_side(dimension: usize) -> Self {
        Self::of(dimension)
    }

    pub fn group_count(dimension: usize) -> Self {
        Self::of(3 + dimension)
    }

    pub fn meets(self, other: Knobs) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_single(self) -> bool {
        self.0.is_power_of_two()
    }

    pub fn has(self, knob: usize) -> bool {
        self.meets(Self::of(knob))
    }
}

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

    pub(crate) const KNOB_OF_ZEROS: i64 = 1;

    /// What a knob chooses that is not positive. Beyond these it repeats them with other values.
    pub(crate) const RANDOM: [Data; 10] = [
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

    pub(crate) fn of_knob(value: i64) -> Self {
        match value {
            Self::KNOB_OF_ZEROS => Data::Zeros,
            2.. => Data::Indices(value),
            _ => Self::RANDOM[value.unsigned_abs() as usize % Self::RANDOM.len()],
        }
    }

    /// The cell at this offset, where the `knob` has this `value`. Random values are not those that
    /// a device will get, but they are spread alike.
    #[inline]
    pub(crate) fn drawn(knob: usize, value: i64, offset: i64, scalar: Scalar) -> i64 {
        let draw = value / Self::RANDOM.len() as i64;
        let seed =
            (offset as u64).wrapping_mul(SCATTER) ^ ((knob as i64 - (draw << 10)) << 40) as u64;
        let bits = fastrand::Rng::with_seed(seed).u64(..);
        let share = (bits >> 11) as i64 as f64 / (1u64 << 53) as f64;
        match (Self::of_knob(value), scalar.is_float()) {
            (Data::Zeros, _) => 0,
            (Data::Range(low, high), true) => rounded(scalar, low + share * (high - low)),
            (Data::Range(low, high), false) => (low + share * (high - low)).floor() as i64,
            (Data::Indices(count), false) => {
                (Self::STEP * (offset / scalar.size() as i64) + Self::START).rem_euclid(count)
            }
            (_, true) => rounded(scalar, 2.0 * share - 1.0),
            (_, false) => wrapped(scalar, bits as i64),
        }
    }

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
