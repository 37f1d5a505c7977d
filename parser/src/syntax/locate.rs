//! Finds the header among the comments of a `.cl` file.
//!
//! A comment that looks like a header but has the wrong marks is a mistake, because its tests would
//! otherwise be passed over in silence.

use super::keys;
use super::section_line::{SectionKind, section_line};
use crate::diagnostics::{Collector, Diagnostic, Span, WarningKind};

/// A block comment of the source.
struct Comment<'a> {
    /// The offset of the `/*`.
    start: usize,
    /// What lies between `/*` and `*/`.
    inside: &'a str,
    /// Whether there is a `*/`. If not, the comment runs to the end of the file.
    closed: bool,
}

/// The text between `/*!` and `!*/` of the first comment that is a header.
pub(crate) fn header(text: &str, collector: &mut Collector) -> Option<Span> {
    let mut found = None;
    let mut at = 0;
    while let Some(comment) = next_comment(text, at) {
        at = comment.closing().end as usize;
        let Some(body) = comment.marked_body() else {
            collector.keep(comment.refuse_wrong_marks());
            continue;
        };
        // With both marks in place, even a misspelt section or a stray key shows what was meant.
        if !comment.lines().any(looks_like_header) {
            continue;
        }
        if found.is_none() {
            found = Some(body);
        } else {
            let message = "only the first header counts; this one is ignored";
            collector.warn_of(
                WarningKind::IgnoredHeader,
                Diagnostic::new(comment.opening(), message),
            );
        }
    }
    found
}

impl Comment<'_> {
    /// Where the `/*` stands.
    fn opening(&self) -> Span {
        Span::new(self.start, self.start + 2)
    }

    /// Where the `*/` stands, or would stand.
    fn closing(&self) -> Span {
        let start = self.start + 2 + self.inside.len();
        Span::new(start, start + 2)
    }

    /// What lies between `/*!` and `!*/`, if the comment has both of these marks.
    fn marked_body(&self) -> Option<Span> {
        if !self.closed {
            return None;
        }
        let body = self.inside.strip_prefix('!')?.strip_suffix('!')?;
        let start = self.start + "/*!".len();
        Some(Span::new(start, start + body.len()))
    }

    /// The comment's lines, without the white space and the stars that they start with.
    fn lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.inside.trim_matches('!').split(['\r', '\n']);
        lines.map(|line| line.trim_start_matches(|c: char| c.is_whitespace() || c == '*'))
    }

    /// Refuses a comment that lacks one of a header's marks, but seems meant as a header.
    fn refuse_wrong_marks(&self) -> Result<(), Diagnostic> {
        let opens_as_header = self.inside.starts_with('!');
        if opens_as_header && !self.closed {
            let message = "this `/*!` header is never closed by `!*/`";
            return Err(Diagnostic::new(self.opening(), message).help("is the file truncated?"));
        }
        if !self.lines().any(is_known_section) {
            return Ok(());
        }
        if opens_as_header {
            let message = "a `/*!` header must end with `!*/`";
            let help = "the compiler ends the comment at the first `*/`";
            Err(Diagnostic::new(self.closing(), message).help(help))
        } else {
            let message = "this plain comment holds test sections, which would never run";
            let help = "a header starts with `/*!` and ends with `!*/`";
            Err(Diagnostic::new(self.opening(), message).help(help))
        }
    }
}

fn looks_like_header(line: &str) -> bool {
    section(line).is_some() || starts_with_key(line)
}

fn is_known_section(line: &str) -> bool {
    section(line).is_some_and(|kind| kind != SectionKind::Unknown)
}

fn section(line: &str) -> Option<SectionKind> {
    section_line(line.split('#').next()?.trim()).map(|line| line.kind)
}

/// Whether the line starts with a key that has a `_`. Others, such as `name:`, occur in prose too.
fn starts_with_key(line: &str) -> bool {
    line.split_once(':')
        .is_some_and(|(word, _)| word.contains('_') && keys::find(word.trim()).is_some())
}

/// The first block comment from `at` on. As for a C compiler, a `/*` in a string or in a line
/// comment does not start one.
fn next_comment(text: &str, mut at: usize) -> Option<Comment<'_>> {
    let bytes = text.as_bytes();
    while at < bytes.len() {
        match &bytes[at..] {
            [b'/', b'*', ..] => {
                let rest = &text[at + 2..];
                let length = rest.find("*/");
                return Some(Comment {
                    start: at,
                    inside: &rest[..length.unwrap_or(rest.len())],
                    closed: length.is_some(),
                });
            }
            [b'/', b'/', ..] => at += text[at..].find(['\r', '\n']).unwrap_or(bytes.len() - at),
            [b'"' | b'\'', ..] => at = end_of_quoted(bytes, at),
            _ => at += 1,
        }
    }
    None
}

/// The offset after the literal whose quote is at `start`. An unclosed one ends with its line.
fn end_of_quoted(bytes: &[u8], start: usize) -> usize {
    let quote = bytes[start];
    let mut at = start + 1;
    while at < bytes.len() {
        match bytes[at] {
            b'\r' | b'\n' => break,
            b'\\' => at += 2,
            byte if byte == quote => break,
            _ => at += 1,
        }
    }
    at + 1
}
