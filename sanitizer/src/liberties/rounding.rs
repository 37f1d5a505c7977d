//! Adds up what a program's floats may lose.

use super::floats::{Agreement, Floats, Keeper, flows_in, is_float, is_integer};
use clc::Scalar;
use clc::tree::{Expr, Function, Stmt, StmtKind, Unit};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What the floats of some kernels may lose.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rounding {
    /// The sum of OpenCL's bounds for all operations, with each counted once.
    pub ulps: f64,
    /// How many operations those are.
    pub operations: usize,
    /// The narrowest type that they are known to work in.
    pub scalar: Option<Scalar>,
    /// Whether one of them is a product.
    pub has_products: bool,
    /// Whether an operation may be repeated, as in a loop.
    pub is_repeated: bool,
    /// The largest number that the condition of a loop has.
    pub loop_bound: u64,
    /// The variables that those conditions have.
    pub loop_variables: Vec<String>,
}

/// The token is the first at which a loose value may have its error grow without a bound.
pub fn of(unit: &Unit, functions: &[&Function], are_chained: bool) -> (Rounding, Option<usize>) {
    let mut floats = Floats {
        unit,
        kept: HashMap::new(),
    };
    let bodies = || functions.iter().flat_map(|own| &own.body);
    let expressions = || bodies().flat_map(Stmt::expressions);
    let flows = Vec::from_iter(functions.iter().flat_map(|own| flows_in(unit, own)));
    floats.settle(&flows);
    if are_chained && expressions().any(|expr| floats.is_loose(expr)) {
        let parameters = functions.iter().flat_map(|own| &own.signature.parameters);
        for id in parameters.filter(|id| is_float(&unit.variable(**id).ty.pointee())) {
            floats
                .kept
                .insert(Keeper::Variable(*id), Agreement::Cancelled);
        }
        floats.settle(&flows);
    }

    let mut rounding = Rounding::default();
    expressions().for_each(|expr| floats.count(expr, &mut rounding));
    let has_open_bits = expressions().any(|expr| floats.has_open_bits(expr));
    let sensitive = expressions()
        .filter(|expr| floats.is_sensitive(expr) || (has_open_bits && floats.shows_bits(expr)));
    let truncated = flows.iter().filter(|(keeper, value)| {
        matches!(keeper, Keeper::Variable(id) if is_integer(&unit.variable(*id).ty))
            && floats.is_loose(value)
    });
    let mut found = Vec::from_iter(sensitive.chain(truncated.map(|(_, value)| *value)));
    for statement in bodies().flat_map(Stmt::statements) {
        if let StmtKind::Loop(repeated) = &statement.kind {
            rounding.is_repeated = true;
            found.extend(floats.feedback_in(statement));
            let start = repeated.start.iter().flat_map(|start| start.parts().0);
            for expr in start.chain(&repeated.condition) {
                rounding.note_bounds(unit, expr);
            }
        }
    }
    (rounding, found.iter().map(|expr| expr.at).min())
}

impl Rounding {
    fn note_bounds(&mut self, unit: &Unit, expr: &Expr) {
        if let Some(number) = unit.integer_of(&unit.tokens[expr.tokens.clone()]) {
            self.loop_bound = self.loop_bound.max(number.unsigned_abs());
        }
        let name = expr.variable().map(|id| unit.variable(id).name.to_string());
        self.loop_variables.extend(name);
        for operand in expr.operands() {
            self.note_bounds(unit, operand);
        }
    }
}
