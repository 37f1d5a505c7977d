//! Turns the text of a kernlit test file into a validated [`TestFile`], or into all of its mistakes.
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

mod argument;
mod case;
mod config;
mod cursor;
mod data;
mod diagnostic;
mod expr;
mod file;
mod float;
mod image;
mod keys;
mod lines;
mod literal;
mod locate;
mod matrix;
mod model;
mod scalar;
mod sizes;
mod source;
mod structs;
mod types;
mod values;

pub use argument::{Argument, ArgumentKind, Array, Direction, Target};
pub use data::{Contents, Data, Tolerance};
pub use diagnostic::{Diagnostic, Mistakes, did_you_mean};
pub use expr::{BinaryOp, Expr, ExprKind, Function, UnaryOp};
pub use file::{FileKind, parse};
pub use image::{Constant, ImageKind, ImageSpec, Sampler};
pub use model::*;
pub use scalar::Scalar;
pub use sizes::{
    LocalSize, NonUniform, Sizes, Sweep, WorkSpec, parse_global_size, parse_local_size,
};
pub use source::{DecodeError, Position, Source, Span, Spanned};
pub use types::{Component, Field, StructType, Type};
pub use values::{Computed, Values};

/// The largest test file, and the largest header once its matrix is expanded.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// The most results that one file may have.
pub const MAX_RESULTS: usize = 100_000;
/// The deepest that expressions and structs may nest.
pub const MAX_DEPTH: usize = 128;
/// The most scalar components in one struct.
pub const MAX_STRUCT_COMPONENTS: usize = 65_536;
