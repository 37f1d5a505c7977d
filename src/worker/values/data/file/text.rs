//! Reads and writes data files that hold numbers as text.
//!
//! The count of the numbers must be the buffer's. That is the last guard against a file that was
//! split at the wrong places, so no second way of reading is tried to make the count fit.

use super::number::{Notation, NumberError};
use super::table::{Separator, Table};
use crate::worker::values::array::{Array, Layout};
use kernlit_parser::{DecodeError, Scalar, Source, Span, Unrounded};
use kernlit_reports::text::counted;

/// A message shows this many characters of a word.
const MAX_SHOWN: usize = 40;

/// Why a text is not the numbers that are wanted.
#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error(transparent)]
    Undecodable(#[from] DecodeError),
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error("line {line} has an empty cell")]
    EmptyCell { line: usize },
    #[error("line {line} has a quote within a value")]
    StrayQuote { line: usize },
    #[error(
        "line {line}: `{word}` may be one number or two; save the file without thousands separators, \
         or without zeros in front"
    )]
    SplitNumber { line: usize, word: String },
    #[error("line {line}: `{word}` {problem}")]
    BadValue {
        line: usize,
        word: String,
        problem: NumberError,
    },
    #[error("the file holds {}, but {shape} takes {wanted}{clues}", counted(*.found, "number"))]
    WrongCount {
        found: usize,
        wanted: usize,
        shape: String,
        /// Clauses that say how the file was read.
        clues: String,
    },
}

pub struct TextFile {
    source: Source,
    table: Table,
    notation: Notation,
}

impl TextFile {
    /// `usual` is the separator that goes with the file's extension.
    pub fn parse(bytes: &[u8], usual: Separator) -> Result<Self, TextError> {
        let source = Source::decode(bytes)?;
        let table = Table::of(&source, usual)?;
        let words = table.cells.iter().map(|cell| &source.text()[cell.range()]);
        let notation = Notation::of(words, table.separator == Separator::Semicolon);
        Ok(TextFile {
            source,
            table,
            notation,
        })
    }

    /// The numbers, line by line, as `length` elements.
    pub fn array(&self, layout: &Layout, length: usize) -> Result<Array, TextError> {
        let (found, wanted) = (self.table.cells.len(), length * layout.width());
        if found != wanted {
            // A word that is no number explains more than the count does.
            for index in 0..found {
                self.value(index, layout)?;
            }
            return Err(TextError::WrongCount {
                found,
                wanted,
                shape: super::shape_of(layout, length),
                clues: self.clues(wanted),
            });
        }
        let mut array = Array::zeros(layout.clone(), length);
        array.try_fill(|indices| indices.map(|index| self.value(index, layout)).collect())?;
        Ok(array)
    }

    pub fn count(&self) -> usize {
        self.table.cells.len()
    }

    /// How many values the file has, if each is a number of some type.
    pub fn count_if_all_numbers(&self) -> Option<usize> {
        let cells = &self.table.cells;
        let is_number = |cell: &Span| {
            let word = &self.source.text()[cell.range()];
            self.notation.read(word, Scalar::Double) != Err(NumberError::NotANumber)
        };
        cells.iter().all(is_number).then_some(cells.len())
    }

    /// The number at `index` with all of its digits.
    pub fn unrounded(&self, index: usize) -> Result<Unrounded, TextError> {
        self.read(index, |word| self.notation.read_unrounded(word))
    }

    fn value(&self, index: usize, layout: &Layout) -> Result<u64, TextError> {
        self.read(index, |word| self.notation.read(word, layout.scalar(index)))
    }

    fn read<T>(
        &self,
        index: usize,
        read: impl Fn(&str) -> Result<T, NumberError>,
    ) -> Result<T, TextError> {
        let cell = self.table.cells[index];
        let word = &self.source.text()[cell.range()];
        read(word).map_err(|problem| TextError::BadValue {
            line: self.line_of(cell),
            word: shown(word),
            problem,
        })
    }

    fn line_of(&self, cell: Span) -> usize {
        self.source.line(cell.start as usize)
    }

    /// What may explain why the file does not have `wanted` numbers.
    fn clues(&self, wanted: usize) -> String {
        let cells = &self.table.cells;
        let mut rows = cells.chunk_by(|&a, &b| self.line_of(a) == self.line_of(b));
        let Some(first) = rows.next() else {
            return String::new();
        };
        let (line, width) = (self.line_of(first[0]), first.len());
        let mut clues = format!("; they start on line {line}, which has {width}");
        if let Some(odd) = rows.find(|row| row.len() != width) {
            clues += &format!(", while line {} has {}", self.line_of(odd[0]), odd.len());
        }
        if self.notation.has_decimal_commas() {
            clues += "; its commas were read as decimal marks";
        } else if self.table.separator == Separator::Comma && cells.len() > wanted {
            clues += "; each comma starts a new number, so a decimal comma needs quotes around \
                its number, and a thousands separator must go";
        }
        clues
    }

    /// The file's bytes with the numbers of `array`. Those that are the same keep their spelling.
    pub fn with_values(&self, array: &Array) -> Result<Vec<u8>, TextError> {
        let before = self.array(&array.layout, array.length())?;
        let old = self.source.text();
        let mut new = String::new();
        let mut copied = 0;
        for (index, cell) in self.table.cells.iter().enumerate() {
            if before.get(index) == array.get(index) {
                continue;
            }
            new += &old[copied..cell.start as usize];
            let word = self.notation.write(array.get(index));
            let would_split = self.table.separator == Separator::Comma && word.contains(',');
            if would_split && !new.ends_with('"') {
                new += &format!("\"{word}\"");
            } else {
                new += &word;
            }
            copied = cell.end as usize;
        }
        new += &old[copied..];
        Ok(self.source.encode(&new))
    }
}

/// A file with one line for each element.
pub fn new_file(array: &Array, separator: Separator) -> Vec<u8> {
    let mut bytes = Vec::new();
    for index in 0..array.component_count() {
        bytes.extend(array.get(index).to_string().bytes());
        let is_last = (index + 1).is_multiple_of(array.layout.width());
        bytes.push(if is_last { b'\n' } else { separator as u8 });
    }
    bytes
}

/// The start of `word`, with what cannot be seen spelt out.
fn shown(word: &str) -> String {
    let mut shown = String::new();
    for c in word.chars().take(MAX_SHOWN) {
        match c {
            '"' | '\'' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    if word.chars().nth(MAX_SHOWN).is_some() {
        shown += "...";
    }
    shown
}
