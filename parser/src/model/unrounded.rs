//! A number with more digits than a double holds.
//!
//! What a double leaves out is counted in gaps between doubles. So it is known as well beside a
//! denormal as beside 1, and it can reach past the largest double.

use std::fmt;

/// A shorter decimal is taken as the name of a double, since each double has such a name.
const DIGITS_OF_A_DOUBLE: usize = 17;
/// This many digits of a decimal count. Twice such a number fits in 128 bits.
const DIGITS_KEPT: usize = 36;
/// This many show a thousandth of a gap.
const DIGITS_SHOWN: usize = 21;

/// The number `near + rest * gap`, where the gap leads from `near` to the next double away from
/// zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Unrounded {
    /// The nearest double. It is finite unless `rest` is zero.
    pub near: f64,
    /// It is at most a half either way, unless the number lies beyond the largest double.
    pub rest: f64,
}

impl From<f64> for Unrounded {
    #[inline]
    fn from(near: f64) -> Self {
        Unrounded { near, rest: 0.0 }
    }
}

impl std::ops::Neg for Unrounded {
    type Output = Self;

    fn neg(self) -> Self {
        let (near, rest) = (-self.near, -self.rest);
        Unrounded { near, rest }
    }
}

impl Unrounded {
    /// The gap that `rest` counts in. `near` must be finite.
    pub fn gap(self) -> f64 {
        let size = self.near.abs();
        match size == f64::MAX {
            true => size - size.next_down(),
            false => size.next_up() - size,
        }
    }

    /// The double that it rounds to, which may be infinite.
    pub fn rounded(self) -> f64 {
        match self.near.abs() == f64::MAX && self.rest * self.near.signum() >= 0.5 {
            true => self.near * 2.0,
            false => self.near,
        }
    }

    /// The number that rounds to `rounded`, and lies `rest_from(near)` gaps above a finite `near`.
    pub fn around(rounded: f64, rest_from: impl FnOnce(Unrounded) -> f64) -> Self {
        if rounded.is_nan() {
            return rounded.into();
        }
        let near = rounded.clamp(f64::MIN, f64::MAX);
        let rest = match rest_from(near.into()) {
            rest if !rest.is_finite() => return rounded.into(),
            rest if rounded.is_finite() => rest.clamp(-0.5, 0.5),
            rest => rest,
        };
        Unrounded { near, rest }
    }

    /// The value of an unsigned decimal such as `1.5e3`, which rounds to `rounded`.
    ///
    /// A decimal that is only that double, printed to some number of digits, stands for the double.
    pub(crate) fn of_decimal(text: &str, rounded: f64) -> Self {
        let Some(written) = Decimal::of(text).filter(|own| own.count > DIGITS_OF_A_DOUBLE) else {
            return rounded.into();
        };
        Unrounded::around(rounded, |near| {
            let (base, gaps) = Decimal::of_base(near);
            let exponent = written.exponent.max(base.exponent);
            let [own, of_base] = [written, base].map(|each| each.in_units_of(exponent));
            let last_digit = Decimal {
                digits: 10i128.pow(DIGITS_KEPT.saturating_sub(written.count) as u32),
                ..written
            };
            let is_printed = 2 * (own - of_base).abs() <= last_digit.in_units_of(exponent);
            let above_base = match is_printed {
                true => 0.0,
                false => (own - of_base) as f64 / of_base as f64 * gaps,
            };
            above_base + f64::from(near.near == 0.0)
        })
    }

    /// The value of `significand * 2^exponent`, which rounds to `rounded`.
    pub(crate) fn of_binary(significand: u128, exponent: i64, rounded: f64) -> Self {
        Unrounded::around(rounded, |near| {
            let gaps = near.near / near.gap();
            let extra_bits = near.gap().log2().round() as i64 - exponent;
            let scale = 2f64.powi(-extra_bits.clamp(-2000, 2000) as i32);
            match extra_bits {
                0..128 if rounded.is_finite() => {
                    significand.wrapping_sub((gaps as u128) << extra_bits) as i128 as f64 * scale
                }
                _ => {
                    // A double holds only the high bits, so the others are added after the cancelling.
                    let high = significand as f64;
                    let low = significand.wrapping_sub(high as u128) as i128 as f64;
                    high * scale - gaps + low * scale
                }
            }
        })
    }
}

/// It has the digits that tell it from the doubles around it.
impl fmt::Display for Unrounded {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.rest == 0.0 || self.rest.abs() > 1e15 {
            return write!(f, "{:?}", self.rounded());
        }
        let is_negative = self.near < 0.0 || (self.near == 0.0 && self.rest < 0.0);
        let size = if is_negative { -*self } else { *self };
        let (base, gaps) = Decimal::of_base(size);
        let above_base = size.rest - f64::from(size.near == 0.0);
        let digits = base.digits + (above_base / gaps * base.digits as f64) as i128;
        let dropped = (DIGITS_KEPT - DIGITS_SHOWN) as u32;
        let digits = ((digits + 10i128.pow(dropped) / 2) / 10i128.pow(dropped)).to_string();
        let exponent = base.exponent + i64::from(dropped) + digits.len() as i64 - 1;
        let sign = if is_negative { "-" } else { "" };
        match exponent {
            -4..0 => write!(f, "{sign}0.{}{digits}", "0".repeat(!exponent as usize)),
            0..16 => {
                let (whole, fraction) = digits.split_at(exponent as usize + 1);
                write!(f, "{sign}{whole}.{fraction}")
            }
            _ => write!(f, "{sign}{}.{}e{exponent}", &digits[..1], &digits[1..]),
        }
    }
}

/// The number `digits * 10^exponent`, in which `digits` has [`DIGITS_KEPT`] digits.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    exponent: i64,
    /// How many digits were written, from the first that is not zero.
    count: usize,
}

impl Decimal {
    /// It is `None` for zero, and for an exponent far beyond any double's.
    fn of(text: &str) -> Option<Self> {
        let (significand, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
        let all = whole.bytes().chain(fraction.bytes());
        let significant = all.skip_while(|&digit| digit == b'0');
        let count = significant.clone().count();
        let kept = significant.chain([b'0'; DIGITS_KEPT]).take(DIGITS_KEPT);
        let moved = count as i64 - DIGITS_KEPT as i64 - fraction.len() as i64;
        let decimal = Decimal {
            digits: kept.fold(0, |high, digit| 10 * high + i128::from(digit - b'0')),
            exponent: i64::from(exponent.parse::<i32>().ok()?) + moved,
            count,
        };
        (count > 0).then_some(decimal)
    }

    /// The double that digits are compared with, and its size in gaps. That is `near`, or the least
    /// denormal in place of zero.
    fn of_base(number: Unrounded) -> (Self, f64) {
        let base = number.near.max(number.gap());
        let printed = Decimal::of(&format!("{base:.*e}", DIGITS_KEPT - 1));
        (printed.expect("it is above zero"), base / number.gap())
    }

    /// `exponent` must not be below its own.
    fn in_units_of(self, exponent: i64) -> i128 {
        self.digits / 10i128.pow((exponent - self.exponent).min(38) as u32)
    }
}
