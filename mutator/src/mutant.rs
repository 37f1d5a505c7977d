//! A mutant as its user sees it: a stretch of a file, and what takes its place.

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Tells a mutant from all others of a run. It is not stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MutantKey(pub(crate) u64);

/// One small wrong change to one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutant {
    /// It is the same in each program that has this file.
    pub key: MutantKey,
    /// The file's index in the program.
    pub file: usize,
    /// What is replaced.
    pub bytes: Range<usize>,
    /// What takes its place.
    pub replacement: String,
    /// What sort of slip it is.
    pub kind: MutantKind,
    /// The functions that it changes. There is one, unless it lies in a macro.
    pub functions: Vec<String>,
    /// What would make it do the same as the original.
    pub clue: Option<Clue>,
    /// Whether a comment asks for no mutants there.
    pub is_unwanted: bool,
}

/// What sort of slip a mutant is. It prints as reports name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum MutantKind {
    /// Another operator, or none for a unary one.
    Operator,
    /// A comparison that is off by one, or turned round.
    Comparison,
    /// Another number.
    Constant,
    /// A condition that always holds, or never.
    Condition,
    /// A statement is dropped.
    Statement,
    /// A built-in's opposite, such as `max` for `min`.
    Function,
    /// An id or a size of another dimension.
    Dimension,
    /// Another kind of id or size.
    Id,
    /// A parameter is taken for a like one.
    Parameter,
    /// An offset is left out.
    Offset,
    /// A barrier is dropped.
    Barrier,
    /// A barrier has the fence of other memory.
    Fence,
    /// A plain access stands for an atomic one.
    Atomic,
    /// Another component of a vector.
    Component,
}

/// Something about a launch under which a mutant does just what the original does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Clue {
    /// The kernel's parameter with this name is 0.
    Zero(String),
    /// It is 1.
    One(String),
    /// These two have the same value.
    Equal(String, String),
    /// There is one work-group along this dimension.
    OneGroup(usize),
    /// These two dimensions have the same sizes.
    SameSizes(usize, usize),
}
