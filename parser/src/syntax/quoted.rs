//! Reads a string between double quotes, with C's escapes.
//!
//! The result is bytes and not text, because an escape such as `\xff` need not be valid UTF-8.

use super::header::JOINT;
use nom::branch::alt;
use nom::bytes::complete::{take_till1, take_while_m_n};
use nom::character::complete::{anychar, char};
use nom::combinator::{map_opt, map_res};
use nom::multi::fold_many0;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

/// Parses a C string literal, which must end on the line on which it starts.
pub(crate) fn quoted(input: &str) -> IResult<&str, Vec<u8>, ()> {
    let piece = alt((
        plain_text.map(Vec::from),
        byte_escape.map(|byte| vec![byte]),
        unicode_escape.map(|c| c.to_string().into_bytes()),
    ));
    let bytes = fold_many0(piece, Vec::new, |mut bytes, piece| {
        bytes.extend(piece);
        bytes
    });
    delimited(char('"'), bytes, char('"')).parse(input)
}

fn plain_text(input: &str) -> IResult<&str, &str, ()> {
    take_till1(|c| matches!(c, '"' | '\\' | JOINT)).parse(input)
}

/// Parses an escape that stands for one byte, such as `\n`, `\x0a` or `\012`.
fn byte_escape(input: &str) -> IResult<&str, u8, ()> {
    let named = map_opt(anychar, named_byte);
    let hex = preceded(char('x'), byte_in_digits(2, 16));
    let octal = byte_in_digits(3, 8);
    preceded(char('\\'), alt((named, hex, octal))).parse(input)
}

/// The byte that a backslash and this character stand for.
fn named_byte(c: char) -> Option<u8> {
    match c {
        'a' => Some(0x07),
        'b' => Some(0x08),
        'f' => Some(0x0c),
        'n' => Some(b'\n'),
        'r' => Some(b'\r'),
        't' => Some(b'\t'),
        'v' => Some(0x0b),
        '\\' | '"' | '\'' | '?' => Some(c as u8),
        _ => None,
    }
}

/// Parses up to `most` digits whose value fits in a byte.
fn byte_in_digits<'a>(most: usize, radix: u32) -> impl Parser<&'a str, Output = u8, Error = ()> {
    let digits = take_while_m_n(1, most, move |c: char| c.is_digit(radix));
    map_res(digits, move |text| u8::from_str_radix(text, radix))
}

/// Parses `\u` and the four hex digits of a character.
fn unicode_escape(input: &str) -> IResult<&str, char, ()> {
    let digits = take_while_m_n(4, 4, |c: char| c.is_ascii_hexdigit());
    let code = map_res(digits, |text| u32::from_str_radix(text, 16));
    preceded((char('\\'), char('u')), map_opt(code, char::from_u32)).parse(input)
}
