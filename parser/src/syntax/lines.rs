//! Splits a header into sections of `key: value` entries.
//!
//! No value is read here. Each keeps its text and its place in the file, so that a matrix can
//! expand it first and its handler can still point at a mistake.

use super::cursor::{Cursor, Origin, Parsed, identifier};
use super::header::Header;
use super::keys;
use super::section_line::{SectionKind, SectionLine, section_line};
use crate::diagnostics::{Collector, Diagnostic, MAX_KEPT, Span};
use crate::model::MAX_RESULTS;
use nom::Parser;
use nom::character::complete::{char, space0};
use nom::sequence::terminated;
use std::borrow::Cow;

/// A section is a line in brackets, such as `[test]`, with the entries below it.
#[derive(Clone)]
pub(crate) struct Section<'a> {
    pub kind: SectionKind,
    /// A struct's name, or else all that the brackets hold.
    pub name: &'a str,
    /// Where the line in brackets stands.
    pub span: Span,
    pub entries: Vec<Entry<'a>>,
}

/// An entry is one `key: value` line, together with the lines that continue it.
#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub key: &'a str,
    pub key_span: Span,
    /// The text after the colon. It is owned only if a `${NAME}` in it was replaced.
    pub value: Cow<'a, str>,
    pub origin: Origin,
}

impl Entry<'_> {
    /// Whether it has this key, in any letter case.
    pub fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.value, &self.origin)
    }

    /// Runs a key's handler over the value. Any word that the handler leaves is a mistake.
    pub fn read<'a>(&'a self, handle: impl FnOnce(&mut Cursor<'a>) -> Parsed<()>) -> Parsed<()> {
        let mut cursor = self.cursor();
        handle(&mut cursor)?;
        cursor.finish(&[])
    }
}

/// Splits the header into its sections, and reports the lines that belong in none.
pub(crate) fn sections<'a>(header: &'a Header, collector: &mut Collector) -> Vec<Section<'a>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut tests = 0;
    let mut unknown_names = 0;
    for line in header.lines() {
        // Past so many mistakes this is no header, and reading on would only fill the memory.
        if unknown_names > MAX_KEPT || collector.is_full() {
            break;
        }
        let span = header.span_of(line);
        if let Some(SectionLine { kind, name }) = section_line(line) {
            match kind {
                SectionKind::Test => tests += 1,
                SectionKind::Unknown => unknown_names += 1,
                _ => {}
            }
            if tests > MAX_RESULTS {
                let message = format!("a file may have at most {MAX_RESULTS} results");
                collector.refuse(span, message);
                return Vec::new();
            }
            sections.push(Section {
                kind,
                name,
                span,
                entries: Vec::new(),
            });
        } else if let Some(entry) = entry(header, line) {
            if keys::find(entry.key).is_none() {
                unknown_names += 1;
            }
            match sections.last_mut() {
                Some(section) => section.entries.push(entry),
                None => collector.error(before_any_section(&entry)),
            }
        } else {
            collector.error(stray_line(line, span));
        }
    }
    sections
}

/// Reads one of the header's lines as `key: value`, if it has that form.
fn entry<'a>(header: &Header, line: &'a str) -> Option<Entry<'a>> {
    let (value, key) = terminated(identifier, (space0, char(':')))
        .parse(line)
        .ok()?;
    Some(Entry {
        key,
        key_span: header.span_of(key),
        value: value.into(),
        origin: Origin::at(header.span_of(value).start as usize),
    })
}

fn before_any_section(entry: &Entry) -> Diagnostic {
    let message = format!("`{}` stands before any section", entry.key);
    Diagnostic::new(entry.key_span, message).help("put a `[config]` or `[test]` line above it")
}

/// The mistake for a line that is neither a section nor an entry, with a guess at its cause.
fn stray_line(line: &str, span: Span) -> Diagnostic {
    let mistake = Diagnostic::new(span, "expected `key: value` or a `[section]` line");
    match line.as_bytes() {
        [b'*', ..] => {
            mistake.help("a leading `*` is ignored only when every line of the header has one")
        }
        [b'/', b'/', ..] => mistake.help("a comment in a header starts with `#`"),
        [b'0'..=b'9' | b'-' | b'.' | b'{', ..] => {
            mistake.help("to continue a line, end the one before with `\\`")
        }
        [b'[', ..] if line.contains(':') => {
            mistake.help("a section and each of its keys need a line of their own")
        }
        [b'[', ..] => mistake.help("a section's name stands alone between `[` and `]`"),
        _ => mistake,
    }
}
