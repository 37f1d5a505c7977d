//! Proposes ever smaller versions of a program, and learns from what becomes of each.
//!
//! This crate is a part of kernlit, and its interface may change with any release. It needs no
//! device. Each *step* costs its caller a build or three, so the search spends its own time on
//! choosing few of them: an edit takes along all code that it leaves unused, and the next edit is
//! the one that is likely to remove the most.
//!
//! ```
//! use kernlit_reducer::{Code, Entry, Roots, Search, StepResult};
//!
//! let code = Code::new("int twice(int v) { return 2 * v; }
//!     kernel void k(global int *out, int n) { int m = twice(n); *out = popcount(n) + m; }");
//! let entry = Entry { name: "k".into(), outputs: vec!["out".into()], ..Default::default() };
//! let mut search = Search::new(code, Roots { entries: vec![entry], ..Default::default() });
//! while let Some(step) = search.next_step() {
//!     let result = match step.code.text().contains("popcount(n)") {
//!         true => StepResult::KeepsFailure,
//!         false => StepResult::LosesFailure,
//!     };
//!     search.learn(step, result);
//! }
//! assert_eq!(search.best().text(), "kernel void k(global int *out, int n) {\n    *out = popcount(n);\n}\n");
//! ```

mod code;
mod edit;
mod edits;
mod effects;
mod layout;
mod numbers;
mod odds;
mod proposals;
mod search;
mod slicing;
mod spots;
mod vetting;

pub use code::Code;
pub use edits::lists::halvings;
pub use search::{Search, Step, StepResult};

/// What the world outside a program needs of it.
#[derive(Clone, Default)]
pub struct Roots {
    /// The kernels that are launched. Without any, all of them count, with all that they store.
    pub entries: Vec<Entry>,
    /// The types that must stay as they are, by their typedefs or their tags.
    pub types: Vec<String>,
    /// Whether the failure is a difference between two sides.
    pub compares_values: bool,
    /// Whether a kernel may read what another launch has written.
    pub is_chained: bool,
    /// Whether the failure shows in an output of these kernels, so that code without one is not
    /// worth a build.
    pub needs_output: bool,
    /// Whether a loop that never ends may be the very failure.
    pub may_hang: bool,
}

/// A kernel that is launched.
#[derive(Clone, Default)]
pub struct Entry {
    pub name: String,
    /// The parameters whose contents are looked at afterwards, by the test or by a later launch.
    pub outputs: Vec<String>,
    /// The parameters that always have one value.
    pub constants: Vec<Constant>,
}

#[derive(Clone, PartialEq)]
pub struct Constant {
    pub parameter: String,
    /// A literal of C.
    pub value: String,
}
