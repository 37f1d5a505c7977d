//! The data types that describe a test file.
//!
//! The model says what a file means, never how it is spelt, so this folder does not import
//! `syntax`. Inheritance is already applied, but data is not expanded and expressions are not
//! evaluated, because both may depend on the kernel and the device.

mod argument;
mod case;
mod checks;
mod data;
mod expr;
mod file;
pub(crate) mod float;
pub(crate) mod image;
mod limits;
mod scalar;
mod sizes;
mod types;
mod version;

pub use argument::{Argument, ArgumentKind, Array, Direction, Target};
pub use case::{Case, CaseSettings, Launch, NamedBuffer};
pub use checks::{Check, Checks};
pub use data::{Computed, Contents, Data, Tolerance, Values};
pub use expr::{BinaryOp, Expr, ExprKind, Function, UnaryOp};
pub use file::{Config, DeviceNeeds, FileKind, MatrixValue, Program, TestFile, Variant};
pub use image::{Constant, ImageKind, ImageSpec, Sampler};
pub use limits::{MAX_DEPTH, MAX_RESULTS, MAX_STRUCT_COMPONENTS};
pub use scalar::Scalar;
pub use sizes::{LocalSize, NonUniform, Sizes, Sweep, WorkSpec};
pub use types::{Component, Field, StructType, Type};
pub use version::Version;
