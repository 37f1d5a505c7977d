//! What each quality of a candidate is worth, and what each flaw costs.

pub const ALL_GOALS: f64 = 100.0;
/// In a long kernel, one goal is still worth this much.
pub const LEAST_FOR_GOAL: f64 = 0.25;
/// All that a loop hands on to its next round is unchecked without one.
pub const SECOND_ROUND: f64 = 3.0;
/// For each doubling of the values that are written, until they are enough.
pub const MORE_WRITTEN: f64 = 1.5;

/// Factors of a goal's worth.
pub mod factor {
    /// An earlier plan has met it.
    pub const MET_BEFORE: f64 = 0.4;
    /// A further plan is there for the goals that are left, whatever values they take.
    pub const MET_ANEW: f64 = 4.0;
    /// It tells apart only a few more mistakes than the goals before it.
    pub const LESSER: f64 = 0.5;
}

pub mod cost {
    /// What a signed integer gives once it overflows is undefined, so it must not be blessed.
    pub const OVERFLOW: f64 = 30.0;
    /// No output is made from an input, though one could be.
    pub const IGNORED_INPUTS: f64 = 30.0;
    /// An output has a float that is not finite. It costs as much again if all are so.
    pub const NOT_FINITE: f64 = 15.0;
    /// An output's values are all alike.
    pub const MONOTONY: f64 = 8.0;
    /// Whoever draws random indices anew may reach beyond what was rehearsed.
    pub const RANDOM_INDICES: f64 = 2.0;
    /// Data of the usual kind is the easiest to read.
    pub const UNUSUAL_DATA: f64 = 0.3;

    /// These are for each doubling beyond what is free.
    pub const MORE_WORK: f64 = 0.6;
    pub const MORE_INPUT: f64 = 0.5;
    pub const MORE_OUTPUT: f64 = 0.6;
    /// Outputs are written out, so each doubling makes all of them dearer by this.
    pub const RISE_OF_OUTPUT: f64 = 0.12;

    /// A device has refused a plan with this group.
    pub const REFUSED_GROUP: f64 = 20.0;
    /// An id is 0 for all work-items that count.
    pub const IDLE_ID: f64 = 5.0;
    pub const EQUAL_SIZES: f64 = 0.5;

    /// These are for each number that is passed by value.
    pub const EQUAL_NUMBER: f64 = 1.0;
    pub const ZERO: f64 = 1.0;
    pub const ONE: f64 = 0.6;
    pub const PARTIAL_BLOCK: f64 = 0.3;
    pub const NEGATIVE: f64 = 0.2;
    /// For each doubling or halving away from 1.
    pub const MAGNITUDE: f64 = 0.02;
}
