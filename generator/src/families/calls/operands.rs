//! The ways in which a kernel gets an operand. Compilers treat each in another way.

use super::element;
use super::numbers::is_denormal;
use crate::choices::Choices;
use crate::exercise::{Exercise, listed};
use clc::{Scalar, float};
use itertools::Itertools;
use kernlit_builtins::{Role, integer_of_size};
use std::fmt;

/// A scalar or vector type.
#[derive(Clone, Copy)]
pub struct Shape {
    pub scalar: Scalar,
    pub width: usize,
}

impl Shape {
    pub fn new(scalar: Scalar, width: usize) -> Self {
        Shape { scalar, width }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.width {
            1 => write!(f, "{}", self.scalar.name()),
            width => write!(f, "{}{width}", self.scalar.name()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub shape: Shape,
    /// Whether it has one value for all lanes and items.
    pub(super) is_splat: bool,
}

impl Operand {
    pub fn new(scalar: Scalar, width: usize) -> Self {
        Mixing::Vectors.operand(scalar, width)
    }
}

/// What stands where a scalar may stand beside vectors.
#[derive(Clone, Copy, PartialEq)]
pub enum Mixing {
    Vectors,
    /// A vector with the values that the scalar would give. Shrinking tries it in a scalar's place.
    Splat,
    Scalar,
}

impl Mixing {
    pub fn draw(choices: &mut Choices, exercise: &mut Exercise, width: usize) -> Self {
        let options = [
            (3, Mixing::Vectors),
            (0, Mixing::Splat),
            (1, Mixing::Scalar),
        ];
        let mixing = choices.weighted("mixing", &options);
        exercise.contains_if(mixing == Mixing::Scalar && width > 1, "mixed");
        mixing
    }

    /// The operands of a function with these `parameters`, in a call for `scalar`.
    pub fn operands(self, parameters: &[Role], scalar: Scalar, width: usize) -> Vec<Operand> {
        let operand = |role: &Role| match role.may_be_scalar() {
            true => self.operand(role.scalar(scalar, width), width),
            false => Operand::new(role.scalar(scalar, width), width),
        };
        parameters.iter().map(operand).collect()
    }

    pub fn operand(self, scalar: Scalar, width: usize) -> Operand {
        Operand {
            shape: Shape::new(scalar, if self == Mixing::Scalar { 1 } else { width }),
            is_splat: self != Mixing::Vectors,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// A buffer with other values for each item. All the other sources have the same for each.
    Varying,
    /// A buffer. Shrinking tries it in place of the next two, since it keeps their values.
    Held,
    /// A parameter of the kernel.
    Uniform,
    Literal,
}

use Source::*;

impl Source {
    pub(super) fn draw_all(choices: &mut Choices, operands: &[Operand]) -> Vec<Source> {
        let least = choices.weighted("folding", &[(9, Varying), (0, Held), (1, Literal)]);
        let options = [(14, Varying), (0, Held), (1, Uniform), (2, Literal)];
        let draw = |operand: &Operand| {
            let source = choices.weighted("source", &options).max(least);
            let is_half = operand.shape.scalar == Scalar::Half;
            match source {
                Varying if operand.is_splat => Held,
                // Not every version of OpenCL lets a kernel take a `half`.
                Uniform if is_half => Held,
                other => other,
            }
        };
        operands.iter().map(draw).collect()
    }

    /// Gives the expression for an operand. `bits` are its components for all items.
    pub(super) fn write(
        self,
        exercise: &mut Exercise,
        stem: &str,
        shape: Shape,
        bits: &[u64],
    ) -> String {
        let (scalar, first) = (shape.scalar, &bits[..shape.width]);
        exercise.contains_if(self >= Uniform, "uniform");
        exercise.contains_if(self == Literal, "literal");
        let is_splat = first.iter().all_equal();
        let components = match self {
            Uniform if is_splat => {
                exercise.value(stem, scalar.name(), scalar.size(), &scalar.format(first[0]))
            }
            Literal if is_splat => literal(scalar, first[0]),
            Literal => first.iter().map(|&bits| literal(scalar, bits)).join(", "),
            _ => {
                let values = Vec::from_iter(bits.iter().map(|&bits| scalar.format(bits)));
                let length = exercise.grid.item_count();
                let buffer = exercise.input(stem, shape, length, &listed(&values));
                return element(exercise, &buffer);
            }
        };
        match shape.width {
            1 => components,
            _ => format!("({shape})({components})"),
        }
    }
}

/// An expression of exactly this type and value, which may stand beside any operator.
pub fn literal(scalar: Scalar, bits: u64) -> String {
    if scalar.is_float() {
        return real_literal(scalar, bits);
    }
    let value = scalar.integer(bits);
    let suffix = match scalar {
        Scalar::Int => "",
        Scalar::UInt => "u",
        Scalar::Long => "l",
        Scalar::ULong => "ul",
        _ => return format!("({}){value}", scalar.name()),
    };
    match value {
        0.. => format!("{value}{suffix}"),
        _ if value == *scalar.range().start() => format!("({}{suffix} - 1)", value + 1),
        _ => format!("({value}{suffix})"),
    }
}

/// C lets a compiler round a decimal either way, so most numbers are written in hex.
fn real_literal(scalar: Scalar, bits: u64) -> String {
    let value = scalar.real(bits);
    if !value.is_finite() || is_denormal(scalar, value) {
        let same_bits = literal(integer_of_size(scalar.size(), false), bits);
        return format!("as_{}({same_bits})", scalar.name());
    }
    let size = value.abs();
    let digits = if size < 1e6 && (size * 64.0).fract() == 0.0 {
        format!("{size:?}")
    } else {
        let fraction = format!(
            "{:013x}",
            size.to_bits() & float::fraction_mask(Scalar::Double)
        );
        let exponent = (size.to_bits() >> 52) as i32 - 1023;
        format!("0x1.{}p{exponent}", fraction.trim_end_matches('0'))
    };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match scalar {
        Scalar::Half => format!("(half){sign}{digits}f"),
        Scalar::Float => format!("({sign}{digits}f)"),
        _ => format!("({sign}{digits})"),
    }
}

#[test]
fn a_literal_has_its_type_and_exactly_its_value() {
    assert_eq!(literal(Scalar::Int, 1 << 31), "(-2147483647 - 1)");
    assert_eq!(literal(Scalar::Char, 0x80), "(char)-128");
    assert_eq!(literal(Scalar::Float, 0x3dcc_cccd), "(0x1.99999ap-4f)");
    assert_eq!(literal(Scalar::Half, 0x8000), "(half)-0.0f");
    assert_eq!(literal(Scalar::Double, 1), "as_double(1ul)");
}
