//! Finds the slips that show in the text of an entry, before its value is read.
//!
//! Keys such as `name` take any text, so they would swallow a whole check without complaint.

use crate::diagnostics::{Collector, Diagnostic, WarningKind};
use crate::syntax::header::JOINT;
use crate::syntax::keys::{self, Handler};
use crate::syntax::lines::{Entry, Section};
use crate::syntax::section_line::{SectionKind, section_line};

/// Reports the slips of all entries. An entry with a mistake is removed, since reading it would
/// only add a less helpful mistake.
pub(crate) fn check(sections: &mut [Section], collector: &mut Collector) {
    for section in sections {
        section.entries.retain(|entry| {
            let outcome = check_continued_lines(entry, collector);
            collector.keep(outcome).is_some()
        });
        for entry in &section.entries {
            match keys::find(entry.key) {
                Some(Handler::Argument(_) | Handler::Declaration(_)) => {
                    warn_of_thousands(entry, repeated_values(&entry.value), collector);
                }
                Some(Handler::Launch(_)) => warn_of_thousands(entry, &entry.value, collector),
                _ => warn_of_check_within(entry, collector),
            }
        }
    }
}

/// Reports a section or a key that a `\` has joined to the line above it.
fn check_continued_lines(entry: &Entry, collector: &mut Collector) -> Result<(), Diagnostic> {
    for line in entry.value.split(JOINT).skip(1).map(str::trim) {
        let is_section = section_line(line).is_some_and(|it| it.kind != SectionKind::Unknown);
        let key = keys::starting(line);
        if !is_section && key.is_none() {
            continue;
        }
        let message = format!("the `\\` above makes this line a part of `{}`", entry.key);
        let slip = Diagnostic::new(entry.cursor().span_of(line), message);
        let slip = slip.help("remove the `\\`");
        // A key that is a plain word, such as `timeout`, may be meant as text.
        if key.is_some_and(|key| !key.contains('_')) {
            collector.warn_of(WarningKind::SwallowedKey, slip);
            return Ok(());
        }
        return Err(slip);
    }
    Ok(())
}

/// Warns of a check that stands on the line of another key.
fn warn_of_check_within(entry: &Entry, collector: &mut Collector) {
    // In quotes, the words are surely meant as text.
    if entry.value.trim_start().starts_with('"') && entry.value.ends_with('"') {
        return;
    }
    for word in entry.value.split_whitespace() {
        if let Some(key) = keys::starting(word)
            && keys::is_check(key)
        {
            let message = format!("this `{key}` is read as a part of `{}`", entry.key);
            let warning = Diagnostic::new(entry.cursor().span_of(word), message);
            collector.warn_of(
                WarningKind::SwallowedKey,
                warning.help("give it a line of its own"),
            );
            return;
        }
    }
}

/// What follows `repeat` on an argument's line. Any other list must have the right length, which
/// shows a number that was read as two.
fn repeated_values(value: &str) -> &str {
    // The word comes early, and a line of data may be as long as the file.
    for word in value.split_whitespace().take(20) {
        if word.eq_ignore_ascii_case("repeat") {
            let start = word.as_ptr() as usize - value.as_ptr() as usize;
            return &value[start..];
        }
    }
    &value[..0]
}

/// Warns of the first number such as `1,024` in `text`, which is a part of the entry's value.
fn warn_of_thousands(entry: &Entry, text: &str, collector: &mut Collector) {
    let Some(word) = text.split_whitespace().find(|word| has_thousands(word)) else {
        return;
    };
    let message = format!("`{word}` is read as several numbers");
    let help = "remove the commas for one number, or put a space after each for several";
    let warning = Diagnostic::new(entry.cursor().span_of(word), message).help(help);
    collector.warn_of(WarningKind::ThousandsSeparator, warning);
}

/// Whether `word` is more likely one number than a list, as `256,256` and `16,128` are not.
fn has_thousands(word: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let Some((first, rest)) = word.trim_start_matches('-').split_once(',') else {
        return false;
    };
    if !(1..=3).contains(&first.len()) || !is_digits(first) || first.starts_with('0') {
        return false;
    }
    let mut is_likely = false;
    for group in rest.split(',') {
        if group.len() != 3 || !is_digits(group) {
            return false;
        }
        let is_power_of_two = group.parse().is_ok_and(u32::is_power_of_two);
        is_likely |= group.starts_with('0') || (first.len() < 3 && !is_power_of_two);
    }
    is_likely
}
