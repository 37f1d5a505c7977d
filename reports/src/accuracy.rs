//! How close a result came to its expected values.

use crate::text::{amount, line};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The value that lies farthest from the one that is expected. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LargestError {
    /// The error in the ulps of the OpenCL specification. It is finite.
    pub spec_ulp: f64,
    /// Whether it is a double's, and its formula was too much work for more digits than that has.
    pub approximate: bool,
    /// The component that has it, such as `out[3].y`.
    pub place: String,
    /// The expected value before it is rounded.
    pub expected: String,
    /// The kernel's value.
    pub actual: String,
}

impl LargestError {
    /// The first of the largest.
    pub fn among(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        let larger = |a: Self, b: Self| if b.spec_ulp > a.spec_ulp { b } else { a };
        all.into_iter().reduce(larger)
    }

    pub(crate) fn briefly(&self) -> String {
        let size = format!("largest error {} spec_ulp", amount(self.spec_ulp));
        match self.approximate {
            true => format!("{size} (approximate, from a formula in double precision)"),
            false => size,
        }
    }
}

impl fmt::Display for LargestError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (place, expected, actual) = (&self.place, &self.expected, &self.actual);
        let text = format!(
            "{} at {place}: expected {expected}, got {actual}",
            self.briefly()
        );
        f.write_str(&line(&text))
    }
}
