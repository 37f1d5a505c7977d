//! Adds to an output's wrong values the inputs that their formula read.
//!
//! The inputs are worked out again for this, so that a case which passes keeps nothing for it.

use super::scope::Scope;
use super::{CasePlan, ReadNamed, arguments};
use crate::common::model::{Finding, WrongValues};
use crate::worker::launch::types::Turn;
use crate::worker::values::expression::{PreciseFormula, WatchedFormula};
use kernlit_parser::{Data, Scalar};

impl CasePlan<'_> {
    /// `turn` is the one that gave the `wrong` values, and `read` gives the named buffers as they
    /// were before it. Without those, the values stay as they are.
    pub fn add_inputs_read(&self, wrong: &mut WrongValues, turn: Turn, read: ReadNamed) {
        let _ = self.in_scope(turn, read, |scope| add(&scope, wrong));
    }
}

fn add(scope: &Scope, wrong: &mut WrongValues) -> Result<(), Finding> {
    let index = wrong.parameter.index;
    let Some(argument) = scope.launch.bindings[index].output else {
        return Ok(());
    };
    let Some(Data::Expr(expr)) = argument.contents().map(|contents| &contents.data) else {
        return Ok(());
    };
    let extent = arguments::extent_of(scope, argument)?;
    let site = arguments::site_of(scope.context, argument, index, &extent);
    let formula = WatchedFormula::new(expr, scope, site.components())?;
    for value in wrong.first.iter_mut().chain(&mut wrong.worst) {
        let scalar = extent.layout.scalar(value.component);
        let (bits, inputs) = formula.evaluate(value.component, scalar);
        // A named buffer may have held something else in the run that is reported.
        let is_precisely_expected = || {
            let formula = PreciseFormula::new(expr, scope, Some(site.components()));
            let (at, expected) = (value.component, value.expected_bits);
            formula.is_ok_and(|own| own.values(at..at + 1).all(|it| it.bits(scalar) == expected))
        };
        if bits == value.expected_bits || (scalar == Scalar::Double && is_precisely_expected()) {
            value.inputs = inputs;
        }
    }
    Ok(())
}
