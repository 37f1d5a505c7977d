//! Guesses the value of a scalar from its name.
//!
//! The guesses aim at a launch that stays within small buffers and changes its outputs.

use regex::Regex;
use std::sync::LazyLock;

/// No two floats of a kernel are alike, so that mixing them up shows.
const FLOATS: [&str; 6] = ["2.0", "0.5", "3.0", "0.25", "1.5", "0.75"];

/// Tried in this order, on a name in lower case.
static ROLES: LazyLock<[(Regex, NumberRole); 4]> = LazyLock::new(|| {
    [
        (
            r"offs|(^|[^a-z])off|ofs|start|begin|first|base|skip|^pad|padding|border",
            NumberRole::Offset,
        ),
        (
            r"^inc_?.?$|_inc$|^nb\d*0$|(stride|step)_?x$",
            NumberRole::ElementStride,
        ),
        (
            r"stride|step$|pitch|^ld.?$|_ld$|^nb\d+$",
            NumberRole::RowStride,
        ),
        (
            r"batch|depth|plane|channel|layer|slice|scale|factor",
            NumberRole::One,
        ),
    ]
    .map(|(pattern, role)| (Regex::new(pattern).unwrap(), role))
});

/// What an integer is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NumberRole {
    Offset,
    ElementStride,
    RowStride,
    /// It multiplies the memory that the kernel needs.
    One,
    /// A number of elements, or the side of a matrix.
    Count,
}

impl NumberRole {
    pub fn of(name: &str) -> NumberRole {
        let name = name.to_lowercase();
        let found = ROLES.iter().find(|(pattern, _)| pattern.is_match(&name));
        found.map_or(NumberRole::Count, |&(_, role)| role)
    }
}

/// Gives the scalars of one kernel their values.
pub struct Numbers {
    /// The shortest side of the range.
    side: u64,
    /// What a stride counts for each element: 1, or the element's bytes.
    stride_unit: u64,
    floats_given: usize,
}

impl Numbers {
    pub fn new(side: u64, stride_unit: u64) -> Self {
        Numbers {
            side,
            stride_unit,
            floats_given: 0,
        }
    }

    pub fn float(&mut self, name: &str) -> String {
        if name.to_lowercase().contains("eps") {
            return "1e-5".into();
        }
        self.floats_given += 1;
        FLOATS[(self.floats_given - 1) % FLOATS.len()].into()
    }

    pub fn integer(&self, name: &str, bytes: usize) -> String {
        let value = match NumberRole::of(name) {
            NumberRole::Offset => 0,
            NumberRole::ElementStride => self.stride_unit,
            NumberRole::RowStride => self.side * self.stride_unit,
            NumberRole::One => 1,
            NumberRole::Count => self.side,
        };
        // Even a signed type of this size holds the result.
        value.min(u64::MAX >> (65 - 8 * bytes)).to_string()
    }
}
