//! One number as written, and its bits in a given type.

use crate::model::{Scalar, float};
use nom::branch::alt;
use nom::bytes::complete::{tag_no_case, take_while, take_while_m_n};
use nom::character::complete::{char, digit1, hex_digit1, one_of};
use nom::combinator::{all_consuming, opt, recognize, value, verify};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

/// A number without its sign.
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

pub(crate) struct Literal {
    pub bits: u64,
    /// The number did not fit: it wrapped, or became infinite.
    pub too_wide: bool,
}

/// At the end of the input, nom 8.0's `digit0` leaves a rest that misleads `recognize`: `0.3` would read as `0.`.
fn digits0<'a>(radix: u32) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    take_while(move |c: char| c.is_digit(radix))
}

pub(crate) fn number(input: &str) -> IResult<&str, Number<'_>, ()> {
    let exponent = || recognize((opt(one_of("+-")), digit1));
    let float_suffix = || opt(one_of("fFhHlL"));
    let integer_suffix = || take_while_m_n(0, 3, |c| matches!(c, 'u' | 'U' | 'l' | 'L'));
    let hex_float = verify(
        (
            digits0(16),
            opt(preceded(char('.'), digits0(16))),
            opt(terminated(
                preceded(one_of("pP"), exponent()),
                float_suffix(),
            )),
        ),
        |&(whole, fraction, exponent): &(&str, Option<&str>, Option<&str>)| {
            (fraction.is_some() || exponent.is_some())
                && whole.len() + fraction.map_or(0, str::len) > 0
        },
    )
    .map(|(whole, fraction, exponent)| Number::HexFloat {
        whole,
        fraction: fraction.unwrap_or_default(),
        exponent: exponent.unwrap_or("0"),
    });
    let hex_integer = terminated(hex_digit1, integer_suffix())
        .map(|digits| Number::Integer { digits, radix: 16 });
    let significand = alt((
        recognize((digit1, opt((char('.'), digits0(10))))),
        recognize((char('.'), digit1)),
    ));
    let decimal = |input| {
        let (rest, text): (&str, &str) =
            recognize((significand, opt((one_of("eE"), exponent())))).parse(input)?;
        if text.bytes().all(|byte| byte.is_ascii_digit()) && !rest.starts_with(['f', 'F', 'h', 'H'])
        {
            let radix = if text.len() > 1 && text.starts_with('0') {
                8
            } else {
                10
            };
            value(
                Number::Integer {
                    digits: text,
                    radix,
                },
                integer_suffix(),
            )
            .parse(rest)
        } else {
            value(Number::Decimal(text), float_suffix()).parse(rest)
        }
    };
    preceded(tag_no_case("0x"), alt((hex_float, hex_integer)))
        .parse(input)
        .or_else(|_| decimal(input))
}

fn special(input: &str) -> IResult<&str, Number<'_>, ()> {
    let payload = opt(delimited(tag_no_case("(0x"), hex_digit1, char(')')));
    let nan = preceded(tag_no_case("nan"), payload).map(|payload| Number::NaN { payload });
    alt((
        value(
            Number::Infinity,
            alt((tag_no_case("infinity"), tag_no_case("inf"))),
        ),
        nan,
    ))
    .parse(input)
}

/// Reads a whole word as a value of `ty`. The error says why it is none.
pub(crate) fn parse(word: &str, ty: Scalar) -> Result<Literal, String> {
    let Ok((_, (sign, number))) =
        all_consuming((opt(one_of("+-")), alt((number, special)))).parse(word)
    else {
        return Err(format!("`{word}` is not a number"));
    };
    let negative = sign == Some('-');
    if ty.is_float() {
        let bits = number
            .float_bits(ty)
            .ok_or_else(|| format!("`{word}` is not a {}", ty.name()))?;
        let too_wide = bits == float::infinity(ty) && !matches!(number, Number::Infinity);
        return Ok(Literal {
            bits: bits | if negative { float::sign_bit(ty) } else { 0 },
            too_wide,
        });
    }
    let Number::Integer { digits, radix } = number else {
        return Err(format!(
            "`{word}` is not an integer, as the type {} needs",
            ty.name()
        ));
    };
    let wrapping_step = |sum: u64, c: char| {
        Some(
            sum.wrapping_mul(radix.into())
                .wrapping_add(c.to_digit(radix)?.into()),
        )
    };
    let low_bits = digits
        .chars()
        .try_fold(0, wrapping_step)
        .ok_or_else(|| not_octal(word))?;
    let fits = i128::from_str_radix(digits, radix).is_ok_and(|magnitude| {
        ty.range()
            .contains(&if negative { -magnitude } else { magnitude })
            || (radix == 16 && !negative && magnitude <= ty.mask().into())
    });
    Ok(Literal {
        bits: ty.mask()
            & if negative {
                low_bits.wrapping_neg()
            } else {
                low_bits
            },
        too_wide: !fits,
    })
}

pub(crate) fn not_octal(word: &str) -> String {
    format!("`{word}` starts with 0, so it is octal, but has the digit 8 or 9")
}

impl Number<'_> {
    pub fn float_bits(self, ty: Scalar) -> Option<u64> {
        match self {
            Number::Integer { digits, radix: 16 } => {
                Some(from_binary_digits(ty, digits.chars(), 16, 0))
            }
            Number::Integer { digits, radix: 8 } if !digits.contains(['8', '9']) => {
                Some(from_binary_digits(ty, digits.chars(), 8, 0))
            }
            Number::Integer { digits: text, .. } | Number::Decimal(text) => {
                float::from_decimal(ty, text)
            }
            Number::HexFloat {
                whole,
                fraction,
                exponent,
            } => {
                let far = if exponent.starts_with('-') {
                    i32::MIN
                } else {
                    i32::MAX
                };
                let exponent =
                    i64::from(exponent.parse().unwrap_or(far)) - 4 * fraction.len() as i64;
                Some(from_binary_digits(
                    ty,
                    whole.chars().chain(fraction.chars()),
                    16,
                    exponent,
                ))
            }
            Number::Infinity => Some(float::infinity(ty)),
            Number::NaN { payload } => {
                let payload = payload.map_or(Some(float::quiet_bit(ty)), |hex| {
                    u64::from_str_radix(hex, 16).ok()
                })?;
                (1..=float::fraction_mask(ty))
                    .contains(&payload)
                    .then(|| float::infinity(ty) | payload)
            }
        }
    }
}

fn from_binary_digits(
    ty: Scalar,
    digits: impl Iterator<Item = char>,
    radix: u32,
    mut exponent: i64,
) -> u64 {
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
    float::round(ty, significand, exponent)
}
