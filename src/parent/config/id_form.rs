//! Tells by its form alone whether a text is a test's id, or a regular expression.

use regex::Regex;
use std::sync::LazyLock;

/// A line that starts like an id. The groups are the file and its extension.
pub static ID_START: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(.*?\.((?i)cl|program_test))(?:::| \[|$)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The end of an id that has a matrix value or a swept size.
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" \[\w+=.*\]$").expect("the pattern is valid"));

/// The signs of a regular expression. Dots and parentheses are common in names, and do not count.
const PATTERN_SIGNS: [char; 11] = ['*', '+', '?', '[', ']', '{', '}', '|', '^', '$', '\\'];

/// Whether `text` is an id, even of a test that is gone. As a pattern, `t.cl::case 1` would match
/// `t.cl::case 10`, and a label would be a class of characters.
pub fn has_form_of_id(text: &str) -> bool {
    let Some(start) = ID_START.captures(text) else {
        return false;
    };
    let is_piglit_name = start[1].starts_with("program@");
    LABEL.is_match(text)
        || !(text.contains(PATTERN_SIGNS) || text.ends_with("::") || is_piglit_name)
}
