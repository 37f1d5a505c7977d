//! What the parent and a worker say to each other about mutants.

use super::Finding;
use kernlit_mutator::{Clue, Mutant, MutantKey};
use kernlit_parser::Checks;
use kernlit_sanitizer::Budget;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The mutants of each program of one choice, or why those cannot be read.
#[derive(Debug, Serialize, Deserialize)]
pub struct MutantLists(pub Result<Vec<MutantList>, Finding>);

/// The mutants of one program.
#[derive(Debug, Serialize, Deserialize)]
pub struct MutantList {
    pub files: Vec<ProgramFile>,
    /// For each case of the variant, the functions that the kernels which it launches may call.
    pub functions_of_cases: Vec<BTreeSet<String>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ProgramFile {
    /// As ids would give it.
    pub name: String,
    /// What the places of its mutants count in. It is empty if it has none.
    pub text: String,
    pub mutants: Vec<Mutant>,
    pub built_lines: BTreeSet<usize>,
    /// The lines of code that a conditional leaves out. An include guard may do so to built ones.
    pub left_out_lines: BTreeSet<usize>,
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
    /// It is pasted too, if there is one. Where the device cannot hang, the program has none of the
    /// barriers that the check of barriers adds, since those may make up for one that is dropped.
    Unpaced(Option<MutantKey>),
    /// These have switches, and the program has these checks of the sanitizer.
    Sanitized(Vec<MutantKey>, Checks),
}

/// How a program with mutants is run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MutantChoice {
    /// The mutant whose switch is on, by its place among the program's from 1. With 0 no switch is.
    pub number: u32,
    pub budget: Budget,
}

/// What a run in which no switch is on has seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reach {
    /// The mutants whose code has run.
    pub mutants: BTreeSet<MutantKey>,
    pub launches: BTreeSet<LaunchClues>,
    /// The most that any launch has spent.
    pub spent: Budget,
}

/// All clues that hold for one launch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LaunchClues {
    pub kernel: String,
    pub clues: Vec<Clue>,
}
