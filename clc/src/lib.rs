//! Reads OpenCL C: its tokens, its includes, its build options and its tree.
//!
//! This crate is a part of kernlit, and its interface may change with any release. It needs no
//! device.
//!
//! [`tokenize`] reads one text as it is written. [`parse`] gives the [tree] of a whole program,
//! once its driver has answered what the program asks of its macros. There are two ways to change
//! it. A [`Printer`] writes the preprocessed program again, for a driver to build. This pass counts
//! the statements that run:
//!
//! ```
//! use clc::{Answers, Printer, Program, tree::StmtKind};
//!
//! let source = "void set(global int *to) { if (*to) *to = 1; }
//!               kernel void k(global int *out) { set(out); }";
//! let counted = clc::parse(&Program::new("a.cl", source), &Answers::default(), |unit| {
//!     let mut printer = Printer::new(unit);
//!     printer.thread_parameter("global uint *count", "count");
//!     for statement in unit.statements() {
//!         if !matches!(statement.kind, StmtKind::Block(_) | StmtKind::Labelled { .. }) {
//!             printer.run_before(statement, "atomic_inc(count);");
//!         }
//!     }
//!     printer.program()
//! })?;
//! assert!(counted.contains("if (*to) { atomic_inc(count); *to = 1;}"));
//! assert!(counted.contains("global uint *count) { atomic_inc(count); set(out, count); }"));
//! # Ok::<(), clc::Obstacle>(())
//! ```
//!
//! [`Edits`] change the user's own file instead, and keep its macros and comments:
//!
//! ```
//! use clc::{Answers, Edits, Program};
//!
//! let source = "#define N 4\nint f(int x) { return x * N; /* scaled */ }";
//! let edited = clc::parse(&Program::new("a.cl", source), &Answers::default(), |unit| {
//!     let mut edits = Edits::new(0, source);
//!     let four = unit.expressions().last().unwrap();
//!     edits.insert_after(unit.span_of(&four.tokens)?, " + 1")?;
//!     Ok::<_, clc::EditError>(edits.applied())
//! })??;
//! assert_eq!(edited, "#define N 4\nint f(int x) { return x * N + 1; /* scaled */ }");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod constant;
mod edits;
pub mod float;
pub mod includes;
mod operators;
pub mod options;
mod outline;
mod parser;
mod preprocess;
mod printer;
mod program;
mod scalar;
pub mod scan;
mod span;
mod token;
pub mod tree;
pub mod types;
mod walk;

pub use edits::{EditError, Edits};
pub use outline::{FieldOutline, StructOutline, outline_structs};
pub use preprocess::driver::{Answers, Question, Questionnaire};
pub use preprocess::{Preprocessed, preprocess};
pub use printer::{Printer, Splice};
pub use program::{Obstacle, Program, Snag, SourceFile};
pub use scalar::Scalar;
pub use span::Span;
pub use token::{
    Spelt, Token, TokenKind, comments, joined_lines, lines, spelling, tokenize, tokens,
};

use tree::Unit;

/// Parsing, and all that walks a tree, recurse as deeply as the code is nested.
const STACK_BYTES: usize = 512 << 20;

/// Parses `program`, and calls `work` with its tree on a stack that is large enough for any tree.
/// `answers` are what its driver has said of its macros so far.
pub fn parse<T: Send>(
    program: &Program,
    answers: &Answers,
    work: impl FnOnce(&Unit) -> T + Send,
) -> Result<T, Obstacle> {
    let parse_and_work = || Ok(work(&parser::parse(preprocess(program, answers)?)?));
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let working = thread.spawn_scoped(scope, parse_and_work);
        let done = working.ok().and_then(|working| working.join().ok());
        done.unwrap_or(Err(Obstacle::Failed))
    })
}
