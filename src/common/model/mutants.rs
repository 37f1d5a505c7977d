//! What the parent and a worker say to each other about mutants.

use super::NotSanitized;
use kernlit_mutator::{Clue, Mutant, MutantKey};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The mutants of each program of the last build.
pub type MutantLists = Result<Vec<MutantList>, NotSanitized>;

/// The mutants of one program.
#[derive(Debug, Serialize, Deserialize)]
pub struct MutantList {
    /// In the program's order.
    pub files: Vec<ProgramFile>,
    pub mutants: Vec<Mutant>,
    /// For each case of the variant, the functions that the kernels which it launches may call.
    pub functions_of_cases: Vec<BTreeSet<String>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ProgramFile {
    /// As ids would give it.
    pub name: String,
    /// What the compiler gets of it, with each line where the file has it. It is empty if the file
    /// has no mutants.
    pub text: String,
}

/// A program with mutants. It takes the place of the plain one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MutantProgram {
    pub form: MutantForm,
    /// The indices of the cases that it is for. It has only their kernels.
    pub cases: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MutantForm {
    /// These have switches. A bad access is kept from doing harm, and is no finding by itself.
    Switched(Vec<MutantKey>),
    /// The same, but this one is in the source, and so always on.
    Pasted(MutantKey),
    /// These have switches, and the program has all checks of the sanitizer.
    Sanitized(Vec<MutantKey>),
}

/// How a program with mutants is run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MutantChoice {
    /// The mutant that is on, by its place among the program's from 1. With 0 none is.
    pub number: u32,
    /// How many times the least budget its loops have.
    pub budget_factor: u64,
}

/// What a run in which no mutant is on has seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reach {
    /// The mutants whose code has run.
    pub mutants: BTreeSet<MutantKey>,
    pub launches: BTreeSet<LaunchClues>,
}

/// All clues that hold for one launch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LaunchClues {
    pub kernel: String,
    pub clues: Vec<Clue>,
}
