//! Finds the reads of a compare-and-swap loop.
//!
//! OpenCL 1 has no atomic load, so such a loop reads plainly what it then swaps. That read counts
//! as atomic. It goes through the swap's pointer or a copy of it, before the swap or in its loop.

use super::Rewriter;
use super::flow::declarations;
use super::survey::Callee;
use clc::tree::{Expr, ExprKind, Stmt, StmtKind, VariableId};
use std::collections::HashMap;

/// For each variable that leads to swapped memory, the token up to which its reads are polls.
#[derive(Default)]
pub struct Polls(HashMap<VariableId, usize>);

impl Polls {
    pub fn include(&self, read: &Expr) -> bool {
        let end = root(read).and_then(|variable| self.0.get(&variable));
        end.is_some_and(|end| read.tokens.start < *end)
    }

    fn add(&mut self, variable: VariableId, end: usize) {
        let known = self.0.entry(variable).or_default();
        *known = end.max(*known);
    }
}

impl Rewriter<'_> {
    pub(super) fn polls_in(&self, body: &Stmt) -> Polls {
        let (mut polls, statements) = (Polls::default(), Vec::from_iter(body.statements()));
        let is_loop = |statement: &&&Stmt| matches!(statement.kind, StmtKind::Loop(_));
        let loops = Vec::from_iter(statements.iter().filter(is_loop).map(|own| &own.tokens));
        for expr in body.expressions() {
            if let Some(variable) = self.swapped_by(expr) {
                let innermost_loop = loops.iter().rfind(|outer| outer.contains(&expr.at));
                polls.add(
                    variable,
                    innermost_loop.map_or(expr.tokens.end, |found| found.end),
                );
            }
        }
        let declared = declarations(body).map(|(_, declared)| declared);
        let pointers = declared.filter(|own| self.unit.variable(own.variable).ty.is_pointer());
        let copies = pointers.filter_map(|own| Some([own.variable, root(own.values.first()?)?]));
        let copies = Vec::from_iter(copies);
        // One pass backwards reaches each original, and one forwards all of its copies.
        for &[copy, original] in copies.iter().rev().chain(&copies) {
            if let Some(&end) = polls.0.get(&copy).max(polls.0.get(&original)) {
                polls.add(copy, end);
                polls.add(original, end);
            }
        }
        polls
    }

    fn swapped_by(&self, expr: &Expr) -> Option<VariableId> {
        let ExprKind::Call { site, arguments } = &expr.kind else {
            return None;
        };
        let callee = self.survey.callee(&self.unit.calls[*site]);
        let swaps = matches!(callee, Callee::BuiltIn(built_in) if built_in.compares_and_swaps());
        root(arguments.first().filter(|_| swaps)?)
    }
}

/// The variable that a pointer or an lvalue starts from.
pub fn root(expr: &Expr) -> Option<VariableId> {
    use ExprKind::*;
    match &expr.kind {
        Variable(id) => Some(*id),
        Parenthesized(inner)
        | Member(inner)
        | Arrow(inner)
        | Dereference(inner)
        | AddressOf(inner)
        | Cast(inner)
        | Subscript { base: inner, .. } => root(inner),
        Binary(_, left, right) => root(if left.ty.has_origin() { left } else { right }),
        _ => None,
    }
}
