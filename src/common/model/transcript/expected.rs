//! What a transcript expects of a launch.

use super::Bytes;
use kernlit_parser::{Span, Tolerance, Type};
use serde::{Deserialize, Serialize};

/// One `arg_out`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedOutput {
    /// The parameter's index.
    pub index: usize,
    pub span: Span,
    /// It may differ from the type that the `arg_in` gives the same buffer.
    pub ty: Type,
    pub standard: Standard,
    pub tolerances: Vec<Tolerance>,
    pub unordered: bool,
    pub ftz: bool,
}

/// What an output is compared with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Standard {
    Values(ExpectedValues),
    /// What the kernel of this name makes of the same arguments.
    Reference(String),
    /// What the named buffer held before the launch, or else before the loop that the launch is in.
    Unchanged,
    /// The header has `?`.
    Pending,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ExpectedValues {
    pub bytes: Bytes,
    /// For each component, its [`marks`]. It is empty if none has any.
    pub marks: Bytes,
    /// The lowest and the highest value that each component may have, laid out as `bytes` are. It
    /// is `None` if values must be equal. Without a right number, the lowest is above the highest.
    pub bounds: Option<[Bytes; 2]>,
    /// The bits of `bytes` that are not compared. It is empty unless a component is so in part.
    pub ignored: Bytes,
}

/// The bits that say more of one expected component.
pub mod marks {
    /// It is not compared.
    pub const ANY: u8 = 1;
    /// It must hold what it held before.
    pub const UNWRITTEN: u8 = 2;
    /// Any NaN is right too.
    pub const OR_NAN: u8 = 4;
    /// A zero is right too, on a device that may flush denormals.
    pub const OR_FLUSHED: u8 = 8;
}

/// What a named buffer held when a formula read it. Where a kernel leaves something else there, the
/// formula's values no longer apply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Premise {
    pub buffer: usize,
    pub bytes: Bytes,
    /// For each component, [`marks::ANY`] if the formula does not depend on it. It may be empty.
    pub marks: Bytes,
}

/// A `check` or an `until`, in terms of the functions that an exported program has for those.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ConditionInC {
    pub span: Span,
    /// The arrays that it reads, each with the type of its elements.
    pub inputs: Vec<(Type, ConditionInput)>,
    /// The bodies of functions. `$N` in one stands for the name of the earlier function `N`, and the
    /// last is the condition itself.
    pub functions: Vec<FunctionInC>,
    /// The names of its counters.
    pub counters: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionInC {
    pub is_real: bool,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConditionInput {
    Given(Bytes),
    /// What the launch has left in the memory of the parameter with this index.
    Argument(usize),
    /// What it has left in the named buffer with this index.
    Named(usize),
}
