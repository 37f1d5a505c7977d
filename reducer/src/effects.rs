//! Tells what an expression changes, apart from giving its value.

use clc::tree::{BinaryOperator, CallSite, Expr, ExprKind, StmtKind, Unit, VariableId};
use rustc_hash::FxHashMap;

/// A built-in function with one of these in its name has an effect, though it takes no pointer.
const ACTIVE_BUILT_INS: [&str; 4] = ["barrier", "fence", "write_image", "printf"];

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// It writes this variable, or a part of it.
    Sets(VariableId),
    /// It writes where this pointer points.
    StoresThrough(VariableId),
    Other,
}

pub struct Effects<'a> {
    unit: &'a Unit,
    /// For each function of the program, whether a call of it has an effect.
    is_active: FxHashMap<&'a str, bool>,
}

impl<'a> Effects<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        // A function that is called before it is defined counts as having one.
        let is_active = unit.functions.iter().map(|own| (&*own.name, true));
        let mut effects = Effects {
            unit,
            is_active: is_active.collect(),
        };
        for function in unit.functions.iter().filter(|own| !own.is_overloadable) {
            let Some(body) = &function.body else { continue };
            let is_outward = |effect| match effect {
                Effect::Sets(id) => !unit.variable(id).is_automatic,
                _ => true,
            };
            let mut all = body.expressions().filter_map(|expr| effects.own(expr));
            let is_active = all.any(is_outward)
                || (body.statements()).any(|own| matches!(own.kind, StmtKind::Assembly));
            drop(all);
            effects.is_active.insert(&function.name, is_active);
        }
        effects
    }

    /// The effect of its own operator.
    pub fn own(&self, expr: &Expr) -> Option<Effect> {
        match &expr.kind {
            ExprKind::Assignment(_, target, _) | ExprKind::Step(_, target) => Some(written(target)),
            ExprKind::Call { site, .. } => {
                (self.has_effect(&self.unit.calls[*site])).then_some(Effect::Other)
            }
            ExprKind::Statements(_) => Some(Effect::Other),
            _ => None,
        }
    }

    /// Those of its operands too.
    pub fn all(&self, expr: &Expr) -> Vec<Effect> {
        let inner = expr.operands().into_iter().flat_map(|part| self.all(part));
        inner.chain(self.own(expr)).collect()
    }

    fn has_effect(&self, call: &CallSite) -> bool {
        let takes_pointer = call.arguments.iter().any(|given| given.target().is_some());
        let of_built_in = || {
            ACTIVE_BUILT_INS.iter().any(|part| call.name.contains(part))
                || takes_pointer && !call.name.starts_with("vload")
        };
        (self.is_active.get(&*call.name).copied()).unwrap_or_else(of_built_in)
    }
}

/// The effect of an assignment to `target`.
fn written(target: &Expr) -> Effect {
    match &target.kind {
        ExprKind::Variable(id) => Effect::Sets(*id),
        ExprKind::Parenthesized(whole) | ExprKind::Member(whole) => written(whole),
        ExprKind::Subscript { base, .. } | ExprKind::Arrow(base) | ExprKind::Dereference(base) => {
            match base.ty.is_pointer() {
                true => stored_through(base),
                false => written(base),
            }
        }
        _ => Effect::Other,
    }
}

fn stored_through(pointer: &Expr) -> Effect {
    match &pointer.without_parentheses().kind {
        ExprKind::Variable(id) => Effect::StoresThrough(*id),
        ExprKind::Binary(BinaryOperator::Add, left, _) if left.ty.is_pointer() => {
            stored_through(left)
        }
        _ => Effect::Other,
    }
}
