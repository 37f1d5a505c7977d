//! Prepares a header's text by blanking its comments and joining its continued lines.
//!
//! Nothing is removed, only overwritten with white space. So every byte keeps its offset, and a
//! place in the prepared text is a place in the file.

use super::comments::{advice_if_doubtful, without_comment};
use super::cursor::offset_in;
use super::section_line::section_line;
use crate::diagnostics::{Collector, Diagnostic, Span, WarningKind};

/// Stands for the line end where a `\` joined two lines. Every reader takes it for white space.
pub(crate) const JOINT: char = '\x0c';

/// A header is the part of a file that describes its tests. This is its prepared text.
pub(crate) struct Header {
    text: String,
    /// The offset in the file at which the text starts.
    start: usize,
    /// Whether each line starts with a `*`, which is blanked too.
    pub has_margin: bool,
    /// Whether the last line so far ends with a `\`.
    is_continued: bool,
    /// Where the text after a `[program source]` or `[program binary]` line starts.
    pub program_start: Option<usize>,
}

impl Header {
    /// Prepares the text at `span`, up to the line that starts a program if there is one.
    pub fn new(file: &str, span: Span, collector: &mut Collector) -> Self {
        let mut rest = &file[span.range()];
        let start = span.start as usize;
        // Only a header within a comment can have a margin, and such a header never starts at 0.
        let has_margin = start > 0 && has_star_margin(rest);
        let mut header = Header {
            text: String::with_capacity(rest.len()),
            start,
            has_margin,
            is_continued: false,
            program_start: None,
        };
        // The key of the entry that the line starts or continues.
        let mut key = "";
        while let Some(line) = take_line(&mut rest) {
            let line = header.skip_margin(line);
            if !header.is_continued {
                key = line.split_once(':').map_or("", |(key, _)| key.trim());
            }
            let kept = header.push_line(line, key, collector);
            if let Some(section) = section_line(kept.trim())
                && section.kind.is_program()
            {
                header.program_start = Some(start + header.text.len());
                break;
            }
        }
        header
    }

    /// Appends spaces for the line's margin if it has one, and returns the rest of the line.
    fn skip_margin<'a>(&mut self, line: &'a str) -> &'a str {
        if self.has_margin
            && let Some(after_star) = line.trim_start().strip_prefix('*')
        {
            self.push_spaces(line.len() - after_star.len());
            return after_star;
        }
        line
    }

    /// Appends as many bytes as `line` has, and returns the part of it that was not blanked.
    fn push_line<'a>(&mut self, line: &'a str, key: &str, collector: &mut Collector) -> &'a str {
        let before_comment = without_comment(line, key);
        if let Some(comment) = line[before_comment.len()..].strip_prefix('#')
            && let Some(help) = advice_if_doubtful(before_comment, comment, key)
        {
            let at = self.end() + before_comment.len();
            let message = "this `#` starts a comment, so the rest of the line is not expected";
            let warning = Diagnostic::new(Span::new(at, at + 1), message).help(help);
            collector.warn_of(WarningKind::CommentInValue, warning);
        }
        let mut kept = before_comment.trim_end();
        let mut line_end = '\n';
        if let Some(continued) = kept.strip_suffix('\\') {
            kept = continued;
            line_end = JOINT;
        }
        self.is_continued = line_end == JOINT;
        self.text.push_str(kept);
        // The last line may have no line end, and then there may be no byte left to overwrite.
        let blanked = line.len() - kept.len();
        if blanked > 0 {
            self.push_spaces(blanked - 1);
            self.text.push(line_end);
        }
        kept
    }

    fn push_spaces(&mut self, count: usize) {
        self.text.extend(std::iter::repeat_n(' ', count));
    }

    /// The header's length in bytes, without any program.
    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// The offset in the file at which the header ends.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Where in the file the header stands, without any program.
    pub fn span(&self) -> Span {
        Span::new(self.start, self.end())
    }

    /// The lines that are not blank, trimmed. Lines that were joined count as one.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.text.split('\n').map(str::trim);
        lines.filter(|line| !line.is_empty())
    }

    /// Where in the file `part`, a slice of one of [`Header::lines`], stands.
    pub fn span_of(&self, part: &str) -> Span {
        let start = self.start + offset_in(&self.text, part);
        Span::new(start, start + part.len())
    }
}

/// Whether every line but the first is blank or starts with `*`, as is common in C's comments.
fn has_star_margin(text: &str) -> bool {
    let mut lines = clc::lines(text).skip(1).map(str::trim_start);
    lines.all(|line| line.is_empty() || line.starts_with('*'))
}

/// Removes the first line from `text`, and returns it with its end, which is LF, CRLF or CR.
fn take_line<'a>(text: &mut &'a str) -> Option<&'a str> {
    if text.is_empty() {
        return None;
    }
    let end = match text.bytes().position(|byte| byte == b'\r' || byte == b'\n') {
        Some(at) if text[at..].starts_with("\r\n") => at + 2,
        Some(at) => at + 1,
        None => text.len(),
    };
    let (line, rest) = text.split_at(end);
    *text = rest;
    Some(line)
}
