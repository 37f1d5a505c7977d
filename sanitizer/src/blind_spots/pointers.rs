//! Follows a pointer back to the variable that it is written in terms of.

use clc::tree::{BinaryOperator, Expr, ExprKind, Function, Unit, VariableId};

/// The expressions that a pointer may have its value from. Each is a variable, which holds the
/// pointer or is the object, or else a call or a read of memory.
pub fn origins(pointer: &Expr) -> Vec<&Expr> {
    use ExprKind::*;
    match &pointer.kind {
        _ if pointer.ty.target().is_none() => Vec::new(),
        AddressOf(object) => origins_of_object(object),
        Subscript { .. } | Member(_) | Arrow(_) | Dereference(_) if pointer.ty.is_array() => {
            origins_of_object(pointer)
        }
        Binary(BinaryOperator::Comma, _, last) | Assignment(None, _, last) => origins(last),
        Parenthesized(_) | Cast(_) | Step(..) | Binary(..) | Assignment(..) | Generic(_) => {
            pointer.operands().into_iter().flat_map(origins).collect()
        }
        Conditional {
            condition,
            then,
            otherwise,
        } => [then.as_ref().unwrap_or(condition), otherwise]
            .into_iter()
            .flat_map(|arm| origins(arm))
            .collect(),
        _ => vec![pointer],
    }
}

/// The same for the address of `object`.
pub fn origins_of_object(object: &Expr) -> Vec<&Expr> {
    use ExprKind::*;
    match &object.kind {
        Parenthesized(whole) | Member(whole) => origins_of_object(whole),
        Subscript { base, .. } if base.ty.target().is_none() => origins_of_object(base),
        Subscript { base: pointer, .. } | Arrow(pointer) | Dereference(pointer) => origins(pointer),
        _ => vec![object],
    }
}

/// The variable that `object` is, or is a part of, if no pointer leads to it.
pub fn whole_variable(object: &Expr) -> Option<VariableId> {
    use ExprKind::*;
    match &object.kind {
        Variable(id) => Some(*id),
        Parenthesized(whole) | Member(whole) => whole_variable(whole),
        Subscript { base, .. } if !base.ty.is_pointer() => whole_variable(base),
        _ => None,
    }
}

/// The definitions that `call` may mean. It has none if it calls a built-in function.
pub fn callees<'a>(unit: &'a Unit, call: &Expr) -> Vec<&'a Function> {
    let ExprKind::Call { site, .. } = call.kind else {
        return Vec::new();
    };
    let site = &unit.calls[site];
    let fits = |own: &&Function| {
        own.name == site.name && own.body.is_some() && unit.may_take(own, site, false)
    };
    unit.functions.iter().filter(fits).collect()
}
