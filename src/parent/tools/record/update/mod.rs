//! Brings a recorded test up to date, and keeps what the user has done to it.
//!
//! Three texts take part. The *base* is what was recorded before, the *edited* one is the file as
//! it is now, and the *new* one is what has just been recorded. What only one side has changed is
//! taken. Where both have, the new text wins, and the user's line stays as a comment.

mod argument;
mod cases;
mod changes;
mod guessed_base;
mod line;
mod matching;
mod merging;
mod pairing;
mod program_lines;
mod section;
mod sheet;

pub use changes::{Changes, Reason};
pub use guessed_base::{guess_base, is_named_as_stored};
pub use matching::{Profile, best_pairs};
pub use merging::{Merged, Merging, is_edited};
pub use sheet::Sheet;

#[cfg(test)]
mod tests;
