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
#![warn(missing_docs)]

mod diagnostics;
mod model;
mod syntax;

pub use diagnostics::{
    DecodeError, Diagnostic, MAX_FILE_BYTES, Mistakes, Position, Source, Span, Spanned,
    WarningKind, did_you_mean,
};
pub use model::*;
pub use syntax::{
    FormatSpelling, ImageFile, LateFacts, Literal, LiteralError, WrittenCase, WrittenLine,
    complete, could_be_thousands, is_name, key_names, parse, parse_global_size, parse_local_size,
    parse_number, regex_mistake, spell_build_options, spell_format, spell_kernel_name,
    spell_sampler, written_case,
};
