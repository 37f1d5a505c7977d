//! The kinds of exercise.

mod calls;
mod control;
mod conversions;
mod integers;
mod math;
mod storage;
mod structs;
mod together;
mod vectors;

use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::grid::Grid;

/// Each is a part of OpenCL C. The order is a part of what a seed means.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Family {
    Barriers,
    Flow,
    Integers,
    Vectors,
    Conversions,
    Structs,
    Atomics,
    Groups,
    Math,
}

/// How the programs of a family are made.
pub(crate) struct Recipe {
    /// Some drivers compile each kernel by itself, so one large kernel is the cheapest.
    pub kernels: u32,
    /// How many are drawn for each kernel. Those whose parameters do not fit are left out.
    pub exercises: u32,
    pub grid: fn(&mut Choices) -> Grid,
    /// Fills in an empty exercise. It gives `None` if what was drawn is unfit, as undefined code is.
    pub exercise: fn(&mut Choices, &mut Exercise) -> Option<()>,
}

impl Family {
    pub(crate) fn recipe(self) -> Recipe {
        match self {
            Family::Barriers => control::BARRIERS,
            Family::Flow => control::FLOW,
            Family::Integers => integers::INTEGERS,
            Family::Vectors => vectors::VECTORS,
            Family::Conversions => conversions::CONVERSIONS,
            Family::Structs => structs::STRUCTS,
            Family::Math => math::MATH,
            Family::Atomics => together::ATOMICS,
            Family::Groups => together::GROUPS,
        }
    }
}
