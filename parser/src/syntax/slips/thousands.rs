//! Says which parts of an entry are searched for thousands separators.
//!
//! A list that must have a certain length gets no warning, since its length shows a number that was
//! read as two.

use crate::diagnostics::Collector;
use crate::syntax::cursor::{Parsed, offset_in};
use crate::syntax::keys::{self, Handler};
use crate::syntax::lines::Entry;
use crate::syntax::thousands::{check_list, refuse_in_data, refuse_in_sizes};

/// The word that says what kind of data an argument has stands among this many.
const WORDS_BEFORE_DATA: usize = 20;

/// Refuses the first number of `entry` that is ambiguous, or warns of one that may be.
pub(super) fn check(entry: &Entry, collector: &mut Collector) -> Parsed<()> {
    let cursor = entry.cursor();
    let of_any_length = match keys::find(entry.key) {
        Some(Handler::Matrix) => cursor.rest(),
        Some(Handler::Argument(_) | Handler::Declaration) => {
            let numbers = without_text(cursor.rest());
            refuse_in_data(&cursor, numbers)?;
            &numbers[word_offset(numbers, &["repeat"]).unwrap_or(numbers.len())..]
        }
        Some(Handler::Launch(_)) if entry.is("kernel_name") => return Ok(()),
        handler if matches!(handler, Some(Handler::Launch(_))) || entry.is("vary") => {
            refuse_in_sizes(&cursor)?;
            cursor.rest()
        }
        _ => return Ok(()),
    };
    check_list(&cursor, of_any_length, collector)
}

/// An argument's line up to any data that is not numbers, such as a path.
pub(super) fn without_text(value: &str) -> &str {
    let end = word_offset(value, &["file", "hex"]).or_else(|| value.find('"'));
    &value[..end.unwrap_or(value.len())]
}

/// Where one of `keywords` stands on an argument's line. The first word is a name, so it is none.
fn word_offset(value: &str, keywords: &[&str]) -> Option<usize> {
    let mut words = value.split_whitespace().take(WORDS_BEFORE_DATA).skip(1);
    let word = words.find(|word| keywords.iter().any(|it| it.eq_ignore_ascii_case(word)))?;
    Some(offset_in(value, word))
}
