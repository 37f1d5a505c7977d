//! Gives the lines of a header as they were written, so that a changed copy can be made of it.
//!
//! Comments and margins are left out, and each `${NAME}` stays as it is.

use super::header::{Header, JOINT};
use super::section_line::{SectionKind, section_line};
use super::{keys, locate};
use crate::diagnostics::{Collector, Source, Span};
use crate::model::FileKind;
use itertools::Itertools;

/// The text of one case, and of what it inherits.
#[derive(Clone, Debug, Default)]
pub struct WrittenCase {
    /// The entries of `[config]`.
    pub config: Vec<WrittenLine>,
    /// The `[test]` line, and all that follows it up to the next case.
    pub lines: Vec<WrittenLine>,
    /// Whether each line of the header starts with a `*`.
    pub has_margin: bool,
}

/// A section's line or an entry, together with the lines that continue it.
#[derive(Clone, Debug)]
pub struct WrittenLine {
    /// In lower case. It is `None` for a section's line.
    pub key: Option<&'static str>,
    pub span: Span,
    /// It is as long as `span`.
    prepared: String,
}

impl WrittenLine {
    /// The text, with a line break wherever it is continued.
    pub fn text(&self) -> String {
        with_line_breaks(&self.prepared)
    }

    /// What it starts, if it is a section's line.
    pub fn section(&self) -> Option<SectionKind> {
        section_line(&self.prepared).map(|line| line.kind)
    }

    /// The text after the colon.
    pub fn value(&self) -> String {
        let (_, value) = self.prepared.split_once(':').unwrap_or_default();
        with_line_breaks(value)
    }

    /// The text with `replacement` in place of what stands at `part`, if that is in this line.
    pub fn text_with(&self, part: Span, replacement: &str) -> Option<String> {
        let offset = |at: u32| Some(at.checked_sub(self.span.start)? as usize);
        let before = self.prepared.get(..offset(part.start)?)?;
        let after = self.prepared.get(offset(part.end)?..)?;
        Some(with_line_breaks(&[before, replacement, after].concat()))
    }
}

fn with_line_breaks(prepared: &str) -> String {
    prepared.split(JOINT).map(str::trim).join("\n")
}

/// All lines of a header.
pub struct WrittenHeader {
    /// Where it stands in its file, without its marks and without any program.
    pub span: Span,
    pub lines: Vec<WrittenLine>,
    /// Whether each line starts with a `*`.
    pub has_margin: bool,
}

/// The header of a file that [`parse`](crate::parse) takes.
pub fn written_header(source: &Source, kind: FileKind) -> WrittenHeader {
    let (text, collector) = (source.text(), &mut Collector::default());
    let span = match kind {
        FileKind::Source => locate::header(text, collector).unwrap_or_default(),
        _ => Span::new(0, text.len()),
    };
    let header = Header::new(text, span, collector);
    let written = |line: &str| WrittenLine {
        key: keys::starting(line),
        span: header.span_of(line),
        prepared: line.into(),
    };
    WrittenHeader {
        span: header.span(),
        lines: header.lines().map(written).collect(),
        has_margin: header.has_margin,
    }
}

/// The case with this [number](crate::Case::number), in a file that [`parse`](crate::parse) takes.
pub fn written_case(source: &Source, kind: FileKind, number: u32) -> WrittenCase {
    let header = written_header(source, kind);
    let mut case = WrittenCase {
        has_margin: header.has_margin,
        ..Default::default()
    };
    let (mut section, mut tests) = (SectionKind::Unknown, 0);
    for line in header.lines {
        if let Some(started) = line.section() {
            section = started;
            tests += u32::from(section == SectionKind::Test);
        }
        match section {
            SectionKind::Config if line.key.is_some() => case.config.push(line),
            _ if tests == number && !section.is_program() => case.lines.push(line),
            _ => {}
        }
    }
    case
}
