//! Evaluates plain arithmetic for a block of elements at once, in 64 bits.
//!
//! It gives up on any fault, overflow or rarer construct. The exact evaluator then takes that block.

use super::operators::{real_function, real_pair_function};
use super::{Bindings, Value};
use crate::worker::values::data::with_scalar;
use kernlit_parser::{BinaryOp, Expr, ExprKind, Function, Scalar, UnaryOp};
use std::ops::Range;

pub(super) enum Column {
    Whole(Vec<i64>),
    Real(Vec<f64>),
}

use Column::{Real, Whole};

impl Column {
    fn of(value: Value, length: usize) -> Option<Self> {
        Some(match value {
            Value::Integer(value) => Whole(vec![value.try_into().ok()?; length]),
            Value::Real(value) => Real(vec![value; length]),
        })
    }

    fn reals(self) -> Vec<f64> {
        match self {
            Whole(values) => values.into_iter().map(|value| value as f64).collect(),
            Real(values) => values,
        }
    }

    /// Converts as in C.
    pub fn into_bits(self, scalar: Scalar) -> Option<Vec<u64>> {
        with_scalar!(scalar, TYPE => match self {
            Whole(values) => Some(values.into_iter().map(|value| TYPE.bits_of_integer(value.into())).collect()),
            Real(values) if TYPE.is_float() => Some(values.into_iter().map(|value| TYPE.bits_of_real(value)).collect()),
            Real(values) => {
                let fits = |value: &f64| value.abs() < 9e18 && TYPE.range().contains(&(*value as i64).into());
                values.iter().all(fits).then(|| values.into_iter().map(|value| value as i64 as u64 & TYPE.mask()).collect())
            }
        })
    }
}

pub(super) fn evaluate(expr: &Expr, names: &Bindings, indices: &Range<usize>) -> Option<Column> {
    let inner = |expr| evaluate(expr, names, indices);
    match &expr.kind {
        ExprKind::Integer(value) => Column::of(Value::Integer(*value), indices.len()),
        ExprKind::Real(value) => Column::of(Value::Real(*value), indices.len()),
        ExprKind::Name(name) if name == "i" => {
            Some(Whole(indices.clone().map(|index| index as i64).collect()))
        }
        ExprKind::Name(name) => Column::of(*names.values.get(name)?, indices.len()),
        ExprKind::Index { name, index } => {
            let (array, Whole(places)) = (names.arrays.get(name)?, inner(index)?) else {
                return None;
            };
            let (scalar, count) = (
                array.layout.dense.filter(|it| *it != Scalar::ULong)?,
                array.component_count() as u64,
            );
            places.iter().all(|&at| (at as u64) < count).then(|| {
                with_scalar!(scalar, TYPE => {
                    let values = places.into_iter().map(|at| array.get_dense(at as usize, TYPE));
                    match TYPE.is_float() {
                        true => Real(values.map(|it| it.real()).collect()),
                        false => Whole(values.map(|it| it.integer() as i64).collect()),
                    }
                })
            })
        }
        ExprKind::Unary(UnaryOp::Negate, operand) => match inner(operand)? {
            Whole(values) => pairwise(vec![0; values.len()], &values, i64::checked_sub).map(Whole),
            Real(values) => Some(Real(values.into_iter().map(|value| -value).collect())),
        },
        ExprKind::Binary(op, left, right) => match (inner(left)?, inner(right)?) {
            (Whole(a), Whole(b)) => on_integers(*op, a, &b).map(Whole),
            (a, b) => on_reals(*op, a.reals(), &b.reals()),
        },
        ExprKind::Choice {
            condition,
            then,
            otherwise,
        } => match (inner(condition)?, inner(then)?, inner(otherwise)?) {
            (Whole(holds), Whole(a), Whole(b)) => Some(Whole(choose(&holds, a, &b))),
            (Whole(holds), a, b) => Some(Real(choose(&holds, a.reals(), &b.reals()))),
            _ => None,
        },
        ExprKind::Call(function, arguments) => {
            match (function, inner(&arguments[0])?, arguments.get(1).map(inner)) {
                (Function::Min, Whole(a), Some(Some(Whole(b)))) => {
                    pairwise(a, &b, |a, b| Some(a.min(b))).map(Whole)
                }
                (Function::Max, Whole(a), Some(Some(Whole(b)))) => {
                    pairwise(a, &b, |a, b| Some(a.max(b))).map(Whole)
                }
                (Function::RoundUp | Function::NextPrime, ..)
                | (Function::Abs | Function::Floor | Function::Ceil, Whole(_), _) => None,
                (_, a, None) => Some(Real(
                    a.reals()
                        .into_iter()
                        .map(real_function(*function))
                        .collect(),
                )),
                (_, a, Some(b)) => pairwise(a.reals(), &b?.reals(), |a, b| {
                    Some(real_pair_function(*function)(a, b))
                })
                .map(Real),
            }
        }
        ExprKind::Unary(..) | ExprKind::Sum { .. } => None,
    }
}

fn pairwise<T: Copy>(
    mut left: Vec<T>,
    right: &[T],
    compute: impl Fn(T, T) -> Option<T>,
) -> Option<Vec<T>> {
    for (a, &b) in left.iter_mut().zip(right) {
        *a = compute(*a, b)?;
    }
    Some(left)
}

fn choose<T: Copy>(holds: &[i64], then: Vec<T>, otherwise: &[T]) -> Vec<T> {
    then.into_iter()
        .zip(otherwise)
        .zip(holds)
        .map(|((a, &b), &holds)| if holds != 0 { a } else { b })
        .collect()
}

fn compared<T: PartialOrd>(op: BinaryOp, left: &[T], right: &[T]) -> Option<Vec<i64>> {
    let pairs = left.iter().zip(right);
    Some(match op {
        BinaryOp::Less => pairs.map(|(a, b)| (a < b).into()).collect(),
        BinaryOp::LessOrEqual => pairs.map(|(a, b)| (a <= b).into()).collect(),
        BinaryOp::Greater => pairs.map(|(a, b)| (a > b).into()).collect(),
        BinaryOp::GreaterOrEqual => pairs.map(|(a, b)| (a >= b).into()).collect(),
        BinaryOp::Equal => pairs.map(|(a, b)| (a == b).into()).collect(),
        BinaryOp::NotEqual => pairs.map(|(a, b)| (a != b).into()).collect(),
        _ => return None,
    })
}

fn on_integers(op: BinaryOp, left: Vec<i64>, right: &[i64]) -> Option<Vec<i64>> {
    match op {
        BinaryOp::Add => pairwise(left, right, i64::checked_add),
        BinaryOp::Subtract => pairwise(left, right, i64::checked_sub),
        BinaryOp::Multiply => pairwise(left, right, i64::checked_mul),
        BinaryOp::Divide => pairwise(left, right, i64::checked_div),
        BinaryOp::Remainder => pairwise(left, right, i64::checked_rem),
        BinaryOp::ShiftLeft => pairwise(left, right, |a, b| {
            a.checked_shl(b.try_into().ok()?)
                .filter(|shifted| shifted >> b == a)
        }),
        BinaryOp::ShiftRight => pairwise(left, right, |a, b| a.checked_shr(b.try_into().ok()?)),
        BinaryOp::BitAnd => pairwise(left, right, |a, b| Some(a & b)),
        BinaryOp::BitXor => pairwise(left, right, |a, b| Some(a ^ b)),
        BinaryOp::BitOr => pairwise(left, right, |a, b| Some(a | b)),
        BinaryOp::And => pairwise(left, right, |a, b| Some((a != 0 && b != 0).into())),
        BinaryOp::Or => pairwise(left, right, |a, b| Some((a != 0 || b != 0).into())),
        _ => compared(op, &left, right),
    }
}

fn on_reals(op: BinaryOp, left: Vec<f64>, right: &[f64]) -> Option<Column> {
    match op {
        BinaryOp::Add => pairwise(left, right, |a, b| Some(a + b)).map(Real),
        BinaryOp::Subtract => pairwise(left, right, |a, b| Some(a - b)).map(Real),
        BinaryOp::Multiply => pairwise(left, right, |a, b| Some(a * b)).map(Real),
        BinaryOp::Divide => pairwise(left, right, |a, b| (b != 0.0).then_some(a / b)).map(Real),
        _ => compared(op, &left, right).map(Whole),
    }
}
