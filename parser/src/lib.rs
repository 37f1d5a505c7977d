//! Turns the text of a kernlit test file into a validated [`TestFile`], or into all its mistakes.
//!
//! This crate does no I/O and knows nothing of OpenCL devices.
//!
//! ```
//! use kernlit_parser::{FileKind, Source, parse};
//!
//! let source = Source::new("/*!\n[test]\narg_out: 0 buffer int[1] 7\n!*/".into());
//! let file = parse(&source, FileKind::Source).unwrap();
//! assert_eq!(file.variants[0].cases[0].name, "case 1");
//! ```
#![forbid(unsafe_code)]

mod diagnostics;
mod model;
mod syntax;

pub use diagnostics::{
    DecodeError, Diagnostic, MAX_FILE_BYTES, Mistakes, Position, Source, Span, Spanned,
    WarningKind, did_you_mean,
};
pub use model::*;
pub use syntax::*;
