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
//!
//! # The model grows with the format
//!
//! [`TestFile`] and the types within it are called the model. When the format gains a key or a form
//! of data, a later release adds fields to the model's structs and variants to its enums. To keep
//! your code compiling:
//!
//! - Give every `match` on one of the enums a wildcard arm, and end a pattern of fields with `..`.
//! - Do not build the structs by literal. Get them from [`parse`], a constructor or `Default`.
//!
//! This holds for the whole model, although only the newer types are marked `#[non_exhaustive]`.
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
    FormatSpelling, ImageFile, LateFacts, TypedNumber, WrittenCase, WrittenLine, complete, is_name,
    key_names, parse, parse_global_size, parse_local_size, parse_number, spell_build_options,
    spell_format, spell_kernel_name, spell_sampler, written_case,
};
