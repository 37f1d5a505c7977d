//! Does away with a variable, by putting its value or a digit wherever it is read.

use super::Material;
use crate::edit::{Cut, Edit, Filling, Nature};
use crate::effects::Effect;
use crate::numbers::NumberType;
use crate::spots::{Demand, Phrase, Spot, binding_of_operator};
use clc::tree::{BinaryOperator, Expr, ExprKind, Stmt, StmtKind, VariableId};
use std::collections::BTreeMap;

/// A variable that is set more often is left for later.
const MAX_SETTINGS: usize = 3;

#[derive(Default)]
struct Life<'a> {
    reads: Vec<&'a Spot<'a>>,
    /// Its initializer, and the statements that do nothing but assign to it, in their order.
    settings: Vec<Setting<'a>>,
    /// How often it is written in any way, or has its address taken.
    places: usize,
}

struct Setting<'a> {
    operator: Option<BinaryOperator>,
    value: &'a Expr,
    is_initializer: bool,
}

pub fn add(material: &Material, all: &mut Vec<Edit>) {
    let unit = material.unit;
    for (id, life) in lives(material) {
        let variable = unit.variable(id);
        let ty = NumberType::declared(&variable.ty);
        let everywhere = |phrase: Phrase| {
            let each = life
                .reads
                .iter()
                .map(|spot| spot.fitted_with(unit, phrase.clone()));
            each.collect::<Option<Vec<_>>>().map(Edit::risky)
        };
        if let Some(ty) = ty.filter(|_| life.reads.len() > 1) {
            all.extend(
                [0, 1]
                    .into_iter()
                    .filter_map(|digit| everywhere(Phrase::digit(digit, ty))),
            );
        }
        if let Some(value) = constant_of(material, id).filter(|_| life.places == 0) {
            let own = ty
                .filter(|ty| ty.scalar.is_float())
                .unwrap_or(NumberType::INT);
            all.extend(everywhere(Phrase::word(value, Some(own))));
        }
        let assignments = life.settings.iter().filter(|own| !own.is_initializer);
        if life.places == assignments.count()
            && (1..=MAX_SETTINGS).contains(&life.settings.len())
            && !variable.ty.is_array()
            && !variable.space().is_shared()
        {
            all.extend(forwarding(material, id, &life, false));
            all.extend(forwarding(material, id, &life, true));
            all.extend(moving_up(material, &life));
        }
    }
}

fn lives<'a>(material: &'a Material) -> BTreeMap<VariableId, Life<'a>> {
    let mut lives: BTreeMap<VariableId, Life> = BTreeMap::new();
    let outer = material.unit.declarations.iter();
    for statement in outer.chain(material.unit.statements()) {
        add_settings(material, statement, &mut lives);
    }
    for spot in &material.spots {
        if let Some(id) = spot.expr.variable() {
            let life = lives.entry(id).or_default();
            match spot.demand {
                Demand::Place => life.places += 1,
                _ => life.reads.push(spot),
            }
        }
    }
    lives
}

fn add_settings<'a>(
    material: &Material,
    statement: &'a Stmt,
    lives: &mut BTreeMap<VariableId, Life<'a>>,
) {
    let mut add = |id, setting| lives.entry(id).or_default().settings.push(setting);
    match &statement.kind {
        StmtKind::Declaration(all) => {
            for declared in all {
                if let [value] = &declared.values[..]
                    && material.text(value.tokens.start - 1) == "="
                {
                    add(
                        declared.variable,
                        Setting {
                            operator: None,
                            value,
                            is_initializer: true,
                        },
                    );
                }
            }
        }
        StmtKind::Expression(expr) => {
            if let ExprKind::Assignment(operator, target, value) = &expr.kind
                && let Some(id) = target.variable()
            {
                add(
                    id,
                    Setting {
                        operator: *operator,
                        value,
                        is_initializer: false,
                    },
                );
            }
        }
        _ => {}
    }
}

/// The value that a kernel's parameter always has.
fn constant_of<'a>(material: &Material<'a>, id: VariableId) -> Option<&'a str> {
    let (function, _) = material
        .definitions()
        .find(|(own, _)| own.signature.parameters.contains(&id))?;
    let entry = material
        .roots
        .entries
        .iter()
        .find(|own| *own.name == *function.name)?;
    let name = &material.unit.variable(id).name;
    let constant = entry
        .constants
        .iter()
        .find(|own| *own.parameter == **name)?;
    Some(&constant.value)
}

/// Gives each read the value of the last setting before it. Without `keeps_width`, one wide integer
/// may stand for another, which is shorter and seldom matters.
fn forwarding(material: &Material, id: VariableId, life: &Life, keeps_width: bool) -> Option<Edit> {
    let unit = material.unit;
    let ty = NumberType::declared(&unit.variable(id).ty);
    let is_wide = |ty: Option<NumberType>| ty.is_some_and(NumberType::is_wide_integer);
    let mut values: Vec<Phrase> = Vec::new();
    let mut has_another_width = false;
    for setting in &life.settings {
        if !material.effects.all(setting.value).is_empty() {
            return moving_down(material, life, ty).filter(|_| keeps_width);
        }
        let mut value = Phrase::of(unit, setting.value);
        if let Some(operator) = setting.operator {
            let binding = binding_of_operator(operator);
            let left = values.last()?.clone().bound(binding);
            let parts = [
                left,
                vec![Filling::text(operator.text())],
                value.bound(binding + 1),
            ];
            value = Phrase {
                parts: parts.concat(),
                binding,
                ty,
            };
        }
        let may_differ = is_wide(ty) && is_wide(value.ty);
        has_another_width |= may_differ && value.ty != ty;
        values.push(if may_differ && !keeps_width {
            value
        } else {
            value.cast(ty)
        });
    }
    if keeps_width && !has_another_width {
        return None;
    }
    let mut cuts = Vec::new();
    for spot in &life.reads {
        let is_before = |setting: &Setting| setting.value.tokens.end <= spot.expr.tokens.start;
        let last = life.settings.iter().rposition(is_before)?;
        cuts.push(spot.fitted_with(unit, values[last].clone())?);
    }
    let is_steady =
        life.settings.len() == 1 && !reads_what_changes(material, life.settings[0].value);
    let nature = if is_steady {
        Nature::Harmless
    } else {
        Nature::Risky
    };
    Some(Edit { nature, cuts })
}

/// The declaration of a variable that has it to itself, and that is set only there and read once.
fn lone_declaration<'a>(
    material: &Material<'a>,
    life: &Life<'a>,
) -> Option<(&'a Stmt, &'a Expr, &'a Spot<'a>)> {
    let ([setting], [read]) = (&life.settings[..], &life.reads[..]) else {
        return None;
    };
    let is_own = |statement: &&Stmt| {
        matches!(&statement.kind, StmtKind::Declaration(all) if all.len() == 1)
            && statement.tokens.contains(&setting.value.at)
            && !statement.tokens.contains(&read.expr.at)
    };
    Some((
        material.unit.statements().find(is_own)?,
        setting.value,
        read,
    ))
}

/// An initializer with an effect can only move, to the one place where its variable is read.
fn moving_down(material: &Material, life: &Life, ty: Option<NumberType>) -> Option<Edit> {
    let (declaration, value, read) = lone_declaration(material, life)?;
    let moved = read.filled_with(Phrase::of(material.unit, value).cast(ty));
    Some(Edit::risky(vec![
        moved,
        Cut::away(declaration.tokens.clone()),
    ]))
}

/// The statement that reads a variable moves up to its declaration, since its value may have to be
/// read before a barrier or a store.
fn moving_up(material: &Material, life: &Life) -> Option<Edit> {
    let (declaration, value, read) = lone_declaration(material, life)?;
    let is_reader = |own: &&Stmt| {
        matches!(own.kind, StmtKind::Expression(_)) && own.tokens.contains(&read.expr.at)
    };
    let reader = &material.unit.statements().find(is_reader)?.tokens;
    let mut parts = vec![Filling::Copy(reader.start..read.expr.tokens.start)];
    parts.extend(
        read.fitted_with(material.unit, Phrase::of(material.unit, value))?
            .parts,
    );
    parts.push(Filling::Copy(read.expr.tokens.end..reader.end));
    // The whole of a declaration would be swept away with its variable.
    let before = declaration.tokens.start - 1..declaration.tokens.start;
    parts.insert(0, Filling::text(material.text(before.start)));
    Some(Edit::risky(vec![
        Cut {
            range: before,
            parts,
        },
        Cut::away(reader.clone()),
    ]))
}

/// Whether a variable in `value` is written after it.
fn reads_what_changes(material: &Material, value: &Expr) -> bool {
    let function = material
        .definitions()
        .find(|(own, _)| own.tokens.contains(&value.at));
    let all = function
        .into_iter()
        .flat_map(|(_, body)| body.expressions());
    let mut later = all.filter(|expr| expr.at >= value.tokens.end);
    later.any(|expr| match material.effects.own(expr) {
        Some(Effect::Sets(id)) => value.contains(&|part| part.variable() == Some(id)),
        _ => false,
    })
}
