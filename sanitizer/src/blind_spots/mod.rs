//! Finds the places that may be undefined although no check can tell.
//!
//! It reads only the tree, so it errs on the side of naming a place that does no harm.

mod exits;
mod lifetimes;
mod parts;
mod pointers;
mod punning;
mod restrict;
mod sequence;

pub(crate) use lifetimes::with_loop_starts;
pub(crate) use parts::overlapped;
pub(crate) use pointers::{callees, origins_of_object};

use crate::findings::Location;
use clc::tree::{Function, Unit};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A compiler relies on these attributes, as it does on [`Unit::promises`].
const PROMISING: [&str; 9] = [
    "align_value",
    "alloc_size",
    "assume_aligned",
    "malloc",
    "noescape",
    "nonnull",
    "noreturn",
    "Noreturn",
    "returns_nonnull",
];

/// A *blind spot* is code that no check covers, and that a compiler may take as a promise.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlindSpot {
    /// Where it is.
    pub at: Location,
    /// The function that has that place.
    pub function: String,
    /// What may be wrong there.
    pub kind: BlindSpotKind,
}

/// What may be wrong at a blind spot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum BlindSpotKind {
    /// A pointer is converted so that one object may be accessed as two types.
    Punning,
    /// A function with a `restrict` parameter may be given one object twice.
    Restrict,
    /// A function has an attribute such as `const` or `nonnull`, or an assumption such as
    /// `__builtin_unreachable`, or takes the address of a constant.
    Promise,
    /// A function with a result may end without a `return`.
    MissingReturn,
    /// A jump may pass by a declaration, and leave its variable unset.
    SkippedDeclaration,
    /// An expression changes an object and also uses it, in no defined order.
    Unsequenced,
    /// A pointer to a private variable may outlive it.
    Dangling,
    /// An access may leave its field or its row, and is only held to the whole object.
    InnerOverrun,
    /// A private scalar may be read when only some of its bytes are set.
    PartlySet,
    /// Pointers that may not lie within one object are put in order, or subtracted.
    UnrelatedPointers,
    /// A function may call itself.
    Recursion,
}

/// The blind spots of all functions that a kernel reaches, in the order of the source. A line has
/// at most one of each kind.
pub fn blind_spots(unit: &Unit) -> Vec<BlindSpot> {
    let kernels = unit.functions.iter().filter(|own| own.is_kernel);
    blind_spots_of(unit, kernels.map(|kernel| &*kernel.name))
}

/// The same for only these kernels.
pub fn blind_spots_of<'a>(
    unit: &'a Unit,
    kernels: impl IntoIterator<Item = &'a str>,
) -> Vec<BlindSpot> {
    use BlindSpotKind::*;
    let reached = unit.reached_from(kernels);
    let functions = unit.functions.iter();
    let functions = Vec::from_iter(functions.filter(|own| reached.contains(&*own.name)));
    let writers = sequence::writers(unit);
    let mut found = Vec::new();
    let mut add = |kind, tokens: Vec<usize>| found.extend(tokens.iter().map(|&at| (at, kind)));
    let classes = punning::Classes::of(unit, &functions);
    add(Punning, classes.puns());
    add(UnrelatedPointers, classes.unrelated());
    add(Dangling, lifetimes::escapes(unit, &functions));
    for function in &functions {
        add(Promise, promises(unit, function));
        let Some(body) = &function.body else { continue };
        add(Restrict, restrict::given_twice(unit, body, &classes));
        add(MissingReturn, exits::missing_return(unit, function, body));
        add(SkippedDeclaration, exits::skipped_declarations(body));
        add(Unsequenced, sequence::conflicts(unit, body, &writers));
        add(InnerOverrun, parts::overruns(unit, body));
        add(PartlySet, parts::partly_set(unit, body));
        add(Promise, parts::addresses_of_constants(unit, body));
        add(Recursion, recursion(unit, function));
    }
    let spot = |(at, kind): (usize, BlindSpotKind)| {
        let function = functions.iter().find(|own| own.tokens.contains(&at))?;
        Some(BlindSpot {
            at: Location::of(unit, at),
            function: function.name.to_string(),
            kind,
        })
    };
    let spots = found.into_iter().sorted().filter_map(spot);
    spots.unique().collect()
}

fn promises(unit: &Unit, function: &Function) -> Vec<usize> {
    let is_attribute = |at: &usize| !unit.tokens[*at].text.contains("inline");
    let attributes = unit.promises.iter().copied().filter(is_attribute);
    let assumptions = unit.calls_in(function).iter().filter(|call| {
        call.name.starts_with("__builtin_assume") || &*call.name == "__builtin_unreachable"
    });
    let is_promising = |at: &usize| PROMISING.contains(&unit.tokens[*at].text.trim_matches('_'));
    let all = (attributes.chain(function.tokens.clone().filter(is_promising)))
        .chain(assumptions.map(|call| call.at));
    all.filter(|at| function.tokens.contains(at)).collect()
}

/// One overload may call another, so those are left out.
fn recursion(unit: &Unit, function: &Function) -> Vec<usize> {
    let called = unit.calls_in(function).iter().map(|call| &*call.name);
    let is_recursive =
        !function.is_overloadable && unit.reached_from(called).contains(&*function.name);
    Vec::from_iter(is_recursive.then_some(function.at))
}
