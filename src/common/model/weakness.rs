//! What a case would fail to check if its outputs were blessed.
//!
//! An output *follows* an input if other values of that input would make it fail. A worker finds
//! that out by *probing*: it runs the case again with some of its `random` inputs drawn anew.

use kernlit_parser::Span;
use serde::{Deserialize, Serialize};

/// It holds only what has been shown, so the default stands for a case that was not probed too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weakness {
    /// `None` unless the case is empty.
    pub emptiness: Option<Emptiness>,
    /// The `random` inputs that no output follows. In a case that follows nothing or is
    /// constant, that is all.
    pub unused_inputs: Vec<InputLine>,
    /// Whether a run with other inputs has ended the probing, as a crash or a hang does.
    pub is_cut_short: bool,
    /// The outputs that hold one value throughout, also with other random inputs.
    pub constant_outputs: Vec<ConstantOutput>,
    /// The first that a kernel made with other inputs.
    pub stray_write: Option<StrayWrite>,
}

/// Why a case is *empty*, which means that it would pass with a kernel that ignores its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Emptiness {
    /// The kernels left every output as the test gave it.
    AsGiven,
    /// It has `random` inputs, and nothing that the kernels wrote follows any of them.
    FollowsNothing,
    /// The kernels write one value throughout each output, which only unusual inputs change.
    Constant,
    /// Every value of every output is NaN.
    AllNan,
}

/// An output whose elements are all alike.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConstantOutput {
    /// Where its expected data stands.
    pub span: Span,
    pub name: String,
    /// An element, as a header would write it.
    pub value: String,
}

/// A kernel's write to where none may go, with the name of the parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum StrayWrite {
    OutOfBounds(String),
    IntoConstInput(String),
}

/// One line of a header that gives data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputLine {
    /// Where the data stands.
    pub span: Span,
    /// That of its parameter, or `@NAME` for a named buffer.
    pub name: String,
}

/// Other values for some of a case's `random` inputs, each within its own range.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Redrawn {
    /// Where their data stands.
    pub inputs: Vec<Span>,
    pub draw: Draw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Draw {
    /// Random values, whose seed has this mixed into it.
    Seed(u64),
    /// One value throughout. The levels lie evenly over the range, from 0 for its least value to
    /// [`Draw::TOP_LEVEL`] for its greatest.
    Level(u8),
}

impl Draw {
    pub const TOP_LEVEL: u8 = 15;
}
