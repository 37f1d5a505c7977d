//! Finds the header among the comments of a `.cl` file.
//!
//! A comment that looks like a header but has the wrong marks is a mistake, because its tests would
//! otherwise be passed over in silence. A check in any other comment draws a warning, and so does a
//! section anywhere else.

use super::cursor::{identifier, offset_in};
use super::keys;
use super::section_line::{SectionKind, section_line};
use super::slips::unread;
use crate::diagnostics::{Collector, Diagnostic, Span, WarningKind};

/// A comment of the source.
struct Comment<'a> {
    /// The offset of the `/*` or `//`.
    start: usize,
    /// What lies between `/*` and `*/`, or between `//` and the end of the line.
    inside: &'a str,
    /// Whether it starts with `/*`.
    is_block: bool,
    /// Whether there is a `*/`. If not, a block comment runs to the end of the file.
    closed: bool,
}

/// The comments from the offset `start` on.
fn comments(text: &str, start: usize) -> impl Iterator<Item = Comment<'_>> {
    clc::comments(&text[start..]).map(move |written| {
        let (opening, rest) = written.split_at(2);
        let is_block = opening == "/*";
        let inside = rest.strip_suffix("*/").filter(|_| is_block);
        Comment {
            start: offset_in(text, written),
            inside: inside.unwrap_or(rest),
            is_block,
            closed: inside.is_some(),
        }
    })
}

/// The text between `/*!` and `!*/` of the first comment that is a header.
pub(crate) fn header(text: &str, collector: &mut Collector) -> Option<Span> {
    let mut found = None;
    for comment in comments(text, 0) {
        match comment.header_body() {
            Some(body) if found.is_none() => found = Some(body),
            Some(_) => {
                let message = "only the first header counts; this one is ignored";
                collector.warn(WarningKind::IgnoredHeader, comment.opening(), message);
            }
            None => match comment.refuse_wrong_marks() {
                Ok(()) => comment.warn_of_check(collector),
                Err(mistake) => collector.error(mistake),
            },
        }
    }
    let header = found.unwrap_or_default().range();
    warn_of_section(text, Span::new(0, header.start), collector);
    warn_of_section(text, Span::new(header.end, text.len()), collector);
    found
}

/// Warns of the checks and the sections in a `[program source]`, which starts at `start`.
pub(crate) fn warn_of_checks_in_program(text: &str, start: usize, collector: &mut Collector) {
    for comment in comments(text, start) {
        comment.warn_of_check(collector);
    }
    warn_of_section(text, Span::new(start, text.len()), collector);
}

/// A section mostly comes with a check, and one warning is enough for the two.
fn warn_of_section(text: &str, part: Span, collector: &mut Collector) {
    let kind = Some(WarningKind::IgnoredHeader);
    if !collector.warnings.iter().any(|it| it.kind == kind) {
        unread::warn_of_section(text, part, collector);
    }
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

    /// What lies between `/*!` and `!*/`, if the comment is a header.
    fn header_body(&self) -> Option<Span> {
        let body = self.marked_body()?;
        // With both marks in place, even a misspelt section or a stray key shows what was meant.
        self.lines().any(looks_like_header).then_some(body)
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
        if !self.is_block || self.marked_body().is_some() {
            return Ok(());
        }
        let opens_as_header = self.inside.starts_with('!');
        if opens_as_header && !self.closed {
            let message = "this `/*!` header is never closed by `!*/`";
            return Err(Diagnostic::new(self.opening(), message).help("is the file truncated?"));
        }
        let is_on_one_line = opens_as_header && self.lines().any(has_key_after_section);
        if !is_on_one_line && !self.lines().any(is_known_section) {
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

    /// Warns if this comment, which is not the header, holds a line that seems meant as a check.
    fn warn_of_check(&self, collector: &mut Collector) {
        let is_marked = self.marked_body().is_some();
        for line in self.lines().map(unread::without_margin) {
            // Between a header's marks, the key's name shows what was meant even without its colon.
            let key = match identifier(line) {
                Ok((_, word)) if is_marked => {
                    keys::key_names().find(|name| name.eq_ignore_ascii_case(word))
                }
                _ => keys::starting(line),
            };
            let starts_with_check = key.is_some_and(|key| keys::is_check(key, line));
            if starts_with_check || (line.starts_with('[') && has_key_after_section(line)) {
                let message = "this comment is not the header, so what it expects is never checked";
                collector.warn(WarningKind::IgnoredHeader, self.opening(), message);
                return;
            }
        }
    }
}

fn looks_like_header(line: &str) -> bool {
    section(line).is_some() || starts_with_key(line) || has_key_after_section(line)
}

/// Whether a known section is followed by a key on the same line, as in `[test] name: one`.
fn has_key_after_section(line: &str) -> bool {
    let mut follows_section = false;
    for piece in line.split_inclusive(']') {
        if follows_section
            && keys::starting(piece.trim_start_matches(['\\', ',', ';', ' '])).is_some()
        {
            return true;
        }
        follows_section = piece
            .rfind('[')
            .is_some_and(|at| is_known_section(&piece[at..]));
    }
    false
}

fn is_known_section(line: &str) -> bool {
    section(line).is_some_and(SectionKind::is_sign_of_test)
}

fn section(line: &str) -> Option<SectionKind> {
    section_line(line.split('#').next()?.trim()).map(|line| line.kind)
}

/// Whether the line starts with a key that has a `_`. Others, such as `name:`, occur in prose too.
fn starts_with_key(line: &str) -> bool {
    keys::starting(line).is_some_and(|key| key.contains('_'))
}
