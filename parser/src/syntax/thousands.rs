//! Finds a number such as `1,024`, which would be read as several.
//!
//! Commas may also stand between values, so the digits decide. `1,024` is refused, `1,500` may be
//! one number, and `256,256` is a list.

use super::cursor::{Cursor, Parsed, offset_in};
use crate::diagnostics::Diagnostic;

/// How surely digits in groups of three are one number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sign {
    /// The whole is a power of two, as `32,768` is, or a short first group is followed by one that
    /// is none, as in `1,500`. Both are sound lists too, so they must keep working.
    Likely,
    /// A group starts with 0, as in `1,024`. By itself it would be octal.
    LeadingZero,
}

/// Sizes stand apart by spaces too, so this also refuses `1 024`.
pub(crate) fn refuse_in_sizes(cursor: &Cursor) -> Parsed<()> {
    let text = cursor.rest();
    refuse(cursor, text)?;
    let is_gap = |gap: &str| gap.chars().all(|c| c == ',' || c.is_whitespace());
    let first = padded_pairs(text, is_gap).next();
    first.map_or(Ok(()), |pair| Err(ambiguous(cursor, pair)))
}

/// Commas may stand both between and within the numbers of a list, as in `512,1,024`.
pub(crate) fn refuse_in_list(cursor: &Cursor, list: &str) -> Parsed<()> {
    refuse(cursor, list)?;
    let first = padded_pairs(list, |gap| gap == ",").find(|pair| starts_a_number(list, pair));
    first.map_or(Ok(()), |pair| Err(ambiguous(cursor, pair)))
}

/// Each two numbers of which only the second is padded with zeros, to three digits. Nobody writes
/// two numbers so. `is_gap` says what may stand between them.
fn padded_pairs(text: &str, is_gap: fn(&str) -> bool) -> impl Iterator<Item = &str> {
    let neighbours = groups(text).zip(groups(text).skip(1));
    neighbours.filter_map(move |(first, second)| {
        let (start, middle) = (offset_in(text, first), offset_in(text, second));
        let pair = &text[start..middle + second.len()];
        let is_padded = sign_of(pair) == Some(Sign::LeadingZero);
        (is_padded && is_gap(&text[start + first.len()..middle])).then_some(pair)
    })
}

/// `text` is a part of the cursor's value.
pub(crate) fn refuse(cursor: &Cursor, text: &str) -> Parsed<()> {
    find(text, Sign::LeadingZero).map_or(Ok(()), |number| Err(ambiguous(cursor, number)))
}

fn ambiguous(cursor: &Cursor, number: &str) -> Diagnostic {
    let message = format!("`{number}` is ambiguous: one number, or several?");
    Diagnostic::new(cursor.span_of(number), message).help(advice(number))
}

pub(crate) fn advice(number: &str) -> String {
    let unpadded = groups(number).map(|it| match it.trim_start_matches('0') {
        "" => "0",
        digits => digits,
    });
    let one: String = groups(number).collect();
    let several = unpadded.collect::<Vec<_>>().join(", ");
    format!("write `{one}` for one number, or `{several}` for several")
}

/// The first run of digits and commas that shows at least this sign of being one number.
pub(crate) fn find(text: &str, least: Sign) -> Option<&str> {
    if !text.contains(',') {
        return None;
    }
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != ',');
    runs.map(|run| run.trim_matches(','))
        .find(|run| sign_of(run) >= Some(least) && starts_a_number(text, run))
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

/// The strongest sign that `run` is one number, if it has the form of one at all.
fn sign_of(run: &str) -> Option<Sign> {
    let mut groups = groups(run);
    let first = groups.next()?;
    if first.len() > 3 || first.starts_with('0') {
        return None;
    }
    let mut whole: u64 = first.parse().ok()?;
    let mut sign = None;
    for group in groups {
        if group.len() != 3 {
            return None;
        }
        let value: u64 = group.parse().ok()?;
        // What no type could hold is not one number.
        whole = whole.checked_mul(1000)?.checked_add(value)?;
        if group.starts_with('0') {
            sign = Some(Sign::LeadingZero);
        } else if first.len() < 3 && !value.is_power_of_two() {
            sign = sign.max(Some(Sign::Likely));
        }
    }
    if whole > 1000 && whole.is_power_of_two() {
        sign = sign.max(Some(Sign::Likely));
    }
    sign
}
