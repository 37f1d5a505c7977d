//! Reads OpenCL C: its tokens, its includes, its build options and its tree.
//!
//! This crate is a part of kernlit, and its interface may change with any release. It needs no
//! device.

pub mod constant;
pub mod includes;
pub mod options;
mod outline;
mod parser;
mod preprocess;
mod program;
pub mod scan;
mod span;
mod token;
pub mod tree;
pub mod types;

pub use outline::{FieldOutline, StructOutline, outline_structs};
pub use preprocess::driver::{Answers, Question, Questionnaire};
pub use preprocess::{Preprocessed, preprocess};
pub use program::{Obstacle, Program, SourceFile};
pub use span::Span;
pub use token::{Spelt, Token, TokenKind, joined_lines, lines, spelling, tokenize};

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
