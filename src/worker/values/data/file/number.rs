//! Reads and writes one number as spreadsheets and scripts spell it.
//!
//! A number that people in two countries would read differently, such as `1,024`, is refused unless
//! another number of its file shows what the mark means.

use crate::worker::values::array::Bits;
use kernlit_parser::{Scalar, Unrounded, could_be_thousands, parse_number, parse_unrounded};

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// Why a word is no value. It prints as the end of a sentence about that word.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("is not a number")]
    NotANumber,
    #[error("is not a whole number with all of its digits, as the type {} needs", .0.name())]
    NotWhole(Scalar),
    #[error("does not fit the type {}", .0.name())]
    TooWide(Scalar),
    #[error("has its digits in groups; save the file without thousands separators")]
    Grouped,
    #[error(
        "may have a fraction or a thousands separator; \
         save the file without thousands separators, or with another number of decimals"
    )]
    Ambiguous,
    #[error("has another decimal mark than the file's other numbers, or a thousands separator")]
    OtherMark,
}

/// How one file spells its numbers.
#[derive(Clone, Copy)]
pub struct Notation {
    /// `None` if no number shows it beyond doubt.
    mark: Option<DecimalMark>,
    /// Spreadsheets use semicolons in the countries where a point groups thousands.
    has_semicolons: bool,
}

impl Notation {
    pub fn of<'a>(words: impl Iterator<Item = &'a str>, has_semicolons: bool) -> Self {
        let mut clear = words.filter(|word| !is_grouped(word) && !may_be_thousands(word));
        Notation {
            mark: clear.find_map(mark_in),
            has_semicolons,
        }
    }

    pub fn has_decimal_commas(self) -> bool {
        self.mark == Some(DecimalMark::Comma)
    }

    /// The bits that `word` has in the type `scalar`.
    pub fn read(self, word: &str, scalar: Scalar) -> Result<u64, NumberError> {
        let literal = self.as_literal(word, scalar)?;
        match parse_number(&literal, scalar) {
            Ok(number) if number.too_wide_for.is_some() => Err(NumberError::TooWide(scalar)),
            Ok(number) => Ok(number.bits),
            Err(_) if !scalar.is_float() && is_real(&literal) => Err(NumberError::NotWhole(scalar)),
            Err(_) => Err(NumberError::NotANumber),
        }
    }

    /// The value of `word` with all of its digits.
    pub fn read_unrounded(self, word: &str) -> Result<Unrounded, NumberError> {
        let literal = self.as_literal(word, Scalar::Double)?;
        parse_unrounded(&literal).map_err(|_| NumberError::NotANumber)
    }

    /// How a header would spell `word`.
    fn as_literal(self, word: &str, scalar: Scalar) -> Result<String, NumberError> {
        if is_grouped(word) {
            return Err(NumberError::Grouped);
        }
        match (mark_in(word), self.mark) {
            (Some(own), Some(usual)) if own != usual => return Err(NumberError::OtherMark),
            (Some(own), None)
                if own == DecimalMark::Comma || self.has_semicolons || !scalar.is_float() =>
            {
                return Err(NumberError::Ambiguous);
            }
            _ => {}
        }
        let plain = word.replace(',', ".").replace('\u{2212}', "-");
        let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
        let sign = &plain[..plain.len() - unsigned.len()];
        let whole = (!scalar.is_float())
            .then(|| whole_digits(unsigned))
            .flatten();
        let digits = without_leading_zeros(whole.as_deref().unwrap_or(unsigned));
        Ok(format!("{sign}{digits}"))
    }

    /// The shortest word that reads back as `value`, whatever else the file holds.
    pub fn write(self, value: Bits) -> String {
        let mut word = value.to_string();
        if (self.has_semicolons || self.has_decimal_commas()) && may_be_thousands(&word) {
            word.push('0');
        }
        if self.has_decimal_commas() {
            word = word.replace('.', ",");
        }
        word
    }
}

/// Whether `field` starts with a number, or with a slip for one such as `$5`, and so is no heading.
pub fn is_meant(field: &str) -> bool {
    let mut words = field.split(|c: char| !c.is_alphanumeric());
    let first = words.find(|word| !word.is_empty()).unwrap_or_default();
    first.starts_with(char::is_numeric) || is_real(first)
}

fn is_real(literal: &str) -> bool {
    parse_number(literal, Scalar::Double).is_ok()
}

fn mark_in(word: &str) -> Option<DecimalMark> {
    if word.contains(',') {
        Some(DecimalMark::Comma)
    } else {
        word.contains('.').then_some(DecimalMark::Point)
    }
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `word` has one mark, which stands where a thousands separator would.
fn may_be_thousands(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['+', '-', '\u{2212}']);
    let halves = unsigned.split_once([',', '.']);
    halves.is_some_and(|(high, low)| could_be_thousands(high, low))
}

/// Whether `word` surely has thousands separators, as `1,234.5` and `1 234` do.
fn is_grouped(word: &str) -> bool {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '\'' | '\u{2019}' | '_');
    let is_mark = |c: char| matches!(c, ',' | '.');
    let unsigned = word.trim_start_matches(['+', '-', '\u{2212}']);
    let mut groups = unsigned.split(|c| is_gap(c) || is_mark(c));
    (word.contains(is_gap) || word.matches(is_mark).count() > 1)
        && groups.clone().nth(1).is_some_and(|group| group.len() == 3)
        && groups.all(|group| !group.is_empty() && are_digits(group))
}

/// The digits of a whole number that is written like a float, as NumPy writes `1.200e+01` for 12.
///
/// It is `None` if the digits end before the units, as when a spreadsheet rounds to `1.23E+11`.
fn whole_digits(unsigned: &str) -> Option<String> {
    let (significand, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let (moved, rest) = fraction.split_at_checked(exponent.parse().ok()?)?;
    let is_whole = are_digits(whole) && are_digits(moved) && rest.bytes().all(|it| it == b'0');
    is_whole.then(|| format!("{whole}{moved}"))
}

/// In a data file `010` is ten, and not C's octal.
fn without_leading_zeros(mut digits: &str) -> &str {
    while let [b'0', b'0'..=b'9', ..] = digits.as_bytes() {
        digits = &digits[1..];
    }
    digits
}
