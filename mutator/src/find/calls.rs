//! Makes the slips that go with OpenCL's own functions: ids, barriers, atomics and opposites.

use super::Finder;
use super::expressions::Context;
use crate::change::Edit;
use crate::mutant::{Clue, MutantKind};
use clc::tree::{CallSite, Expr, ExprKind, Literal};

/// Each may stand for the other of its pair.
const OPPOSITES: [[&str; 2]; 14] = [
    ["min", "max"],
    ["fmin", "fmax"],
    ["floor", "ceil"],
    ["sin", "cos"],
    ["native_sin", "native_cos"],
    ["any", "all"],
    ["atomic_add", "atomic_sub"],
    ["atomic_inc", "atomic_dec"],
    ["atomic_min", "atomic_max"],
    ["atomic_fetch_add", "atomic_fetch_sub"],
    ["atom_add", "atom_sub"],
    ["sub_group_reduce_min", "sub_group_reduce_max"],
    ["work_group_reduce_min", "work_group_reduce_max"],
    ["get_sub_group_id", "get_sub_group_local_id"],
];

/// Each function of a dimension, with the one that is easily taken for it.
const IDS: [[&str; 2]; 6] = [
    ["get_global_id", "get_local_id"],
    ["get_local_id", "get_global_id"],
    ["get_group_id", "get_global_id"],
    ["get_global_size", "get_local_size"],
    ["get_local_size", "get_global_size"],
    ["get_num_groups", "get_global_size"],
];

const FENCES: [&str; 2] = ["CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"];

/// The other one of `pair`, if `name` is in it.
fn partner<'a>(pair: &[&'a str; 2], name: &str) -> Option<&'a str> {
    let own = pair.iter().position(|one| *one == name)?;
    Some(pair[1 - own])
}

impl Finder<'_> {
    pub(super) fn call(&mut self, expr: &Expr, site: usize, arguments: &[Expr], context: Context) {
        let (unit, call) = (self.unit, &self.unit.calls[site]);
        let name = &*call.name;
        if let Some(own) = unit.functions.iter().find(|own| &*own.name == name) {
            for (id, argument) in own.signature.parameters.iter().zip(arguments) {
                self.value_for(&unit.variable(*id).ty, argument);
            }
            return;
        }
        if let Some(other) = OPPOSITES.iter().find_map(|pair| partner(pair, name)) {
            let kind = match name.starts_with("get_") {
                true => MutantKind::Id,
                false => MutantKind::Function,
            };
            self.change(kind, expr, vec![Edit::token(call.at, other)], None);
        }
        match (name, arguments) {
            // Their arguments may have to be constants, or null events.
            _ if name.starts_with("__") => {}
            _ if name.starts_with("async_") || name.ends_with("_events") => {
                let numbers = arguments.iter().filter(|given| !unit.is_constant(given));
                numbers.for_each(|given| self.expression(given, Context::default()));
            }
            ("barrier" | "work_group_barrier", [fences, ..]) => self.fence(fences),
            (_, [dimension]) if IDS.iter().any(|[own, _]| *own == name) => {
                self.id(expr, call, dimension);
            }
            _ => {
                self.atomic(expr, call, arguments, context);
                for argument in arguments {
                    self.expression(argument, Context::default());
                }
            }
        }
    }

    fn id(&mut self, expr: &Expr, call: &CallSite, dimension: &Expr) {
        let ExprKind::Literal(Literal::Integer(own @ 0..=2)) = dimension.kind else {
            return self.expression(dimension, Context::default());
        };
        let (own, is_size) = (own as usize, !call.name.ends_with("_id"));
        let other = own.checked_sub(1).unwrap_or(1);
        let edits = vec![Edit::token(dimension.at, other.to_string())];
        let clue = is_size.then(|| Clue::SameSizes(own.min(other), own.max(other)));
        self.change(MutantKind::Dimension, expr, edits, clue);
        for [_, other] in IDS.iter().filter(|[name, _]| *name == &*call.name) {
            let clue = (!call.name.contains("group")).then_some(Clue::OneGroup(own));
            self.change(
                MutantKind::Id,
                expr,
                vec![Edit::token(call.at, *other)],
                clue,
            );
        }
    }

    fn fence(&mut self, fences: &Expr) {
        if let (1, Some(other)) = (fences.tokens.len(), partner(&FENCES, self.text(fences.at))) {
            let edits = vec![Edit::token(fences.at, other)];
            self.change(MutantKind::Fence, fences, edits, None);
        }
    }

    /// Makes a plain access of an atomic function of OpenCL 1. The later ones take only objects that
    /// have no plain access.
    fn atomic(&mut self, expr: &Expr, call: &CallSite, arguments: &[Expr], context: Context) {
        let name = &call.name;
        let (Some(operation), Some(pointer)) = (
            name.strip_prefix("atomic_").or(name.strip_prefix("atom_")),
            arguments.first(),
        ) else {
            return;
        };
        let operator = match operation {
            "inc" => "++",
            "dec" => "--",
            // An assignment gives the new value, and the function the old one.
            _ if !context.is_dropped => return,
            "add" => " +=",
            "sub" => " -=",
            "and" => " &=",
            "or" => " |=",
            "xor" => " ^=",
            "xchg" => " =",
            _ => return,
        };
        let (head, opening, closing) = match &pointer.kind {
            ExprKind::AddressOf(object) if !matches!(object.kind, ExprKind::Dereference(_)) => {
                (call.at..object.tokens.start, "", "")
            }
            ExprKind::Variable(_) => (call.at..call.open + 1, "(*", ")"),
            _ => (call.at..call.open + 1, "(*(", "))"),
        };
        let mut edits = vec![
            Edit::Replace(head, opening.into()),
            Edit::token(pointer.tokens.end, format!("{closing}{operator}")),
        ];
        if arguments.len() > 1 {
            edits.push(Edit::token(call.close, ""));
        }
        self.change(MutantKind::Atomic, expr, edits, None);
    }
}
