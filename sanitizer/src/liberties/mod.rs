//! Finds what a program leaves to its driver, so that two right drivers may disagree on it.
//!
//! It reads only the tree, so it errs on the side of naming a place that makes no difference.

mod accuracy;
mod floats;
mod rounding;

pub use rounding::Rounding;

use crate::blind_spots::overlapped;
use crate::findings::Location;
use clc::tree::{Expr, ExprKind, Function, Stmt, StmtKind, Unit};
use clc::types::{AddressSpace, Length, Type, TypeKind};
use floats::{Keeper, is_float, is_integer};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A work-item's stack, or a group's local memory, may have no room for an array of this length.
const LONG_ARRAY: i64 = 4096;

/// A pragma with one of these words changes no result.
const HARMLESS_PRAGMAS: [&str; 6] = [
    "unroll",
    "nounroll",
    "unroll_count",
    "once",
    "diagnostic",
    "message",
];

/// A *liberty* is a place whose result OpenCL lets a driver choose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Liberty {
    /// Where it is.
    pub at: Location,
    /// What is left open there.
    pub kind: LibertyKind,
}

/// What is left open at a liberty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum LibertyKind {
    /// The order of atomic operations shows in their results, or in what they leave.
    AtomicOrder,
    /// The size of a sub-group.
    SubGroups,
    /// The accuracy of a `native_` function, or of a linear filter.
    Accuracy,
    /// A value that drivers may round differently goes where that can grow without a bound.
    Sensitive,
    /// The result for some values that no check looks for, as of `mix` with a share above 1.
    Domain,
    /// An address as a number.
    Address,
    /// A macro, a function or a pragma of one compiler.
    Vendor,
    /// The fourth component of a vector of three, or the padding of a struct.
    Padding,
    /// Whether there is room for a long array.
    Room,
}

/// All that some kernels leave to their driver.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Liberties {
    /// The first place of each kind.
    pub places: Vec<Liberty>,
    /// What their floats may lose.
    pub rounding: Rounding,
    /// Whether they can tell the size of their groups.
    pub knows_groups: bool,
}

/// Those of these kernels, and of all that they call. If they `are_chained`, each may read what
/// another launch has written.
pub fn liberties<'a>(
    unit: &'a Unit,
    kernels: impl IntoIterator<Item = &'a str>,
    are_chained: bool,
) -> Liberties {
    let reached = unit.reached_from(kernels);
    let is_reached = |own: &&Function| own.body.is_some() && reached.contains(&*own.name);
    let functions = Vec::from_iter(unit.functions.iter().filter(is_reached));
    let bodies = || functions.iter().flat_map(|own| &own.body);
    let (mut rounding, sensitive) = rounding::of(unit, &functions, are_chained);
    let mut found = Vec::from_iter(sensitive.map(|at| (LibertyKind::Sensitive, at)));
    for body in bodies() {
        let dropped = Vec::from_iter(body.statements().filter_map(dropped_value));
        for expr in body.expressions() {
            let is_used = !dropped.contains(&expr.at);
            found.extend(liberty_of(unit, expr, is_used).map(|kind| (kind, expr.at)));
        }
    }
    let flows = functions.iter().flat_map(|own| floats::flows_in(unit, own));
    let unchecked = flows.filter(|(keeper, value)| is_unchecked_conversion(unit, *keeper, value));
    found.extend(unchecked.map(|(_, value)| (LibertyKind::Domain, value.at)));
    let filter = (unit.tokens.iter()).position(|token| token.is("CLK_FILTER_LINEAR"));
    let reads_images = reached.iter().any(|name| name.starts_with("read_image"));
    found.extend((filter.filter(|_| reads_images)).map(|at| (LibertyKind::Accuracy, at)));

    let mut has_local_memory = false;
    let is_own = |at| functions.iter().any(|own| own.tokens.contains(&at));
    for variable in unit.variables.iter().filter(|own| is_own(own.at)) {
        let spaces = [variable.space(), variable.ty.pointee().space];
        has_local_memory |= spaces.contains(&AddressSpace::Local);
        if length_of(&variable.ty) >= LONG_ARRAY {
            found.push((LibertyKind::Room, variable.at));
        }
    }
    let names_groups = |name: &&str| {
        let parts = ["local_", "group", "barrier"];
        parts.iter().any(|part| name.contains(part))
    };
    rounding.is_repeated |= reached.iter().any(|name| name.contains("group_reduce"));
    let tokens = (found.into_iter().sorted()).map(|(kind, at)| (kind, &unit.tokens[at]));
    let pragmas = (unit.dropped_pragmas.iter()).filter(|own| !is_harmless(&own.text));
    let all = tokens.chain(pragmas.map(|own| (LibertyKind::Vendor, own)));
    let place = |(kind, token)| Liberty {
        at: Location::of_token(unit, token),
        kind,
    };
    Liberties {
        places: all.unique_by(|(kind, _)| *kind).map(place).collect(),
        rounding,
        knows_groups: has_local_memory || reached.iter().any(names_groups),
    }
}

fn is_harmless(pragma: &str) -> bool {
    let mut words = pragma.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.any(|word| HARMLESS_PRAGMAS.contains(&word)) && !pragma.contains("assume")
}

/// Whether a float becomes a parameter or a result whose type only the compiler knows, such as
/// `size_t`. The sanitizer does not check that it fits.
fn is_unchecked_conversion(unit: &Unit, keeper: Keeper, value: &Expr) -> bool {
    let kept = unit.functions.iter().find_map(|own| match keeper {
        Keeper::ResultOf(name) => (*own.name == *name).then_some(&own.signature.result),
        Keeper::Variable(id) => {
            (own.signature.parameters.contains(&id)).then(|| &unit.variable(id).ty)
        }
    });
    let is_unknown = |ty: &Type| matches!(ty.kind, TypeKind::Plain(own) if own.scalar.is_none());
    is_float(&value.ty) && kept.is_some_and(is_unknown)
}

/// Whether it may have bytes that belong to none of its values.
fn may_have_padding(ty: &Type) -> bool {
    let element = ty.innermost().0;
    element.is_record() || element.lanes() == Some(3)
}

/// Whether a cast lets those bytes be accessed as values. `void` has none.
fn shows_padding(from: &Type, to: &Type) -> bool {
    let [from, to] = [from, to].map(Type::pointee);
    let has_three = |ty: &Type| ty.innermost().0.lanes() == Some(3);
    let is_taken_apart = may_have_padding(&from) && !may_have_padding(&to) && !to.is_void();
    is_taken_apart || (has_three(&to) && !has_three(&from))
}

/// The operator of the expression that `statement` is.
fn dropped_value(statement: &Stmt) -> Option<usize> {
    match &statement.kind {
        StmtKind::Expression(expr) => Some(expr.without_parentheses().at),
        _ => None,
    }
}

fn liberty_of(unit: &Unit, expr: &Expr, is_used: bool) -> Option<LibertyKind> {
    let word = |at: usize| &*unit.tokens[at].text;
    match &expr.kind {
        ExprKind::Call { arguments, .. } if is_built_in(unit, word(expr.at)) => {
            liberty_of_call(unit, word(expr.at), arguments, is_used)
        }
        ExprKind::Name if word(expr.at).starts_with("__") || word(expr.at).starts_with("FP_") => {
            Some(LibertyKind::Vendor)
        }
        ExprKind::Cast(value) if value.ty.target().is_some() && !expr.ty.is_pointer() => {
            (!expr.ty.is_void()).then_some(LibertyKind::Address)
        }
        ExprKind::Cast(value) if value.ty.target().is_some() => {
            shows_padding(&value.ty, &expr.ty).then_some(LibertyKind::Padding)
        }
        _ if overlapped(unit, expr).into_iter().any(may_have_padding) => Some(LibertyKind::Padding),
        ExprKind::Member(vector) if vector.ty.lanes() == Some(3) => {
            matches!(word(expr.at + 1), "hi" | "odd").then_some(LibertyKind::Padding)
        }
        _ => None,
    }
}

fn is_built_in(unit: &Unit, name: &str) -> bool {
    !(unit.functions.iter()).any(|own| &*own.name == name && own.body.is_some())
}

fn liberty_of_call(
    unit: &Unit,
    name: &str,
    arguments: &[Expr],
    is_used: bool,
) -> Option<LibertyKind> {
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let are_open = |all: &[Expr]| !all.iter().all(|given| is_fixed(unit, given));
    match (name, arguments) {
        _ if name.contains("sub_group") => Some(LibertyKind::SubGroups),
        ("atomic_work_item_fence" | "atomic_init", _) => None,
        // The sanitizer does not check a conversion in such an argument.
        _ if starts(&["atom_", "atomic_", "vstore"])
            && arguments.iter().any(|own| is_integer(&own.ty.pointee()))
            && arguments.iter().any(|own| is_float(&own.ty)) =>
        {
            Some(LibertyKind::Domain)
        }
        (_, [target, ..]) if starts(&["atom_", "atomic_"]) => {
            let stores = ["xchg", "exchange", "store", "flag"];
            let commutes =
                !is_float(&target.ty.pointee()) && !stores.iter().any(|part| name.contains(part));
            (is_used || !commutes).then_some(LibertyKind::AtomicOrder)
        }
        _ if starts(&["native_"]) => Some(LibertyKind::Accuracy),
        _ if starts(&["__", "amd_", "arm_", "intel_"]) => Some(LibertyKind::Vendor),
        // The sanitizer checks such bounds.
        ("clamp", [_, bounds @ ..]) if bounds.iter().any(|own| !unit.is_constant(own)) => None,
        ("clamp", [_, bounds @ ..]) | ("smoothstep", [bounds @ .., _]) => {
            let is_ordered = !are_open(bounds) && !are_crossed(unit, bounds);
            (!is_ordered).then_some(LibertyKind::Domain)
        }
        ("mix", [_, _, share @ ..]) => are_open(share).then_some(LibertyKind::Domain),
        // Their arguments have a narrow range.
        ("half_cos" | "half_sin" | "half_tan", _) => Some(LibertyKind::Domain),
        (_, [value]) if starts(&["as_"]) && value.ty.lanes() == Some(3) => {
            (!name.ends_with('3')).then_some(LibertyKind::Padding)
        }
        _ => None,
    }
}

fn is_fixed(unit: &Unit, expr: &Expr) -> bool {
    unit.is_constant(expr) && !expr.contains(&|part| part.variable().is_some())
}

/// Its value, if it is a plain number with or without a sign.
fn number_of(unit: &Unit, expr: &Expr) -> Option<f64> {
    let tokens = &unit.tokens[expr.without_parentheses().tokens.clone()];
    let text = tokens.iter().map(|own| &own.text).join("");
    text.trim_end_matches(['f', 'F', 'u', 'U', 'l', 'L'])
        .parse()
        .ok()
}

/// Whether two bounds are plain numbers, and the first is the greater.
fn are_crossed(unit: &Unit, bounds: &[Expr]) -> bool {
    let numbers = Vec::from_iter(bounds.iter().filter_map(|bound| number_of(unit, bound)));
    matches!(numbers[..], [low, high] if low > high)
}

/// How many components it has, if it is an array.
fn length_of(ty: &Type) -> i64 {
    match &ty.kind {
        TypeKind::Array(element, Length::Known(length)) => {
            length.saturating_mul(length_of(element))
        }
        _ => ty.lanes().unwrap_or(1).into(),
    }
}
