//! What each operator and function computes.

use super::{Code, Frame, Term, integer, primes, real};
use kernlit_parser::{BinaryOp, Diagnostic, Function, Scalar, Span, UnaryOp};

const DIVISION_BY_ZERO: &str = "division by zero";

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

/// C leaves a conversion undefined when the value does not fit an integer type, so here it is a fault.
#[inline]
pub(super) fn convert_real(value: f64, scalar: Scalar, frame: &mut Frame, span: Span) -> u64 {
    if scalar.is_float() {
        return scalar.bits_of_real(value);
    }
    let whole = if value.abs() < 9e18 {
        i128::from(value as i64)
    } else {
        value as i128
    };
    if value.is_nan() || !scalar.range().contains(&whole) {
        return frame.fail(
            span,
            format!("overflow: {value:?} does not fit in {}", scalar.name()),
        );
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
        (UnaryOp::Negate, Term::Integer(a)) => integer(move |frame| {
            a(frame)
                .checked_neg()
                .unwrap_or_else(|| overflow(BinaryOp::Subtract, frame, span))
        }),
        (UnaryOp::Negate, Term::Real(a)) => real(move |frame| -a(frame)),
        (UnaryOp::Not, operand) => {
            let holds = operand.into_truth();
            integer(move |frame| (holds(frame) == 0).into())
        }
        (UnaryOp::Complement, Term::Integer(a)) => integer(move |frame| !a(frame)),
        (UnaryOp::Complement, Term::Real(_)) => return Err(needs_integers(span)),
        (UnaryOp::Cast(to), operand) => {
            let bits: Code<u64> = match operand {
                Term::Integer(a) => Box::new(move |frame| to.bits_of_integer(a(frame))),
                Term::Real(a) => Box::new(move |frame| convert_real(a(frame), to, frame, span)),
            };
            if to.is_float() {
                real(move |frame| to.real(bits(frame)))
            } else {
                integer(move |frame| to.integer(bits(frame)))
            }
        }
    })
}

pub(super) fn binary(
    op: BinaryOp,
    left: Term,
    right: Term,
    span: Span,
) -> Result<Term, Diagnostic> {
    match (op, left, right) {
        (BinaryOp::And | BinaryOp::Or, left, right) => {
            let (a, b, decisive) = (left.into_truth(), right.into_truth(), op == BinaryOp::Or);
            Ok(integer(move |frame| {
                if (a(frame) != 0) == decisive {
                    decisive
                } else {
                    b(frame) != 0
                }
                .into()
            }))
        }
        (_, Term::Integer(a), Term::Integer(b)) => Ok(on_integers(op, a, b, span)),
        (_, left, right) => on_reals(op, left.into_real(), right.into_real(), span),
    }
}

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
    macro_rules! checked {
        ($compute:expr) => {
            integer(move |frame| {
                $compute(a(frame), b(frame)).unwrap_or_else(|| overflow(op, frame, span))
            })
        };
    }
    // Division in 32 bits is many times faster than in 128.
    macro_rules! division {
        ($method:ident) => {
            integer(move |frame| match (a(frame), b(frame)) {
                (_, 0) => frame.fail(span, DIVISION_BY_ZERO),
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
        BinaryOp::Multiply => {
            checked!(|a: i128, b: i128| if (a | b) >> 63 == 0 {
                Some(a * b)
            } else {
                a.checked_mul(b)
            })
        }
        BinaryOp::Divide => division!(checked_div),
        BinaryOp::Remainder => division!(checked_rem),
        BinaryOp::ShiftLeft => {
            checked!(|a: i128, b: i128| a
                .checked_shl(b.try_into().ok()?)
                .filter(|shifted| shifted >> b == a))
        }
        BinaryOp::ShiftRight => checked!(|a: i128, b: i128| a.checked_shr(b.try_into().ok()?)),
        BinaryOp::BitAnd => integer(move |frame| a(frame) & b(frame)),
        BinaryOp::BitXor => integer(move |frame| a(frame) ^ b(frame)),
        BinaryOp::BitOr => integer(move |frame| a(frame) | b(frame)),
        _ => comparison(op, a, b),
    }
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

/// The parser has checked the number of arguments.
pub(super) fn call(function: Function, mut arguments: Vec<Term>, span: Span) -> Term {
    let first = arguments.remove(0);
    match arguments.pop() {
        Some(second) => call_with_two(function, first, second, span),
        None => call_with_one(function, first, span),
    }
}

fn call_with_one(function: Function, argument: Term, span: Span) -> Term {
    match (function, argument) {
        (Function::Floor | Function::Ceil, whole @ Term::Integer(_)) => whole,
        (Function::Abs, Term::Integer(a)) => integer(move |frame| {
            a(frame)
                .checked_abs()
                .unwrap_or_else(|| overflow(BinaryOp::Subtract, frame, span))
        }),
        (Function::NextPrime, argument) => {
            let a = argument.into_whole(span);
            integer(move |frame| {
                primes::next_prime(a(frame))
                    .unwrap_or_else(|| frame.fail(span, "overflow: `next_prime` works below 2^64"))
            })
        }
        (_, argument) => {
            let compute = real_function(function);
            let a = argument.into_real();
            real(move |frame| compute(a(frame)))
        }
    }
}

fn call_with_two(function: Function, first: Term, second: Term, span: Span) -> Term {
    match (function, first, second) {
        (Function::Min, Term::Integer(a), Term::Integer(b)) => {
            integer(move |frame| a(frame).min(b(frame)))
        }
        (Function::Max, Term::Integer(a), Term::Integer(b)) => {
            integer(move |frame| a(frame).max(b(frame)))
        }
        (Function::RoundUp, first, second) => {
            let (a, b) = (first.into_whole(span), second.into_whole(span));
            integer(move |frame| match (a(frame), b(frame)) {
                (_, 0) => frame.fail(span, DIVISION_BY_ZERO),
                (_, ..0) => frame.fail(span, "`round_up` needs a multiple above zero"),
                (a, b) => a
                    .checked_add((b - a.rem_euclid(b)) % b)
                    .unwrap_or_else(|| overflow(BinaryOp::Add, frame, span)),
            })
        }
        (_, first, second) => {
            let compute = real_pair_function(function);
            let (a, b) = (first.into_real(), second.into_real());
            real(move |frame| compute(a(frame), b(frame)))
        }
    }
}

pub(super) fn real_function(function: Function) -> fn(f64) -> f64 {
    match function {
        Function::Abs => f64::abs,
        Function::Floor => f64::floor,
        Function::Ceil => f64::ceil,
        Function::Sqrt => f64::sqrt,
        Function::Exp => f64::exp,
        Function::Log => f64::ln,
        Function::Sin => f64::sin,
        _ => f64::cos,
    }
}

pub(super) fn real_pair_function(function: Function) -> fn(f64, f64) -> f64 {
    match function {
        Function::Min => f64::min,
        Function::Max => f64::max,
        _ => f64::powf,
    }
}
