//! The limits of the format.
//!
//! They bound the memory and the stack that one file can use. A file that exceeds a limit has a
//! mistake, and is never cut short silently.

/// The most results that one file may have.
pub const MAX_RESULTS: usize = 100_000;
/// The deepest that expressions and structs may nest.
pub const MAX_DEPTH: usize = 128;
/// The most scalar components in one struct.
pub const MAX_STRUCT_COMPONENTS: usize = 65_536;
/// The most `vary` keys in one case.
pub const MAX_VARIED_NAMES: usize = 16;
/// The most values that one `vary` may list.
pub const MAX_VARIED_LIST: usize = 10_000;
/// The most trials that one case may ask for.
pub const MAX_TRIALS: u32 = 1_000_000_000;
