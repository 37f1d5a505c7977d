//! Makes users' text safe to show, and keeps it to a size.

use std::borrow::Cow;

/// Control characters could drive a terminal or break XML, and the marks of direction could disguise a name.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let must_escape = |c: char| is_hidden(c) && !kept.contains(&c);
    if !text.contains(must_escape) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|c| {
        if must_escape(c) {
            safe.extend(c.escape_default())
        } else {
            safe.push(c)
        }
    });
    safe.into()
}

/// `text` on one line, with control characters spelt out.
pub fn line(text: &str) -> Cow<'_, str> {
    escaped(text, &[])
}

/// `text` with its lines and tabs, and other control characters spelt out.
pub fn block(text: &str) -> Cow<'_, str> {
    escaped(text, &['\n', '\t'])
}

/// The start and end of `text`, in about `limit` bytes.
pub fn capped(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let boundary = |near: usize| {
        (0..=near)
            .rev()
            .find(|&at| text.is_char_boundary(at))
            .unwrap_or(0)
    };
    let (head, tail) = (boundary(limit / 4 * 3), boundary(text.len() - limit / 4));
    format!(
        "{}\n[... {} bytes cut ...]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
    .into()
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Each line of `text`, made safe and indented.
pub fn indented(text: &str, spaces: usize) -> String {
    let indent = |line: &str| {
        if line.is_empty() {
            "\n".into()
        } else {
            format!("{:spaces$}{line}\n", "")
        }
    };
    block(text.trim_end()).lines().map(indent).collect()
}
