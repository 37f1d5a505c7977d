//! The data types that describe a test file.
//!
//! The model says what a file means, never how it is spelt, so this folder does not import
//! `syntax`. Inheritance is already applied, but data is not expanded and expressions are not
//! evaluated, because both may depend on the kernel and the device.

mod argument;
mod case;
mod checks;
mod data;
mod definitions;
mod exploration;
mod expr;
mod file;
mod function;
pub(crate) mod image;
mod integer_type;
mod layout;
mod limits;
mod loops;
mod member;
mod sizes;
mod types;
mod unrounded;
mod version;

pub use argument::{
    Argument, ArgumentKind, Array, BufferPart, Direction, MemoryFlag, OverlaySpec, Target,
};
pub use case::{Case, CaseSettings, Launch, NamedBuffer};
pub use checks::{Acceptance, Check, Checks};
pub use clc::Scalar;
pub use data::{Computed, Contents, Data, Edges, Tolerance, Values};
pub use definitions::Definitions;
pub use exploration::{Exploration, Varied, VariedValues};
pub use expr::{BinaryOp, Expr, ExprKind, Moment, Read, Reduction, Step, UnaryOp};
pub use file::{
    Config, DeviceNeeds, FileKind, JoinedSource, MatrixValue, Program, TestFile, Variant,
};
pub use function::{Function, FunctionKind};
pub use image::{Constant, ImageKind, ImageSpec, Sampler};
pub use integer_type::{Declared, IntegerType};
pub use layout::Layout;
pub use limits::{
    MAX_DEPTH, MAX_RESULTS, MAX_STRUCT_COMPONENTS, MAX_TRIALS, MAX_VARIED_LIST, MAX_VARIED_NAMES,
};
pub use loops::Loop;
pub use member::Member;
pub use sizes::{LocalSize, NonUniform, Sizes, Sweep, WorkSpec};
pub use types::{Component, Field, StructType, Type};
pub use unrounded::Unrounded;
pub use version::Version;
