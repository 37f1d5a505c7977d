//! The sanitizer's checks. They are here because a header's `allow` key may name them.

use crate::diagnostics::Spanned;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

/// One kind of fault that `kernlit run --sanitize` looks for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Check {
    /// An access outside its object.
    Bounds,
    /// An access through a pointer that is not aligned for its type.
    Align,
    /// A barrier that only some items of a group reach.
    Barriers,
    /// Two accesses to one place that nothing orders.
    Races,
    /// A use of a value that nothing has set.
    Uninit,
    /// A division, a conversion or a 24-bit product that has no defined result.
    Arith,
    /// Arithmetic on signed integers whose result does not fit.
    Overflow,
    /// A need for more than OpenCL promises of every device. It runs only when it is named.
    Portable,
    /// A write to memory that is read-only, or a read of memory that is write-only.
    Flags,
}

/// Accepts the findings of one check about one name, as `allow: races(found)` does.
#[derive(Clone, Debug, PartialEq)]
pub struct Acceptance {
    pub check: Check,
    /// That of a variable, a parameter or a function.
    pub name: Spanned<String>,
}

impl Check {
    /// Every check.
    pub const ALL: &[Check] = Self::VARIANTS;

    /// The name that `--sanitize` and `allow` take.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A set of checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks(u16);

impl Checks {
    /// What `--sanitize` and the word `all` turn on. That leaves out [`Check::Portable`].
    pub fn all() -> Self {
        Checks::from_iter(Check::ALL.iter().copied()).without(Check::Portable)
    }

    pub fn without(self, check: Check) -> Self {
        self.iter().filter(|own| *own != check).collect()
    }

    pub fn union(self, other: Checks) -> Self {
        Checks(self.0 | other.0)
    }

    pub fn contains(self, check: Check) -> bool {
        self.0 & (1 << check as u8) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Its checks, in the order of [`Check::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Check> {
        let all = Check::ALL.iter().copied();
        all.filter(move |check| self.contains(*check))
    }
}

impl FromIterator<Check> for Checks {
    fn from_iter<I: IntoIterator<Item = Check>>(checks: I) -> Self {
        let bits = checks.into_iter().map(|check| 1 << check as u8);
        Checks(bits.fold(0, |all, bit| all | bit))
    }
}
