//! One line of a header: what it says, and how it was typed.

use super::argument::Argument;
use crate::parent::tools::record::values;
use itertools::Itertools;
use kernlit_parser::{
    HeaderKey, HeaderWriter, SectionKind, WrittenLine, continued, without_comment,
};

/// A list with more characters gets several lines.
const MAX_UNWRAPPED: usize = 60;

/// One line, with those that continue it.
#[derive(Clone)]
pub struct Line {
    pub kind: LineKind,
    /// The words of an entry's value, of a comment, or of a section's line.
    pub words: Vec<String>,
    /// The comments at the ends of an entry's lines.
    pub remark: String,
    /// As it was typed, but without a margin.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    Empty,
    Comment,
    Section(SectionKind),
    /// Its key is in lower case.
    Entry(&'static str),
}

pub fn words_of(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

impl Line {
    pub fn read(text: String, written: Option<&WrittenLine>) -> Self {
        let key = written.and_then(|line| line.key);
        let comment_of = |typed: &'_ str| {
            typed[without_comment(typed, key.unwrap_or("")).len()..]
                .trim()
                .to_owned()
        };
        let (kind, words) = match (written, written.and_then(WrittenLine::section)) {
            (Some(line), Some(kind)) => (LineKind::Section(kind), words_of(&line.text())),
            (Some(line), None) => (LineKind::Entry(key.unwrap_or("")), words_of(&line.value())),
            (None, _) if text.trim().is_empty() => (LineKind::Empty, Vec::new()),
            (None, _) => (LineKind::Comment, words_of(&text)),
        };
        let mut remarks = text
            .lines()
            .filter(|_| written.is_some())
            .map(comment_of)
            .filter(|remark| !remark.is_empty());
        Line {
            kind,
            words,
            remark: remarks.join(" "),
            text,
        }
    }

    pub fn is(&self, key: HeaderKey) -> bool {
        self.kind == LineKind::Entry(key.into())
    }

    pub fn names_program(&self) -> bool {
        let keys = [
            HeaderKey::IncludeDirs,
            HeaderKey::ProgramBinaryFile,
            HeaderKey::ProgramIlFile,
        ];
        self.names_source() || keys.into_iter().any(|key| self.is(key))
    }

    pub fn names_source(&self) -> bool {
        self.is(HeaderKey::Sources) || self.is(HeaderKey::ProgramSourceFile)
    }

    fn argument_key(&self) -> Option<HeaderKey> {
        [HeaderKey::ArgIn, HeaderKey::ArgOut, HeaderKey::Buffer]
            .into_iter()
            .find(|key| self.is(*key))
    }

    /// The parameter or the named buffer that it is about.
    pub fn target(&self) -> Option<&str> {
        self.argument_key()
            .and(self.words.first())
            .map(String::as_str)
    }

    pub fn argument(&self) -> Option<Argument> {
        self.target().map(|_| Argument::split(&self.words))
    }

    /// Whether it gives expected values. A recorded formula picks those from named buffers.
    pub fn is_expectation(&self) -> bool {
        let is_table = |name: &str| name.ends_with("_after") || name.ends_with("_marks");
        self.is(HeaderKey::ArgOut)
            || (self.is(HeaderKey::Buffer) && self.target().is_some_and(is_table))
    }

    /// Whether the two say the same, however they are laid out.
    pub fn is_like(&self, other: &Line) -> bool {
        self.kind == other.kind && self.words == other.words
    }

    /// This entry with another value.
    pub fn with_words(&self, words: Vec<String>) -> Line {
        let is_long_list = |argument: Argument| {
            argument.has_plain_values() && argument.data.join(" ").len() > MAX_UNWRAPPED
        };
        let value = match self.target().is_some() && is_long_list(Argument::split(&words)) {
            true => continued(
                &values::wrapped(words.iter().cloned()),
                "
",
                "",
            ),
            false => words.join(" "),
        };
        let (key, old) = self.text.split_once(':').unwrap_or_default();
        let gap = &old[..old.len() - old.trim_start_matches([' ', '\t']).len()];
        let line = Line {
            text: format!("{key}:{gap}{value}"),
            remark: String::new(),
            kind: self.kind,
            words,
        };
        line.with_remark(&self.remark)
    }

    /// For an entry that has no remark yet.
    pub fn with_remark(mut self, remark: &str) -> Line {
        if !remark.is_empty() {
            self.text += &format!("    {remark}");
            self.remark = remark.into();
        }
        self
    }

    /// A comment that keeps an entry which has had to give way.
    pub fn as_former(&self) -> Line {
        let LineKind::Entry(key) = self.kind else {
            return self.clone();
        };
        let mut writer = HeaderWriter::default();
        writer.comment(&format!(
            "was: {key}: {} {}",
            self.words.join(" "),
            self.remark
        ));
        Line::read(
            writer.into_lines("").unwrap_or_default().trim_end().into(),
            None,
        )
    }
}
