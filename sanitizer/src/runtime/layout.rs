//! The numbers that the host and the runtime must agree on. The runtime gets them as macros.
//!
//! The state is an array of 64-bit words, and starts as zeros apart from its header:
//!
//! ```text
//! header | arguments | a count for each site and fault | log | words of each group | shadows
//! ```

use crate::map::ProgramMap;
use clc::types::Space;
use kernlit_parser::Check;

/// Declares an enum whose variants the runtime knows by their numbers.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$of:meta])* $variant:ident = $macro:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(dead_code, reason = "only the runtime uses some of the numbers")]
        pub enum $name { $($(#[$of])* $variant,)* }

        impl $name {
            #[allow(dead_code, reason = "the host goes through only some of the lists")]
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            fn constants() -> impl Iterator<Item = (&'static str, u64)> {
                [$($macro,)*].into_iter().zip(0..)
            }
        }
    };
}

numbered! {
    /// A word of the header.
    Header {
        /// How many records the kernel has tried to log.
        Logged = "LOGGED",
        /// It is 0, which no compiler can know.
        Zero = "ZERO",
        GroupWidth = "GROUP_WIDTH",
        GroupHeight = "GROUP_HEIGHT",
        /// The bits of an item's number that tell it from the others of its group.
        LocalBits = "LOCAL_BITS",
        ItemBits = "ITEM_BITS",
        /// The bits of a mark that tell groups apart.
        GroupMask = "GROUP_MASK",
        ActorMask = "ACTOR_MASK",
        /// What stands in a mark for the actor of an asynchronous copy.
        Copier = "COPIER",
        MostBarriers = "MOST_BARRIERS",
        FirstDoubts = "FIRST_DOUBTS",
        /// Where the groups' words start.
        Groups = "GROUPS",
        /// The first cell of the first group's local memory.
        LocalShadow = "LOCAL_SHADOW",
        /// How many cells each group has, and for how many bytes.
        LocalCells = "LOCAL_CELLS",
        LocalBytes = "LOCAL_BYTES",
        LocalGrain = "LOCAL_GRAIN",
        ShadowedGroups = "SHADOWED_GROUPS",
        RefusesMisaligned = "REFUSES_MISALIGNED",
        /// Whether reads of local memory leave no marks, until a phase turns out to be mixed.
        TrustsPhases = "TRUSTS_PHASES",
    }
}

numbered! {
    /// What a record of the log is about.
    Logged {
        BadIndex = "BAD_INDEX",
        Outside = "OUTSIDE",
        OutsideImage = "OUTSIDE_IMAGE",
        WrongSampler = "WRONG_SAMPLER",
        WrongChannels = "WRONG_CHANNELS",
        Misaligned = "MISALIGNED",
        Divergent = "DIVERGENT",
        Race = "RACE",
        Unwritten = "UNWRITTEN",
        /// A race, unless atomic operations order it.
        MayRace = "MAY_RACE",
        /// A pointer's object is not known.
        Untraced = "UNTRACED",
        TooManyBarriers = "TOO_MANY_BARRIERS",
        /// An access takes a part of a grain.
        TooCoarse = "TOO_COARSE",
        /// Local memory is larger than its shadow was made for.
        NeedsRoom = "NEEDS_ROOM",
        /// A group reads and writes local memory between the same two barriers.
        MixedPhase = "MIXED_PHASE",
    }
}

numbered! {
    /// The number of a bit in the mode of an access.
    ModeBit {
        Read = "READ",
        Write = "WRITE",
        Atomic = "ATOMIC",
        OfStruct = "OF_STRUCT",
        /// The last quarter is padding, which a read ignores and a write may change.
        ThreeLanes = "THREE_LANES",
        ByCopy = "BY_COPY",
        /// It is to local memory, in a launch that trusts in phases.
        InPhase = "IN_PHASE",
        HasAcquired = "HAS_ACQUIRED",
        /// Marks cannot be compared, so races are not reported.
        IsBlind = "IS_BLIND",
    }
}

numbered! {
    /// The number of a bit in the modes of a sampler.
    SamplerBit {
        Normalized = "NORMALIZED",
        Linear = "LINEAR",
        Unaddressed = "UNADDRESSED",
        Repeating = "REPEATING",
        /// It is used with integer coordinates.
        AtIntegers = "AT_INTEGERS",
    }
}

impl SamplerBit {
    pub fn mask(self) -> u64 {
        1 << self as u64
    }
}

pub const ARGUMENT_WORDS: u64 = 3;
pub const RECORD_WORDS: u64 = 7;
pub const GROUP_WORDS: u64 = 4;
/// A grain is given as the power of two of its bytes. This is the largest, in bytes.
pub const LARGEST_GRAIN: u64 = 8;
/// A work-item leaves its loops once it has been refused so often.
pub const MOST_REFUSALS: u64 = 1 << 16;
pub const MOST_COUNTED: u64 = 1 << 31;
const MOST_RECORDS: u64 = 4096;

/// Where the parts of an object's facts start. The grain has the lowest bits.
const SPACE_AT: u64 = 2;
const IS_AMBIGUOUS: u64 = 1 << 5;
const ID_AT: u64 = 8;
const ELEMENT_AT: u64 = 32;

/// The ids below that of the first variable. A pointer that was never set has the object 0.
pub const UNKNOWN_ID: usize = 1;
pub const LITERAL_ID: usize = 2;
pub const FIRST_VARIABLE_ID: usize = 3;

/// The macros for the address spaces, in the order of their numbers.
const SPACES: [(&str, Space); 5] = [
    ("ANY_SPACE", Space::Unstated),
    ("PRIVATE", Space::Private),
    ("GLOBAL", Space::Global),
    ("LOCAL", Space::Local),
    ("CONSTANT", Space::Constant),
];

/// What the runtime says of an object.
#[derive(Clone, Copy)]
pub struct Facts(pub u64);

impl Facts {
    pub fn id(self) -> usize {
        (self.0 as u32 >> ID_AT) as usize
    }

    pub fn space(self) -> Space {
        let known = SPACES.get((self.0 >> SPACE_AT & 7) as usize);
        known.map_or(Space::Unstated, |(_, space)| *space)
    }

    pub fn element_bytes(self) -> u64 {
        self.0 >> ELEMENT_AT
    }
}

/// What depends on the program. Places are in words.
#[derive(Clone, Copy)]
pub struct StateLayout {
    pub counts: u64,
    pub log: u64,
    pub log_room: u64,
    /// Where the parts start whose sizes depend on the launch.
    pub end_of_log: u64,
    pub cell_bits: u32,
    /// How many cells a grain has. It is 0 if no check needs a shadow.
    pub cells: u64,
    pub site_bits: u32,
}

impl StateLayout {
    pub fn new(map: &ProgramMap, has_64_bit_atomics: bool) -> Self {
        let arguments = map.kernels.iter().map(|it| it.parameters.len()).max();
        let slots = (map.sites.len() * Logged::ALL.len()) as u64;
        let counts = Header::ALL.len() as u64 + arguments.unwrap_or(0) as u64 * ARGUMENT_WORDS;
        let (log, log_room) = (counts + slots.div_ceil(2), slots.min(MOST_RECORDS));
        let has_races = map.checks.contains(Check::Races);
        StateLayout {
            counts,
            log,
            log_room,
            end_of_log: log + log_room * RECORD_WORDS,
            cell_bits: if has_64_bit_atomics && has_races {
                64
            } else {
                32
            },
            cells: match has_races {
                true if map.uses.atomic_loads => 7,
                true if map.uses.atomics => 5,
                true => 3,
                false => map.checks.contains(Check::Uninit).into(),
            },
            site_bits: bits_for(map.sites.len() as u64),
        }
    }

    pub fn constants(&self) -> Vec<(&'static str, u64)> {
        let mut constants = vec![
            ("ARGUMENTS", Header::ALL.len() as u64),
            ("ARGUMENT_WORDS", ARGUMENT_WORDS),
            ("COUNTS", self.counts),
            ("FAULT_KINDS", Logged::ALL.len() as u64),
            ("MOST_COUNTED", MOST_COUNTED),
            ("MOST_REFUSALS", MOST_REFUSALS),
            ("LOG", self.log),
            ("LOG_ROOM", self.log_room),
            ("RECORD_WORDS", RECORD_WORDS),
            ("GROUP_WORDS", GROUP_WORDS),
            ("CELL_BITS", self.cell_bits.into()),
            ("CELLS", self.cells),
            ("SITE_BITS", self.site_bits.into()),
            ("LARGEST_GRAIN", LARGEST_GRAIN),
            ("SPACE_AT", SPACE_AT),
            ("IS_AMBIGUOUS", IS_AMBIGUOUS),
            ("ID_AT", ID_AT),
            ("ELEMENT_AT", ELEMENT_AT),
            ("UNKNOWN_ID", UNKNOWN_ID as u64),
            ("LITERAL_ID", LITERAL_ID as u64),
            ("FLOAT_CHANNELS", crate::Channels::Float as u64),
            ("SIGNED_CHANNELS", crate::Channels::Signed as u64),
            ("UNSIGNED_CHANNELS", crate::Channels::Unsigned as u64),
        ];
        constants.extend(SPACES.iter().map(|(name, _)| *name).zip(0..));
        constants.extend(Header::constants().chain(Logged::constants()));
        let bits = ModeBit::constants().chain(SamplerBit::constants());
        constants.extend(bits.map(|(name, bit)| (name, 1 << bit)));
        constants
    }
}

/// How many bits hold every number up to `largest`.
pub fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}
