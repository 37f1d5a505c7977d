//! Finds the faults of an edited program that running it would not show, or only at a high price.

use crate::Roots;
use crate::effects::{Effect, Effects};
use clc::tree::{BinaryOperator, Expr, ExprKind, Literal, Loop, Stmt, StmtKind, Unit};
use itertools::Itertools;
use kernlit_sanitizer::{BlindSpotKind, LibertyKind, blind_spots, liberties};
use std::collections::{BTreeSet, HashMap};

/// What may be wrong with a program. No step may add to it.
pub struct Hazards {
    /// How many loops look as if they could never end once they have started. Each would take a
    /// whole timeout, and might hold up a GPU.
    stuck_loops: usize,
    /// The names that it uses and does not declare. A new one is a variable outside its scope.
    foreign_names: BTreeSet<String>,
    /// How many there are of each kind.
    blind_spots: HashMap<BlindSpotKind, usize>,
    /// Two right drivers may disagree on these, which would pass for the failure.
    liberties: BTreeSet<LibertyKind>,
}

impl Hazards {
    pub fn of(unit: &Unit, roots: &Roots) -> Self {
        let effects = Effects::new(unit);
        let is_stuck = |statement: &&Stmt| match &statement.kind {
            StmtKind::Loop(repeated) => !roots.may_hang && !may_end(unit, &effects, repeated),
            _ => false,
        };
        let names = unit
            .expressions()
            .filter(|expr| matches!(expr.kind, ExprKind::Name));
        let compared = roots.entries.iter().filter(|_| roots.compares_values);
        let left_open = liberties(
            unit,
            compared.map(|entry| entry.name.as_str()),
            roots.is_chained,
        );
        Hazards {
            stuck_loops: unit.statements().filter(is_stuck).count(),
            foreign_names: names
                .map(|expr| unit.tokens[expr.at].text.to_string())
                .collect(),
            blind_spots: blind_spots(unit).iter().counts_by(|spot| spot.kind),
            liberties: left_open.places.iter().map(|place| place.kind).collect(),
        }
    }

    pub fn are_within(&self, known: &Hazards) -> bool {
        self.stuck_loops <= known.stuck_loops
            && self.foreign_names.is_subset(&known.foreign_names)
            && self
                .blind_spots
                .iter()
                .all(|(kind, count)| known.blind_spots.get(kind) >= Some(count))
            && self.liberties.is_subset(&known.liberties)
    }
}

fn may_end(unit: &Unit, effects: &Effects, repeated: &Loop) -> bool {
    let mut within = repeated.body.statements();
    let has_exit = within.any(|own| {
        matches!(
            own.kind,
            StmtKind::Break | StmtKind::Goto | StmtKind::Return(_)
        )
    });
    let Some(condition) = repeated.condition.as_ref().filter(|_| !has_exit) else {
        return has_exit;
    };
    let changes_condition = |expr: &Expr| match effects.own(expr) {
        _ if is_idle(expr) => false,
        Some(Effect::Sets(id) | Effect::StoresThrough(id)) => {
            condition.contains(&|part| part.variable() == Some(id))
        }
        Some(Effect::Other) => condition.contains(&|part| {
            part.ty.space.is_shared()
                || part
                    .variable()
                    .is_some_and(|id| unit.variable(id).is_address_taken)
        }),
        None => false,
    };
    unit.integer_of(&unit.tokens[condition.tokens.clone()]) == Some(0)
        || !effects.all(condition).is_empty()
        || repeated
            .step
            .iter()
            .any(|step| step.contains(&changes_condition))
        || repeated.body.expressions().any(changes_condition)
}

/// Whether it is an assignment that does not change its target, such as `i += 0` or `i = i`.
fn is_idle(expr: &Expr) -> bool {
    use BinaryOperator::*;
    let ExprKind::Assignment(operator, target, value) = &expr.kind else {
        return false;
    };
    match (operator, &value.without_parentheses().kind) {
        (Some(Multiply | Divide), ExprKind::Literal(Literal::Integer(0 | 1))) => true,
        (Some(_), ExprKind::Literal(Literal::Integer(0))) => true,
        (None, ExprKind::Variable(id)) => target.variable() == Some(*id),
        _ => false,
    }
}
