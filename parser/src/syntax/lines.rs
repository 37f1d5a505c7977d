//! Splits a header into sections of `key: value` entries.

use super::cursor::{Cursor, Origin, Parsed, identifier};
use super::keys;
use crate::diagnostics::{Collector, Diagnostic, MAX_KEPT, Span};
use crate::model::MAX_RESULTS;
use nom::Parser;
use nom::bytes::complete::take_till;
use nom::character::complete::{char, space0};
use nom::combinator::all_consuming;
use nom::sequence::{delimited, terminated};
use std::borrow::Cow;

/// Stands where a `\` joined two lines. It is white space to every parser here.
pub(crate) const JOINT: char = '\x0c';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SectionKind {
    Config,
    Test,
    Launch,
    Struct,
    ProgramSource,
    ProgramBinary,
    Unknown,
}

pub(crate) struct SectionLine<'a> {
    pub kind: SectionKind,
    /// A struct's name; otherwise all that the brackets hold.
    pub name: &'a str,
}

#[derive(Clone)]
pub(crate) struct Section<'a> {
    pub kind: SectionKind,
    pub name: &'a str,
    pub span: Span,
    pub entries: Vec<Entry<'a>>,
}

#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub key: &'a str,
    pub key_span: Span,
    pub value: Cow<'a, str>,
    pub origin: Origin,
}

impl Entry<'_> {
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

pub(crate) fn section_line(line: &str) -> Option<SectionLine<'_>> {
    let mut brackets = all_consuming(delimited(
        char::<_, ()>('['),
        take_till(|c| c == ']'),
        char(']'),
    ));
    let inside = brackets.parse(line).ok()?.1.trim();
    let (first, rest) = inside
        .split_once(char::is_whitespace)
        .unwrap_or((inside, ""));
    let (is, rest) = (|word| first.eq_ignore_ascii_case(word), rest.trim());
    let kind = match rest {
        _ if is("struct") => {
            return Some(SectionLine {
                kind: SectionKind::Struct,
                name: rest,
            });
        }
        "" if is("config") => SectionKind::Config,
        "" if is("test") => SectionKind::Test,
        "" if is("launch") => SectionKind::Launch,
        _ if is("program") && rest.eq_ignore_ascii_case("source") => SectionKind::ProgramSource,
        _ if is("program") && rest.eq_ignore_ascii_case("binary") => SectionKind::ProgramBinary,
        _ => SectionKind::Unknown,
    };
    Some(SectionLine { kind, name: inside })
}

/// A header with its comments blanked and its lines joined. Every byte keeps its offset.
pub(crate) struct Header {
    text: String,
    start: usize,
    /// Where the text after a `[program source]` or `[program binary]` line starts.
    pub program_start: Option<usize>,
}

impl Header {
    pub fn new(file: &str, span: Span) -> Self {
        let (raw, start) = (&file[span.range()], span.start as usize);
        let mut later = physical_lines(raw)
            .skip(1)
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let starred = start > 0 && later.all(|line| line.starts_with('*'));
        let mut header = Header {
            text: String::with_capacity(raw.len()),
            start,
            program_start: None,
        };
        for line in physical_lines(raw) {
            let indent = line.len() - line.trim_start().len();
            let margin = if starred && line[indent..].starts_with('*') {
                indent + 1
            } else {
                0
            };
            let kept = without_comment(&line[margin..]).trim_end();
            let (kept, end) = kept
                .strip_suffix('\\')
                .map_or((kept, '\n'), |kept| (kept, JOINT));
            header.text.extend(std::iter::repeat_n(' ', margin));
            header.text.push_str(kept);
            let blanked = line.len() - margin - kept.len();
            header.text.extend(
                std::iter::repeat_n(' ', blanked.saturating_sub(1))
                    .chain((blanked > 0).then_some(end)),
            );
            let kind = section_line(kept.trim()).map(|section| section.kind);
            if matches!(
                kind,
                Some(SectionKind::ProgramSource | SectionKind::ProgramBinary)
            ) {
                header.program_start = Some(start + header.text.len());
                break;
            }
        }
        header
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn sections(&self, collector: &mut Collector) -> Vec<Section<'_>> {
        let mut sections: Vec<Section> = Vec::new();
        let (mut tests, mut unknown) = (0, 0);
        for line in self
            .text
            .split('\n')
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            // Past so many mistakes this is no header, and reading on would only fill the memory.
            if unknown > MAX_KEPT || collector.is_full() {
                break;
            }
            let span = self.span_of(line);
            if let Some(SectionLine { kind, name }) = section_line(line) {
                tests += usize::from(kind == SectionKind::Test);
                unknown += usize::from(kind == SectionKind::Unknown);
                if tests > MAX_RESULTS {
                    let limit = MAX_RESULTS;
                    collector.error(Diagnostic::new(
                        span,
                        format!("a file may have at most {limit} results"),
                    ));
                    return Vec::new();
                }
                sections.push(Section {
                    kind,
                    name,
                    span,
                    entries: Vec::new(),
                });
            } else if let Ok((value, key)) = terminated(identifier, (space0, char(':'))).parse(line)
            {
                unknown += usize::from(keys::find(key).is_none());
                let origin = Origin::at(self.span_of(value).start as usize);
                let entry = Entry {
                    key,
                    key_span: self.span_of(key),
                    value: value.into(),
                    origin,
                };
                match sections.last_mut() {
                    Some(section) => section.entries.push(entry),
                    None => collector.error(
                        Diagnostic::new(
                            entry.key_span,
                            format!("`{key}` stands before any section"),
                        )
                        .help("put a `[config]` or `[test]` line above it"),
                    ),
                }
            } else {
                collector.error(stray_line(line, span));
            }
        }
        sections
    }

    fn span_of(&self, part: &str) -> Span {
        let start = self.start + (part.as_ptr() as usize - self.text.as_ptr() as usize);
        Span::new(start, start + part.len())
    }
}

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
        [b'[', ..] => mistake.help("a section's name stands alone between `[` and `]`"),
        _ => mistake,
    }
}

/// Lines with their ends, whether those are LF, CRLF or CR.
fn physical_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match text.bytes().position(|byte| byte == b'\r' || byte == b'\n') {
            Some(at) if text[at..].starts_with("\r\n") => at + 2,
            Some(at) => at + 1,
            None => text.len(),
        };
        let (line, rest) = text.split_at(end);
        text = rest;
        (!line.is_empty()).then_some(line)
    })
}

/// Cuts at the first `#` that is not between quotes. A quote without a partner is plain text.
fn without_comment(line: &str) -> &str {
    if !line.contains('#') {
        return line;
    }
    let (mut quoted, mut escaped, mut hash_in_quotes) = (false, false, None);
    for (at, byte) in line.bytes().enumerate() {
        match byte {
            b'#' if quoted => hash_in_quotes = hash_in_quotes.or(Some(at)),
            b'#' => return &line[..at],
            b'"' if !escaped => (quoted, hash_in_quotes) = (!quoted, None),
            _ => {}
        }
        escaped = quoted && !escaped && byte == b'\\';
    }
    &line[..hash_in_quotes.unwrap_or(line.len())]
}
