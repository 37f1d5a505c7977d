//! The text of a file, places within it, and what is wrong at those places.
//!
//! This folder imports no other, so both the model and the syntax can point at the text.

mod diagnostic;
mod excerpt;
mod mistakes;
mod source;
mod span;
mod warning_kind;

pub use diagnostic::{Diagnostic, did_you_mean};
pub use mistakes::Mistakes;
pub(crate) use mistakes::{Collector, MAX_KEPT};
pub use source::{DecodeError, MAX_FILE_BYTES, Source};
pub use span::{Position, Span, Spanned};
pub use warning_kind::WarningKind;
