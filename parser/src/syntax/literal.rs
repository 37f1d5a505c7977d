//! Reads one number as C writes it, and gives its bits in a scalar type.
//!
//! A number keeps its digits until its type is known, so it is rounded only once, and to that type.
//! One with a suffix first gets the value that it has in C: `0.1f` is a float's, and `-1u` wraps.

use crate::diagnostics::{Diagnostic, Span};
use crate::model::{Declared, IntegerType, Scalar, Unrounded};
use clc::float;
use kernlit_builtins::Precise;
use nom::branch::alt;
use nom::bytes::complete::{tag_no_case, take_while, take_while_m_n};
use nom::character::complete::{char, digit1, hex_digit1, one_of};
use nom::combinator::{all_consuming, opt, recognize, value};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

/// A decimal with no more digits is taken as the name of a double, since each has such a name.
const DIGITS_OF_A_DOUBLE: usize = 17;
/// A precise number holds fewer digits than this.
const MAX_DIGITS: usize = 40;

/// A number as it was written, without its sign and its suffix.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number<'a> {
    Integer {
        digits: &'a str,
        radix: u32,
    },
    Decimal(&'a str),
    HexFloat {
        whole: &'a str,
        fraction: &'a str,
        exponent: &'a str,
    },
    Infinity,
    NaN {
        payload: Option<&'a str>,
    },
}

/// A number with its suffix, which may be empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Suffixed<'a> {
    pub number: Number<'a>,
    suffix: &'a str,
}

/// A number's value in one scalar type.
pub struct Literal {
    /// The value's bits in that type.
    pub bits: u64,
    /// The type that the number did not fit, so that it wrapped or became infinite. It may be the
    /// type of its suffix.
    pub too_wide_for: Option<Scalar>,
}

/// Why a word is no number of a type. It prints as the end of a sentence about that word.
#[derive(Debug, thiserror::Error)]
pub enum LiteralError {
    #[error("is not a number")]
    NotANumber,
    /// It is a NaN whose payload does not suit this type.
    #[error("is not a {}", .0.name())]
    BadPayload(Scalar),
    /// It is written as a float, and this type is an integer.
    #[error("is not an integer, as the type {} needs", .0.name())]
    NotAnInteger(Scalar),
    /// It is an integer such as `08`.
    #[error("starts with 0, so it is octal, but has the digit 8 or 9")]
    NotOctal,
    #[error("overflows the 128 bits that integers have")]
    Overflow,
}

impl LiteralError {
    pub(crate) fn at(self, word: &str, span: Span) -> Diagnostic {
        Diagnostic::new(span, format!("`{word}` {self}"))
    }
}

/// Parses a number without its sign, with any of C's suffixes. `inf` and `nan` are not included.
pub(crate) fn number(input: &str) -> IResult<&str, Suffixed<'_>, ()> {
    let hex = preceded(tag_no_case("0x"), alt((hex_float, hex_integer)));
    alt((hex, decimal_or_octal)).parse(input)
}

/// Parses what follows `0x`, if it has a point or an exponent.
fn hex_float(input: &str) -> IResult<&str, Suffixed<'_>, ()> {
    let (rest, whole) = digits0(16).parse(input)?;
    let (rest, fraction) = opt(preceded(char('.'), digits0(16))).parse(rest)?;
    let (rest, exponent) = opt(preceded(one_of("pP"), (exponent, float_suffix))).parse(rest)?;
    let is_integer = fraction.is_none() && exponent.is_none();
    let fraction = fraction.unwrap_or_default();
    if is_integer || (whole.is_empty() && fraction.is_empty()) {
        return Err(nom::Err::Error(()));
    }
    let (exponent, suffix) = exponent.unwrap_or(("0", ""));
    let number = Number::HexFloat {
        whole,
        fraction,
        exponent,
    };
    Ok((rest, Suffixed { number, suffix }))
}

fn hex_integer(input: &str) -> IResult<&str, Suffixed<'_>, ()> {
    let (rest, (digits, suffix)) = (hex_digit1, integer_suffix).parse(input)?;
    let number = Number::Integer { digits, radix: 16 };
    Ok((rest, Suffixed { number, suffix }))
}

fn decimal_or_octal(input: &str) -> IResult<&str, Suffixed<'_>, ()> {
    let significand = alt((
        recognize((digit1, opt((char('.'), digits0(10))))),
        recognize((char('.'), digit1)),
    ));
    let (rest, digits) = recognize((significand, opt((one_of("eE"), exponent)))).parse(input)?;
    let has_only_digits = digits.bytes().all(|byte| byte.is_ascii_digit());
    if !has_only_digits || rest.starts_with(['f', 'F', 'h', 'H']) {
        let (rest, suffix) = float_suffix(rest)?;
        let number = Number::Decimal(digits);
        return Ok((rest, Suffixed { number, suffix }));
    }
    let is_octal = digits.len() > 1 && digits.starts_with('0');
    let radix = if is_octal { 8 } else { 10 };
    let (rest, suffix) = integer_suffix(rest)?;
    let number = Number::Integer { digits, radix };
    Ok((rest, Suffixed { number, suffix }))
}

/// Parses any number of digits, even none.
///
/// nom 8.0's own `digit0` cannot be used. At the end of the input it leaves a rest that misleads
/// `recognize`, so that `0.3` would read as `0.`.
fn digits0<'a>(radix: u32) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    take_while(move |c: char| c.is_digit(radix))
}

fn exponent(input: &str) -> IResult<&str, &str, ()> {
    recognize((opt(one_of("+-")), digit1)).parse(input)
}

fn float_suffix(input: &str) -> IResult<&str, &str, ()> {
    take_while_m_n(0, 1, |c| "fFhHlL".contains(c)).parse(input)
}

fn integer_suffix(input: &str) -> IResult<&str, &str, ()> {
    take_while_m_n(0, 3, |c| matches!(c, 'u' | 'U' | 'l' | 'L')).parse(input)
}

/// Parses `inf`, `infinity`, `nan` or `nan(0xPAYLOAD)`, in any letter case.
fn special(input: &str) -> IResult<&str, Suffixed<'_>, ()> {
    let payload = opt(delimited(tag_no_case("(0x"), hex_digit1, char(')')));
    let nan = preceded(tag_no_case("nan"), payload).map(|payload| Number::NaN { payload });
    let infinity = alt((tag_no_case("infinity"), tag_no_case("inf")));
    let (rest, number) = alt((value(Number::Infinity, infinity), nan)).parse(input)?;
    Ok((rest, Suffixed { number, suffix: "" }))
}

/// Whether a whole word has a minus sign, and its number.
fn signed(word: &str) -> Result<(bool, Suffixed<'_>), LiteralError> {
    let mut whole = all_consuming((opt(one_of("+-")), alt((number, special))));
    let (_, (sign, number)) = whole.parse(word).map_err(|_| LiteralError::NotANumber)?;
    Ok((sign == Some('-'), number))
}

/// Reads a whole word as a number that may have more digits than a double holds.
pub fn unrounded(word: &str) -> Result<Unrounded, LiteralError> {
    let rounded = f64::from_bits(parse(word, Scalar::Double)?.bits);
    Ok(match signed(word)? {
        (false, number) => number.unrounded(rounded),
        (true, number) if number.negated_if_unsigned().is_some() => rounded.into(),
        (true, number) => -number.unrounded(-rounded),
    })
}

/// Reads a whole word as a value of `ty`.
pub fn parse(word: &str, ty: Scalar) -> Result<Literal, LiteralError> {
    let (negative, number) = signed(word)?;
    if let Some(wrapped) = number.negated_if_unsigned().filter(|_| negative) {
        return parse(&wrapped.to_string(), ty);
    }
    if ty.is_float() {
        float_literal(number, negative, ty)
    } else {
        integer_literal(number.number, negative, ty)
    }
}

fn float_literal(number: Suffixed, negative: bool, ty: Scalar) -> Result<Literal, LiteralError> {
    let mut bits = number.float_bits(ty).ok_or(LiteralError::BadPayload(ty))?;
    let too_wide = bits == float::infinity(ty) && !matches!(number.number, Number::Infinity);
    let narrowest = number.float_type().filter(|own| own.size() < ty.size());
    if negative {
        bits |= float::sign_bit(ty);
    }
    Ok(Literal {
        bits,
        too_wide_for: too_wide.then_some(narrowest.unwrap_or(ty)),
    })
}

fn integer_literal(number: Number, negative: bool, ty: Scalar) -> Result<Literal, LiteralError> {
    let Number::Integer { digits, radix } = number else {
        return Err(LiteralError::NotAnInteger(ty));
    };
    // A number of any length wraps into its type, so only the low 64 bits matter.
    let mut bits = 0u64;
    for c in digits.chars() {
        let digit = c.to_digit(radix).ok_or(LiteralError::NotOctal)?;
        bits = bits.wrapping_mul(radix.into()).wrapping_add(digit.into());
    }
    if negative {
        bits = bits.wrapping_neg();
    }
    let fits = match i128::from_str_radix(digits, radix) {
        Ok(magnitude) if negative => ty.range().contains(&-magnitude),
        // Hex spells out bits, so it may set the sign bit of a signed type.
        Ok(magnitude) if radix == 16 => magnitude <= ty.mask().into(),
        Ok(magnitude) => ty.range().contains(&magnitude),
        Err(_) => false,
    };
    Ok(Literal {
        bits: bits & ty.mask(),
        too_wide_for: (!fits).then_some(ty),
    })
}

impl Suffixed<'_> {
    /// The type that the suffix `f` or `h` stands for.
    fn float_type(self) -> Option<Scalar> {
        match self.suffix {
            "f" | "F" => Some(Scalar::Float),
            "h" | "H" => Some(Scalar::Half),
            _ => None,
        }
    }

    /// The value in the floating type `ty`, by way of the suffix's type if it has one.
    pub fn float_bits(self, ty: Scalar) -> Option<u64> {
        match self.float_type() {
            Some(own) => Some(ty.bits_of_real(own.real(self.number.float_bits(own)?))),
            None => self.number.float_bits(ty),
        }
    }

    /// The value with all of its digits. `rounded` is the nearest double.
    pub fn unrounded(self, rounded: f64) -> Unrounded {
        match (self.number.binary(), self.number) {
            _ if self.float_type().is_some() => rounded.into(),
            (Some((significand, exponent)), _) => {
                let exponent = exponent.clamp(i32::MIN.into(), i32::MAX.into());
                Precise::from(significand as i128)
                    .scaled(exponent as i32)
                    .into()
            }
            (_, Number::Integer { digits: text, .. } | Number::Decimal(text)) => {
                long_decimal(text, rounded).map_or(rounded.into(), Unrounded::from)
            }
            _ => rounded.into(),
        }
    }

    /// The value of an integer, unless it leaves 128 bits.
    pub fn integer(self) -> Option<i128> {
        match self.number {
            Number::Integer { digits, radix } => i128::from_str_radix(digits, radix).ok(),
            _ => None,
        }
    }

    /// The first type that holds an integer, among those that C allows for its spelling.
    pub fn integer_type(self) -> Option<IntegerType> {
        let value = self.integer()?;
        let is_decimal = matches!(self.number, Number::Integer { radix: 10, .. });
        let scalar = Scalar::of_literal(value, is_decimal, self.suffix)?;
        Some(IntegerType {
            scalar,
            has_suffix: !self.suffix.is_empty(),
            declared: match self.suffix {
                "" => Declared::Literal,
                _ => Declared::As(scalar),
            },
        })
    }

    /// What a minus sign makes of a number with the suffix `u`.
    fn negated_if_unsigned(self) -> Option<u64> {
        let ty = self.integer_type().filter(|ty| ty.wraps())?;
        Some(ty.scalar.bits_of_integer(-self.integer()?))
    }
}

impl Number<'_> {
    /// The significand and the exponent of a number in hex or in octal.
    fn binary(self) -> Option<(u128, i64)> {
        match self {
            Number::Integer { digits, radix: 16 } => {
                Some(from_binary_digits(digits.chars(), 16, 0))
            }
            Number::Integer { digits, radix: 8 } if !digits.contains(['8', '9']) => {
                Some(from_binary_digits(digits.chars(), 8, 0))
            }
            Number::HexFloat {
                whole,
                fraction,
                exponent,
            } => {
                // An exponent too large for 32 bits gives zero or infinity, as the limit does.
                let written = match exponent.parse() {
                    Ok(written) => written,
                    Err(_) if exponent.starts_with('-') => i32::MIN,
                    Err(_) => i32::MAX,
                };
                let exponent = i64::from(written) - 4 * fraction.len() as i64;
                let digits = whole.chars().chain(fraction.chars());
                Some(from_binary_digits(digits, 16, exponent))
            }
            _ => None,
        }
    }

    /// The nearest value of the floating type `ty`, or `None` if a NaN's payload does not suit it.
    fn float_bits(self, ty: Scalar) -> Option<u64> {
        match self {
            Number::Integer { digits: text, .. } | Number::Decimal(text)
                if self.binary().is_none() =>
            {
                float::from_decimal(ty, text)
            }
            Number::Integer { .. } | Number::Decimal(_) | Number::HexFloat { .. } => {
                let (significand, exponent) = self.binary()?;
                Some(float::round(ty, significand, exponent))
            }
            Number::Infinity => Some(float::infinity(ty)),
            Number::NaN { payload } => {
                let payload = match payload {
                    Some(hex) => u64::from_str_radix(hex, 16).ok()?,
                    None => float::quiet_bit(ty),
                };
                // A payload of zero would give the bits of infinity.
                if payload == 0 || payload > float::fraction_mask(ty) {
                    return None;
                }
                Some(float::infinity(ty) | payload)
            }
        }
    }
}

/// The value of a decimal, unless it only names the double that it is `rounded` to. It does if it
/// is short, or if it is that double printed with more digits.
fn long_decimal(text: &str, rounded: f64) -> Option<Precise> {
    let significand = text
        .split(['e', 'E'])
        .next()?
        .trim_start_matches(['0', '.']);
    let count = significand.bytes().filter(u8::is_ascii_digit).count();
    if count <= DIGITS_OF_A_DOUBLE {
        return None;
    }
    let printed = Precise::parse(&format!("{rounded:.*e}", count.min(MAX_DIGITS) - 1));
    Precise::parse(text).filter(|&value| Some(value) != printed)
}

/// `digits * 2^exponent` as a significand and an exponent. The radix must be a power of two.
fn from_binary_digits(
    digits: impl Iterator<Item = char>,
    radix: u32,
    mut exponent: i64,
) -> (u128, i64) {
    let mut significand = 0u128;
    for digit in digits.filter_map(|c| c.to_digit(radix)) {
        if significand < 1 << 120 {
            significand = significand * u128::from(radix) + u128::from(digit);
        } else {
            // Digits this far down only matter for breaking a tie.
            significand |= u128::from(digit != 0);
            exponent += i64::from(radix.ilog2());
        }
    }
    (significand, exponent)
}
