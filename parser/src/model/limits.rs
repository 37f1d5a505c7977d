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
