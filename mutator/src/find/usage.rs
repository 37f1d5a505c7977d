//! Tells how a function uses its variables.
//!
//! An initializer gets no mutants if nothing reads its variable, since they would do nothing. Nor
//! does it if the compiler must know the value, as for the length of an array.

use clc::tree::{Declared, Expr, ExprKind, Stmt, StmtKind, Unit, VariableId};
use itertools::Itertools;
use std::collections::HashSet;

pub struct Usage {
    fixed: HashSet<VariableId>,
}

impl Usage {
    pub fn of(unit: &Unit, body: &Stmt) -> Self {
        // How often each variable stands in code that has some effect.
        let mut uses = body.expressions().filter_map(variable_in).counts();
        let mut fixed = HashSet::new();
        let declared = declarations(body);
        let mut needed = names_outside_the_tree(unit, body, &declared);
        // An initializer can use only what was declared before it.
        for own in declared.into_iter().rev() {
            let variable = unit.variable(own.variable);
            let is_needed = variable.is_constant && needed.contains(&*variable.name);
            let mut used = Vec::new();
            own.values
                .iter()
                .for_each(|value| variables_in(value, &mut used));
            let is_read = uses.get(&own.variable).is_some_and(|count| *count > 0);
            if is_needed || !variable.is_automatic {
                fixed.insert(own.variable);
                needed.extend(used.iter().map(|id| &*unit.variable(*id).name));
            } else if !is_read && !own.values.iter().any(may_have_effect) {
                fixed.insert(own.variable);
                for id in used {
                    uses.entry(id).and_modify(|count| *count -= 1);
                }
            }
        }
        Usage { fixed }
    }

    pub fn may_change_initializer(&self, id: VariableId) -> bool {
        !self.fixed.contains(&id)
    }
}

fn variable_in(expr: &Expr) -> Option<VariableId> {
    match expr.kind {
        ExprKind::Variable(id) => Some(id),
        _ => None,
    }
}

fn variables_in(expr: &Expr, found: &mut Vec<VariableId>) {
    found.extend(variable_in(expr));
    for operand in expr.operands() {
        variables_in(operand, found);
    }
}

/// In their order.
fn declarations(body: &Stmt) -> Vec<&Declared> {
    let mut all = Vec::new();
    for statement in body.statements() {
        let start = match &statement.kind {
            StmtKind::Loop(repeated) => repeated.start.as_ref(),
            _ => None,
        };
        if let StmtKind::Declaration(declared) = &start.unwrap_or(statement).kind {
            all.extend(declared);
        }
    }
    all
}

/// The tree leaves out what must be constant, such as a `case` or the length of an array.
fn names_outside_the_tree<'a>(
    unit: &'a Unit,
    body: &Stmt,
    declared: &[&Declared],
) -> HashSet<&'a str> {
    let uses = body
        .expressions()
        .filter(|expr| variable_in(expr).is_some());
    let names = declared.iter().map(|own| unit.variable(own.variable).at);
    let known: HashSet<usize> = uses.map(|expr| expr.at).chain(names).collect();
    let others = body.tokens.clone().filter(|at| !known.contains(at));
    others.map(|at| &*unit.tokens[at].text).collect()
}

fn may_have_effect(value: &Expr) -> bool {
    value.contains(&|part| match &part.kind {
        ExprKind::Assignment(..) | ExprKind::Step(..) | ExprKind::Statements(_) => true,
        ExprKind::Call { arguments, .. } => arguments.iter().any(|given| given.ty.has_origin()),
        _ => false,
    })
}
