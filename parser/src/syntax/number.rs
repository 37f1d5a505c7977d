//! Reads one number that stands outside a header, such as in a data file.

use super::literal;
use crate::model::Scalar;

/// A number's value in one scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypedNumber {
    /// The value's bits in that type.
    pub bits: u64,
    /// Whether the number did not fit the type, so that it wrapped or became infinite.
    pub is_too_wide: bool,
}

/// Reads all of `word` as a header's literal of the type `ty`. It is `None` if it is not one.
pub fn parse_number(word: &str, ty: Scalar) -> Option<TypedNumber> {
    let literal = literal::parse(word, ty).ok()?;
    Some(TypedNumber {
        bits: literal.bits,
        is_too_wide: literal.too_wide_for.is_some(),
    })
}
