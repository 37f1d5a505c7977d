//! What each function computes in the exact evaluator.
//!
//! A function works on doubles, unless it has an exact meaning for integers and is given only
//! those.

use super::mixed;
use super::operators::{DIVISION_BY_ZERO, overflow};
use super::term::{Code, Frame, Term, integer, real};
use super::unsigned::{self, Typed};
use crate::common::primes;
use kernlit_parser::{BinaryOp, Diagnostic, Function, IntegerType, Scalar, Span};

/// What a function makes of doubles, by the number of its arguments.
pub(super) enum OnReals {
    One(fn(f64) -> f64),
    Two(fn(f64, f64) -> f64),
    Three(fn(f64, f64, f64) -> f64),
}

/// `None` for a function that takes only whole numbers.
pub(super) fn on_reals(function: Function) -> Option<OnReals> {
    use Function::*;
    use OnReals::{One, Three, Two};
    Some(match function {
        Abs | Fabs => One(f64::abs),
        Floor => One(f64::floor),
        Ceil => One(f64::ceil),
        Sqrt => One(f64::sqrt),
        Exp => One(f64::exp),
        Log => One(f64::ln),
        Sin => One(f64::sin),
        Cos => One(f64::cos),
        Tan => One(libm::tan),
        Asin => One(libm::asin),
        Acos => One(libm::acos),
        Atan => One(libm::atan),
        Sinh => One(libm::sinh),
        Cosh => One(libm::cosh),
        Tanh => One(libm::tanh),
        Asinh => One(libm::asinh),
        Acosh => One(libm::acosh),
        Atanh => One(libm::atanh),
        Exp2 => One(libm::exp2),
        Exp10 => One(libm::exp10),
        Expm1 => One(libm::expm1),
        Log2 => One(libm::log2),
        Log10 => One(libm::log10),
        Log1p => One(libm::log1p),
        Cbrt => One(libm::cbrt),
        Erf => One(libm::erf),
        Erfc => One(libm::erfc),
        Tgamma => One(libm::tgamma),
        Lgamma => One(libm::lgamma),
        Trunc => One(libm::trunc),
        Round | Lround => One(libm::round),
        Rint | Nearbyint | Lrint => One(libm::rint),
        Logb | Ilogb => One(logb),
        Rsqrt => One(|x| 1.0 / x.sqrt()),
        Sign => One(sign),
        Isnan => One(|x| x.is_nan().into()),
        Isinf => One(|x| x.is_infinite().into()),
        Isfinite => One(|x| x.is_finite().into()),
        Signbit => One(|x| x.is_sign_negative().into()),
        Min | Fmin => Two(f64::min),
        Max | Fmax => Two(f64::max),
        Pow => Two(f64::powf),
        Atan2 => Two(libm::atan2),
        Hypot => Two(libm::hypot),
        Fmod => Two(libm::fmod),
        Remainder => Two(libm::remainder),
        Copysign => Two(libm::copysign),
        Fdim => Two(libm::fdim),
        Nextafter => Two(libm::nextafter),
        Ldexp | Scalbn => Two(|x, exponent| libm::scalbn(x, exponent as i32)),
        Fma => Three(libm::fma),
        Clamp => Three(|x, low, high| x.max(low).min(high)),
        Mix => Three(|x, y, share| x + (y - x) * share),
        RoundUp | NextPrime | Popcount => return None,
    })
}

/// Whether the result is an integer even for doubles, as it is in C.
pub(super) fn gives_integer(function: Function) -> bool {
    use Function::*;
    matches!(
        function,
        Ilogb | Lround | Lrint | Isnan | Isinf | Isfinite | Signbit
    )
}

/// Whether the result is an integer if all of the arguments are.
pub(super) fn keeps_integers(function: Function) -> bool {
    use Function::*;
    matches!(
        function,
        Min | Max | Clamp | Abs | Sign | Floor | Ceil | Trunc | Round | Rint | Nearbyint
    )
}

/// Compiles a call. The parser has checked that `function` takes this many arguments.
pub(super) fn call(
    function: Function,
    arguments: Vec<Typed>,
    span: Span,
) -> Result<Typed, Diagnostic> {
    let types = arguments.iter().map(|argument| argument.ty);
    let ty = types.fold(IntegerType::of(Scalar::Int), IntegerType::common);
    let terms = arguments.into_iter().map(|argument| argument.term);
    if !keeps_integers(function) {
        let term = on_terms(function, terms.collect(), span);
        return Ok(match function {
            Function::Popcount => Typed { term, ty },
            _ => Typed::undeclared(term),
        });
    }
    let terms = terms.map(|term| unsigned::converted(term, ty)).collect();
    let term = mixed::apply(terms, |plain| Ok(on_terms(function, plain, span)))?;
    Ok(Typed { term, ty })
}

fn on_terms(function: Function, arguments: Vec<Term>, span: Span) -> Term {
    let are_integers = arguments.iter().all(|it| matches!(it, Term::Integer(_)));
    let is_exact = are_integers && keeps_integers(function);
    let Some(compute) = on_reals(function).filter(|_| !is_exact) else {
        let arguments = arguments.into_iter().map(|term| term.into_whole(span));
        return on_integers(function, arguments.collect(), span);
    };
    let all: Vec<Code<f64>> = arguments.into_iter().map(Term::into_real).collect();
    let term = match compute {
        OnReals::One(compute) => real(move |frame| compute(all[0](frame))),
        OnReals::Two(compute) => real(move |frame| compute(all[0](frame), all[1](frame))),
        OnReals::Three(compute) => {
            real(move |frame| compute(all[0](frame), all[1](frame), all[2](frame)))
        }
    };
    match gives_integer(function) {
        true => Term::Integer(term.into_whole(span)),
        false => term,
    }
}

fn on_integers(function: Function, mut all: Vec<Code<i128>>, span: Span) -> Term {
    let first = all.remove(0);
    match function {
        Function::Min => integer(move |frame| first(frame).min(all[0](frame))),
        Function::Max => integer(move |frame| first(frame).max(all[0](frame))),
        Function::Clamp => integer(move |frame| first(frame).max(all[0](frame)).min(all[1](frame))),
        Function::RoundUp => {
            integer(move |frame| round_up(first(frame), all[0](frame), frame, span))
        }
        Function::Sign => integer(move |frame| first(frame).signum()),
        Function::Abs => integer(move |frame| match first(frame).checked_abs() {
            Some(magnitude) => magnitude,
            None => overflow(BinaryOp::Subtract, frame, span),
        }),
        Function::NextPrime => integer(move |frame| match primes::next_prime(first(frame)) {
            Some(prime) => prime,
            None => frame.fail(span, "overflow: `next_prime` works below 2^64"),
        }),
        Function::Popcount => integer(move |frame| match first(frame) {
            ..0 => frame.fail(
                span,
                "a negative number has no width; cast it, as in `(uint)x`",
            ),
            bits => bits.count_ones().into(),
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

fn logb(x: f64) -> f64 {
    match x.abs() {
        0.0 => f64::NEG_INFINITY,
        size if size.is_finite() => libm::ilogb(x).into(),
        size => size,
    }
}

/// As OpenCL C has it: a zero keeps its sign, and a NaN gives zero.
fn sign(x: f64) -> f64 {
    match x {
        _ if x.is_nan() => 0.0,
        0.0 => x,
        _ => x.signum(),
    }
}
