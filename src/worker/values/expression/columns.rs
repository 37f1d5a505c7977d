//! Evaluates plain arithmetic for a whole block of elements at once, in 64 bits.
//!
//! This is only a shortcut. Each function here returns `None` on any fault, overflow or rarer
//! construct, and the exact evaluator then takes that block. So no result and no message depends on
//! which evaluator ran.

use super::Value;
use super::compiler::Bindings;
use super::functions;
use super::operators::FITS_I64;
use crate::worker::values::array::{Array, with_scalar};
use kernlit_builtins::Meaning;
use kernlit_parser::{BinaryOp, Expr, ExprKind, Function, Moment, Scalar, UnaryOp};
use std::ops::Range;

/// A *column* holds the value of one part of an expression for each index of a block.
pub(super) enum Column {
    Whole(Vec<i64>),
    Real(Vec<f64>),
}

use Column::{Real, Whole};

impl Column {
    fn constant(value: Value, length: usize) -> Option<Self> {
        match value {
            Value::Integer(value) => {
                let value = i64::try_from(value).ok()?;
                Some(Whole(vec![value; length]))
            }
            Value::Real(value) => Some(Real(vec![value; length])),
        }
    }

    fn reals(self) -> Vec<f64> {
        match self {
            Whole(values) => values.into_iter().map(|value| value as f64).collect(),
            Real(values) => values,
        }
    }

    /// Converts each value to `scalar` as C does.
    pub fn into_bits(self, scalar: Scalar) -> Option<Vec<u64>> {
        with_scalar!(scalar, TYPE => match self {
            Whole(values) => {
                let convert = |value: i64| TYPE.bits_of_integer(value.into());
                Some(values.into_iter().map(convert).collect())
            }
            // Only the exact evaluator keeps the payload of a NaN.
            Real(values) if values.iter().fold(false, |any, value| any | value.is_nan()) => None,
            Real(values) if TYPE.is_float() => {
                Some(values.into_iter().map(|value| TYPE.bits_of_real(value)).collect())
            }
            Real(values) => {
                let fits = |&value: &f64| {
                    value.abs() < FITS_I64 && TYPE.range().contains(&i128::from(value as i64))
                };
                if !values.iter().all(fits) {
                    return None;
                }
                let truncate = |value: f64| (value as i64 as u64) & TYPE.mask();
                Some(values.into_iter().map(truncate).collect())
            }
        })
    }
}

/// The values of `expr` for each `i` in `indices`.
pub(super) fn evaluate<'a>(
    expr: &'a Expr,
    names: &Bindings<'a>,
    indices: &Range<usize>,
) -> Option<Column> {
    let inner = |expr| evaluate(expr, names, indices);
    match &expr.kind {
        // What a suffix does to arithmetic is left to the exact evaluator.
        ExprKind::Integer(_, Some(ty)) if ty.has_suffix => None,
        ExprKind::Integer(value, _) => Column::constant(Value::Integer(*value), indices.len()),
        ExprKind::Real(value) => Column::constant(Value::Real(value.rounded()), indices.len()),
        ExprKind::Name(name) if name == "i" => {
            Some(Whole(indices.clone().map(|index| index as i64).collect()))
        }
        ExprKind::Name(name) => match names.definitions.get(name.as_str()) {
            Some(definition) => inner(definition),
            None => Column::constant(*names.values.get(name.as_str())?, indices.len()),
        },
        ExprKind::Read(read) => match (read.moment, &read.indices[..], &read.steps[..]) {
            (Moment::Before, [index], []) => {
                gather(names.arrays.get(read.name.as_str())?, inner(index)?)
            }
            _ => None,
        },
        ExprKind::Unary(UnaryOp::Negate, operand) => negate(inner(operand)?),
        ExprKind::Binary(op, left, right) => match (inner(left)?, inner(right)?) {
            (Whole(a), Whole(b)) => on_integers(*op, a, &b).map(Whole),
            (a, b) => on_reals(*op, a.reals(), &b.reals()),
        },
        ExprKind::Choice {
            condition,
            then,
            otherwise,
        } => {
            let Whole(holds) = inner(condition)? else {
                return None;
            };
            match (inner(then)?, inner(otherwise)?) {
                (Whole(a), Whole(b)) => Some(Whole(choose(&holds, a, &b))),
                (a, b) => Some(Real(choose(&holds, a.reals(), &b.reals()))),
            }
        }
        ExprKind::Call(function, arguments) => call(
            *function,
            arguments.iter().map(inner).collect::<Option<_>>()?,
        ),
        ExprKind::Unary(..) | ExprKind::Reduce { .. } => None,
    }
}

/// The components of `array` at `places`.
fn gather(array: &Array, places: Column) -> Option<Column> {
    let Whole(places) = places else {
        return None;
    };
    let scalar = array.layout.dense?;
    // A `ulong` may be too large for a column.
    if scalar == Scalar::ULong {
        return None;
    }
    // The cast makes a negative index huge, so one comparison checks both ends.
    let count = array.component_count() as u64;
    if places.iter().any(|&at| at as u64 >= count) {
        return None;
    }
    with_scalar!(scalar, TYPE => {
        let values = places.into_iter().map(|at| array.get_dense(at as usize, TYPE));
        if TYPE.is_float() {
            Some(Real(values.map(|value| value.real()).collect()))
        } else {
            Some(Whole(values.map(|value| value.integer() as i64).collect()))
        }
    })
}

fn negate(column: Column) -> Option<Column> {
    match column {
        Whole(values) => pairwise(vec![0; values.len()], &values, i64::checked_sub).map(Whole),
        Real(values) => Some(Real(values.into_iter().map(|value| -value).collect())),
    }
}

fn call(function: Function, mut arguments: Vec<Column>) -> Option<Column> {
    let are_whole = arguments.iter().all(|column| matches!(column, Whole(_)));
    // Doubles could not hold every integer that such a call gives.
    let is_whole =
        functions::gives_integer(function) || (are_whole && functions::keeps_integers(function));
    match (function.name, arguments.remove(0), arguments.pop()) {
        ("min", Whole(a), Some(Whole(b))) => pairwise(a, &b, |a, b| Some(a.min(b))).map(Whole),
        ("max", Whole(a), Some(Whole(b))) => pairwise(a, &b, |a, b| Some(a.max(b))).map(Whole),
        _ if is_whole || functions::has_domain(function) => None,
        (_, a, b) => match functions::on_reals(function)? {
            Meaning::One(compute) => Some(Real(a.reals().into_iter().map(compute).collect())),
            Meaning::Two(compute) => {
                pairwise(a.reals(), &b?.reals(), |a, b| Some(compute(a, b))).map(Real)
            }
            Meaning::Three(_) => None,
        },
    }
}

/// Combines two columns value by value, in the memory of the left one.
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

/// Takes each value from `then` where the condition holds, and from `otherwise` elsewhere.
fn choose<T: Copy>(holds: &[i64], mut then: Vec<T>, otherwise: &[T]) -> Vec<T> {
    for ((value, &other), &holds) in then.iter_mut().zip(otherwise).zip(holds) {
        *value = if holds != 0 { *value } else { other };
    }
    then
}

/// Gives 1 where the comparison `op` holds and 0 elsewhere, or `None` if `op` is no comparison.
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
        BinaryOp::ShiftLeft => pairwise(left, right, shift_left),
        BinaryOp::ShiftRight => pairwise(left, right, shift_right),
        BinaryOp::BitAnd => pairwise(left, right, |a, b| Some(a & b)),
        BinaryOp::BitXor => pairwise(left, right, |a, b| Some(a ^ b)),
        BinaryOp::BitOr => pairwise(left, right, |a, b| Some(a | b)),
        BinaryOp::And => pairwise(left, right, |a, b| Some((a != 0 && b != 0).into())),
        BinaryOp::Or => pairwise(left, right, |a, b| Some((a != 0 || b != 0).into())),
        _ => compared(op, &left, right),
    }
}

/// Unlike `checked_shl`, this also refuses a shift that loses bits or changes the sign.
fn shift_left(value: i64, by: i64) -> Option<i64> {
    let shifted = value.checked_shl(by.try_into().ok()?)?;
    (shifted >> by == value).then_some(shifted)
}

fn shift_right(value: i64, by: i64) -> Option<i64> {
    value.checked_shr(by.try_into().ok()?)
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
