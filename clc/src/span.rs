//! Stretches of a program's files.

use std::ops::Range;

/// Bytes of one file as it is stored, with its byte order mark, its line ends and its continued
/// lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// Its index among the program's files. The main file is 0.
    pub file: u32,
    /// The offset of its first byte.
    pub start: u32,
    /// The offset just past its last byte.
    pub end: u32,
    /// The line of its first byte, from 1, whatever `#line` says. It is 0 for text that is in no
    /// file, such as that of a build option.
    pub line: u32,
}

impl Span {
    /// Its range in the file's text.
    pub fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether all of `other` lies within it.
    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// Whether both have a byte in common, or one is empty and lies strictly within the other.
    pub fn overlaps(self, other: Span) -> bool {
        self.file == other.file && self.start < other.end && other.start < self.end
    }

    /// The least span that holds both. An `other` of another file adds nothing.
    pub fn joined(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        let end = self.end.max(other.end);
        Span {
            end,
            ..self.min(other)
        }
    }
}
