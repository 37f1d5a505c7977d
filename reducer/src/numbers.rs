//! Guesses the type of each number, also where the tree leaves that to the compiler.
//!
//! A wrong guess only costs a step that does not build.

use clc::Scalar;
use clc::tree::{BinaryOperator, Expr, ExprKind, Literal, Unit};
use clc::types::{Type, TypeKind, swizzle};
use std::fmt;

/// The type of a scalar or a vector. It prints as C names it.
#[derive(Clone, Copy, PartialEq)]
pub struct NumberType {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            1 => write!(f, "{}", self.scalar.name()),
            lanes => write!(f, "{}{lanes}", self.scalar.name()),
        }
    }
}

impl NumberType {
    pub const INT: Self = Self::single(Scalar::Int);

    pub const fn single(scalar: Scalar) -> Self {
        NumberType { scalar, lanes: 1 }
    }

    /// A declared type whose scalar is not known is mostly `size_t`.
    pub fn declared(ty: &Type) -> Option<Self> {
        matches!(ty.kind, TypeKind::Plain(_)).then(|| NumberType {
            scalar: ty.scalar().unwrap_or(Scalar::ULong),
            lanes: ty.lanes().unwrap_or(1),
        })
    }

    /// `None` for anything that is no number, such as a pointer or a struct.
    pub fn of(unit: &Unit, expr: &Expr) -> Option<Self> {
        let declared = NumberType::declared(&expr.ty)?;
        if expr.ty.scalar().is_some() {
            return Some(declared);
        }
        let of = |part: &Expr| NumberType::of(unit, part);
        let common = |left, right| Some(of(left)?.common(of(right)?));
        let guess = match &expr.kind {
            ExprKind::Literal(Literal::Float) => Some(Self::single(Scalar::Double)),
            ExprKind::Name => Some(Self::INT),
            ExprKind::Parenthesized(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Binary(BinaryOperator::Comma, _, inner) => of(inner),
            ExprKind::Binary(operator, left, right) if operator.gives_truth() => {
                common(left, right).map(|both| NumberType {
                    lanes: both.lanes,
                    ..Self::INT
                })
            }
            ExprKind::Binary(_, left, right) => common(left, right),
            ExprKind::Conditional {
                then, otherwise, ..
            } => common(then.as_ref().unwrap_or(otherwise), otherwise),
            ExprKind::Member(whole) => of(whole).and_then(|whole| {
                let name = &unit.tokens[expr.tokens.end - 1].text;
                let lanes = swizzle(name, whole.lanes.into())?.len() as u8;
                Some(NumberType { lanes, ..whole })
            }),
            ExprKind::Call { site, arguments } => {
                of_built_in(unit, &unit.calls[*site].name, arguments)
            }
            _ => None,
        };
        guess.or(Some(declared))
    }

    fn common(self, other: Self) -> Self {
        match (self.lanes, other.lanes) {
            (1, 1) => Self::single(self.scalar.common(other.scalar)),
            (1, _) => other,
            _ => self,
        }
    }

    /// Whether it is a scalar that C computes with as it is.
    pub fn is_wide_integer(self) -> bool {
        self.lanes == 1 && !self.scalar.is_float() && self.scalar.size() >= 4
    }
}

fn of_built_in(unit: &Unit, name: &str, arguments: &[Expr]) -> Option<NumberType> {
    let with = |scalar, lanes| Some(NumberType { scalar, lanes });
    let pointee = arguments
        .iter()
        .find_map(|given| given.ty.target()?.scalar());
    let numbers = arguments
        .iter()
        .filter_map(|given| NumberType::of(unit, given));
    let widest = numbers.reduce(|a, b| if b.lanes > a.lanes { b } else { a });
    if let Some(rest) = name.strip_prefix("vload") {
        let scalar = match rest.contains("half") {
            true => Scalar::Float,
            false => pointee?,
        };
        let digits = rest.trim_start_matches(|c: char| !c.is_ascii_digit());
        return with(scalar, digits.parse().unwrap_or(1));
    }
    match name {
        "read_imagef" => with(Scalar::Float, 4),
        "read_imagei" => with(Scalar::Int, 4),
        "read_imageui" => with(Scalar::UInt, 4),
        "any" | "all" => Some(NumberType::INT),
        "shuffle" | "shuffle2" => with(
            widest?.scalar,
            NumberType::of(unit, arguments.last()?)?.lanes,
        ),
        "dot" | "length" | "distance" | "fast_length" | "fast_distance" => with(widest?.scalar, 1),
        _ if name.starts_with("get_image") => Some(NumberType::INT),
        _ if name.starts_with("get_") && name.contains("sub_group") => with(Scalar::UInt, 1),
        _ if name.starts_with("get_") => with(Scalar::ULong, 1),
        _ if name.starts_with("atom") => with(pointee?, 1),
        _ if name.starts_with("is") => with(Scalar::Int, widest?.lanes),
        _ => widest,
    }
}
