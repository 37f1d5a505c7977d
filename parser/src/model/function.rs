//! The functions that an expression may call.
//!
//! All but a few are rows of the table of OpenCL's built-ins. A name means a function only before a
//! `(`, so it hides no parameter and no `let`.

use kernlit_builtins::{Chapter, IntegerFunction, RealFunction};
use std::fmt;

/// The names that C has for a row of the table.
const ALIASES: [(&str, &str); 5] = [
    ("abs", "fabs"),
    ("lrint", "rint"),
    ("lround", "round"),
    ("nearbyint", "rint"),
    ("scalbn", "ldexp"),
];

const OF_WHOLE_NUMBERS: [(&str, FunctionKind); 3] = [
    ("round_up", FunctionKind::RoundUp),
    ("next_prime", FunctionKind::NextPrime),
    ("popcount", FunctionKind::Popcount),
];

/// A function that an expression may call. Most mean what they do in C or in OpenCL C.
#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    pub kind: FunctionKind,
}

#[derive(Clone, Copy)]
pub enum FunctionKind {
    Real(&'static RealFunction),
    /// Its result depends on the type of its arguments.
    Integer(&'static IntegerFunction),
    /// `round_up(x, m)` is the least multiple of `m` that is not below `x`.
    RoundUp,
    /// `next_prime(x)` is the least prime above `x`.
    NextPrime,
    /// It needs no type, since it takes no negative number.
    Popcount,
}

impl Function {
    /// Of two with one name, the first counts.
    pub fn all() -> impl Iterator<Item = Function> {
        let reals = RealFunction::all().iter().filter(|row| suits_formulas(row));
        let reals = reals.map(|row| (row.name, FunctionKind::Real(row)));
        let aliases = ALIASES.into_iter().filter_map(|(alias, name)| {
            Some((alias, FunctionKind::Real(RealFunction::named(name)?)))
        });
        let integers = IntegerFunction::all().iter();
        let integers = integers.map(|row| (row.name, FunctionKind::Integer(row)));
        let all = (OF_WHOLE_NUMBERS.into_iter().chain(reals)).chain(aliases.chain(integers));
        all.map(|(name, kind)| Function { name, kind })
    }

    pub fn named(name: &str) -> Option<Function> {
        Self::all().find(|function| function.name == name)
    }

    /// It is from 1 to 3.
    pub fn argument_count(self) -> usize {
        match self.kind {
            FunctionKind::Real(row) => row.parameters.len(),
            FunctionKind::Integer(row) => row.parameters.len(),
            FunctionKind::RoundUp => 2,
            FunctionKind::NextPrime | FunctionKind::Popcount => 1,
        }
    }
}

/// A formula has no pointers and no coarse results, and its floats have no type that `isnormal`
/// could ask about.
fn suits_formulas(row: &RealFunction) -> bool {
    let is_plain = matches!(
        row.chapter,
        Chapter::Math | Chapter::Common | Chapter::Relational
    );
    is_plain && row.stored.is_none() && !matches!(row.name, "nan" | "isnormal")
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
