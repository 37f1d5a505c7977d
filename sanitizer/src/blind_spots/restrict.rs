//! Finds the calls that may break the promise of a `restrict` parameter.

use super::pointers::callees;
use super::punning::Classes;
use clc::tree::{Expr, Function, Stmt, Unit};

/// The calls of such a function that may reach one object in two ways.
pub fn given_twice(unit: &Unit, body: &Stmt, classes: &Classes) -> Vec<usize> {
    let is_meant = |call: &&Expr| {
        callees(unit, call)
            .iter()
            .any(|own| has_restrict(unit, own))
            && classes.may_overlap(&call.operands())
    };
    let calls = body.expressions().filter(is_meant);
    calls.map(|call| call.at).collect()
}

/// The tree's types have no qualifiers, so a `typedef` with the word counts for every function.
fn has_restrict(unit: &Unit, function: &Function) -> bool {
    let outside = unit.declarations.iter().map(|own| own.tokens.clone());
    let mut tokens = outside.chain([function.signature.tokens.clone()]).flatten();
    tokens.any(|at| unit.tokens[at].text.trim_matches('_') == "restrict")
}
