//! The words in which the table's rows are written.

use super::{Chapter, Condition, ForType, Meaning, RealFunction};
use crate::role::FLOATS;
use crate::{Bound, Precise, Role};
use clc::Scalar;

/// Where a function that has a bound must give exactly its special value (C99 F.9, and OpenCL C's
/// "Edge Case Behavior").
#[derive(Clone, Copy, Debug)]
pub(super) enum Prescribed {
    /// Where an argument is a zero, an infinity or a NaN.
    AtEdges,
    AtEdgesAnd(Condition),
    Only(Condition),
}

pub(super) fn one(
    name: &'static str,
    fast: fn(f64) -> f64,
    precise: fn(Precise) -> Precise,
) -> RealFunction {
    let (fast, precise) = (Meaning::One(fast), Meaning::One(precise));
    row(name, &[Role::Same], fast, precise)
}

pub(super) fn two(
    name: &'static str,
    fast: fn(f64, f64) -> f64,
    precise: fn(Precise, Precise) -> Precise,
) -> RealFunction {
    let (fast, precise) = (Meaning::Two(fast), Meaning::Two(precise));
    row(name, &[Role::Same; 2], fast, precise)
}

pub(super) fn three(
    name: &'static str,
    fast: fn(f64, f64, f64) -> f64,
    precise: fn(Precise, Precise, Precise) -> Precise,
) -> RealFunction {
    let (fast, precise) = (Meaning::Three(fast), Meaning::Three(precise));
    row(name, &[Role::Same; 3], fast, precise)
}

/// An exact mathematical function for all floating types, which is defined everywhere.
fn row(
    name: &'static str,
    parameters: &'static [Role],
    fast: Meaning<f64>,
    precise: Meaning<Precise>,
) -> RealFunction {
    RealFunction {
        name,
        chapter: Chapter::Math,
        parameters,
        result: Role::Same,
        stored: None,
        types: FLOATS,
        fast,
        precise,
        for_type: None,
        bounds: [Bound::Exact; 3],
        prescribed: Prescribed::AtEdges,
        is_defined: |_| true,
        has_loose_zero: |_| false,
    }
}

impl RealFunction {
    /// The bound for `half`, and the one for both `float` and `double`.
    pub(super) fn ulps(self, half: f64, others: f64) -> Self {
        self.bounds([half, others, others].map(Bound::Ulps))
    }

    pub(super) fn rounded(self) -> Self {
        self.bounds([Bound::Rounded; 3])
    }

    pub(super) fn unlimited(self) -> Self {
        self.bounds([Bound::Unlimited; 3])
    }

    pub(super) fn bounds(self, bounds: [Bound; 3]) -> Self {
        Self { bounds, ..self }
    }

    pub(super) fn taking(self, parameters: &'static [Role]) -> Self {
        Self { parameters, ..self }
    }

    pub(super) fn giving(self, result: Role) -> Self {
        Self { result, ..self }
    }

    /// The table is made once and lasts as long as the process, and so does `stored`.
    pub(super) fn storing(mut self, stored: RealFunction) -> Self {
        self.stored = Some(Box::leak(Box::new(stored)));
        self
    }

    pub(super) fn for_type(mut self, function: ForType) -> Self {
        self.for_type = Some(function);
        self
    }

    pub(super) fn also_prescribed(mut self, condition: Condition) -> Self {
        self.prescribed = Prescribed::AtEdgesAnd(condition);
        self
    }

    pub(super) fn only_prescribed(mut self, condition: Condition) -> Self {
        self.prescribed = Prescribed::Only(condition);
        self
    }

    pub(super) fn never_prescribed(self) -> Self {
        self.only_prescribed(|_| false)
    }

    pub(super) fn defined_if(self, is_defined: Condition) -> Self {
        Self { is_defined, ..self }
    }

    pub(super) fn loose_zero_if(mut self, condition: Condition) -> Self {
        self.has_loose_zero = condition;
        self
    }

    pub(super) fn in_chapter(self, chapter: Chapter) -> Self {
        Self { chapter, ..self }
    }

    /// The `half_` or `native_` form of this function.
    pub(super) fn coarse(self, name: &'static str, chapter: Chapter, bound: Bound) -> Self {
        Self {
            name,
            chapter,
            types: &[Scalar::Float],
            bounds: [bound; 3],
            ..self
        }
    }
}
