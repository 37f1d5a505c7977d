//! What a rehearsal has seen of the code.

use crate::knobs::Knobs;
use rustc_hash::FxHashMap;

/// A *goal* is something that must happen at one place for a mistake there to show. Each is a bit.
pub mod goal {
    pub const REACHED: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const FALSE: u8 = 4;
    /// The operands of a comparison are equal, where `<` and `<=` differ.
    pub const EQUAL: u8 = 8;
    /// Both operands count in the result.
    pub const COUNTS: u8 = 16;
    /// They also differ from each other and from 1, so that no other operator gives that result.
    pub const TELLS: u8 = 32;
    /// One work-item has gone round a loop so often.
    pub const TWICE: u8 = 64;
    pub const THRICE: u8 = 128;
}

/// One token that has goals.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    pub wanted: u8,
    pub met: u8,
    pub from: Knobs,
    /// The sides of a comparison, where they came closest.
    pub closest: Option<(f64, f64)>,
}

/// Why a candidate is not clean. It prints as the end of "the kernel ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, derive_more::Display)]
pub enum FaultKind {
    #[display("reaches outside its memory")]
    Outside,
    #[display("makes an access that is not aligned")]
    Misaligned,
    #[display("has a race")]
    Race,
    #[display("reads local memory that it has not written")]
    Unwritten,
    #[display("has a barrier that only some work-items reach")]
    Divergent,
    #[display("divides by zero")]
    DivisionByZero,
    #[display("gives `clamp` a lower bound above the upper one")]
    CrossedBounds,
    #[display("runs too long")]
    TooLong,
    #[display("needs too much memory")]
    TooLarge,
    #[display("writes nothing that follows its inputs")]
    Idle,
    #[display("cannot take the data")]
    UnfitData,
}

#[derive(Clone, Copy, Default)]
pub struct Blame {
    pub count: u64,
    pub from: Knobs,
}

/// What the code does with its knobs.
#[derive(Clone, Default)]
pub struct Uses {
    /// Those that do more than place an access within a buffer.
    pub steering: Knobs,
    /// Those that divide or are subtracted, and so had better start small.
    pub reducing: Knobs,
    pub subtracted: Knobs,
    /// Those on which a branch depends.
    pub tested: Knobs,
    /// Those that are compared as they are.
    pub compared: Knobs,
    /// Those that are multiplied by what varies, or added in each round of a loop.
    pub repeated: Knobs,
    /// Those on which the end of a loop depends.
    pub bounds: Knobs,
    /// Those that could keep a loop from ending, or make an integer divisor 0.
    pub decisive: Knobs,
    /// Those of all that is read atomically.
    pub atomic: Knobs,
    /// Those on which any address depends.
    pub addressing: Knobs,
    /// The ids that are asked for, as the sides and the counts that they need to be above 1.
    pub ids: Knobs,
    /// What a value is divided by, if that is a constant.
    pub blocks: Vec<(Knobs, i64)>,
    /// The bytes by which a value moves a pointer.
    pub scales: Vec<(Knobs, i64)>,
    /// The constants that a value is compared with.
    pub landmarks: Vec<(Knobs, f64)>,
    pub has_sub_groups: bool,
    pub has_sub_group_barrier: bool,
    pub has_barrier: bool,
    /// Whether it names an infinity or a huge constant, which it may well mean to write.
    pub names_infinity: bool,
    /// Whether it computes in `half`, or calls a function whose precision is left to the driver.
    pub is_coarse: bool,
}

#[derive(Default)]
pub struct Notes {
    pub spots: FxHashMap<usize, Spot>,
    /// By their tokens.
    pub faults: FxHashMap<(usize, FaultKind), Blame>,
    pub uses: Uses,
    /// Whether a signed integer that comes from an input overflows, or nearly does.
    pub may_overflow: bool,
}

impl Notes {
    pub fn fault(&mut self, at: usize, kind: FaultKind, from: Knobs) {
        let blame = self.faults.entry((at, kind)).or_default();
        blame.count += 1;
        blame.from |= from;
    }

    pub fn spot(&mut self, at: usize, wanted: u8, from: Knobs) -> &mut Spot {
        let spot = self.spots.entry(at).or_default();
        spot.wanted |= wanted;
        spot.from |= from;
        spot
    }
}
