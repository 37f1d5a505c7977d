//! Parses OpenCL C, as far as instrumenting needs to understand it.
//!
//! The driver has already accepted the source, so nothing here looks for mistakes. Each node keeps
//! its range of tokens, and what is not rewritten is printed from those.

mod parser;
pub mod tree;
pub mod types;

pub use parser::parse;
