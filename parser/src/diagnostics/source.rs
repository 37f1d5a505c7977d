//! A file's bytes as text, without loss, and places within that text.

use super::{Position, Span};
use std::sync::OnceLock;

/// The largest test file, and the largest header once its matrix is expanded.
pub const MAX_FILE_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Utf8 { bom: bool },
    Latin1 { bom: bool },
    Utf16 { big_endian: bool },
}

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum DecodeError {
    #[error("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("the file starts like UTF-16 text but is not; it may be truncated")]
    BrokenUtf16,
}

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// A decoded file. Line ends stay as they were, so that [`Source::encode`] gives the bytes back.
#[derive(Debug)]
pub struct Source {
    text: String,
    encoding: Encoding,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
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
            [first @ 0xff, 0xfe, rest @ ..] | [first @ 0xfe, 0xff, rest @ ..] => {
                let big_endian = *first == 0xfe;
                let (pairs, []) = rest.as_chunks::<2>() else {
                    return Err(DecodeError::BrokenUtf16);
                };
                let unit = if big_endian {
                    u16::from_be_bytes
                } else {
                    u16::from_le_bytes
                };
                let text: Result<String, _> =
                    char::decode_utf16(pairs.iter().copied().map(unit)).collect();
                (
                    text.map_err(|_| DecodeError::BrokenUtf16)?,
                    Encoding::Utf16 { big_endian },
                )
            }
            _ => {
                let bom = bytes.starts_with(UTF8_BOM);
                let rest = bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes);
                match str::from_utf8(rest) {
                    Ok(text) => (text.to_owned(), Encoding::Utf8 { bom }),
                    Err(_) => (
                        rest.iter().copied().map(char::from).collect(),
                        Encoding::Latin1 { bom },
                    ),
                }
            }
        };
        Ok(Source {
            text,
            encoding,
            line_starts: OnceLock::new(),
        })
    }

    /// `text` as a whole file in this file's encoding.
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
        match self.encoding {
            Encoding::Utf8 { .. } => text.as_bytes().to_vec(),
            Encoding::Latin1 { .. } => text.chars().map(|c| c as u8).collect(),
            Encoding::Utf16 { big_endian } => {
                let bytes = if big_endian {
                    u16::to_be_bytes
                } else {
                    u16::to_le_bytes
                };
                text.encode_utf16().flat_map(bytes).collect()
            }
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text from `offset` on with `\n` line ends, after enough empty lines to keep line numbers.
    pub fn for_compiler(&self, offset: usize) -> String {
        let padding = if offset == 0 {
            0
        } else {
            self.line(offset) - 1
        };
        "\n".repeat(padding)
            + &self.text[offset..]
                .replace("\r\n", "\n")
                .replace('\r', "\n")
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
        Span::new(
            start,
            start + self.text[start..next].trim_end_matches(['\r', '\n']).len(),
        )
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |&at: &usize| {
                bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
            };
            std::iter::once(0)
                .chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1))
                .collect()
        })
    }
}
