//! How an output differs from what is expected.
//!
//! A buffer may have millions of wrong values, so these types hold counts and a few samples.

use super::Parameter;
use kernlit_parser::{Span, Tolerance};
use kernlit_reports::MismatchMap;
use serde::{Deserialize, Serialize};

/// One `arg_out` that does not match. Counts are of elements.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrongValues {
    pub span: Span,
    pub parameter: Parameter,
    pub is_image: bool,
    pub wrong: usize,
    /// How many of `wrong` have nothing amiss but that they were never written.
    pub unwritten: usize,
    /// The first few. It is empty if the order does not matter.
    pub first: Vec<WrongValue>,
    pub worst: Option<WrongValue>,
    /// What found no partner, if the order does not matter.
    pub leftovers: Option<Leftovers>,
    pub tolerances: Vec<Tolerance>,
    pub map: MismatchMap,
}

/// One wrong component. Values are spelt as a header would have them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrongValue {
    /// Such as `out[3].position.y`.
    pub place: String,
    pub expected: String,
    /// The value, and how far off it is. `None` if it was never written.
    pub actual: Option<(String, Distance)>,
}

/// How far a value is from the one that is expected.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Distance {
    Integer(u128),
    Real {
        apart: f64,
        ulps: f64,
    },
    /// Floats that differ by no finite amount above zero, such as a NaN and a number.
    Bits {
        expected: u64,
        actual: u64,
    },
}

/// A few of the elements of an `unordered` output that found no partner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leftovers {
    pub missing: Vec<String>,
    /// Each with its index in the output.
    pub surplus: Vec<(usize, String)>,
    /// Whether the search ended before it had tried everything.
    pub gave_up: bool,
}

/// What a kernel produced for an output that has no expected values yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingOutput {
    pub span: Span,
    pub parameter: Parameter,
    /// The first few elements, with `_` for what was never written.
    pub first: Vec<String>,
    pub length: usize,
    pub has_unwritten: bool,
}
