//! Puts what was stored in a field, a component or an element wherever that is read.

use super::Material;
use crate::edit::Edit;
use crate::spots::{Phrase, Spot};
use clc::tree::{Expr, ExprKind, Literal, StmtKind};
use clc::types::TypeKind;
use itertools::Itertools;

pub fn add(material: &Material, all: &mut Vec<Edit>) {
    let unit = material.unit;
    let is_part = |spot: &&Spot| {
        let kind = &spot.expr.without_parentheses().kind;
        matches!(
            kind,
            ExprKind::Member(_)
                | ExprKind::Arrow(_)
                | ExprKind::Subscript { .. }
                | ExprKind::Dereference(_)
        )
    };
    let key = |function: usize, expr: &Expr| {
        let tokens = expr.without_parentheses().tokens.clone();
        (function, Vec::from_iter(tokens.map(|at| material.text(at))))
    };
    let stores = material
        .spots
        .iter()
        .filter_map(|spot| match &spot.expr.kind {
            ExprKind::Assignment(None, target, value) => {
                Some((key(spot.function.at, target), &**value))
            }
            _ => None,
        });
    let stores = stores.into_group_map();
    let reads = material
        .spots
        .iter()
        .filter(is_part)
        .filter(|spot| spot.is_value());
    let reads = reads.into_group_map_by(|spot| key(spot.function.at, spot.expr));
    for (place, reads) in reads.iter().sorted_by_key(|(_, reads)| reads[0].expr.at) {
        let forwarded = |read: &&Spot| {
            let mut earlier = stores.get(place).into_iter().flatten().copied();
            let stored = earlier.rfind(|value| value.tokens.end <= read.expr.tokens.start);
            let value = stored.or_else(|| initial(material, read.expr.without_parentheses()))?;
            read.fitted_with(unit, Phrase::of(unit, value))
        };
        let cuts = reads.iter().filter_map(forwarded).collect_vec();
        all.extend((!cuts.is_empty()).then(|| Edit::risky(cuts)));
    }
}

/// The value that a variable's initializer has for this part of it.
fn initial<'a>(material: &Material<'a>, part: &Expr) -> Option<&'a Expr> {
    let unit = material.unit;
    let (whole, position) = match &part.kind {
        ExprKind::Subscript { base, index } => match index.kind {
            ExprKind::Literal(Literal::Integer(position)) => (base, position as usize),
            _ => return None,
        },
        ExprKind::Member(whole) => {
            let TypeKind::Record(record) = whole.ty.kind else {
                return initializer(material, whole)?.first();
            };
            let (mut fields, name) = (
                unit.records[record].fields.iter().flatten(),
                material.text(part.tokens.end - 1),
            );
            (whole, fields.position(|field| *field.name == *name)?)
        }
        _ => return None,
    };
    let values = initializer(material, whole)?;
    let has_braces = material.text(values.first()?.tokens.start - 1) == "{";
    values.get(position).filter(|_| has_braces)
}

fn initializer<'a>(material: &Material<'a>, variable: &Expr) -> Option<&'a [Expr]> {
    let (unit, id) = (material.unit, variable.variable()?);
    let statements = unit.declarations.iter().chain(unit.statements());
    let mut all = statements.flat_map(|statement| match &statement.kind {
        StmtKind::Declaration(all) => &all[..],
        _ => &[],
    });
    Some(&all.find(|declared| declared.variable == id)?.values)
}
