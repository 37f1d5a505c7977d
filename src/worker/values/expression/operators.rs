//! What each operator computes in the exact evaluator.
//!
//! The operators are those of C, on integers of 128 bits and on doubles. Arithmetic never wraps: an
//! overflow or a division by zero is a fault that points at its place in the expression.

use super::term::{Code, Frame, Term, integer, real};
use super::{Value, integers, mixed, nan};
use crate::worker::values::array::Bits;
use kernlit_parser::{BinaryOp, Diagnostic, Scalar, Span, UnaryOp};

pub(super) const DIVISION_BY_ZERO: &str = "division by zero";

/// A double of a smaller magnitude than this fits an `i64`.
pub(super) const FITS_I64: f64 = 9e18;

/// Notes that `op` overflowed, and returns a zero to go on with.
#[cold]
pub(super) fn overflow<T: Default>(op: BinaryOp, frame: &mut Frame, span: Span) -> T {
    let message = match op {
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
            "overflow: this shift is negative, or leaves the 128 bits that integers have"
        }
        _ => "overflow: the result leaves the 128 bits that integers have",
    };
    frame.fail(span, message)
}

/// Converts `value` to the bits of `scalar` as C does. C leaves the result undefined if a float
/// does not fit an integer type, so here that is a fault.
#[inline]
pub(super) fn convert(value: Value, scalar: Scalar, frame: &mut Frame, span: Span) -> u64 {
    let value = match value {
        Value::Integer(value) => return scalar.bits_of_integer(value),
        Value::Real(value) if scalar.is_float() => return nan::narrowed(value, scalar),
        Value::Real(value) => value,
    };
    // The processor converts to 64 bits in one instruction, but needs a routine for 128.
    let whole = if value.abs() < FITS_I64 {
        i128::from(value as i64)
    } else {
        value as i128
    };
    if value.is_nan() || !scalar.range().contains(&whole) {
        let message = format!("overflow: {value:?} does not fit in {}", scalar.name());
        return frame.fail(span, message);
    }
    scalar.bits_of_integer(whole)
}

fn needs_integers(span: Span) -> Diagnostic {
    Diagnostic::new(span, "this operator takes integers, not floats")
        .help("for a power write `pow(x, y)`; to convert, write a cast such as `(int)x`")
}

pub(super) fn unary(op: UnaryOp, operand: Term, span: Span) -> Result<Term, Diagnostic> {
    Ok(match (op, operand) {
        (UnaryOp::Plus, operand) => operand,
        (UnaryOp::Cast(to), operand) => cast(to, operand, span),
        (UnaryOp::Convert(conversion), operand) => integers::convert(conversion, operand, span),
        (_, operand @ Term::Mixed(_)) => {
            mixed::apply(vec![operand], |mut plain| unary(op, plain.remove(0), span))?
        }
        (UnaryOp::Negate, Term::Integer(a)) => integer(move |frame| match a(frame).checked_neg() {
            Some(negated) => negated,
            None => overflow(BinaryOp::Subtract, frame, span),
        }),
        (UnaryOp::Negate, Term::Real(a)) => real(move |frame| -a(frame)),
        (UnaryOp::Not, operand) => {
            let holds = operand.into_truth();
            integer(move |frame| (holds(frame) == 0).into())
        }
        (UnaryOp::Complement, Term::Integer(a)) => integer(move |frame| !a(frame)),
        (UnaryOp::Complement, Term::Real(_)) => return Err(needs_integers(span)),
        (UnaryOp::BitCast(to), operand) => bit_cast(to, operand, span)?,
    })
}

/// A number has no type of its own here, so it is first given the one that has the size of `to`.
fn bit_cast(to: Scalar, operand: Term, span: Span) -> Result<Term, Diagnostic> {
    Ok(match operand {
        Term::Integer(a) if to.is_float() => real(move |frame| {
            let bits = a(frame) as u64 & to.mask();
            nan::widened(Bits { scalar: to, bits })
        }),
        Term::Real(a) if !to.is_float() => {
            let mut types = Scalar::ALL.into_iter();
            let Some(from) = types.find(|ty| ty.is_float() && ty.size() == to.size()) else {
                let message = format!("no float has the size of {}", to.name());
                return Err(Diagnostic::new(span, message));
            };
            integer(move |frame| to.integer(nan::narrowed(a(frame), from)))
        }
        operand => cast(to, operand, span),
    })
}

/// A cast passes the value through the bits of the type, so it wraps and rounds as C's does.
fn cast(to: Scalar, operand: Term, span: Span) -> Term {
    let converted = move |frame: &mut Frame| Bits {
        scalar: to,
        bits: convert(operand.value(frame), to, frame, span),
    };
    if to.is_float() {
        real(move |frame| nan::widened(converted(frame)))
    } else {
        integer(move |frame| converted(frame).integer())
    }
}

/// `op` must be `&&` or `||`, which evaluate `right` only if `left` does not decide.
pub(super) fn logical(op: BinaryOp, left: Term, right: Term) -> Term {
    let (a, b) = (left.into_truth(), right.into_truth());
    if op == BinaryOp::And {
        integer(move |frame| (a(frame) != 0 && b(frame) != 0).into())
    } else {
        integer(move |frame| (a(frame) != 0 || b(frame) != 0).into())
    }
}

/// `op` must not be [`logical`], and neither term may be mixed.
pub(super) fn binary(
    op: BinaryOp,
    left: Term,
    right: Term,
    span: Span,
) -> Result<Term, Diagnostic> {
    match (left, right) {
        (Term::Integer(a), Term::Integer(b)) => Ok(on_integers(op, a, b, span)),
        (left, right) => on_reals(op, left.into_real(), right.into_real(), span),
    }
}

/// `op` must be one of the six comparisons.
fn comparison<T: PartialOrd + 'static>(op: BinaryOp, a: Code<T>, b: Code<T>) -> Term {
    let holds: fn(&T, &T) -> bool = match op {
        BinaryOp::Less => T::lt,
        BinaryOp::LessOrEqual => T::le,
        BinaryOp::Greater => T::gt,
        BinaryOp::GreaterOrEqual => T::ge,
        BinaryOp::Equal => T::eq,
        _ => T::ne,
    };
    integer(move |frame| holds(&a(frame), &b(frame)).into())
}

fn on_integers(op: BinaryOp, a: Code<i128>, b: Code<i128>, span: Span) -> Term {
    // These macros give each operator a closure of its own, with its arithmetic inlined.
    macro_rules! checked {
        ($compute:expr) => {
            integer(move |frame| match $compute(a(frame), b(frame)) {
                Some(result) => result,
                None => overflow(op, frame, span),
            })
        };
    }
    macro_rules! division {
        ($method:ident) => {
            integer(move |frame| match (a(frame), b(frame)) {
                (_, 0) => frame.fail(span, DIVISION_BY_ZERO),
                // Division in 32 bits is many times faster than in 128.
                (a, b) if (a | b) >> 32 == 0 => {
                    (a as u32).$method(b as u32).unwrap_or_default().into()
                }
                (a, b) => a.$method(b).unwrap_or_else(|| overflow(op, frame, span)),
            })
        };
    }
    match op {
        BinaryOp::Add => checked!(i128::checked_add),
        BinaryOp::Subtract => checked!(i128::checked_sub),
        BinaryOp::Multiply => checked!(multiply),
        BinaryOp::Divide => division!(checked_div),
        BinaryOp::Remainder => division!(checked_rem),
        BinaryOp::ShiftLeft => checked!(shift_left),
        BinaryOp::ShiftRight => checked!(shift_right),
        BinaryOp::BitAnd => integer(move |frame| a(frame) & b(frame)),
        BinaryOp::BitXor => integer(move |frame| a(frame) ^ b(frame)),
        BinaryOp::BitOr => integer(move |frame| a(frame) | b(frame)),
        _ => comparison(op, a, b),
    }
}

#[inline]
fn multiply(a: i128, b: i128) -> Option<i128> {
    // The check for overflow is slow in 128 bits, and two factors of 63 bits do not need it.
    if (a | b) >> 63 == 0 {
        Some(a * b)
    } else {
        a.checked_mul(b)
    }
}

/// Unlike `checked_shl`, this also refuses a shift that loses bits or changes the sign.
#[inline]
fn shift_left(value: i128, by: i128) -> Option<i128> {
    let shifted = value.checked_shl(by.try_into().ok()?)?;
    (shifted >> by == value).then_some(shifted)
}

#[inline]
fn shift_right(value: i128, by: i128) -> Option<i128> {
    value.checked_shr(by.try_into().ok()?)
}

fn on_reals(op: BinaryOp, a: Code<f64>, b: Code<f64>, span: Span) -> Result<Term, Diagnostic> {
    use BinaryOp::*;
    Ok(match op {
        Add => real(move |frame| a(frame) + b(frame)),
        Subtract => real(move |frame| a(frame) - b(frame)),
        Multiply => real(move |frame| a(frame) * b(frame)),
        Divide => real(move |frame| match (a(frame), b(frame)) {
            (_, 0.0) => frame.fail(span, DIVISION_BY_ZERO),
            (a, b) => a / b,
        }),
        Remainder | ShiftLeft | ShiftRight | BitAnd | BitXor | BitOr => {
            return Err(needs_integers(span));
        }
        _ => comparison(op, a, b),
    })
}
