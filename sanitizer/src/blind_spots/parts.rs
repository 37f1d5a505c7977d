//! Finds the accesses to a part of an object that the checks hold only to the whole of it.

use super::lifetimes::with_loop_starts;
use super::pointers::origins;
use clc::tree::{Expr, ExprKind, Literal, Stmt, StmtKind, Unit, VariableId};
use clc::types::{AddressSpace, Length, Type, TypeKind};
use itertools::Itertools;

/// Whether it is an array within a struct, or a row of a table.
fn is_inner_array(expr: &Expr) -> bool {
    use ExprKind::{Arrow, Member, Subscript};
    expr.ty.is_array() && matches!(expr.kind, Member(_) | Arrow(_) | Subscript { .. })
}

fn is_zero(expr: &Expr) -> bool {
    matches!(
        expr.without_parentheses().kind,
        ExprKind::Literal(Literal::Integer(0))
    )
}

/// The pointers into a field or a row, and the subscripts that may leave one unchecked.
pub fn overruns(unit: &Unit, body: &Stmt) -> Vec<usize> {
    use ExprKind::*;
    let is_address_in_part = |expr: &Expr| match &expr.kind {
        AddressOf(object) => match &object.without_parentheses().kind {
            Subscript { base, .. } => is_inner_array(base.without_parentheses()),
            kind => matches!(kind, Member(_) | Arrow(_)),
        },
        _ => is_inner_array(expr),
    };
    let (mut harmless, mut found) = (Vec::new(), Vec::new());
    for expr in body.expressions() {
        if is_address_in_part(expr) && !harmless.contains(&&expr.tokens) {
            found.push(expr.at);
        }
        match &expr.kind {
            Subscript { base, index } if base.ty.is_array() => {
                let array = base.without_parentheses();
                let is_open = match (&array.kind, &array.ty.kind) {
                    (Subscript { index: row, .. }, _) => is_zero(row),
                    (_, kind) => {
                        matches!(kind, TypeKind::Array(_, Length::Known(..=1) | Length::Open))
                    }
                };
                if !is_open || is_zero(index) {
                    harmless.push(&array.tokens);
                }
            }
            // An atomic operation takes one element.
            Call { arguments, .. } if unit.tokens[expr.at].text.starts_with("atom") => {
                harmless.extend(arguments.iter().map(|given| &given.tokens));
            }
            _ => {}
        }
    }
    found
}

/// The casts and the unions through which only some bytes of a private scalar may be set.
pub fn partly_set(unit: &Unit, body: &Stmt) -> Vec<usize> {
    let declarations = with_loop_starts(body).flat_map(|statement| match &statement.kind {
        StmtKind::Declaration(all) => all.as_slice(),
        _ => &[],
    });
    let is_private = |id: &VariableId| unit.variable(*id).space() == AddressSpace::Private;
    let unset = declarations
        .filter(|own| own.values.is_empty())
        .map(|own| own.variable);
    let unset = Vec::from_iter(unset.filter(is_private));
    let unions = unset
        .iter()
        .map(|id| unit.variable(*id))
        .filter(|own| is_uneven_union(unit, &own.ty));
    let mut found = Vec::from_iter(unions.map(|variable| variable.at));
    for (cast, id) in casts_of_variables(unit, body) {
        let own = unit.smallest_scalar(&unit.variable(id).ty);
        if unset.contains(&id) && unit.smallest_scalar(&cast.ty.pointee()) < own {
            found.push(cast.at);
        }
    }
    found
}

/// The addresses through which a private constant could be written, here or in a callee.
pub fn addresses_of_constants(unit: &Unit, body: &Stmt) -> Vec<usize> {
    let is_constant = |id: VariableId| {
        let variable = unit.variable(id);
        variable.is_constant && variable.space() == AddressSpace::Private
    };
    let addresses = body.expressions().filter(|expr| {
        matches!(&expr.kind, ExprKind::AddressOf(object) if object.variable().is_some_and(is_constant))
    });
    addresses.map(|expr| expr.at).collect()
}

/// Each cast of a variable's address, with that variable.
fn casts_of_variables<'a>(
    unit: &'a Unit,
    body: &'a Stmt,
) -> impl Iterator<Item = (&'a Expr, VariableId)> {
    let casts = body
        .expressions()
        .filter(|expr| matches!(expr.kind, ExprKind::Cast(_)));
    casts.flat_map(move |cast| {
        let variables = origins(cast).into_iter().filter_map(Expr::variable);
        let objects = variables.filter(move |id| !unit.variable(*id).ty.is_pointer());
        objects.map(move |id| (cast, id))
    })
}

/// The types of the fields that share their bytes with the one that `expr` names, with its own.
pub fn overlapped<'a>(unit: &'a Unit, expr: &Expr) -> Vec<&'a Type> {
    let whole = match &expr.kind {
        ExprKind::Member(whole) => whole.ty.clone(),
        ExprKind::Arrow(pointer) => pointer.ty.pointee(),
        _ => return Vec::new(),
    };
    let TypeKind::Record(record) = whole.kind else {
        return Vec::new();
    };
    let record = &unit.records[record];
    let fields = record.fields.iter().flatten();
    let shared = Vec::from_iter(fields.filter(|field| record.is_union || field.overlaps));
    let is_named = (shared.iter()).any(|field| unit.tokens[expr.at + 1].is(&field.name));
    let shared = shared.into_iter().filter(|_| is_named);
    shared.map(|field| &field.ty).collect()
}

fn is_uneven_union(unit: &Unit, ty: &Type) -> bool {
    let TypeKind::Record(record) = ty.innermost().0.kind else {
        return false;
    };
    let record = &unit.records[record];
    let fields = record.fields.iter().flatten();
    record.is_union
        && !fields
            .map(|field| unit.smallest_scalar(&field.ty))
            .all_equal()
}
