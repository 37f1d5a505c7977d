//! The mathematical, common and relational functions, and the operators of floating types.

mod demand;
mod doubles;
mod generic;
mod row;
mod table;

pub use demand::Demand;

use crate::{Bound, Precise, Role};
use clc::Scalar;
use row::Prescribed;

/// The part of the specification that a function belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chapter {
    Math,
    /// A `half_` function, which may flush denormals on any device.
    Half,
    /// A `native_` function, of which nothing is promised.
    Native,
    Common,
    Relational,
    /// Its name is its symbol.
    Operator,
}

/// What a function computes, by the number of its arguments. An integer argument or result is a
/// whole number, and a truth is 0 or 1.
#[derive(Clone, Copy, Debug)]
pub enum Meaning<T> {
    One(fn(T) -> T),
    Two(fn(T, T) -> T),
    Three(fn(T, T, T) -> T),
}

impl<T: Copy> Meaning<T> {
    /// There must be an argument for each parameter.
    #[inline]
    pub fn apply(self, arguments: &[T]) -> T {
        match self {
            Meaning::One(function) => function(arguments[0]),
            Meaning::Two(function) => function(arguments[0], arguments[1]),
            Meaning::Three(function) => function(arguments[0], arguments[1], arguments[2]),
        }
    }
}

type Condition = fn(&[f64]) -> bool;
type ForType = fn(Scalar, &[f64]) -> f64;

/// A function that works on each component of its floating arguments.
#[derive(Clone, Copy, Debug)]
pub struct RealFunction {
    pub name: &'static str,
    pub chapter: Chapter,
    /// Those that it takes by value.
    pub parameters: &'static [Role],
    pub result: Role,
    /// What it stores through a last parameter, as a function of the same arguments.
    pub stored: Option<&'static RealFunction>,
    /// The types that it may be called for.
    pub types: &'static [Scalar],
    /// The function of doubles. It is mostly within an ulp of `double`, so it can judge `half` and
    /// `float`. Its special values are the prescribed ones.
    pub fast: Meaning<f64>,
    precise: Meaning<Precise>,
    /// It replaces `fast` where the result depends on the type.
    for_type: Option<ForType>,
    /// For `half`, `float` and `double`.
    bounds: [Bound; 3],
    prescribed: Prescribed,
    is_defined: Condition,
    /// Whether a zero may have either sign, although the function is exact or correctly rounded.
    has_loose_zero: Condition,
}

impl RealFunction {
    pub fn all() -> &'static [RealFunction] {
        &table::TABLE
    }

    pub fn named(name: &str) -> Option<&'static RealFunction> {
        Self::all().iter().find(|function| function.name == name)
    }

    pub fn bound(&self, scalar: Scalar) -> Bound {
        match scalar {
            Scalar::Half => self.bounds[0],
            Scalar::Double => self.bounds[2],
            _ => self.bounds[1],
        }
    }

    /// Whether the least change of an argument can move the result by a whole step.
    pub fn jumps(&self) -> bool {
        let mut names = "ceil floor fmod fract frexp logb modf remainder remquo rint round sign \
            step trunc"
            .split(' ');
        self.result != Role::Same || names.any(|name| name == self.name)
    }

    /// Whether OpenCL defines the result for these arguments.
    pub fn is_defined(&self, arguments: &[f64]) -> bool {
        (self.is_defined)(arguments)
    }

    /// The result to at least 95 bits. Only `lgamma` has fewer, where it is near zero. Where the
    /// result depends on the type, as that of `nextafter` does, it is the one for `double`.
    pub fn precise(&self, arguments: &[Precise]) -> Precise {
        let precise = self.precise.apply(arguments);
        if precise.binade().is_some() {
            return precise;
        }
        // The function of doubles knows the special values, and the signs of zeros.
        let doubles = Vec::from_iter(arguments.iter().map(|argument| argument.nearest()));
        let fast = self.fast.apply(&doubles);
        match precise.is_nan() || fast.abs() == precise.nearest().abs() {
            true => fast.into(),
            false => precise,
        }
    }

    /// The result of a call for `scalar`, from the function of doubles.
    pub fn apply(&self, scalar: Scalar, arguments: &[f64]) -> f64 {
        match self.for_type {
            Some(function) => function(scalar, arguments),
            None => self.fast.apply(arguments),
        }
    }
}
