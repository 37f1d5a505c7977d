//! The `convert_` functions, whose roundings are also those of casts and of `vstore_half`.

use crate::integer::saturated;
use clc::Scalar;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    Up,
    Down,
}

use Rounding::*;

impl Rounding {
    pub const ALL: [Rounding; 4] = [NearestEven, TowardZero, Up, Down];

    /// The ending of a function's name that asks for it.
    pub fn suffix(self) -> &'static str {
        ["_rte", "_rtz", "_rtp", "_rtn"][self as usize]
    }

    /// The whole number that `value` rounds to.
    pub fn whole(self, value: f64) -> f64 {
        match self {
            NearestEven => value.round_ties_even(),
            TowardZero => value.trunc(),
            Up => value.ceil(),
            Down => value.floor(),
        }
    }

    /// The bits of `value` in the floating type `to`.
    pub fn bits(self, to: Scalar, value: f64) -> u64 {
        let nearest = to.bits_of_real(value);
        let size = to.real(nearest).abs().partial_cmp(&value.abs());
        self.corrected(nearest, size.unwrap_or(Ordering::Equal), value < 0.0)
    }

    /// `size` compares the magnitude of the `nearest` number with that of the exact one.
    fn corrected(self, nearest: u64, size: Ordering, is_negative: bool) -> u64 {
        let goes_outward = self == if is_negative { Down } else { Up };
        match size {
            _ if self == NearestEven => nearest,
            Ordering::Less if goes_outward => nearest + 1,
            Ordering::Greater if !goes_outward => nearest - 1,
            _ => nearest,
        }
    }
}

/// One `convert_` function, for any type of its argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub to: Scalar,
    /// Only a conversion to an integer type may saturate.
    pub saturates: bool,
    /// Without one, it rounds toward zero to an integer type, and to nearest to a floating one.
    pub rounding: Option<Rounding>,
}

impl Conversion {
    /// Every conversion that OpenCL C has.
    pub fn all() -> impl Iterator<Item = Conversion> {
        let mut all = Vec::new();
        for to in Scalar::ALL {
            for saturates in [false, true] {
                let roundings = [None].into_iter().chain(Rounding::ALL.map(Some));
                all.extend(roundings.map(|rounding| Conversion {
                    to,
                    saturates,
                    rounding,
                }));
            }
        }
        all.into_iter()
            .filter(|conversion| !(conversion.saturates && conversion.to.is_float()))
    }

    /// The conversion with a name such as `convert_int4_sat_rte`, and its number of components.
    pub fn named(name: &str) -> Option<(Conversion, usize)> {
        let (base, width) = Scalar::split_width(name.strip_prefix("convert_")?.split('_').next()?)?;
        let mut all = Self::all().filter(|conversion| conversion.to.name() == base);
        Some((all.find(|own| own.name(width) == name)?, width))
    }

    pub fn name(self, width: usize) -> String {
        let width = match width {
            1 => String::new(),
            _ => width.to_string(),
        };
        let saturation = if self.saturates { "_sat" } else { "" };
        let rounding = self.rounding.map_or("", Rounding::suffix);
        format!("convert_{}{width}{saturation}{rounding}", self.to.name())
    }

    /// The bits of the result, or `None` where it is left to the driver. That is so for a value
    /// beyond the range of an integer type, unless it saturates or wraps to an unsigned type.
    pub fn apply(self, from: Scalar, bits: u64) -> Option<u64> {
        if from.is_float() {
            return self.of_real(from.real(bits));
        }
        let value = from.integer(bits);
        let wraps_to_signed =
            !self.to.is_float() && self.to.is_signed() && !self.to.range().contains(&value);
        (self.saturates || !wraps_to_signed).then(|| self.of_integer(value))
    }

    /// The bits of the result, or `None` if its type cannot hold it and it does not saturate.
    pub fn of_real(self, value: f64) -> Option<u64> {
        if self.to.is_float() {
            return Some(self.rounding.unwrap_or(NearestEven).bits(self.to, value));
        }
        // The cast makes zero of a NaN, as a saturating conversion does.
        let whole = self.rounding.unwrap_or(TowardZero).whole(value) as i128;
        let fits = !value.is_nan() && self.to.range().contains(&whole);
        (fits || self.saturates).then(|| self.of_integer(whole))
    }

    /// The bits of the result. Without saturation an integer wraps, as it does on every driver.
    pub fn of_integer(self, value: i128) -> u64 {
        if !self.to.is_float() {
            return self.to.bits_of_integer(match self.saturates {
                true => saturated(self.to, value),
                false => value,
            });
        }
        let nearest = self.to.bits_of_integer(value);
        let size = (self.to.real(nearest).abs() as u128).cmp(&value.unsigned_abs());
        let rounding = self.rounding.unwrap_or(NearestEven);
        rounding.corrected(nearest, size, value < 0)
    }
}
