//! What the sanitizer cannot check, as data. Its user gives it words.

use crate::findings::Location;
use kernlit_parser::Check;
use serde::{Deserialize, Serialize};

/// A *gap* is something that was not checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Gap {
    /// Where it is.
    pub at: Location,
    /// What was left out, and why.
    pub reason: GapReason,
}

/// Why something was not checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GapReason {
    /// What the function with this name does with a pointer or an image is not known.
    UnknownFunction(String),
    /// Inline assembly.
    Assembly,
    /// A subscript of something that is neither an array nor a vector of a known length.
    UnknownSubscript,
    /// A pointer came from memory or from an integer, and its object was not found.
    Untraced,
    /// A function with barriers has a `goto`, or a jump that is as hard to follow.
    IrregularFlow,
    /// An unset value goes into an object whose parts are not told apart.
    LostTaint,
    /// A group has more events than it can keep track of.
    TooManyEvents,
    /// The program's variable with this name has no shadow.
    ProgramVariable(String),
    /// Two accesses to the object with this name race, unless atomic operations order them.
    MayRace(String),
    /// A mark has no room to count this barrier.
    TooManyBarriers,
    /// A mark has no room to tell the launch's work-items apart.
    TooManyItems,
    /// There is no room for the shadow of the buffer with this name.
    NoRoomForBuffer(String),
    /// There is room for the shadow of local memory in only so many groups.
    NoRoomForGroups(u64),
    /// So much went wrong that loops were left, or that the log was full.
    TooManyFaults,
}

impl GapReason {
    /// Whether `check` misses something for this reason.
    pub fn concerns(&self, check: Check) -> bool {
        use GapReason::*;
        match self {
            UnknownFunction(_) | UnknownSubscript | Untraced => {
                matches!(
                    check,
                    Check::Bounds | Check::Align | Check::Races | Check::Uninit | Check::Flags
                )
            }
            LostTaint => check == Check::Uninit,
            Assembly | TooManyFaults => true,
            IrregularFlow => check == Check::Barriers,
            NoRoomForGroups(_) => matches!(check, Check::Races | Check::Uninit),
            TooManyEvents => matches!(check, Check::Races | Check::Barriers),
            ProgramVariable(_) | MayRace(_) | TooManyBarriers | TooManyItems
            | NoRoomForBuffer(_) => check == Check::Races,
        }
    }
}
