//! Which lines, functions and branches of the kernels ran.

mod counts;

pub use counts::{Branch, BranchKind, Coverage, FileCoverage, Function, Share};
