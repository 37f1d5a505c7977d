//! What a case with `vary` or `trials` leaves open, and one way to settle it.
//!
//! The parent chooses every trial and a worker runs one at a time, so that a crash or a hang can
//! be searched for and shrunk like any other failure.

use super::Value;
use kernlit_parser::{Scalar, Span};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The range of `random` for floating types, unless the test gives one.
pub const USUAL_REALS: [f64; 2] = [-1.0, 1.0];

/// The most components of one input that are given values of their own.
pub const MAX_EXCEPTIONS: usize = 16;

/// A *trial* is one run of a case that has `vary` or `trials`: its varied values and random data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    /// One for each `vary`.
    pub values: Vec<i64>,
    /// It stands in place of the case's `seed` key.
    pub seed: u64,
    pub simplified: Vec<SimplifiedInput>,
}

/// What shrinking has made of one `random`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SimplifiedInput {
    /// Where the data stands in the header.
    pub span: Span,
    /// The components that keep their random values.
    pub kept: Vec<Range<usize>>,
    pub exceptions: Vec<Component>,
    /// The value of all other components.
    pub rest: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    pub index: usize,
    pub value: Value,
}

/// A `random` as it is in one trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RandomInput {
    /// Where the data stands in the header.
    pub span: Span,
    /// The type of each component of one element.
    pub scalars: Vec<Scalar>,
    pub component_count: usize,
    /// Whether several launches draw from this line, each for itself.
    pub is_shared: bool,
    /// The low end and the excluded high end, if the test gives them.
    pub range: Option<[Value; 2]>,
    pub has_edges: bool,
    /// The first [`MAX_EXCEPTIONS`] components that have their random values.
    pub drawn: Vec<Component>,
}

/// The *space* of a case is all that its trials can be chosen from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Space {
    /// One for each `vary`.
    pub axes: Vec<Axis>,
    /// Those sizes of the case's work-groups that do not depend on a varied value.
    pub local_sizes: Vec<u64>,
    /// Where each `random` stands whose data follows the seed.
    pub seeded: Vec<Span>,
    /// The case's `trials` key.
    pub trials: Option<u32>,
    /// The case's `seed` key.
    pub seed: u64,
}

/// An *axis* is a varied name with its values. A *position* counts those from the lowest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    pub values: AxisValues,
}

/// There is at least one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum AxisValues {
    Range {
        first: i64,
        last: i64,
        step: i64,
    },
    /// Ascending, and each of them once.
    List(Vec<i64>),
}

impl Axis {
    /// How many values it has.
    pub fn length(&self) -> i128 {
        match self.values {
            AxisValues::Range { first, last, step } => {
                (i128::from(last) - i128::from(first)) / i128::from(step) + 1
            }
            AxisValues::List(ref list) => list.len() as i128,
        }
    }

    /// `None` for a position beyond either end.
    pub fn get(&self, position: i128) -> Option<i64> {
        (0..self.length())
            .contains(&position)
            .then(|| self.at(position))
    }

    /// The value at `position`, or else at the nearer end.
    pub fn at(&self, position: i128) -> i64 {
        let position = position.clamp(0, self.length() - 1);
        match self.values {
            AxisValues::Range { first, step, .. } => {
                (i128::from(first) + position * i128::from(step)) as i64
            }
            AxisValues::List(ref list) => list[position as usize],
        }
    }

    /// The position of the highest value that is at most `value`, or else the first.
    pub fn position_near(&self, value: i128) -> i128 {
        let position = match self.values {
            AxisValues::Range { first, step, .. } => (value - i128::from(first)) / i128::from(step),
            AxisValues::List(ref list) => {
                list.partition_point(|&item| i128::from(item) <= value) as i128 - 1
            }
        };
        position.clamp(0, self.length() - 1)
    }

    pub fn contains(&self, value: i64) -> bool {
        self.at(self.position_near(value.into())) == value
    }

    /// The position of the value that is nearest to zero.
    pub fn origin(&self) -> i128 {
        let below = self.position_near(0);
        match self.get(below + 1) {
            Some(above) if above.unsigned_abs() <= self.at(below).unsigned_abs() => below + 1,
            _ => below,
        }
    }
}
