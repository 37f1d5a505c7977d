//! Finds the reads of a compare-and-swap loop.
//!
//! OpenCL 1 has no atomic load, so such a loop reads plainly what it then swaps. That read counts
//! as atomic. It goes through the swap's pointer or a copy of it, before the swap or in its loop.

use super::Rewriter;
use super::built_ins::BuiltIn;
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
        let (mut polls, mut copies) = (Polls::default(), Vec::new());
        self.find_swaps(body, None, &mut polls, &mut copies);
        // One pass backwards reaches each original, and one forwards all of its copies.
        for &[copy, original] in copies.iter().rev().chain(&copies) {
            if let Some(&end) = polls.0.get(&copy).max(polls.0.get(&original)) {
                polls.add(copy, end);
                polls.add(original, end);
            }
        }
        polls
    }

    /// `copies` gets each pointer variable with the one that it is initialized from.
    fn find_swaps(
        &self,
        statement: &Stmt,
        mut end_of_loop: Option<usize>,
        polls: &mut Polls,
        copies: &mut Vec<[VariableId; 2]>,
    ) {
        match &statement.kind {
            StmtKind::Loop(_) => end_of_loop = Some(statement.tokens.end),
            StmtKind::Declaration(all) => {
                let pointers = all.iter().filter(|it| {
                    let variable = self.unit.variable(it.variable);
                    variable.ty.is_pointer()
                });
                copies.extend(
                    pointers.filter_map(|it| Some([it.variable, root(it.values.first()?)?])),
                );
            }
            _ => {}
        }
        let (mut expressions, mut statements) = statement.parts();
        while let Some(expr) = expressions.pop() {
            if let Some(variable) = self.swapped_by(expr) {
                polls.add(variable, end_of_loop.unwrap_or(expr.tokens.end));
            }
            if let ExprKind::Statements(inner) = &expr.kind {
                statements.extend(inner);
            }
            expressions.extend(expr.operands());
        }
        for inner in statements {
            self.find_swaps(inner, end_of_loop, polls, copies);
        }
    }

    fn swapped_by(&self, expr: &Expr) -> Option<VariableId> {
        let ExprKind::Call { site, arguments } = &expr.kind else {
            return None;
        };
        let callee = self.survey.callee(&self.unit.calls[*site]);
        let swaps = matches!(callee, Callee::BuiltIn(it) if BuiltIn::compares_and_swaps(it));
        root(arguments.first().filter(|_| swaps)?)
    }
}

/// The variable that a pointer or an lvalue starts from.
fn root(expr: &Expr) -> Option<VariableId> {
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
