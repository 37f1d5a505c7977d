//! Removes statements, and puts those within a branch or a loop in its place.

use super::Material;
use super::lists::{declarators, halvings, items_in};
use crate::edit::{Cut, Edit};
use crate::effects::Effect;
use crate::numbers::NumberType;
use crate::spots::Phrase;
use clc::tree::{Declared, Loop, Stmt, StmtKind, Tokens};

pub fn add(material: &Material, all: &mut Vec<Edit>) {
    let unit = material.unit;
    // Only code that the sweep has been told to keep can go this way.
    let functions = material.definitions().map(|(own, _)| own.tokens.clone());
    let mut outer = Vec::from_iter(functions.chain(unit.declarations.iter().map(whole)));
    outer.sort_by_key(|range| range.start);
    add_removals(&outer, all);
    for declaration in &unit.declarations {
        add_for(material, declaration, all);
    }
    for (function, body) in material.definitions() {
        // Its last `return` must stay, or its result would be undefined.
        let returns = !function.signature.result.is_void();
        let kept = body.as_statements().last().filter(|_| returns);
        for statement in body.statements() {
            if let StmtKind::Block(inner) = &statement.kind {
                let is_kept = |own: &&Stmt| kept.is_some_and(|kept| kept.tokens == own.tokens);
                let removable = inner.iter().filter(|own| !is_kept(own));
                let (declarations, others): (Vec<_>, Vec<_>) =
                    removable.partition(|own| matches!(own.kind, StmtKind::Declaration(_)));
                for list in [others, declarations] {
                    add_removals(&Vec::from_iter(list.into_iter().map(whole)), all);
                }
            }
            add_for(material, statement, all);
        }
    }
}

fn whole(statement: &Stmt) -> Tokens {
    statement.first_attribute..statement.tokens.end
}

fn add_removals(list: &[Tokens], all: &mut Vec<Edit>) {
    let removal = |run: &[Tokens]| Edit::risky(run.iter().cloned().map(Cut::away).collect());
    all.extend(halvings(list).into_iter().map(removal));
}

fn add_for(material: &Material, statement: &Stmt, all: &mut Vec<Edit>) {
    let mut remove = |range| all.push(Edit::risky(vec![Cut::away(range)]));
    match &statement.kind {
        StmtKind::If {
            then, otherwise, ..
        } => {
            if let Some(otherwise) = otherwise {
                remove(whole(then));
                remove(then.tokens.end..otherwise.tokens.end);
                remove(then.first_attribute..otherwise.first_attribute);
            }
            for arm in statement.parts().1 {
                all.push(Edit::risky(around(statement, arm)));
            }
        }
        StmtKind::Loop(repeated) => {
            remove(whole(&repeated.body));
            all.extend(run_once(material, statement, repeated));
            add_for_header(statement, repeated, all);
        }
        StmtKind::Switch { body, .. } => {
            let mut cuts = around(statement, body);
            add_jumps(body, &|kind| matches!(kind, StmtKind::Break), &mut cuts);
            for inner in body.statements() {
                if let StmtKind::Labelled { label, .. } = &inner.kind {
                    cuts.push(Cut::away(label.clone()));
                }
            }
            all.push(Edit::risky(cuts));
        }
        StmtKind::Labelled { label, then } => {
            remove(label.clone());
            remove(whole(then));
        }
        StmtKind::Declaration(declared) => add_for_tables(material, declared, all),
        _ => {}
    }
}

/// Removes all of `outer` but `inner`.
fn around(outer: &Stmt, inner: &Stmt) -> Vec<Cut> {
    vec![
        Cut::away(outer.first_attribute..inner.first_attribute),
        Cut::away(inner.tokens.end..outer.tokens.end),
    ]
}

/// Removes each `break` or `continue` within `statement` that would leave it.
fn add_jumps(statement: &Stmt, leaves: &dyn Fn(&StmtKind) -> bool, cuts: &mut Vec<Cut>) {
    let continues = |kind: &StmtKind| matches!(kind, StmtKind::Continue) && leaves(kind);
    match &statement.kind {
        kind if leaves(kind) => cuts.push(Cut::away(statement.tokens.clone())),
        StmtKind::Loop(_) => {}
        StmtKind::Switch { body, .. } => add_jumps(body, &continues, cuts),
        _ => (statement.parts().1.into_iter()).for_each(|inner| add_jumps(inner, leaves, cuts)),
    }
}

/// The body in place of the loop, with the first value of each counter in place of that counter.
fn run_once(material: &Material, statement: &Stmt, repeated: &Loop) -> Option<Edit> {
    let (unit, body) = (material.unit, &repeated.body);
    let mut cuts = around(statement, body);
    let leaves = |kind: &StmtKind| matches!(kind, StmtKind::Break | StmtKind::Continue);
    add_jumps(body, &leaves, &mut cuts);
    let counters = match repeated.start.as_ref().map(|start| &start.kind) {
        Some(StmtKind::Declaration(all)) => &all[..],
        _ => &[],
    };
    for Declared {
        variable, values, ..
    } in counters
    {
        let mut effects = body
            .expressions()
            .filter_map(|own| material.effects.own(own));
        if effects.any(|effect| effect == Effect::Sets(*variable)) {
            return None;
        }
        let ty = NumberType::declared(&unit.variable(*variable).ty);
        for spot in material
            .spots
            .iter()
            .filter(|own| own.expr.variable() == Some(*variable))
        {
            if body.tokens.contains(&spot.expr.at) {
                let first = Phrase::of(unit, values.first()?);
                let first = if ty.is_some_and(NumberType::is_wide_integer) {
                    first
                } else {
                    first.cast(ty)
                };
                cuts.push(spot.fitted_with(unit, first)?);
            }
        }
    }
    Some(Edit::risky(cuts))
}

/// A `for` without its first or its last clause. A loop that could not end is found out later.
fn add_for_header(statement: &Stmt, repeated: &Loop, all: &mut Vec<Edit>) {
    let step = repeated.step.iter().map(|step| step.tokens.clone());
    let start = repeated.start.iter().map(whole);
    let hints = statement.first_attribute..statement.tokens.start;
    for range in step.chain(start).chain([hints]) {
        all.push(Edit::risky(vec![Cut::away(range)]));
    }
}

/// Keeps only the first values between an initializer's braces.
fn add_for_tables(material: &Material, declared: &[Declared], all: &mut Vec<Edit>) {
    for range in declarators(material.unit, declared) {
        let Some(open) = range.clone().find(|at| material.text(*at) == "{") else {
            continue;
        };
        let items = items_in(material.unit, &(open..range.end));
        for kept in [1, items.len() / 2]
            .into_iter()
            .filter(|kept| (1..items.len()).contains(kept))
        {
            let rest = items[kept - 1].end..items[items.len() - 1].end;
            all.push(Edit::risky(vec![Cut::away(rest)]));
        }
    }
}
