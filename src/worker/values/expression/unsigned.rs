//! Gives operators the arithmetic that a suffix such as `u` asks for.
//!
//! C converts both operands to one type, and an unsigned result wraps. An operation is done in that
//! way if its type [wraps](IntegerType::wraps), and any other stays exact.

use super::term::{Term, integer};
use super::{mixed, operators};
use kernlit_builtins::Conversion;
use kernlit_parser::{BinaryOp, Declared, Diagnostic, IntegerType, Scalar, Span, UnaryOp};

/// A term, with the type that C gives it where it is an integer.
pub(super) struct Typed {
    pub term: Term,
    pub ty: IntegerType,
}

impl Typed {
    /// For what is declared nowhere, such as `i` or a sum. It counts as a `long`, so that the
    /// suffix `u` does not narrow it.
    pub fn undeclared(term: Term) -> Self {
        let mut typed = Typed::declared(term, Scalar::Long);
        typed.ty.declared = Declared::Nowhere;
        typed
    }

    pub fn declared(term: Term, scalar: Scalar) -> Self {
        let ty = IntegerType::of(scalar);
        Typed { term, ty }
    }
}

/// `term`, with its integers converted to `ty` if that wraps.
pub(super) fn converted(term: Term, ty: IntegerType) -> Term {
    if !ty.wraps() {
        return term;
    }
    let mask = i128::from(ty.scalar.mask());
    term.map_integers(move |value| value & mask)
}

pub(super) fn unary(op: UnaryOp, operand: Typed, span: Span) -> Result<Typed, Diagnostic> {
    let term = operators::unary(op, operand.term, span)?;
    Ok(match op {
        UnaryOp::Not => Typed::declared(term, Scalar::Int),
        UnaryOp::Cast(to) | UnaryOp::BitCast(to) | UnaryOp::Convert(Conversion { to, .. }) => {
            let mut cast = Typed::declared(term, to);
            cast.ty.has_suffix = operand.ty.has_suffix;
            cast
        }
        UnaryOp::Plus | UnaryOp::Negate | UnaryOp::Complement => Typed {
            term: converted(term, operand.ty),
            ty: operand.ty.promoted(),
        },
    })
}

pub(super) fn binary(
    op: BinaryOp,
    left: Typed,
    right: Typed,
    span: Span,
) -> Result<Typed, Diagnostic> {
    use BinaryOp::*;
    if matches!(op, And | Or) {
        let term = operators::logical(op, left.term, right.term);
        return Ok(Typed::declared(term, Scalar::Int));
    }
    let mut ty = left.ty.common(right.ty);
    if matches!(op, ShiftLeft | ShiftRight) {
        ty = IntegerType {
            has_suffix: ty.has_suffix,
            ..left.ty.promoted()
        };
    }
    let term = mixed::apply(vec![left.term, right.term], |mut plain| {
        match (plain.remove(0), plain.remove(0)) {
            (left @ Term::Integer(_), right @ Term::Integer(_)) if ty.wraps() => {
                wrapping(op, [left, right].map(|term| converted(term, ty)), ty, span)
            }
            (left, right) => operators::binary(op, left, right, span),
        }
    })?;
    Ok(match op {
        Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual => {
            Typed::declared(term, Scalar::Int)
        }
        _ => Typed { term, ty },
    })
}

/// The operands must have been converted to `ty`.
fn wrapping(
    op: BinaryOp,
    [left, right]: [Term; 2],
    ty: IntegerType,
    span: Span,
) -> Result<Term, Diagnostic> {
    let exact = match (op, left, right) {
        // The product of two `ulong`s may leave 128 bits with a sign.
        (BinaryOp::Multiply, Term::Integer(a), Term::Integer(b)) => {
            integer(move |frame| a(frame).wrapping_mul(b(frame)))
        }
        // OpenCL C takes the count of a shift modulo the type's width.
        (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, left, right) => {
            let width = 8 * ty.scalar.size() as i128;
            operators::binary(op, left, right.map_integers(move |by| by % width), span)?
        }
        (_, left, right) => operators::binary(op, left, right, span)?,
    };
    Ok(converted(exact, ty))
}
