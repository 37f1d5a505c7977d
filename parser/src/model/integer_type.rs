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
    pub declared: Declared,
}

/// What an integer is before C's promotions, which a function such as `clz` must know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    As(Scalar),
    /// It is made of literals without a suffix, and so suits any type that holds it.
    Literal,
    /// It depends on something that has no type, such as `i`.
    Nowhere,
}

impl Declared {
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Declared::As(scalar) => Some(scalar),
            _ => None,
        }
    }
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
            declared: Declared::As(scalar),
        }
    }

    /// The type to which C's usual arithmetic conversions take both operands.
    pub fn common(self, other: Self) -> Self {
        let scalar = self.scalar.common(other.scalar);
        IntegerType {
            scalar,
            has_suffix: self.has_suffix || other.has_suffix,
            declared: match (self.declared, other.declared) {
                (Declared::Nowhere, _) | (_, Declared::Nowhere) => Declared::Nowhere,
                (Declared::Literal, Declared::Literal) => Declared::Literal,
                _ => Declared::As(scalar),
            },
        }
    }

    /// The type of an operation on it alone.
    pub fn promoted(self) -> Self {
        self.common(self)
    }

    /// Whether arithmetic in this type wraps as it does in C, and is not exact.
    pub fn wraps(self) -> bool {
        self.has_suffix && !self.scalar.is_signed()
    }
}
