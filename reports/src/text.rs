//! Makes the text of tests and drivers safe to show, and limits its size.
//!
//! A character that could do harm is spelt out as an escape and never dropped, so that the reader
//! still sees that it is there.

use itertools::Itertools;
use std::borrow::Cow;

/// The longest line of a message or a log that a console gets whole.
const MAX_LINE_BYTES: usize = 2000;

/// Whether `c` must not be shown as it is. A control character could drive a terminal or break
/// XML, and a mark that changes the direction of text could disguise a name.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each hidden character spelt out, except for those in `kept`.
fn escaped<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let must_escape = |c: char| is_hidden(c) && !kept.contains(&c);
    if !text.contains(must_escape) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if must_escape(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe.into()
}

/// `text` on one line, with its control characters spelt out.
pub fn line(text: &str) -> Cow<'_, str> {
    escaped(text, &[])
}

/// `text` with its line ends and tabs kept, and its other control characters spelt out.
pub fn block(text: &str) -> Cow<'_, str> {
    escaped(text, &['\n', '\t'])
}

/// `text` if it has at most `limit` bytes, or else its start and its end in about that many.
pub fn capped(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let quarter = limit / 4;
    let cut_start = start_of_char(text, 3 * quarter);
    let cut_end = start_of_char(text, text.len() - quarter);
    let (head, tail) = (&text[..cut_start], &text[cut_end..]);
    let cut = cut_end - cut_start;
    format!("{head}\n[... {cut} bytes cut ...]\n{tail}").into()
}

/// `text` with the middle cut out of each line that would flood a console.
pub fn with_short_lines(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_LINE_BYTES {
        return text.into();
    }
    let shortened = |line| capped(line, MAX_LINE_BYTES).replace('\n', " ");
    text.split('\n').map(shortened).join("\n").into()
}

/// Where the character starts that holds the byte `at`.
fn start_of_char(text: &str, mut at: usize) -> usize {
    while !text.is_char_boundary(at) {
        at -= 1;
    }
    at
}

/// A number and its noun, such as `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

/// `text` made safe, with `spaces` spaces before each line that is not empty.
pub fn indented(text: &str, spaces: usize) -> String {
    let indent = " ".repeat(spaces);
    let mut lines = String::new();
    for line in block(text.trim_end()).lines() {
        if !line.is_empty() {
            lines += &indent;
            lines += line;
        }
        lines += "\n";
    }
    lines
}

/// A list with up to `most` of `all`, which says how many more there are. An empty one is `none`.
pub fn first_few(all: &[impl ToString], most: usize) -> String {
    let named: Vec<String> = all.iter().take(most).map(ToString::to_string).collect();
    match all.len() - named.len() {
        _ if all.is_empty() => "none".into(),
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// A distance, to about three digits.
pub fn amount(value: f64) -> String {
    if value.fract() == 0.0 && value < 1e9 {
        format!("{value}")
    } else if (0.01..1e6).contains(&value) {
        let fixed = format!("{value:.3}");
        fixed.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        format!("{value:.2e}")
    }
}
