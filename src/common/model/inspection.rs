//! What a worker can tell of a case without running it, for whoever compares two sides.

use super::{NotSanitized, Range};
use kernlit_sanitizer::{BlindSpot, Liberties};
use serde::{Deserialize, Serialize};

/// One case at one point on one device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inspection {
    /// That of each launch.
    pub ranges: Vec<Range>,
    pub inputs: InputSurvey,
    /// One for each of its programs.
    pub programs: Result<Vec<ProgramSurvey>, NotSanitized>,
}

/// The inputs that are known before the first launch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InputSurvey {
    /// How many components the longest input of floats has.
    pub longest: u64,
    /// The greatest size of a finite float.
    pub largest: f64,
    /// Whether a float is so small that its fourth power is a denormal.
    pub has_tiny: bool,
    /// Whether a float is an infinity or a NaN.
    pub has_special: bool,
    pub has_linear_filter: bool,
    pub shared_buffers: Vec<SharedBuffer>,
    /// The name and the value of each parameter that is one integer.
    pub counts: Vec<(String, u64)>,
}

/// A named buffer that one launch gives to two parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SharedBuffer {
    pub name: String,
    /// Whether their types differ.
    pub is_punned: bool,
}

/// The code that a case's kernels reach in one program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramSurvey {
    pub blind_spots: Vec<BlindSpot>,
    pub liberties: Liberties,
    /// Of the tokens. It differs between two devices whose macros choose different code.
    pub digest: u64,
    /// The extensions that the code needs.
    pub extensions: Vec<String>,
    /// The functions that it calls and declares, but that no compiler has to link: those without a
    /// body, and those that are only `inline`.
    pub unlinked: Vec<String>,
    /// Whether it computes with a `double`, or with a literal that is one on some devices.
    pub may_use_double: bool,
    /// Whether it calls `min`, `max` or `clamp`, which are undefined for an infinity or a NaN.
    pub has_extremes: bool,
    pub has_restrict: bool,
}

/// More room for a case's floats than its tolerances give.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slack {
    /// A value may be off by this share of itself, and by one more ulp.
    pub share: f64,
    /// It may also be off by that share of the typical value of its output, where terms can cancel.
    pub may_cancel: bool,
    /// And it may always be off by this much.
    pub least: f64,
    /// Whether an integer may be off by one.
    pub moves_integers: bool,
}
