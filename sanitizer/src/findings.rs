//! What the sanitizer finds, as data. Its user gives it words.

use clc::tree::Unit;
use clc::types::AddressSpace;
use clc::{Scalar, Span, Token};
use kernlit_parser::{Check, MemoryFlag};
use serde::{Deserialize, Serialize};

/// A longer line is cut where a finding quotes it.
const MAX_QUOTED_CHARACTERS: usize = 200;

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

impl SourceLine {
    /// The line with this `number` of a file's `text`, as a finding quotes it.
    pub fn of(file: &str, text: &str, number: u32) -> Self {
        let line = clc::lines(text).nth((number as usize).saturating_sub(1));
        let characters = line.unwrap_or_default().trim().chars();
        SourceLine {
            file: file.into(),
            number,
            text: characters.take(MAX_QUOTED_CHARACTERS).collect(),
        }
    }
}

/// Where something stands in the source as the user wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// For code that comes from a macro, this is where the macro is used.
    pub line: SourceLine,
    /// Where a macro's definition has that code.
    pub in_macro: Option<SourceLine>,
}

impl Location {
    /// That of one of the program's tokens.
    pub fn of(unit: &Unit, token: usize) -> Self {
        Location::of_token(unit, &unit.tokens[token])
    }

    pub(crate) fn of_token(unit: &Unit, token: &Token) -> Self {
        let Token { used, written, .. } = *token;
        let line_of = |span: Span| {
            let file = &unit.files[span.file as usize];
            SourceLine::of(&file.name, &file.text, span.line)
        };
        let is_elsewhere = (written.file, written.line) != (used.file, used.line);
        Location {
            line: line_of(used),
            in_macro: (is_elsewhere && written.line > 0).then(|| line_of(written)),
        }
    }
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
    /// A subscript lies outside its array, which is given as it is written. The array is reached
    /// through `variable`.
    BadIndex {
        array: String,
        variable: Option<String>,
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
    /// A coordinate is infinite or NaN.
    NotFinite { image: Object, is_nan: bool },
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
    /// The object's flag does not let the kernel do this.
    Forbidden {
        object: Object,
        offset: i64,
        flag: MemoryFlag,
    },
    /// This item of the same group or sub-group does not reach the call.
    Divergent { meeting: Meeting, absent: WorkItem },
    /// Another item gives the call another value for the argument that is described.
    Different {
        meeting: Meeting,
        argument: Uniform,
        own: u64,
        other: u64,
    },
    /// A broadcast names an item that the group or the sub-group does not have.
    NoSuchItem {
        meeting: Meeting,
        id: u64,
        count: u64,
    },
    /// The kernel ends, and nothing has waited for this copy.
    NotAwaited,
    /// Nothing orders the access, which may be a part of an asynchronous copy, with an earlier one.
    Race {
        object: Object,
        offset: u64,
        is_by_copy: bool,
        other: Box<Rival>,
        kind: RaceKind,
    },
    /// Several items have written one value in any order, and this write stores another. Only its
    /// order with the last of those is known.
    LateWrite { object: Object, offset: u64 },
    /// What is written is accessed through this parameter and through `other`, and one of the two is
    /// `restrict`, or else an image that is made from a buffer.
    Aliased {
        object: Object,
        offset: u64,
        other: String,
        is_of_image: bool,
    },
    /// An item reads the pixel that it has written at `write`, with no fence for images since.
    Unfenced {
        image: Object,
        pixel: u64,
        write: Box<Location>,
    },
    /// A value that nothing has set is used. It has no source in a program with too many sites.
    /// `lanes` has a bit for each component of a pixel that is unset.
    Unset {
        usage: Usage,
        lanes: u16,
        source: Option<Box<Source>>,
    },
    /// An integer is divided by zero, or the least one by -1.
    BadDivision(Operation),
    /// An integer type cannot hold a float, which is given by its bits.
    BadConversion { bits: u64, from: Scalar, to: Scalar },
    /// A factor of `mul24` or `mad24` does not fit in 24 bits.
    WideFactor(Operation),
    /// The lower bound of `clamp` is above the upper one.
    CrossedBounds,
    /// A signed integer cannot hold the result.
    Overflow(Operation),
}

/// A call of a built-in that all items of a group, or of a sub-group, must make alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meeting {
    /// The built-in's name.
    pub function: String,
    /// Whether it concerns only a sub-group.
    pub is_of_sub_group: bool,
}

/// An argument that must be the same in all items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "they are named as the arguments are")]
pub enum Uniform {
    Flags,
    Id,
    Destination,
    Source,
    Count,
    Stride,
    Events,
}

/// What more is known of a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RaceKind {
    /// Nothing.
    Plain,
    /// The kernel has a barrier whose scope is narrower than its group.
    BesideNarrowBarriers,
    /// The kernel has barriers of sub-groups.
    BesideSubGroupBarriers,
    /// Both accesses are atomic, and the scope of one does not hold the other.
    NarrowScope,
    /// Both accesses are writes, and store one value.
    SameValue,
}

/// What an unset value must not reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Usage {
    /// A buffer.
    Store,
    /// An image.
    Pixel,
    /// The condition of a statement.
    Branch,
    /// A pointer or a subscript that is used, or an image's coordinate.
    Address,
}

/// Where an unset value came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// A private variable, or an object in local memory.
    pub object: Object,
    /// The variable's declaration, or the read of local memory.
    pub at: Location,
    /// The first unwritten byte that any item read there.
    pub offset: u64,
}

/// Arithmetic on two integers, which may be components of vectors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    /// An operator, or the name of a function.
    pub operator: String,
    /// The type of both operands.
    pub scalar: Scalar,
    /// Their bits, with the sign of a signed one extended.
    pub operands: [u64; 2],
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
            Problem::BadIndex { variable, .. } => variable.as_deref(),
            Problem::Unset { source, .. } => source.as_ref()?.object.name.as_deref(),
            Problem::Outside { object, .. }
            | Problem::Null(Some(object))
            | Problem::Misaligned { object, .. }
            | Problem::Forbidden { object, .. }
            | Problem::Race { object, .. }
            | Problem::LateWrite { object, .. }
            | Problem::Aliased { object, .. }
            | Problem::Unfenced { image: object, .. }
            | Problem::NotFinite { image: object, .. }
            | Problem::OutsideImage { image: object, .. }
            | Problem::WrongSampler { image: object, .. }
            | Problem::WrongChannels { image: object, .. } => object.name.as_deref(),
            _ => None,
        }
    }

    /// The second place that it concerns, such as the other access of a race.
    pub fn other_place(&self) -> Option<&Location> {
        match self {
            Problem::Race { other, .. } => Some(&other.at),
            Problem::Unfenced { write, .. } => Some(write),
            Problem::Unset { source, .. } => Some(&source.as_ref()?.at),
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
            Problem::Divergent { absent, .. } => Some(absent),
            _ => None,
        }
    }

    /// The check that finds it.
    pub fn check(&self) -> Check {
        use Problem::*;
        match self {
            BadIndex { .. } | Outside { .. } | Null(_) | Stray => Check::Bounds,
            OutsideImage { .. } | NotFinite { .. } => Check::Bounds,
            WrongSampler { .. } | WrongChannels { .. } => Check::Bounds,
            Misaligned { .. } => Check::Align,
            Forbidden { .. } => Check::Flags,
            Divergent { .. } | Different { .. } | NoSuchItem { .. } | NotAwaited => Check::Barriers,
            Race { .. } | LateWrite { .. } | Aliased { .. } | Unfenced { .. } => Check::Races,
            Unset { .. } => Check::Uninit,
            BadDivision(_) | BadConversion { .. } | WideFactor(_) | CrossedBounds => Check::Arith,
            Overflow(_) => Check::Overflow,
        }
    }
}
