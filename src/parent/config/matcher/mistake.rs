//! Why a matcher is refused.

use crate::parent::config::id_pattern::BadRegex;

#[derive(Debug, thiserror::Error)]
pub enum BadMatcher {
    #[error("a pattern may have 1000 characters and 20 braces")]
    LargeGlob,
    #[error("`{text}` is no glob: {}", .cause.kind())]
    Glob { text: String, cause: globset::Error },
    #[error("{0}; five fields are regular expressions, and six are globs")]
    Regex(#[from] BadRegex),
    #[error("`{0}` is no driver version, such as 22.3.6")]
    Version(String),
    #[error("the driver range is empty: {min} is above {max}")]
    EmptyRange { min: String, max: String },
    #[error(r"five fields are regular expressions, with %2F in place of \/")]
    EscapeInFiveFields,
    #[error(r"the only escapes are \/ and \\")]
    Escape,
    #[error(
        "this needs 5 or 6 fields, not {0}: OS/OS VERSION/VENDOR/DEVICE/, and then \
         DRIVER VERSION or DRIVER MIN/DRIVER MAX"
    )]
    FieldCount(usize),
}
