//! Compiles OpenCL's integer functions and conversions, whose results depend on a type.

use super::term::{Code, Frame, MAX_OPERANDS, Term, integer, real};
use super::unsigned::Typed;
use super::{Value, nan};
use itertools::Itertools;
use kernlit_builtins::{Conversion, IntegerFunction, Role};
use kernlit_parser::{Diagnostic, Scalar, Span};

/// An argument without a type takes that of the others, and must fit it.
pub(super) fn call(
    function: &'static IntegerFunction,
    arguments: Vec<Typed>,
    span: Span,
) -> Result<Typed, Diagnostic> {
    let (name, scalar) = (function.name, type_of_call(function, &arguments, span)?);
    let has_suffix = arguments.iter().any(|argument| argument.ty.has_suffix);
    let parameters = function
        .parameters
        .iter()
        .map(|role| role.scalar(scalar, 1));
    let pairs = arguments.into_iter().zip(parameters);
    let all = Vec::from_iter(pairs.map(|(argument, ty)| passed(argument, ty, name, span)));
    let term = integer(move |frame| {
        let mut values = [0; MAX_OPERANDS];
        for (value, argument) in values.iter_mut().zip(&all) {
            *value = argument(frame);
        }
        let values = &values[..all.len()];
        function.apply(scalar, values).unwrap_or_else(|| {
            let (values, ty) = (values.iter().join(", "), scalar.name());
            frame.fail(
                span,
                format!("OpenCL does not define `{name}({values})` for {ty}"),
            )
        })
    });
    let mut result = Typed::declared(term, function.result.scalar(scalar, 1));
    result.ty.has_suffix = has_suffix;
    Ok(result)
}

fn type_of_call(
    function: &IntegerFunction,
    arguments: &[Typed],
    span: Span,
) -> Result<Scalar, Diagnostic> {
    let name = function.name;
    let mistake = |problem: String| {
        let help = "cast it to the type that the kernel has, as in `(uint)x`";
        Diagnostic::new(span, format!("`{name}` {problem}")).help(help)
    };
    if arguments
        .iter()
        .any(|own| matches!(own.term, Term::Real(_)))
    {
        return Err(mistake("takes integers, but an argument is a float".into()));
    }
    let pairs = arguments.iter().zip(function.parameters);
    let deciding = pairs.filter(|(_, role)| **role != Role::Unsigned);
    let mut types = deciding.filter_map(|(argument, _)| argument.ty.declared.scalar());
    match types.all_equal_value() {
        Ok(scalar) if function.types.contains(&scalar) => Ok(scalar),
        Ok(scalar) => Err(mistake(format!("takes no {}", scalar.name()))),
        Err(None) => Err(mistake(
            "needs the type of its argument, which has none".into(),
        )),
        Err(Some((a, b))) => {
            let (a, b) = (a.name(), b.name());
            Err(mistake(format!("takes one type, but is given {a} and {b}")))
        }
    }
}

/// The argument as a parameter of the type `ty`. Exact arithmetic may have left its own type, and
/// then an unsigned one wraps, as it does in the kernel.
fn passed(argument: Typed, ty: Scalar, name: &'static str, span: Span) -> Code<i128> {
    let wraps = !ty.is_signed() && argument.ty.declared.scalar() == Some(ty);
    let code = argument.term.into_whole(span);
    Box::new(move |frame| match code(frame) {
        value if ty.range().contains(&value) => value,
        value if wraps => ty.bits_of_integer(value).into(),
        value => {
            let message = format!(
                "overflow: `{name}` is given {value}, which is no {}",
                ty.name()
            );
            frame.fail(span, message)
        }
    })
}

pub(super) fn convert(conversion: Conversion, operand: Term, span: Span) -> Term {
    let to = conversion.to;
    let bits = move |frame: &mut Frame| match operand.value(frame) {
        Value::Integer(value) => conversion.of_integer(value),
        Value::Real(value) if value.is_nan() && to.is_float() => nan::narrowed(value, to),
        Value::Real(value) => conversion.of_real(value).unwrap_or_else(|| {
            let message = format!("overflow: {value:?} does not fit in {}", to.name());
            frame.fail(span, message)
        }),
    };
    match to.is_float() {
        true => real(move |frame| to.real(bits(frame))),
        false => integer(move |frame| to.integer(bits(frame))),
    }
}
