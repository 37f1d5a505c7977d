//! A number with more digits than a double holds, in a form that is quick to compare with.
//!
//! What a double leaves out is counted in gaps between doubles. So it is known as well beside a
//! denormal as beside 1, and it can reach past the largest double.

use kernlit_builtins::Precise;
use std::fmt;

/// The number `near + rest * gap`, where the gap leads from `near` to the next double away from
/// zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Unrounded {
    /// The nearest double. It is finite unless `rest` is zero.
    pub near: f64,
    /// It is at most a half either way, unless the number lies beyond the largest double.
    pub rest: f64,
}

impl Unrounded {
    /// The gap that `rest` counts in. `near` must be finite.
    pub fn gap(self) -> f64 {
        let size = self.near.abs().min(f64::MAX.next_down());
        size.next_up() - size
    }

    /// The double that it rounds to, which may be infinite.
    pub fn rounded(self) -> f64 {
        match self.near.abs() == f64::MAX && self.rest * self.near.signum() >= 0.5 {
            true => self.near * 2.0,
            false => self.near,
        }
    }

    pub fn precise(self) -> Precise {
        match self.rest {
            0.0 => self.near.into(),
            rest => Precise::from(self.near) + Precise::from(rest) * self.gap().into(),
        }
    }
}

impl From<f64> for Unrounded {
    #[inline]
    fn from(near: f64) -> Self {
        Unrounded { near, rest: 0.0 }
    }
}

impl From<Precise> for Unrounded {
    fn from(value: Precise) -> Self {
        let rounded = value.nearest();
        let near = rounded.clamp(f64::MIN, f64::MAX);
        let bits_below = -Unrounded::from(near).gap().log2().round() as i32;
        match (value - near.into()).scaled(bits_below).nearest() {
            rest if rest.is_finite() => Unrounded { near, rest },
            _ => rounded.into(),
        }
    }
}

impl std::ops::Neg for Unrounded {
    type Output = Self;

    fn neg(self) -> Self {
        let (near, rest) = (-self.near, -self.rest);
        Unrounded { near, rest }
    }
}

/// It has the digits that show a thousandth of a gap.
impl fmt::Display for Unrounded {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.21}", self.precise())
    }
}
