//! Reads and prints precise numbers.

use super::{Big, CONTEXT, MAX_EXPONENT, Precise};
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};
use std::fmt;

/// So many digits place a number within a hundred-millionth of an ulp of `double`.
const DIGITS: usize = 25;

impl Precise {
    /// Reads a decimal such as `-1.5e3` or a hex float such as `0x1.8p3`, of any length and with no
    /// suffix, or else `inf` or `nan`.
    pub fn parse(text: &str) -> Option<Self> {
        let lower = text.to_ascii_lowercase();
        let unsigned = lower.strip_prefix(['-', '+']).unwrap_or(&lower);
        let magnitude = match (unsigned, unsigned.strip_prefix("0x")) {
            ("inf" | "infinity", _) => f64::INFINITY.into(),
            ("nan", _) => Self::NAN,
            (_, Some(hex)) => {
                let (digits, places, exponent) = parts(hex, 16, 'p')?;
                Self::from_big(Big::new(digits.into(), exponent - 4 * places))
            }
            (_, None) => {
                let (digits, places, exponent) = parts(unsigned, 10, 'e')?;
                // A farther exponent overflows or underflows as well, and would take long.
                let reach = MAX_EXPONENT + unsigned.len() as isize;
                from_decimal(digits, (exponent - places).clamp(-reach, reach))
            }
        };
        Some(match lower.starts_with('-') {
            true => -magnitude,
            false => magnitude,
        })
    }
}

/// The digits as one number, how many of them follow the point, and the exponent.
fn parts(text: &str, radix: u32, mark: char) -> Option<(UBig, isize, isize)> {
    let (number, exponent) = text.split_once(mark).unwrap_or((text, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = format!("{whole}{fraction}");
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let far = IBig::from(1 << 30);
    let exponent = exponent.parse::<IBig>().ok()?.clamp(-&far, far);
    let digits = UBig::from_str_radix(&digits, radix).ok()?;
    Some((digits, fraction.len() as isize, exponent.try_into().ok()?))
}

fn from_decimal(digits: UBig, exponent: isize) -> Precise {
    let power = UBig::from(10u8).pow(exponent.unsigned_abs());
    let (above, below) = match exponent {
        ..0 => (digits, power),
        _ => (digits * power, UBig::ONE),
    };
    Precise::from_computed(CONTEXT.div_int(&above.into(), &below))
}

/// The digits of the whole number nearest to the magnitude of `number * 10^places`. The crate's own
/// change of base takes a hundred times as long.
fn whole_digits(number: &Big, places: isize) -> String {
    let power = |tens: isize, twos: isize| {
        UBig::from(10u8).pow(tens.max(0) as usize) << twos.max(0) as usize
    };
    let above = number.significand().unsigned_abs() * power(places, number.exponent());
    let below = power(-places, -number.exponent());
    ((above + (&below >> 1)) / below).to_string()
}

/// It prints 25 significant digits, or as many as the format's precision asks for, without the
/// zeros at their end. The style is that of `{:?}` for a `double`.
impl fmt::Display for Precise {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Some(big), Some(binade)) = (self.big(), self.binade()) else {
            return write!(out, "{:?}", self.nearest());
        };
        let count = out.precision().unwrap_or(DIGITS).max(1);
        // The exponent of ten is this one or the next.
        let mut exponent = (f64::from(binade) * std::f64::consts::LOG10_2).floor() as isize;
        let mut digits = whole_digits(&big, count as isize - 1 - exponent);
        if digits.len() > count {
            exponent += 1;
            digits = whole_digits(&big, count as isize - 1 - exponent);
        }
        let digits = digits.trim_end_matches('0');
        let sign = if self.is_sign_negative() { "-" } else { "" };
        match exponent {
            -4..0 => {
                let zeros = "0".repeat(exponent.unsigned_abs() - 1);
                write!(out, "{sign}0.{zeros}{digits}")
            }
            0..16 => {
                let places = exponent as usize + 1;
                let padded = format!("{digits:0<0$}", places + 1);
                write!(out, "{sign}{}.{}", &padded[..places], &padded[places..])
            }
            _ => {
                let point = if digits.len() > 1 { "." } else { "" };
                let (first, rest) = digits.split_at(1);
                write!(out, "{sign}{first}{point}{rest}e{exponent}")
            }
        }
    }
}

impl fmt::Debug for Precise {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
