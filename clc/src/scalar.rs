//! OpenCL's scalar types, and conversions to and from their bits.
//!
//! A value of any type is held as its bits, in the low end of a `u64`. That keeps 64-bit integers
//! and the payloads of NaNs exact, which a double would not.

use crate::float;
use serde::{Deserialize, Serialize};

/// One of OpenCL C's scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    /// A signed integer of 8 bits.
    Char,
    /// An unsigned integer of 8 bits.
    UChar,
    /// A signed integer of 16 bits.
    Short,
    /// An unsigned integer of 16 bits.
    UShort,
    /// A signed integer of 32 bits.
    Int,
    /// An unsigned integer of 32 bits.
    UInt,
    /// A signed integer of 64 bits.
    Long,
    /// An unsigned integer of 64 bits.
    ULong,
    /// An IEEE 754 floating type of 16 bits.
    Half,
    /// An IEEE 754 floating type of 32 bits.
    Float,
    /// An IEEE 754 floating type of 64 bits.
    Double,
}

use Scalar::*;

impl Scalar {
    /// Every scalar type, with the integer types first.
    pub const ALL: [Scalar; 11] = [
        Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double,
    ];

    /// The numbers of components that vectors have, and 1 for a scalar.
    pub const WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 16];

    /// Of two promoted operands, C converts the one that comes first here to the other's type.
    const RANKS: [Scalar; 7] = [Int, UInt, Long, ULong, Half, Float, Double];

    /// Splits a type's name such as `uchar16` into that of its components and their number.
    pub fn split_width(name: &str) -> Option<(&str, usize)> {
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        match &name[base.len()..] {
            "" => Some((base, 1)),
            width @ ("2" | "3" | "4" | "8" | "16") => Some((base, width.parse().ok()?)),
            _ => None,
        }
    }

    /// The type to which C's usual arithmetic conversions take both operands (C99 6.3.1.8).
    pub fn common(self, other: Self) -> Self {
        let mut ranks = Self::RANKS.into_iter();
        ranks
            .rfind(|&rank| rank == self || rank == other)
            .unwrap_or(Int)
    }

    /// The type of an integer literal, if any holds its value (C99 6.4.4.1).
    pub fn of_literal(value: i128, is_decimal: bool, suffix: &str) -> Option<Self> {
        let (is_unsigned, is_long) = (suffix.contains(['u', 'U']), suffix.contains(['l', 'L']));
        [Int, UInt, Long, ULong].into_iter().find(|scalar| {
            let suits_sign = match scalar.is_signed() {
                true => !is_unsigned,
                false => is_unsigned || !is_decimal,
            };
            suits_sign && (!is_long || scalar.size() == 8) && scalar.range().contains(&value)
        })
    }

    /// The type's name in OpenCL C, such as `uchar`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The type with this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|scalar| scalar.name().eq_ignore_ascii_case(name))
    }

    /// The number of bytes that one value takes.
    #[inline(always)]
    pub const fn size(self) -> usize {
        match self {
            Char | UChar => 1,
            Short | UShort | Half => 2,
            Int | UInt | Float => 4,
            Long | ULong | Double => 8,
        }
    }

    /// Whether this is `half`, `float` or `double`.
    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Half | Float | Double)
    }

    /// Whether the type has negative values, as every floating type does.
    #[inline(always)]
    pub fn is_signed(self) -> bool {
        !matches!(self, UChar | UShort | UInt | ULong)
    }

    /// A number in which all of the type's bits are set, and no others.
    #[inline(always)]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size())
    }

    /// The values of an integer type.
    #[inline(always)]
    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let all = i128::from(self.mask());
        if self.is_signed() {
            -(all / 2) - 1..=all / 2
        } else {
            0..=all
        }
    }

    /// The bits of a floating type's significand, the hidden one included.
    #[inline(always)]
    pub fn precision(self) -> u32 {
        match self {
            Half => 11,
            Float => 24,
            _ => 53,
        }
    }

    /// The exponent of a floating type's smallest normal value.
    #[inline(always)]
    pub fn min_exponent(self) -> i32 {
        match self {
            Half => -14,
            Float => -126,
            _ => -1022,
        }
    }

    /// The value of an integer type's bits.
    #[inline(always)]
    pub fn integer(self, bits: u64) -> i128 {
        let spare = 64 - 8 * self.size();
        if self.is_signed() {
            i128::from((bits << spare) as i64 >> spare)
        } else {
            i128::from(bits)
        }
    }

    /// The value of any type's bits. Only 64-bit integers may be rounded.
    #[inline(always)]
    pub fn real(self, bits: u64) -> f64 {
        match self {
            Half => float::double_from_half(bits),
            Float => f32::from_bits(bits as u32).into(),
            Double => f64::from_bits(bits),
            ULong => bits as f64,
            _ => self.integer(bits) as i64 as f64,
        }
    }

    /// Converts as C does: integer types wrap, and floating types round to nearest even.
    #[inline(always)]
    pub fn bits_of_integer(self, value: i128) -> u64 {
        match (self, i64::try_from(value)) {
            // The 64-bit conversions are single instructions; the 128-bit ones are not.
            (Float, Ok(small)) => (small as f32).to_bits().into(),
            (Float, _) => (value as f32).to_bits().into(),
            (Half | Double, Ok(small)) => self.bits_of_real(small as f64),
            (Half | Double, _) => self.bits_of_real(value as f64),
            _ => value as u64 & self.mask(),
        }
    }

    /// The nearest value of a floating type, ties to even.
    #[inline(always)]
    pub fn bits_of_real(self, value: f64) -> u64 {
        match self {
            Half => float::half_from_double(value),
            Float => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The shortest literal that reads back as exactly these bits.
    pub fn format(self, bits: u64) -> String {
        if !self.is_float() {
            return self.integer(bits).to_string();
        }
        let value = self.real(bits);
        if value.is_nan() {
            return self.format_nan(bits);
        }
        match self {
            Half => format!("{:?}", shortest_half(value, bits)),
            Float => format!("{:?}", value as f32),
            _ => format!("{value:?}"),
        }
    }

    fn format_nan(self, bits: u64) -> String {
        let is_negative = bits & float::sign_bit(self) != 0;
        let sign = if is_negative { "-" } else { "" };
        let payload = bits & float::fraction_mask(self);
        if payload == float::quiet_bit(self) {
            format!("{sign}nan")
        } else {
            format!("{sign}nan({payload:#x})")
        }
    }
}

/// Rounds a half's `value` to the fewest decimal digits that still read back as `bits`.
fn shortest_half(value: f64, bits: u64) -> f64 {
    // Five significant digits are enough to tell any two halves apart.
    for decimals in 0..5 {
        if let Ok(short) = format!("{value:.decimals$e}").parse()
            && Half.bits_of_real(short) == bits
        {
            return short;
        }
    }
    value
}
