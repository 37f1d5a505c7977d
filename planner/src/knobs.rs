//! All that a search can choose for one launch.
//!
//! A *knob* is one such choice, and a *candidate* gives each knob an integer.

use crate::data::Filling;
use clc::Scalar;
use derive_more::{BitAnd, BitOr, BitOrAssign};

/// A float's knob counts in steps of one over this.
pub const STEPS_IN_ONE: f64 = 100.0;

/// The first knobs are the three sides of a group, and the three numbers of groups.
pub const GRID_KNOBS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Knob {
    GroupSide(usize),
    GroupCount(usize),
    /// One scalar of a parameter that is passed by value.
    Number(Scalar),
    /// What a buffer or an image holds. See [`Filling`].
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

    /// What the `knob` of a buffer or an image chooses.
    pub fn filling(&self, knob: usize) -> Filling {
        Filling::of_knob(self.0[knob])
    }

    pub fn fill(&mut self, knob: usize, filling: Filling) {
        self.0[knob] = filling.as_knob();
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
