//! What each function computes in the exact evaluator.
//!
//! A function works on doubles, unless it has an exact meaning for integers and is given only
//! those.

use super::operators::{DIVISION_BY_ZERO, overflow};
use super::term::{Code, Frame, MAX_OPERANDS, Term, integer, real};
use super::unsigned::{self, Typed};
use super::{integers, mixed};
use crate::common::primes;
use itertools::Itertools;
use kernlit_builtins::{Meaning, RealFunction, Role};
use kernlit_parser::{
    BinaryOp, Declared, Diagnostic, Function, FunctionKind, IntegerType, Scalar, Span,
};

/// `None` for a function that takes only whole numbers.
pub(super) fn on_reals(function: Function) -> Option<Meaning<f64>> {
    let FunctionKind::Real(row) = function.kind else {
        return None;
    };
    // The host has these faster than the table, and blessed outputs follow inputs made with them.
    Some(match row.name {
        "exp" => Meaning::One(f64::exp),
        "log" => Meaning::One(f64::ln),
        "sin" => Meaning::One(f64::sin),
        "cos" => Meaning::One(f64::cos),
        "pow" => Meaning::Two(f64::powf),
        _ => row.fast,
    })
}

/// Whether the result is an integer even for doubles, as it is in C.
pub(super) fn gives_integer(function: Function) -> bool {
    matches!(function.name, "lround" | "lrint")
        || matches!(function.kind, FunctionKind::Real(row) if row.result != Role::Same)
}

/// Whether the result is an integer if all of the arguments are.
pub(super) fn keeps_integers(function: Function) -> bool {
    let rounds = matches!(
        function.name,
        "floor" | "ceil" | "trunc" | "round" | "rint" | "nearbyint"
    );
    rounds || matches!(function.name, "min" | "max" | "clamp" | "abs" | "sign")
}

/// Whether some floats are a fault as its arguments. `mix` and `clamp` have a plain value even where
/// OpenCL leaves them open.
pub(super) fn has_domain(function: Function) -> bool {
    matches!(function.name, "smoothstep" | "pown" | "rootn")
}

/// Compiles a call. The parser has checked that `function` takes this many arguments.
pub(super) fn call(
    function: Function,
    arguments: Vec<Typed>,
    span: Span,
) -> Result<Typed, Diagnostic> {
    if let FunctionKind::Integer(row) = function.kind {
        return integers::call(row, arguments, span);
    }
    let ty = type_of_result(function, &arguments);
    let terms = arguments.into_iter().map(|argument| argument.term);
    if !keeps_integers(function) {
        let term = on_terms(function, terms.collect(), span);
        return Ok(match function.kind {
            FunctionKind::Popcount => Typed { term, ty },
            _ => Typed::undeclared(term),
        });
    }
    let terms = terms.map(|term| unsigned::converted(term, ty)).collect();
    let term = mixed::apply(terms, |plain| Ok(on_terms(function, plain, span)))?;
    Ok(Typed { term, ty })
}

/// Unlike an operator, a function of OpenCL does not promote its arguments.
fn type_of_result(function: Function, arguments: &[Typed]) -> IntegerType {
    let types = arguments.iter().map(|argument| argument.ty);
    let common = types.clone().reduce(IntegerType::common);
    let mut ty = common.unwrap_or(IntegerType::of(Scalar::Int));
    let shared = types
        .filter_map(|own| own.declared.scalar())
        .all_equal_value();
    if let (Declared::As(_), Ok(scalar)) = (ty.declared, shared) {
        let role = if function.name == "abs" {
            Role::Unsigned
        } else {
            Role::Same
        };
        ty.declared = Declared::As(role.scalar(scalar, 1));
    }
    ty
}

fn on_terms(function: Function, arguments: Vec<Term>, span: Span) -> Term {
    let are_integers = arguments.iter().all(|it| matches!(it, Term::Integer(_)));
    let is_exact = are_integers && keeps_integers(function);
    let Some(compute) = on_reals(function).filter(|_| !is_exact) else {
        let arguments = arguments.into_iter().map(|term| term.into_whole(span));
        return on_integers(function, arguments.collect(), span);
    };
    let all: Vec<Code<f64>> = arguments.into_iter().map(Term::into_real).collect();
    let term = match (compute, function.kind) {
        (_, FunctionKind::Real(row)) if has_domain(function) => within_domain(row, all, span),
        (Meaning::One(compute), _) => real(move |frame| compute(all[0](frame))),
        (Meaning::Two(compute), _) => real(move |frame| compute(all[0](frame), all[1](frame))),
        (Meaning::Three(compute), _) => {
            real(move |frame| compute(all[0](frame), all[1](frame), all[2](frame)))
        }
    };
    match gives_integer(function) {
        true => Term::Integer(term.into_whole(span)),
        false => term,
    }
}

fn within_domain(row: &'static RealFunction, all: Vec<Code<f64>>, span: Span) -> Term {
    real(move |frame| {
        let mut values = [0.0; MAX_OPERANDS];
        for (value, argument) in values.iter_mut().zip(&all) {
            *value = argument(frame);
        }
        let values = &values[..all.len()];
        let mut pairs = values.iter().zip(row.parameters);
        if row.is_defined(values) && pairs.all(|(x, role)| *role != Role::Int || x.fract() == 0.0) {
            return row.fast.apply(values);
        }
        let (name, values) = (row.name, values.iter().format(", "));
        frame.fail(span, format!("OpenCL does not define `{name}({values:?})`"))
    })
}

fn on_integers(function: Function, mut all: Vec<Code<i128>>, span: Span) -> Term {
    let first = all.remove(0);
    match (function.kind, function.name) {
        (FunctionKind::RoundUp, _) => {
            integer(move |frame| round_up(first(frame), all[0](frame), frame, span))
        }
        (FunctionKind::NextPrime, _) => {
            integer(move |frame| match primes::next_prime(first(frame)) {
                Some(prime) => prime,
                None => frame.fail(span, "overflow: `next_prime` works below 2^64"),
            })
        }
        (FunctionKind::Popcount, _) => integer(move |frame| match first(frame) {
            ..0 => frame.fail(
                span,
                "a negative number has no width; cast it, as in `(uint)x`",
            ),
            bits => bits.count_ones().into(),
        }),
        (_, "min") => integer(move |frame| first(frame).min(all[0](frame))),
        (_, "max") => integer(move |frame| first(frame).max(all[0](frame))),
        (_, "clamp") => integer(move |frame| first(frame).max(all[0](frame)).min(all[1](frame))),
        (_, "sign") => integer(move |frame| first(frame).signum()),
        (_, "abs") => integer(move |frame| match first(frame).checked_abs() {
            Some(magnitude) => magnitude,
            None => overflow(BinaryOp::Subtract, frame, span),
        }),
        // The others round, and an integer is round already.
        _ => Term::Integer(first),
    }
}

/// The least multiple of `multiple` that is not below `value`.
#[inline]
fn round_up(value: i128, multiple: i128, frame: &mut Frame, span: Span) -> i128 {
    if multiple == 0 {
        return frame.fail(span, DIVISION_BY_ZERO);
    }
    if multiple < 0 {
        return frame.fail(span, "`round_up` needs a multiple above zero");
    }
    let missing = (multiple - value.rem_euclid(multiple)) % multiple;
    match value.checked_add(missing) {
        Some(rounded) => rounded,
        None => overflow(BinaryOp::Add, frame, span),
    }
}
