//! Puts something shorter in the place of an expression: a part of it, a variable or a digit.

use super::Material;
use crate::edit::{Edit, Filling};
use crate::effects::Effect;
use crate::numbers::NumberType;
use crate::spots::{Demand, Phrase, Spot, binding};
use clc::tree::{BinaryOperator, Expr, ExprKind};
use clc::types::{Type, TypeKind};
use std::cmp::Reverse;

/// How far down a part may lie that takes the place of the whole.
const MAX_DEPTH: usize = 4;
/// How many of the variables before a result may take its place.
const MAX_ALTERNATIVES: usize = 48;
const MAX_STORED_VALUES: usize = 4;

pub fn add(material: &Material, all: &mut Vec<Edit>) {
    let unit = material.unit;
    let mut spots = Vec::from_iter(&material.spots);
    spots.sort_by_key(|spot| Reverse(spot.expr.tokens.len()));
    for spot in spots {
        let expr = spot.expr.without_parentheses();
        let mut phrases = Vec::new();
        if spot.is_value() {
            add_parts(material, spot, expr, 1, &mut phrases);
            add_variables(material, spot, &mut phrases);
            add_stored_values(material, spot, &mut phrases);
            // A name may be one of the driver's flags or constants, for which no digit can stand.
            if let Some(ty) = NumberType::of(unit, expr).filter(|_| !is_flags(expr)) {
                phrases.extend([0, 1].map(|digit| Phrase::digit(digit, ty)));
            }
        } else if let (Demand::Effect, ExprKind::Binary(BinaryOperator::Comma, left, right)) =
            (spot.demand, &expr.kind)
        {
            let alone = |part| Edit::risky(vec![spot.filled_with(Phrase::of(unit, part))]);
            all.extend([left, right].map(|part| alone(part)));
        }
        let cuts = phrases
            .into_iter()
            .filter_map(|phrase| spot.fitted_with(unit, phrase));
        all.extend(cuts.map(|cut| Edit::risky(vec![cut])));
    }
}

fn is_flags(expr: &Expr) -> bool {
    match &expr.without_parentheses().kind {
        ExprKind::Binary(BinaryOperator::BitOr, left, right) => is_flags(left) && is_flags(right),
        kind => matches!(kind, ExprKind::Name | ExprKind::TypeName),
    }
}

fn add_parts(
    material: &Material,
    spot: &Spot,
    whole: &Expr,
    depth: usize,
    phrases: &mut Vec<Phrase>,
) {
    for part in whole.vector_items().unwrap_or_else(|| whole.operands()) {
        let part = part.without_parentheses();
        let is_literal = matches!(part.kind, ExprKind::Literal(_));
        if !is_literal && can_stand_for(&part.ty, &spot.expr.ty) {
            phrases.push(Phrase::of(material.unit, part));
        }
        if depth < MAX_DEPTH {
            add_parts(material, spot, part, depth + 1, phrases);
        }
    }
}

fn add_variables(material: &Material, spot: &Spot, phrases: &mut Vec<Phrase>) {
    for id in spot.alternatives.iter().rev().take(MAX_ALTERNATIVES) {
        let variable = material.unit.variable(*id);
        if !variable.name.is_empty() && can_stand_for(&variable.ty, &spot.expr.ty) {
            phrases.push(Phrase {
                parts: vec![Filling::Copy(variable.at..variable.at + 1)],
                binding: binding::POSTFIX,
                ty: NumberType::declared(&variable.ty),
            });
        }
    }
}

/// What the last few assignments before it have stored, if it is a result or the variable that
/// they have changed. That leaps over a vector or a struct which only carries a value.
fn add_stored_values(material: &Material, spot: &Spot, phrases: &mut Vec<Phrase>) {
    let variable = spot.expr.variable();
    if variable.is_none() && spot.alternatives.is_empty() {
        return;
    }
    let before = material
        .spots
        .partition_point(|own| own.function.at < spot.function.at);
    let earlier = material.spots[before..]
        .iter()
        .take_while(|own| !std::ptr::eq(*own, spot));
    let stored = earlier.filter_map(|own| match &own.expr.kind {
        ExprKind::Assignment(_, _, value) if value.tokens.end <= spot.expr.tokens.start => {
            let is_of_variable = material.effects.own(own.expr) == variable.map(Effect::Sets);
            (is_of_variable || !spot.alternatives.is_empty()).then_some(&**value)
        }
        _ => None,
    });
    let fitting = Vec::from_iter(stored.filter(|value| can_stand_for(&value.ty, &spot.expr.ty)));
    let last = fitting.iter().rev().take(MAX_STORED_VALUES);
    phrases.extend(last.map(|value| Phrase::of(material.unit, value)));
}

/// A pointer never takes the place of one to another type, since the sanitizer would not notice.
fn can_stand_for(given: &Type, wanted: &Type) -> bool {
    match (&given.as_value().kind, &wanted.as_value().kind) {
        (TypeKind::Plain(_), TypeKind::Plain(_)) => true,
        (TypeKind::Record(own), TypeKind::Record(other)) => own == other,
        (TypeKind::Pointer(own), TypeKind::Pointer(other)) => {
            own.is_array() == other.is_array()
                && can_stand_for(own, other)
                && !given.points_elsewhere_than(wanted)
        }
        _ => false,
    }
}
