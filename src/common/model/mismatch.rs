//! How an output differs from what is expected.
//!
//! A buffer may have millions of wrong values, so these types hold counts and a few samples.

use super::Parameter;
use kernlit_parser::{Span, Tolerance};
use kernlit_reports::{MismatchMap, PictureGuide};
use serde::{Deserialize, Serialize};

/// One `arg_out` that does not match. Counts are of elements.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrongValues {
    pub span: Span,
    /// Its launch's place among those of the case, from 0.
    pub launch: usize,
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
    /// The squared error over the squared values, if that is more than the test allows.
    pub nmse: Option<f64>,
    pub flushing: Flushing,
    /// Whether one of `first` is an integer within a struct, for which most tolerances do not hold.
    pub has_wrong_integer_field: bool,
    pub map: MismatchMap,
    /// It is the same for two outputs that have the same wrong values in the same places.
    pub fingerprint: u64,
    /// How to read the pictures in `map`, if it has any.
    pub picture_guide: Option<PictureGuide>,
}

/// What `ftz` does for one output on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flushing {
    NotAsked,
    Allowed,
    /// The test says `ftz`, but this device must keep its denormals.
    DeviceHasDenormals,
    /// The test says `ftz`, but the program only stores this type and does not compute in it.
    OnlyStored,
}

/// One wrong component. Values are spelt as a header would have them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrongValue {
    /// Such as `out[3].position.y`.
    pub place: String,
    /// Its index among the output's components.
    pub component: usize,
    pub expected: String,
    pub expected_bits: u64,
    /// It is empty unless a formula gave the expected value.
    pub inputs: InputsRead,
    /// The value, and how far off it is. `None` if it was never written.
    pub actual: Option<(String, Distance)>,
    /// The error in each measure that the test uses and that gives a number for it.
    pub errors: Vec<(f64, Measure)>,
}

/// What a formula has read for one component.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InputsRead {
    pub shown: Vec<InputRead>,
    pub has_more: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, derive_more::Display)]
#[display("{place} = {value}")]
pub struct InputRead {
    /// As a formula would name it, such as `x[9]`.
    pub place: String,
    pub value: String,
}

/// The unit of a tolerance that scales with the expected value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    Ulp,
    SpecUlp,
    Relative,
}

/// How far a value is from the one that is expected.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Distance {
    Integer(u128),
    Real(f64),
    /// An infinity, which `spec_ulp` takes for the number after the largest one.
    Overflow,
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
    /// Whether these are the values of only one of its case's trials.
    pub is_of_one_trial: bool,
}

/// The components of one `arg_out` that were to stay unwritten, and did not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overwritten {
    pub span: Span,
    pub parameter: Parameter,
    pub count: usize,
    /// The first few, each as its place and the value that it has now.
    pub first: Vec<(String, String)>,
}
