//! OpenCL's scalar types. A value travels as its bits, in the low end of a `u64`.

use super::float;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Scalar; 11] = [
        Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double,
    ];

    pub fn name(self) -> &'static str {
        [
            "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float",
            "double",
        ][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|scalar| scalar.name().eq_ignore_ascii_case(name))
    }

    #[inline(always)]
    pub const fn size(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8][self as usize]
    }

    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Half | Float | Double)
    }

    #[inline(always)]
    pub fn is_signed(self) -> bool {
        !matches!(self, UChar | UShort | UInt | ULong)
    }

    /// All of the type's bits, set.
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
            Half => half::f16::from_bits(bits as u16).to_f64(),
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
        match self {
            _ if value.is_nan() => {
                let sign = if bits & float::sign_bit(self) == 0 {
                    ""
                } else {
                    "-"
                };
                match bits & float::fraction_mask(self) {
                    payload if payload == float::quiet_bit(self) => format!("{sign}nan"),
                    payload => format!("{sign}nan({payload:#x})"),
                }
            }
            Float => format!("{:?}", value as f32),
            Half => {
                let mut shorter =
                    (0..5).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
                format!(
                    "{:?}",
                    shorter
                        .find(|&short| self.bits_of_real(short) == bits)
                        .unwrap_or(value)
                )
            }
            _ => format!("{value:?}"),
        }
    }
}
