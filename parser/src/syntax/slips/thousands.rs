//! Looks for thousands separators in each entry that holds numbers.
//!
//! A list that must have a certain length gets no warning, since its length shows a number that was
//! read as two.

use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::syntax::cursor::{Parsed, offset_in};
use crate::syntax::keys::{self, Handler};
use crate::syntax::lines::Entry;
use crate::syntax::thousands::{Sign, advice, find, refuse, refuse_in_list, refuse_in_sizes};

/// The word that says what kind of data an argument has stands among this many.
const WORDS_BEFORE_DATA: usize = 20;

/// Refuses the first number of `entry` that is ambiguous, or warns of one that may be.
pub(super) fn check(entry: &Entry, collector: &mut Collector) -> Parsed<()> {
    let cursor = entry.cursor();
    let value = cursor.rest();
    let of_any_length = match keys::find(entry.key) {
        Some(Handler::Launch(_)) => {
            refuse_in_sizes(&cursor)?;
            value
        }
        Some(Handler::Matrix(_)) => value,
        Some(Handler::Exploration(_)) if entry.key.eq_ignore_ascii_case("vary") => {
            refuse_in_sizes(&cursor)?;
            value
        }
        Some(Handler::Argument(_) | Handler::Declaration(_)) => {
            let numbers = without_text(value);
            refuse(&cursor, numbers)?;
            let repeat = word_offset(numbers, &["repeat"]);
            &numbers[repeat.unwrap_or(numbers.len())..]
        }
        _ => return Ok(()),
    };
    // A line of data may be as long as the file, and most have no comma.
    if !of_any_length.contains(',') {
        return Ok(());
    }
    refuse_in_list(&cursor, of_any_length)?;
    if let Some(number) = find(of_any_length, Sign::Likely) {
        let message = format!("`{number}` is read as several numbers");
        let warning = Diagnostic::new(cursor.span_of(number), message).help(advice(number));
        collector.warn_of(WarningKind::ThousandsSeparator, warning);
    }
    Ok(())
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
