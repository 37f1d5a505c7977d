//! The types of a function's parameters and results.

use clc::Scalar::{self, *};

pub const INTEGERS: &[Scalar] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong];
pub const FLOATS: &[Scalar] = &[Half, Float, Double];

/// How the type of a parameter or a result follows from the type that a function is called for.
/// Each has that type's number of components, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Same,
    /// A call on vectors may also give scalars, for all such parameters at once.
    SameOrScalar,
    /// The unsigned integer of the same size.
    Unsigned,
    /// The integer of twice the size.
    Wider,
    Int,
    /// A call on vectors may also give one `int`.
    IntOrScalar,
    /// An `int` that is 0 or 1 for a scalar. For a vector, the signed integers of its components'
    /// size, which are 0 or -1.
    Truth,
}

impl Role {
    /// The type of the components, in a call for `width` components of type `called`.
    pub fn scalar(self, called: Scalar, width: usize) -> Scalar {
        match self {
            Role::Same | Role::SameOrScalar => called,
            Role::Unsigned => integer_of_size(called.size(), false),
            Role::Wider => integer_of_size(2 * called.size(), called.is_signed()),
            Role::Truth if width > 1 => integer_of_size(called.size(), true),
            Role::Int | Role::IntOrScalar | Role::Truth => Int,
        }
    }

    pub fn may_be_scalar(self) -> bool {
        matches!(self, Role::SameOrScalar | Role::IntOrScalar)
    }
}

/// The integer type of `size` bytes, or the largest one.
pub fn integer_of_size(size: usize, is_signed: bool) -> Scalar {
    let (signed, unsigned) = match size {
        1 => (Char, UChar),
        2 => (Short, UShort),
        4 => (Int, UInt),
        _ => (Long, ULong),
    };
    if is_signed { signed } else { unsigned }
}
