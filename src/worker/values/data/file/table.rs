//! Finds where the values of a text data file stand.
//!
//! A *cell* is the place of one value, without its quotes. Headings and comments have no cells.

use super::number;
use super::text::TextError;
use kernlit_parser::{Source, Span, could_be_thousands};

const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// What stands between two values of one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Separator {
    Comma = b',',
    Semicolon = b';',
    Tab = b'\t',
    /// Any number of spaces and tabs.
    Space = b' ',
}

impl Separator {
    /// The one that `body` uses. `usual` is that of the file's extension.
    fn of(body: &str, usual: Separator) -> Self {
        let has_tabs = body.split(LINE_ENDS).any(|line| line.trim().contains('\t'));
        if body.contains(';') {
            Separator::Semicolon
        } else if !body.contains(',') && (!has_tabs || usual == Separator::Space) {
            Separator::Space
        } else if usual == Separator::Tab || (has_tabs && !body.contains(",\t")) {
            Separator::Tab
        } else {
            Separator::Comma
        }
    }
}

pub struct Table {
    pub separator: Separator,
    /// Line by line.
    pub cells: Vec<Span>,
}

impl Table {
    pub fn of(source: &Source, usual: Separator) -> Result<Self, TextError> {
        let body = only_data(source.text());
        let separator = Separator::of(&body, usual);
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator as u8)
            .from_reader(body.as_bytes());
        let mut cells = Vec::new();
        let mut record = csv::StringRecord::new();
        // The reader does not say where a field stands, so each is found after the one before it.
        let mut at = 0;
        while reader.read_record(&mut record)? {
            let end = reader.position().byte() as usize;
            for word in words(&record, separator) {
                let rest = body.get(at..end).unwrap_or_default();
                let line = || source.line(at + rest.len() - rest.trim_start().len());
                if word.is_empty() {
                    return Err(TextError::EmptyCell { line: line() });
                }
                let Some(offset) = rest.find(word) else {
                    return Err(TextError::StrayQuote { line: line() });
                };
                at += offset + word.len();
                cells.push(Span::new(at - word.len(), at));
            }
            at = end;
        }
        if let Some(pair) = split_number(&body, &cells) {
            return Err(TextError::SplitNumber {
                line: source.line(pair.start as usize),
                word: body[pair.range()].into(),
            });
        }
        Ok(Table { separator, cells })
    }
}

/// The first two cells that are likelier one number, as in `1,024`. Nobody pads only the second.
fn split_number(body: &str, cells: &[Span]) -> Option<Span> {
    if cells.iter().all(|cell| cell.range().len() == 3) {
        return None;
    }
    let pair = cells.windows(2).find(|pair| {
        let high = body[pair[0].range()].trim_start_matches('-');
        let low = body[pair[1].range()].split('.').next().unwrap_or_default();
        let gap = &body[pair[0].end as usize..pair[1].start as usize];
        matches!(gap, "," | " ") && low.starts_with('0') && could_be_thousands(high, low)
    })?;
    Some(pair[0].to(pair[1]))
}

/// `text` with a line end for each byte of its comments and headings, so that no offset changes.
fn only_data(text: &str) -> String {
    let mut body = String::with_capacity(text.len());
    let mut has_begun = false;
    for line in text.split_inclusive(LINE_ENDS) {
        let is_comment = is_comment(line);
        has_begun = has_begun || (!is_comment && has_a_value(line));
        if has_begun && !is_comment {
            body += line;
        } else {
            body.extend(std::iter::repeat_n('\n', line.len()));
        }
    }
    body
}

/// The `#` must stand alone, because spreadsheets write errors such as `#N/A` in place of values.
fn is_comment(line: &str) -> bool {
    line.split_whitespace().next() == Some("#")
}

fn has_a_value(line: &str) -> bool {
    line.split([',', ';', '\t']).any(number::is_meant)
}

/// The text of each value of a row. An empty one is a value that is missing.
fn words(record: &csv::StringRecord, separator: Separator) -> Vec<&str> {
    let mut words: Vec<&str> = match separator {
        Separator::Space => record
            .iter()
            .flat_map(str::split_ascii_whitespace)
            .collect(),
        _ => record.iter().collect(),
    };
    for word in &mut words {
        // The reader sees a quote only if no space stands before it.
        let bare = word.trim();
        let inside = bare.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        *word = inside.unwrap_or(bare);
    }
    // Spreadsheets fill short rows up with empty cells.
    while words.last() == Some(&"") {
        words.pop();
    }
    words
}
