//! Applies an operator or a function to terms that are integers at some indices and floats at others.
//!
//! The operation is compiled once for integers and once for floats, and each evaluation takes the
//! one that suits its operands. So a `long` beside a `float` in a struct never becomes a double.

use super::Value;
use super::term::{Frame, MAX_OPERANDS, Term, integer, mixed, real};
use kernlit_parser::Diagnostic;

/// What `compile` makes of `operands`. It is never given a mixed term.
pub(super) fn apply(
    operands: Vec<Term>,
    compile: impl Fn(Vec<Term>) -> Result<Term, Diagnostic>,
) -> Result<Term, Diagnostic> {
    if !operands.iter().any(|term| matches!(term, Term::Mixed(_))) {
        return compile(operands);
    }
    // One float makes floats of them all.
    if operands.iter().any(|term| matches!(term, Term::Real(_))) {
        let floats = operands.into_iter().map(Term::into_real).map(Term::Real);
        return compile(floats.collect());
    }
    let on_integers = compile((0..operands.len()).map(integer_operand).collect())?;
    // An operator that takes no floats is a fault only where it meets one.
    let on_reals = compile((0..operands.len()).map(real_operand).collect());
    let is_always_integer = matches!(
        (&on_integers, &on_reals),
        (Term::Integer(_), Ok(Term::Integer(_)) | Err(_))
    );
    let code = move |frame: &mut Frame| {
        // An operand may use the frame's operands itself, so they are set only once all are known.
        let mut values = [Value::default(); MAX_OPERANDS];
        for (value, operand) in values.iter_mut().zip(&operands) {
            *value = operand.value(frame);
        }
        frame.operands = values;
        if values
            .iter()
            .all(|value| matches!(value, Value::Integer(_)))
        {
            return on_integers.value(frame);
        }
        match &on_reals {
            Ok(term) => term.value(frame),
            Err(mistake) => frame.fail(mistake.span, &mistake.message),
        }
    };
    Ok(match is_always_integer {
        true => integer(move |frame| code(frame).ceiling()),
        false => mixed(code),
    })
}

fn integer_operand(position: usize) -> Term {
    integer(move |frame| frame.operands[position].ceiling())
}

fn real_operand(position: usize) -> Term {
    real(move |frame| frame.operands[position].real())
}
