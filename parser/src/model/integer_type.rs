//! The type that C gives an integer in an expression.
//!
//! Integers in a header are exact, so their types matter only once a suffix asks for C's
//! arithmetic: `x * 3u` wraps, and `x * 3` does not.

use super::Scalar;

/// The type of an integer after C's promotions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerType {
    /// `int`, `uint`, `long` or `ulong`.
    pub scalar: Scalar,
    /// Whether the integer is a literal with a suffix, or was computed from one.
    pub has_suffix: bool,
}

impl IntegerType {
    /// What C promotes a value of `scalar` to. That is `int` for a floating type too.
    pub fn of(scalar: Scalar) -> Self {
        IntegerType {
            scalar: if scalar.is_float() {
                Scalar::Int
            } else {
                scalar.common(scalar)
            },
            has_suffix: false,
        }
    }

    /// The type to which C's usual arithmetic conversions take both operands.
    pub fn common(self, other: Self) -> Self {
        IntegerType {
            scalar: self.scalar.common(other.scalar),
            has_suffix: self.has_suffix || other.has_suffix,
        }
    }

    /// Whether arithmetic in this type wraps as it does in C, and is not exact.
    pub fn wraps(self) -> bool {
        self.has_suffix && !self.scalar.is_signed()
    }
}
