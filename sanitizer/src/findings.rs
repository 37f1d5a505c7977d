//! What the sanitizer finds, and what it cannot check, as data. Its user gives them words.

use clc::types::AddressSpace;
use kernlit_parser::Check;
use serde::{Deserialize, Serialize};

/// One line of one of the program's files.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    /// The file's name.
    pub file: String,
    /// From 1.
    pub number: u32,
    /// Without its indentation.
    pub text: String,
}

/// Where something stands in the source as the user wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// For code that comes from a macro, this is where the macro is used.
    pub line: SourceLine,
    /// Where a macro's definition has that code.
    pub in_macro: Option<SourceLine>,
}

/// What a piece of code does with memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// It only reads.
    Read,
    /// It only writes.
    Write,
    /// It reads and then writes, as `+=` does.
    Update,
    /// It is an atomic operation.
    Atomic,
    /// It touches no memory, as a barrier does not.
    None,
}

/// A work-item's ids, with one number for each dimension of the launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkItem {
    /// With the launch's offset.
    pub global: Vec<u64>,
    /// Within its group.
    pub local: Vec<u64>,
    /// Its group's.
    pub group: Vec<u64>,
}

/// Who made the earlier access of a race.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Actor {
    /// One work-item.
    Item(WorkItem),
    /// A work-item of the sub-group with this id, in this group.
    SubGroup(u64, Vec<u64>),
    /// An asynchronous copy of this group.
    Copy(Vec<u64>),
}

/// A buffer, a variable or an image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// A buffer has the name of the kernel's parameter. A literal has none.
    pub name: Option<String>,
    /// Where it lies.
    pub space: AddressSpace,
    /// The size of its innermost elements, as the kernel declares them.
    pub element_bytes: u64,
    /// How many subscripts lead to such an element.
    pub dimensions: usize,
    /// Whether it is an image, whose elements are pixels.
    pub is_image: bool,
}

/// The kind of an image's channels, which decides the function that may read or write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::FromRepr)]
pub enum Channels {
    /// Floats, halves, and normalized integers.
    Float = 1,
    /// Signed integers.
    Signed,
    /// Unsigned integers.
    Unsigned,
}

/// Why a read with a sampler is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SamplerMisuse {
    /// Integer coordinates go with a sampler for normalized ones.
    NormalizedIntegers,
    /// Integer coordinates go with a linear filter.
    LinearAtIntegers,
    /// An image of integers goes with a linear filter.
    LinearOfIntegers,
    /// The sampler repeats, but its coordinates are not normalized.
    RepeatingUnnormalized,
}

/// One faulty place of a kernel. The details are those of the first time that it was met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// What is wrong.
    pub problem: Problem,
    /// Where it is.
    pub at: Location,
    /// The function that has that place.
    pub function: String,
    /// The calls that led to that function, from the innermost on.
    pub calls: Vec<Location>,
    /// What the code does there.
    pub access: Access,
    /// Who met it.
    pub item: WorkItem,
    /// How often it was met.
    pub count: u64,
    /// Whether it may have been met more often than was counted.
    pub is_count_cut: bool,
}

impl Fault {
    /// The name by which `allow` accepts it: that of its object, or else of its function.
    pub fn subject(&self) -> &str {
        self.problem.object().unwrap_or(&self.function)
    }
}

/// What is wrong at one place. Offsets are in bytes from the start of the object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant's text says what its fields are")]
pub enum Problem {
    /// A subscript lies outside its array, which is given as it is written.
    BadIndex {
        array: String,
        index: i64,
        length: u64,
    },
    /// An access of `size` bytes does not lie within the `object_bytes` of its object.
    Outside {
        object: Object,
        offset: i64,
        size: u64,
        object_bytes: u64,
    },
    /// The pointer is null. It has an object if it came from a parameter that was given `NULL`.
    Null(Option<Object>),
    /// The pointer was never set, or it came from memory or an integer and lies in no object.
    Stray,
    /// A coordinate lies outside the image, and no sampler brings it back.
    OutsideImage {
        image: Object,
        coordinate: Vec<f64>,
        extent: Vec<u32>,
    },
    /// The sampler cannot be used so.
    WrongSampler {
        image: Object,
        misuse: SamplerMisuse,
    },
    /// The function is for images with other channels.
    WrongChannels {
        image: Object,
        actual: Channels,
        assumed: Channels,
    },
    /// The pointer is not a multiple of its type's alignment.
    Misaligned {
        object: Object,
        offset: i64,
        alignment: u64,
    },
    /// This item of the same group does not reach the barrier.
    Divergent { absent: WorkItem },
    /// Nothing orders the access, which may be a part of an asynchronous copy, with an earlier one.
    Race {
        object: Object,
        offset: u64,
        is_by_copy: bool,
        other: Box<Rival>,
    },
    /// No item has written this local memory.
    Unwritten { object: Object, offset: u64 },
}

/// The earlier access of a race.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rival {
    /// Where it is.
    pub at: Location,
    /// What it does.
    pub access: Access,
    /// Who made it.
    pub actor: Actor,
}

impl Problem {
    /// The name of the buffer, the variable or the image that it concerns.
    pub fn object(&self) -> Option<&str> {
        match self {
            Problem::BadIndex { array, .. } => Some(array),
            Problem::Outside { object, .. }
            | Problem::Null(Some(object))
            | Problem::Misaligned { object, .. }
            | Problem::Race { object, .. }
            | Problem::Unwritten { object, .. }
            | Problem::OutsideImage { image: object, .. }
            | Problem::WrongSampler { image: object, .. }
            | Problem::WrongChannels { image: object, .. } => object.name.as_deref(),
            Problem::Null(None) | Problem::Stray | Problem::Divergent { .. } => None,
        }
    }

    /// The second place that it concerns, such as the other access of a race.
    pub fn other_place(&self) -> Option<&Location> {
        match self {
            Problem::Race { other, .. } => Some(&other.at),
            _ => None,
        }
    }

    /// The second work-item that it concerns.
    pub fn other_item(&self) -> Option<&WorkItem> {
        match self {
            Problem::Race { other, .. } => match &other.actor {
                Actor::Item(item) => Some(item),
                _ => None,
            },
            Problem::Divergent { absent } => Some(absent),
            _ => None,
        }
    }

    /// The check that finds it.
    pub fn check(&self) -> Check {
        match self {
            Problem::Misaligned { .. } => Check::Align,
            Problem::Divergent { .. } => Check::Barriers,
            Problem::Race { .. } => Check::Races,
            Problem::Unwritten { .. } => Check::Uninit,
            _ => Check::Bounds,
        }
    }
}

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
    /// Sub-group barriers order some accesses, so nothing is checked between the items of a
    /// sub-group.
    SubGroups,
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
            UnknownFunction(_) | UnknownSubscript | Untraced => check != Check::Barriers,
            Assembly | TooManyFaults => true,
            IrregularFlow => check == Check::Barriers,
            NoRoomForGroups(_) => matches!(check, Check::Races | Check::Uninit),
            SubGroups => matches!(check, Check::Races | Check::Barriers),
            ProgramVariable(_) | MayRace(_) | TooManyBarriers | TooManyItems
            | NoRoomForBuffer(_) => check == Check::Races,
        }
    }
}
