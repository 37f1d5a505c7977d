//! Finds the header among the comments of a `.cl` file.

use super::keys;
use super::lines::{SectionKind, section_line};
use crate::diagnostics::{Collector, Diagnostic, Span};

struct Comment<'a> {
    start: usize,
    /// What lies between `/*` and `*/`.
    inside: &'a str,
    closed: bool,
}

/// The text between `/*!` and `!*/` of the first comment that is a header.
pub(crate) fn header(text: &str, collector: &mut Collector) -> Option<Span> {
    let mut found = None;
    for Comment {
        start,
        inside,
        closed,
    } in comments(text)
    {
        let opening = Span::new(start, start + 2);
        let marked = inside.starts_with('!');
        let body = inside
            .strip_prefix('!')
            .and_then(|rest| rest.strip_suffix('!'))
            .filter(|_| closed);
        let lines = || {
            let lines = inside.trim_matches('!').split(['\r', '\n']);
            lines.map(|line| line.trim_start_matches(|c: char| c.is_whitespace() || c == '*'))
        };
        let has_section =
            lines().any(|line| section(line).is_some_and(|kind| kind != SectionKind::Unknown));
        // With both marks in place, even a misspelt section or a stray key shows what was meant.
        let is_meant = || lines().any(|line| section(line).is_some() || starts_with_key(line));
        match body {
            Some(body) if has_section || is_meant() => match found {
                None => found = Some(Span::new(start + 3, start + 3 + body.len())),
                Some(_) => collector.warn(Diagnostic::new(
                    opening,
                    "only the first header counts; this one is ignored",
                )),
            },
            None if marked && !closed => collector.error(
                Diagnostic::new(opening, "this `/*!` header is never closed by `!*/`")
                    .help("is the file truncated?"),
            ),
            None if marked && has_section => {
                let end = start + 2 + inside.len();
                let mistake = Diagnostic::new(
                    Span::new(end, end + 2),
                    "a `/*!` header must end with `!*/`",
                );
                collector.error(mistake.help("the compiler ends the comment at the first `*/`"));
            }
            None if has_section => collector.error(
                Diagnostic::new(
                    opening,
                    "this plain comment holds test sections, which would never run",
                )
                .help("a header starts with `/*!` and ends with `!*/`"),
            ),
            _ => {}
        }
    }
    found
}

fn section(line: &str) -> Option<SectionKind> {
    section_line(line.split('#').next()?.trim()).map(|line| line.kind)
}

fn starts_with_key(line: &str) -> bool {
    line.split_once(':')
        .is_some_and(|(word, _)| word.contains('_') && keys::find(word.trim()).is_some())
}

/// The block comments, as a C compiler sees them.
fn comments(text: &str) -> impl Iterator<Item = Comment<'_>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < bytes.len() {
            match &bytes[at..] {
                [b'/', b'*', ..] => {
                    let start = at;
                    let rest = &text[start + 2..];
                    let length = rest.find("*/");
                    let inside = &rest[..length.unwrap_or(rest.len())];
                    at += inside.len() + 4;
                    return Some(Comment {
                        start,
                        inside,
                        closed: length.is_some(),
                    });
                }
                [b'/', b'/', ..] => at += text[at..].find(['\r', '\n']).unwrap_or(bytes.len() - at),
                [quote @ (b'"' | b'\''), ..] => {
                    at += 1;
                    while bytes
                        .get(at)
                        .is_some_and(|byte| ![*quote, b'\r', b'\n'].contains(byte))
                    {
                        at += if bytes[at] == b'\\' { 2 } else { 1 };
                    }
                    at += 1;
                }
                _ => at += 1,
            }
        }
        None
    })
}
