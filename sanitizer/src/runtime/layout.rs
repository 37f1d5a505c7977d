//! The numbers that the host and the runtime must agree on. The runtime gets them as macros.
//!
//! The state is an array of 64-bit words, and starts as zeros apart from its header:
//!
//! ```text
//! header | arguments | marks | a count for each site and fault | log | accepted faults
//!        | words of each group | planes of cells | taints of local memory
//! ```

use crate::map::ProgramMap;
use clc::types::AddressSpace;
use kernlit_parser::Check;
use strum::{FromRepr, VariantArray, VariantNames};

/// A word of the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantNames)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[allow(dead_code, reason = "only the runtime uses some of the numbers")]
pub enum Header {
    /// How many records the kernel has tried to log.
    Logged,
    /// It is 0, which no compiler can know.
    Zero,
    GroupWidth,
    GroupHeight,
    /// The bits of an item's number that tell it from the others of its group.
    LocalBits,
    /// Where a mark's count of barriers starts.
    BarriersAt,
    /// The bits of a mark that count the barriers of a sub-group.
    StepMask,
    /// The bits of a mark that tell groups apart.
    GroupMask,
    ActorMask,
    /// What stands in a mark for the actor of an asynchronous copy.
    Copier,
    MostBarriers,
    FirstDoubts,
    /// Where the groups' words start.
    Groups,
    /// The first cell of the first group's local memory.
    LocalShadow,
    /// How many grains each group has, and for how many bytes.
    LocalCells,
    LocalBytes,
    LocalGrain,
    ShadowedGroups,
    /// What leads from the first cell of a local grain to the index of its taint.
    LocalTaints,
    /// How far apart the cells of one grain lie.
    Plane,
    /// Where each item notes its last writes, or 0.
    OwnWrites,
    /// Where a table with a word for each object's id starts, or 0. The word has a bit for each
    /// kind of fault that is accepted, and in its high half for each of those that was met.
    Accepted,
    /// Whether a work-item has been refused so often that it has left its loops.
    GaveUp,
    RefusesMisaligned,
    /// Whether reads of local memory leave no marks, until a phase turns out to be mixed.
    TrustsPhases,
    /// These four are as in [`Steering`](crate::Steering).
    Chosen,
    Fill,
    ItemBudget,
    LaunchBudget,
    /// The most chunks of rounds that one work-item has drawn, and how many all have.
    ItemSpent,
    LaunchSpent,
    /// Whether a work-item has been refused a chunk.
    RanOut,
}

/// What a record of the log is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantNames, VariantArray, FromRepr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Logged {
    BadIndex,
    Outside,
    /// The same, through a pointer that has no object with a name.
    Stray,
    OutsideImage,
    WrongSampler,
    WrongChannels,
    NotFinite,
    Misaligned,
    /// The object's flag forbids the access.
    Forbidden,
    Divergent,
    Different,
    NoSuchItem,
    NotAwaited,
    Unset,
    BadDivision,
    BadConversion,
    /// Those of `mul24`, `mad24` or `clamp`.
    BadArguments,
    Overflow,
    Aliased,
    Unfenced,
    Race,
    /// A race of two writes, which may store the same value.
    StoresRace,
    /// Racing writes have stored one value, and a write that is ordered with only the last of them
    /// stores another.
    ValuesDiffer,
    /// Local memory that nobody has written is read, which taints the value. From here on, the
    /// kinds are *notes*, which are no faults by themselves and are not counted.
    Unwritten,
    LostTaint,
    TooManyEvents,
    /// A race, unless atomic operations order it.
    MayRace,
    /// A pointer's object is not known.
    Untraced,
    TooManyBarriers,
    /// An access takes a part of a grain.
    TooCoarse,
    /// Local memory is larger than its shadow was made for.
    NeedsRoom,
    /// A group reads and writes local memory between the same two barriers.
    MixedPhase,
}

impl Logged {
    /// Its check, if the first number of its record has the facts of an object.
    fn check_of_object(self) -> Option<Check> {
        use Logged::*;
        match self {
            Outside | OutsideImage | WrongSampler | WrongChannels | NotFinite => {
                Some(Check::Bounds)
            }
            Misaligned => Some(Check::Align),
            Forbidden => Some(Check::Flags),
            Aliased | Unfenced | Race | StoresRace | ValuesDiffer | MayRace => Some(Check::Races),
            _ => None,
        }
    }

    pub fn mask(self) -> u64 {
        1 << self as u64
    }

    /// The kinds that an acceptance of `check` for an object stands for.
    pub fn accepted_by(check: Check) -> u64 {
        match check {
            // Such an object gives no taint in the first place.
            Check::Uninit => Logged::Unset.mask(),
            _ => Logged::mask_of(|kind| kind.check_of_object() == Some(check)),
        }
    }

    fn mask_of(is_meant: impl Fn(Logged) -> bool) -> u64 {
        let all = <Logged as VariantArray>::VARIANTS.iter().copied();
        all.filter(|kind| is_meant(*kind)).map(Logged::mask).sum()
    }
}

/// The number of a bit in the mode of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantNames)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[allow(dead_code, reason = "only the runtime uses some of the numbers")]
pub enum ModeBit {
    Read,
    Write,
    Atomic,
    /// The scope of an atomic operation, if that is narrower than the device.
    GroupScope,
    SubGroupScope,
    /// It is a plain write, and the hash of its value is given.
    HasValue,
    /// The launch compares the values of racing writes.
    KeepsValues,
    /// The last quarter is padding, which a read ignores and a write may change.
    ThreeLanes,
    ByCopy,
    /// It is to local memory, in a launch that trusts in phases.
    InPhase,
    HasAcquired,
    /// Marks cannot be compared, so races are not reported.
    IsBlind,
    /// It is an atomic operation that does not use the old value.
    OnlyStores,
}

/// The number of a bit in the modes of a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantNames)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum SamplerBit {
    Normalized,
    Linear,
    Unaddressed,
    Repeating,
    /// It is used with integer coordinates.
    AtIntegers,
}

impl SamplerBit {
    pub fn mask(self) -> u64 {
        1 << self as u64
    }
}

pub const HEADER_WORDS: u64 = Header::VARIANTS.len() as u64;
pub const FAULT_KINDS: u64 = <Logged as VariantNames>::VARIANTS.len() as u64;
const _: () = assert!(FAULT_KINDS <= 32, "half a word has a bit for each");
/// An argument has its size or its kind, the first cell of its shadow, its facts, and then a buffer's
/// margin or an image's pixels.
pub const ARGUMENT_WORDS: u64 = 4;
pub const RECORD_WORDS: u64 = 8;
/// Where a group's words have the arguments that its items compare, and the sites of its events.
const AGREED_AT: u64 = 4;
const EVENTS_AT: u64 = 12;
const MOST_EVENTS: u64 = 64;
/// A site's number lies below the calls that led to it, which have so many bits each.
pub const CALLS_AT: u64 = 20;
pub const CALL_BITS: u64 = 11;
/// A taint has the number of its site plus this.
pub const FIRST_SOURCE: u64 = 2;
/// How many of its last writes a work-item notes, in a launch that compares values.
pub const WRITES_KEPT: u64 = 8;
/// The parameters that a grain was accessed through have one of so many bits each, by their ids.
pub const USER_BITS: u64 = 30;
pub const COMPONENTS_AT: u64 = 8;
pub const PITCH_AT: u64 = 16;
/// A grain is given as the power of two of its bytes. This is the largest, in bytes.
pub const LARGEST_GRAIN: u64 = 8;
/// A work-item leaves its loops once it has been refused so often.
const MOST_REFUSALS: u64 = 1 << 16;
pub const MOST_COUNTED: u64 = 1 << 31;
/// In a program with mutants, a work-item makes so many rounds of loops before it needs a chunk.
const FREE_ROUNDS: u64 = 256;
const CHUNK_ROUNDS: u64 = 1024;
const MOST_RECORDS: u64 = 4096;

/// Where the parts of an object's facts start. The grain has the lowest bits.
const SPACE_AT: u64 = 2;
const IS_AMBIGUOUS: u64 = 1 << 5;
/// The object overlaps another parameter's, and one of the two is `restrict`.
pub const IS_ALIAS: u64 = 1 << 6;
pub const IS_RESTRICT: u64 = 1 << 7;
pub const IS_READ_ONLY: u64 = 1 << 8;
pub const IS_WRITE_ONLY: u64 = 1 << 9;
const ID_AT: u64 = 10;
pub const ELEMENT_AT: u64 = 32;

/// The ids below that of the first variable. A pointer that was never set has the object 0.
pub const UNKNOWN_ID: usize = 1;
pub const LITERAL_ID: usize = 2;
pub const FIRST_VARIABLE_ID: usize = 3;

/// The macros for the address spaces, in the order of their numbers.
const SPACES: [(&str, AddressSpace); 5] = [
    ("ANY_SPACE", AddressSpace::Unstated),
    ("PRIVATE", AddressSpace::Private),
    ("GLOBAL", AddressSpace::Global),
    ("LOCAL", AddressSpace::Local),
    ("CONSTANT", AddressSpace::Constant),
];

/// What the runtime says of an object.
#[derive(Clone, Copy)]
pub struct Facts(pub u64);

impl Facts {
    /// Those of the private variable with this index, without the size of its elements.
    pub fn of_private(variable: usize) -> Self {
        Facts(((FIRST_VARIABLE_ID + variable) as u64) << ID_AT | 1 << SPACE_AT)
    }

    /// The index of its variable.
    pub fn variable(self) -> Option<usize> {
        self.id().checked_sub(FIRST_VARIABLE_ID)
    }

    pub fn id(self) -> usize {
        (self.0 as u32 >> ID_AT) as usize
    }

    pub fn space(self) -> AddressSpace {
        let known = SPACES.get((self.0 >> SPACE_AT & 7) as usize);
        known.map_or(AddressSpace::Unstated, |(_, space)| *space)
    }

    pub fn element_bytes(self) -> u64 {
        self.0 >> ELEMENT_AT
    }
}

/// What depends on the program. Places are in words.
#[derive(Clone, Copy)]
pub struct StateLayout {
    pub marks: u64,
    pub counts: u64,
    pub log: u64,
    pub log_room: u64,
    /// Where the parts start whose sizes depend on the launch.
    pub end_of_log: u64,
    pub cell_bits: u32,
    /// How many cells a grain has. It is 0 unless races are checked.
    pub cells: u64,
    /// How many scopes, and how many kinds, of atomic operations have cells of their own.
    atomic_scopes: u64,
    atomic_kinds: u64,
    pub group_words: u64,
    pub site_bits: u32,
}

impl StateLayout {
    pub fn new(map: &ProgramMap, has_64_bit_atomics: bool) -> Self {
        let arguments = map.kernels.iter().map(|own| own.parameters.len()).max();
        let slots = match map.only_contains() {
            true => 0,
            false => map.sites.len() as u64 * FAULT_KINDS,
        };
        let marks = HEADER_WORDS + arguments.unwrap_or(0) as u64 * ARGUMENT_WORDS;
        let counts = marks + map.switches.map_or(0, |switches| switches.marks as u64);
        let (log, log_room) = (counts + slots.div_ceil(2), slots.min(MOST_RECORDS));
        let has_races = map.checks.contains(Check::Races);
        let has_wide_cells = has_64_bit_atomics && has_races;
        let uses = &map.uses;
        let atomic_scopes = u64::from(uses.atomics) * (1 + uses.narrowest_scope as u64);
        let atomic_kinds = 1 + u64::from(uses.atomic_loads);
        StateLayout {
            marks,
            counts,
            log,
            log_room,
            end_of_log: log + log_room * RECORD_WORDS,
            cell_bits: if has_wide_cells { 64 } else { 32 },
            cells: u64::from(has_races) * (3 + 2 * atomic_scopes * atomic_kinds),
            atomic_scopes,
            atomic_kinds,
            group_words: EVENTS_AT + u64::from(uses.async_copies) * MOST_EVENTS,
            site_bits: bits_for(map.sites.len() as u64),
        }
    }

    pub fn constants(&self) -> Vec<(&'static str, u64)> {
        let mut constants = vec![
            ("ARGUMENTS", HEADER_WORDS),
            ("ARGUMENT_WORDS", ARGUMENT_WORDS),
            ("FREE_ROUNDS", FREE_ROUNDS),
            ("CHUNK_ROUNDS", CHUNK_ROUNDS),
            ("MARKS", self.marks),
            ("COUNTS", self.counts),
            ("FAULT_KINDS", FAULT_KINDS),
            ("MOST_COUNTED", MOST_COUNTED),
            ("MOST_REFUSALS", MOST_REFUSALS),
            ("LOG", self.log),
            ("LOG_ROOM", self.log_room),
            ("RECORD_WORDS", RECORD_WORDS),
            ("FIRST_NOTE", Logged::Unwritten as u64),
            (
                "OF_OBJECTS",
                Logged::mask_of(|kind| kind.check_of_object().is_some()),
            ),
            ("GROUP_WORDS", self.group_words),
            ("AGREED_AT", AGREED_AT),
            ("EVENTS_AT", EVENTS_AT),
            ("MOST_EVENTS", MOST_EVENTS),
            ("CALLS_AT", CALLS_AT),
            ("CALL_BITS", CALL_BITS),
            ("FIRST_SOURCE", FIRST_SOURCE),
            ("WRITES_KEPT", WRITES_KEPT),
            ("USER_BITS", USER_BITS),
            ("COMPONENTS_AT", COMPONENTS_AT),
            ("ATOMIC_SCOPES", self.atomic_scopes),
            ("ATOMIC_KINDS", self.atomic_kinds),
            ("IS_ALIAS", IS_ALIAS),
            ("IS_RESTRICT", IS_RESTRICT),
            ("IS_READ_ONLY", IS_READ_ONLY),
            ("IS_WRITE_ONLY", IS_WRITE_ONLY),
            ("PITCH_AT", PITCH_AT),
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
        let numbered = |names: &'static [&'static str]| names.iter().copied().zip(0..);
        constants.extend(numbered(Header::VARIANTS));
        constants.extend(numbered(<Logged as VariantNames>::VARIANTS));
        let bits = numbered(ModeBit::VARIANTS).chain(numbered(SamplerBit::VARIANTS));
        constants.extend(bits.map(|(name, bit)| (name, 1 << bit)));
        constants
    }
}

/// How many bits hold every number up to `largest`.
pub fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}
