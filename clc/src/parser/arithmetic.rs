//! The types of literals, and those that operators give (C99 6.3.1.8, OpenCL C 6.4.6 and 6.5).
//!
//! A type is either right or unknown. An operand of an unknown type may be a vector.

use crate::constant::{character, number};
use crate::operators::{BinaryOperator, UnaryOperator};
use crate::scalar::Scalar;
use crate::tree::Literal;
use crate::types::{Plain, Type, TypeKind};

/// `text` is a number or a character constant.
pub fn literal(text: &str) -> (Literal, Type) {
    let (literal, scalar) = if text.starts_with('\'') {
        let value = character(text).map_or(Literal::Other, Literal::Character);
        (value, Some(Scalar::Int))
    } else if let Some((value, suffix)) = number(text) {
        let scalar = Scalar::of_literal(value.into(), !text.starts_with('0'), suffix);
        let is_long_long = suffix.matches(['l', 'L']).count() > 1;
        (Literal::Integer(value), scalar.filter(|_| !is_long_long))
    } else {
        // Without a suffix it is a `double` only if the device and the build options allow.
        let scalar = match text.bytes().last() {
            Some(b'f' | b'F') => Some(Scalar::Float),
            Some(b'h' | b'H') => Some(Scalar::Half),
            _ => None,
        };
        (Literal::Float, scalar)
    };
    (literal, Plain::of(scalar).into())
}

/// The type of any binary operator's result but the comma's.
pub fn binary(operator: BinaryOperator, left: &Type, right: &Type) -> Type {
    use BinaryOperator::*;
    match (operator, left.target(), right.target()) {
        (Add | Subtract, Some(_), None) => left.as_value(),
        (Add, None, Some(_)) => right.as_value(),
        (_, None, None) if operator.gives_truth() => truth(common(left, right)).into(),
        _ if operator.gives_truth() => Plain::of(Some(Scalar::Int)).into(),
        (ShiftLeft | ShiftRight, ..) if right.lanes().is_none() => common(left, left).into(),
        _ => common(left, right).into(),
    }
}

pub fn unary(operator: UnaryOperator, operand: &Type) -> Type {
    match operator {
        UnaryOperator::Not => binary(BinaryOperator::Equal, operand, operand),
        _ => common(operand, operand).into(),
    }
}

/// The type of `condition ? first : second`.
pub fn conditional(condition: &Type, first: &Type, second: &Type) -> Type {
    let is_scalar =
        condition.has_origin() || (condition.scalar().is_some() && condition.lanes().is_none());
    match (&first.kind, &second.kind) {
        // A vector for the condition would make a vector of two scalars.
        (TypeKind::Plain(_), TypeKind::Plain(_)) => match common(first, second) {
            both if is_scalar || both.lanes.is_some() => both.into(),
            _ => Type::plain(),
        },
        // One of the two may be a null pointer.
        _ => match (first.target(), second.target()) {
            (Some(target), Some(_)) if !target.is_void() => first.as_value(),
            (Some(_), None) => first.as_value(),
            _ => second.as_value(),
        },
    }
}

/// The type that both operands are converted to. A vector is not promoted, and takes a scalar in.
fn common(left: &Type, right: &Type) -> Plain {
    let (TypeKind::Plain(left), TypeKind::Plain(right)) = (&left.kind, &right.kind) else {
        return Plain::default();
    };
    if let Some(vector) = [left, right].into_iter().find(|side| side.lanes.is_some()) {
        return *vector;
    }
    let scalars = left.scalar.zip(right.scalar);
    let scalar = scalars.map(|(left, right)| left.common(right));
    let is_lookalike = |side: &Plain| side.is_lookalike && side.scalar == scalar;
    Plain {
        is_lookalike: is_lookalike(left) || is_lookalike(right),
        ..Plain::of(scalar)
    }
}

/// A scalar compares to an `int`, and a vector to signed integers of its components' size.
fn truth(operands: Plain) -> Plain {
    let scalar = operands.scalar.map(|scalar| match scalar.size() {
        _ if operands.lanes.is_none() => Scalar::Int,
        1 => Scalar::Char,
        2 => Scalar::Short,
        4 => Scalar::Int,
        _ => Scalar::Long,
    });
    Plain {
        lanes: operands.lanes,
        ..Plain::of(scalar)
    }
}

/// The type that a built-in such as `convert_int4_sat` or `as_float` has in its name.
pub fn conversion(name: &str) -> Option<Type> {
    let rest = name.strip_prefix("convert_").or(name.strip_prefix("as_"))?;
    Type::built_in(rest.split('_').next()?)
}
