//! Finds the expressions whose value depends on the order in which their operands are evaluated.

use super::pointers::{origins, origins_of_object, whole_variable};
use clc::tree::{BinaryOperator, Expr, ExprKind, Stmt, Unit, VariableId};
use std::collections::HashSet;

/// The names of the functions that may write through a pointer.
pub type Writers<'a> = HashSet<&'a str>;

/// The variables that an expression uses. A pointer also stands for what it points to.
#[derive(Default)]
struct Effects {
    used: HashSet<VariableId>,
    /// Through a pointer to it, or by a function.
    changed_indirectly: HashSet<VariableId>,
    assigned: HashSet<VariableId>,
}

impl Effects {
    fn disturbs(&self, other: &Effects) -> bool {
        !(self.assigned.is_disjoint(&other.used)
            && self.changed_indirectly.is_disjoint(&other.used))
    }
}

pub fn writers(unit: &Unit) -> Writers<'_> {
    let called = unit.calls.iter().map(|call| &*call.name);
    let mut direct = Writers::from_iter(called.filter(|name| {
        ["atom_", "atomic_", "vstore"]
            .iter()
            .any(|start| name.starts_with(start))
    }));
    for function in &unit.functions {
        let mut all = function.body.iter().flat_map(Stmt::expressions);
        if all.any(|expr| target_of(expr).is_some_and(|own| whole_variable(own).is_none())) {
            direct.insert(&function.name);
        }
    }
    let names = unit.functions.iter().map(|own| &*own.name);
    let reaches_one =
        |name: &&str| (unit.reached_from([*name]).iter()).any(|own| direct.contains(own));
    let indirect = Vec::from_iter(names.filter(reaches_one));
    direct.extend(indirect);
    direct
}

/// The operators of all such expressions in `body`.
pub fn conflicts(unit: &Unit, body: &Stmt, writers: &Writers) -> Vec<usize> {
    let mut search = Search {
        unit,
        writers,
        found: Vec::new(),
    };
    for statement in super::lifetimes::with_loop_starts(body) {
        for expr in statement.parts().0 {
            search.effects(expr);
        }
    }
    search.found
}

fn target_of(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Assignment(_, target, _) | ExprKind::Step(_, target) => Some(target),
        _ => None,
    }
}

struct Search<'a> {
    unit: &'a Unit,
    writers: &'a Writers<'a>,
    found: Vec<usize>,
}

impl Search<'_> {
    fn effects(&mut self, expr: &Expr) -> Effects {
        use BinaryOperator::{And, Comma, Or};
        use ExprKind::*;
        let mut all = Effects::default();
        let operands = expr.vector_items().unwrap_or_else(|| expr.operands());
        for operand in operands {
            let own = self.effects(operand);
            let is_conflict = match &expr.kind {
                Binary(Comma | And | Or, ..) | Conditional { .. } | Generic(_) => false,
                // The store follows all calls, so `x = f(&x)` and `p[i] = f(p)` are defined.
                Assignment(None, ..) => {
                    !(own.assigned.is_disjoint(&all.used) && all.assigned.is_disjoint(&own.used))
                }
                _ => own.disturbs(&all) || all.disturbs(&own),
            };
            if is_conflict {
                self.found.push(expr.at);
            }
            all.used.extend(own.used);
            all.changed_indirectly.extend(own.changed_indirectly);
            all.assigned.extend(own.assigned);
        }
        let variables =
            |origins: Vec<&Expr>| Vec::from_iter(origins.into_iter().filter_map(Expr::variable));
        all.used.extend(expr.variable());
        if let Some(target) = target_of(expr) {
            match target.variable() {
                Some(id) => all.assigned.extend([id]),
                None => (all.changed_indirectly).extend(variables(origins_of_object(target))),
            }
        }
        if let Call { site, arguments } = &expr.kind
            && self.writers.contains(&*self.unit.calls[*site].name)
        {
            let given = arguments.iter().flat_map(|given| variables(origins(given)));
            all.changed_indirectly.extend(given);
        }
        all
    }
}
