//! A number as an expression has it, before it is given a type.

use kernlit_parser::Scalar;
use serde::{Deserialize, Serialize};

/// It prints as a header would have it, in a list or in a formula.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, derive_more::Display)]
pub enum Value {
    Integer(i128),
    #[display("{}", Scalar::Double.format(_0.to_bits()))]
    Real(f64),
}

impl Default for Value {
    fn default() -> Self {
        Value::Integer(0)
    }
}

impl Value {
    /// The number that `bits` stand for in the type `scalar`.
    pub fn of_bits(scalar: Scalar, bits: u64) -> Self {
        if scalar.is_float() {
            Value::Real(scalar.real(bits))
        } else {
            Value::Integer(scalar.integer(bits))
        }
    }

    /// Converts as C does.
    pub fn bits(self, scalar: Scalar) -> u64 {
        match self {
            Value::Integer(value) => scalar.bits_of_integer(value),
            Value::Real(value) if scalar.is_float() => scalar.bits_of_real(value),
            Value::Real(value) => scalar.bits_of_integer(value as i128),
        }
    }

    /// Rounding both ends of a range up leaves the same integers in it.
    pub fn ceiling(self) -> i128 {
        match self {
            Value::Integer(value) => value,
            Value::Real(value) => value.ceil() as i128,
        }
    }

    /// The nearest double.
    pub fn real(self) -> f64 {
        match self {
            Value::Integer(value) => value as f64,
            Value::Real(value) => value,
        }
    }
}
