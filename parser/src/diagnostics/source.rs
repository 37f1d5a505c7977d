//! Decodes a file's bytes into text, and finds lines in that text.
//!
//! Decoding loses nothing: encoding the text again gives the same bytes. Blessing relies on that to
//! rewrite a few values and leave the rest of a file as it was.

use super::{Position, Span};
use std::sync::OnceLock;

/// The most bytes in a test file, and in a header once its matrix is expanded.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// How a file's text was stored. `bom` says whether it began with UTF-8's byte order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Utf8 { bom: bool },
    Latin1 { bom: bool },
    Utf16 { big_endian: bool },
}

/// Why a file's bytes could not be read as text.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum DecodeError {
    #[error("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    /// The file has UTF-16's byte order mark, but what follows is not UTF-16.
    #[error("the file starts like UTF-16 text but is not; it may be truncated")]
    BrokenUtf16,
}

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// A decoded file. Line ends stay as they were, so that [`Source::encode`] gives the bytes back.
#[derive(Debug)]
pub struct Source {
    text: String,
    encoding: Encoding,
    /// The offset of each line. These are found on first use, because parsing does not need them.
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    /// A source for text that is already in memory. Its encoding is UTF-8.
    pub fn new(text: String) -> Self {
        Source {
            text,
            encoding: Encoding::Utf8 { bom: false },
            line_starts: OnceLock::new(),
        }
    }

    /// Reads UTF-8, UTF-16 with a byte order mark, or else Latin-1.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(DecodeError::TooLarge);
        }
        let (text, encoding) = match bytes {
            [0xff, 0xfe, rest @ ..] => {
                let text = decode_utf16(rest, u16::from_le_bytes)?;
                (text, Encoding::Utf16 { big_endian: false })
            }
            [0xfe, 0xff, rest @ ..] => {
                let text = decode_utf16(rest, u16::from_be_bytes)?;
                (text, Encoding::Utf16 { big_endian: true })
            }
            _ => decode_utf8_or_latin1(bytes),
        };
        Ok(Source {
            text,
            encoding,
            line_starts: OnceLock::new(),
        })
    }

    /// Encodes `text` as a whole file, with this file's encoding and byte order mark.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let mark = match self.encoding {
            Encoding::Utf8 { bom: true } | Encoding::Latin1 { bom: true } => UTF8_BOM.to_vec(),
            Encoding::Utf16 { .. } => self.encode_part("\u{feff}"),
            _ => Vec::new(),
        };
        [mark, self.encode_part(text)].concat()
    }

    /// The bytes that the file holds at `span`.
    pub fn bytes_at(&self, span: Span) -> Vec<u8> {
        self.encode_part(&self.text[span.range()])
    }

    fn encode_part(&self, text: &str) -> Vec<u8> {
        let units = text.encode_utf16();
        match self.encoding {
            Encoding::Utf8 { .. } => text.as_bytes().to_vec(),
            Encoding::Latin1 { .. } => text.chars().map(|c| c as u8).collect(),
            Encoding::Utf16 { big_endian: true } => units.flat_map(u16::to_be_bytes).collect(),
            Encoding::Utf16 { big_endian: false } => units.flat_map(u16::to_le_bytes).collect(),
        }
    }

    /// The decoded text, without a byte order mark. Every [`Span`] counts from its start.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text from `offset` on, with `\n` for every line end.
    ///
    /// Empty lines stand in for the text before `offset`, so the compiler's line numbers are the
    /// file's.
    pub fn for_compiler(&self, offset: usize) -> String {
        let padding = if offset == 0 {
            0
        } else {
            self.line(offset) - 1
        };
        let text = self.text[offset..]
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        "\n".repeat(padding) + &text
    }

    /// The number, from 1, of the line that holds `offset`.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts()
            .partition_point(|&start| start as usize <= offset)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        let before = self
            .text
            .get(self.line_span(line).start as usize..offset)
            .unwrap_or_default();
        Position {
            line,
            column: before.chars().count() + 1,
        }
    }

    /// Where line `number` lies, without its line end.
    pub fn line_span(&self, number: usize) -> Span {
        let starts = self.line_starts();
        let start = starts[number - 1] as usize;
        let next = starts
            .get(number)
            .map_or(self.text.len(), |&next| next as usize);
        let line = self.text[start..next].trim_end_matches(['\r', '\n']);
        Span::new(start, start + line.len())
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts
            .get_or_init(|| find_line_starts(&self.text))
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    if !odd_byte.is_empty() {
        return Err(DecodeError::BrokenUtf16);
    }
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.map_err(|_| DecodeError::BrokenUtf16)
}

/// Any bytes are valid Latin-1, so this cannot fail.
fn decode_utf8_or_latin1(bytes: &[u8]) -> (String, Encoding) {
    let bom = bytes.starts_with(UTF8_BOM);
    let rest = bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes);
    match str::from_utf8(rest) {
        Ok(text) => (text.to_owned(), Encoding::Utf8 { bom }),
        Err(_) => {
            let text = rest.iter().copied().map(char::from).collect();
            (text, Encoding::Latin1 { bom })
        }
    }
}

/// The offset of each line. A line ends with LF, with CRLF, or with a CR alone.
fn find_line_starts(text: &str) -> Vec<u32> {
    let bytes = text.as_bytes();
    let mut starts = vec![0];
    for (at, &byte) in bytes.iter().enumerate() {
        if byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n')) {
            starts.push(at as u32 + 1);
        }
    }
    starts
}
