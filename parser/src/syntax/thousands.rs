//! Finds a number such as `1,024`, which would be read as several.
//!
//! Commas may also stand between values, so the digits decide. `1,024` is refused, `1,500` may be
//! one number, and `256,256` is a list.

use super::cursor::{Cursor, Parsed, offset_in};
use crate::diagnostics::{Collector, Diagnostic, WarningKind};

/// Whether a thousands separator could stand between these two texts, as between `12` and `345`.
pub fn could_be_thousands(high: &str, low: &str) -> bool {
    matches!((high.as_bytes(), low.len()), ([b'1'..=b'9', ..], 3))
        && high.len() <= 3
        && high
            .bytes()
            .chain(low.bytes())
            .all(|byte| byte.is_ascii_digit())
}

/// Refuses a whole number such as `1,024` in `numbers`, which is a part of the cursor's value.
pub(crate) fn refuse_in_data(cursor: &Cursor, numbers: &str) -> Parsed<()> {
    refuse(cursor, padded_number(numbers))
}

/// Refuses the first ambiguous number in a `list` of any length, or warns of one that may be.
pub(crate) fn check_list(cursor: &Cursor, list: &str, collector: &mut Collector) -> Parsed<()> {
    // A line of data may be as long as the file, and most have no comma.
    if !list.contains(',') {
        return Ok(());
    }
    // Commas may stand both between and within the numbers, as in `512,1,024`.
    let mut pairs = padded_pairs(list, |gap| gap == ",");
    let pair = pairs.find(|pair| starts_a_number(list, pair));
    refuse(cursor, padded_number(list).or(pair))?;
    if let Some(number) = grouped_numbers(list).find(|number| is_likely_one(number)) {
        let message = format!("`{number}` is read as several numbers");
        let warning = Diagnostic::new(cursor.span_of(number), message).help(advice(number));
        collector.warn_of(WarningKind::ThousandsSeparator, warning);
    }
    Ok(())
}

/// Sizes stand apart by spaces too, so this also refuses `1 024`.
pub(crate) fn refuse_in_sizes(cursor: &Cursor) -> Parsed<()> {
    let is_gap = |gap: &str| gap.chars().all(|c| c == ',' || c.is_whitespace());
    let pair = padded_pairs(cursor.rest(), is_gap).next();
    refuse(cursor, padded_number(cursor.rest()).or(pair))
}

fn refuse(cursor: &Cursor, number: Option<&str>) -> Parsed<()> {
    let Some(number) = number else { return Ok(()) };
    let message = format!("`{number}` is ambiguous: one number, or several?");
    Err(Diagnostic::new(cursor.span_of(number), message).help(advice(number)))
}

fn advice(number: &str) -> String {
    let unpadded = groups(number).map(|group| group.parse().unwrap_or(0u32).to_string());
    let one: String = groups(number).collect();
    let several = Vec::from_iter(unpadded).join(", ");
    format!("write `{one}` for one number, or `{several}` for several")
}

/// Each whole run of digits and commas that has the form of one number which a type could hold.
fn grouped_numbers(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != ',');
    runs.map(|run| run.trim_matches(',')).filter(|run| {
        let (high, rest) = run.split_once(',').unwrap_or_default();
        rest.split(',').all(|low| could_be_thousands(high, low))
            && value_of(run).is_some()
            && starts_a_number(text, run)
    })
}

/// The first such run in which a group starts with 0. By itself that group would be octal.
fn padded_number(text: &str) -> Option<&str> {
    text.find(",0")?;
    grouped_numbers(text).find(|number| number.contains(",0"))
}

/// Each two numbers of which only the second is padded with zeros, to three digits. Nobody writes
/// two numbers so. `is_gap` says what may stand between them.
fn padded_pairs(text: &str, is_gap: fn(&str) -> bool) -> impl Iterator<Item = &str> {
    let neighbours = groups(text).zip(groups(text).skip(1));
    neighbours.filter_map(move |(high, low)| {
        let (start, middle) = (offset_in(text, high), offset_in(text, low));
        let is_padded = could_be_thousands(high, low) && low.starts_with('0');
        (is_padded && is_gap(&text[start + high.len()..middle])).then(|| &text[start..middle + 3])
    })
}

/// Whether the whole is a power of two, as `32,768` is, or a short first group is followed by one
/// that is none, as in `1,500`. Both are sound lists too, so they must keep working.
fn is_likely_one(number: &str) -> bool {
    let is_power = |digits| value_of(digits).is_some_and(u64::is_power_of_two);
    is_power(number) || (number.find(',') < Some(3) && !groups(number).skip(1).all(is_power))
}

fn value_of(number: &str) -> Option<u64> {
    number.replace(',', "").parse().ok()
}

/// It is false if the digits of `part` end a name, a fraction or a hex number in `text`.
fn starts_a_number(text: &str, part: &str) -> bool {
    let is_in_word = |c: char| c.is_alphabetic() || matches!(c, '.' | '_');
    !text[..offset_in(text, part)].ends_with(is_in_word)
}

fn groups(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| !c.is_ascii_digit());
    pieces.filter(|digits| !digits.is_empty())
}
