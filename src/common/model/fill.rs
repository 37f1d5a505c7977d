//! What memory holds that a test did not give, and how a result can depend on it.
//!
//! A right kernel gives the same result with every fill.

use kernlit_parser::Span;
use serde::{Deserialize, Serialize};

/// A *fill* is what is put into memory that the test left open: outputs without an `arg_in`, named
/// buffers without data, guards and local memory. Its bits depend on the type of the elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fill {
    /// *Poison* is an unlikely value, which is negative and large where the type allows.
    Poison,
    /// It differs from `Poison` at every place.
    OtherPoison,
    /// The type's highest value, which for floats is infinity.
    Highest,
    /// An integer type's lowest value, and NaN for floats.
    LowestOrNan,
    /// For floats it is -0, which equals 0, but shows that a 0 was written over it.
    Zero,
    /// Random bits from this seed.
    Random(u32),
}

impl Fill {
    /// The fill of a case's round, counted from 0. No two rounds have the same.
    pub fn of_round(round: u32) -> Self {
        match round {
            0 => Fill::Poison,
            1 => Fill::Highest,
            2 => Fill::LowestOrNan,
            3 => Fill::Zero,
            later => Fill::Random(later),
        }
    }
}

/// A case whose runs do not all come out the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unsteady {
    /// The first `arg_out` in which that shows.
    pub span: Span,
    /// Whether the outputs matched, but only because what is expected of them changed with them.
    pub is_in_expectation: bool,
    /// How many launches the case has.
    pub launches: usize,
    pub cause: UnsteadyCause,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UnsteadyCause {
    /// The result follows the fill of each of `reads`. It is empty if no single one decides.
    /// The values that are reported came with `fill`.
    Fill { reads: Vec<StrayRead>, fill: Fill },
    /// The result varies although nothing was changed.
    Chance { uses_local_memory: bool },
    /// There was no time to tell which of these it is.
    Unknown,
}

/// A read of memory that the test did not give. A text is the name of a parameter or a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StrayRead {
    Unwritten(String),
    /// The same, of memory that is write-only.
    WriteOnly(String),
    BeforeStart(String),
    PastEnd(String),
    LocalMemory,
}
