//! The error and gamma functions of precise numbers, which `dashu-float` lacks.
//!
//! They are right to about 95 bits. Where `lgamma` is near zero, its error is below 2^-105.

use super::Precise;

/// Below this the series of `erf` is short, and from it on the continued fraction of `erfc` is.
const ERF_SWITCH: f64 = 3.0;
/// From here on, the terms of Stirling's series that are left out are below 2^-115.
const STIRLING_START: f64 = 40.0;

/// The Bernoulli numbers with even indices from 2 on, as fractions.
#[rustfmt::skip]
const BERNOULLI: [(f64, f64); 11] = [
    (1.0, 6.0), (-1.0, 30.0), (1.0, 42.0), (-1.0, 30.0), (5.0, 66.0), (-691.0, 2730.0), (7.0, 6.0),
    (-3617.0, 510.0), (43867.0, 798.0), (-174611.0, 330.0), (854513.0, 138.0),
];

fn number(value: f64) -> Precise {
    value.into()
}

impl Precise {
    pub(crate) fn erf(self) -> Self {
        if self.binade().is_none() {
            return Self::NAN;
        }
        if self.abs() >= number(ERF_SWITCH) {
            return number(self.stand_in()) * (number(1.0) - self.abs().erfc());
        }
        // All terms of this series have one sign, so nothing cancels.
        let twice_square = (self * self).scaled(1);
        let (mut sum, mut term, mut odd) = (self, self, 1.0);
        while term.abs() > sum.abs().scaled(-110) {
            odd += 2.0;
            term = term * twice_square / number(odd);
            sum = sum + term;
        }
        (sum * self.bell()).scaled(1)
    }

    pub(crate) fn erfc(self) -> Self {
        if self.binade().is_none() || self < number(ERF_SWITCH) {
            return number(1.0) - self.erf();
        }
        let depth = 20 + (1000.0 / (self * self).nearest()) as u32;
        let deeper = |below, level| self + number(f64::from(level) / 2.0) / below;
        self.bell() / (1..=depth).rev().fold(self, deeper)
    }

    /// `exp(-x^2) / sqrt(pi)`
    fn bell(self) -> Self {
        (-(self * self)).exp() / Self::pi().sqrt()
    }

    pub(crate) fn lgamma(self) -> Self {
        if self.binade().is_none() || self == number(1.0) || self == number(2.0) {
            return Self::NAN;
        }
        if self.is_sign_negative() {
            return (Self::pi() / self.sinpi().abs()).log() - (number(1.0) - self).lgamma();
        }
        let (logarithm, divisor) = self.stirling();
        logarithm - divisor.log()
    }

    pub(crate) fn tgamma(self) -> Self {
        let is_whole = self == self.floor();
        if self.binade().is_none() || (is_whole && self.is_sign_negative()) {
            return Self::NAN;
        }
        if self.is_sign_negative() {
            return Self::pi() / (self.sinpi() * (number(1.0) - self).tgamma());
        }
        if is_whole && self < number(STIRLING_START) {
            let factors = (1..self.nearest() as u32).map(|factor| number(factor.into()));
            return factors.fold(number(1.0), |product, factor| product * factor);
        }
        let (logarithm, divisor) = self.stirling();
        logarithm.exp() / divisor
    }

    /// For a positive number, `(a, b)` such that its gamma function is `exp(a) / b`.
    fn stirling(self) -> (Self, Self) {
        let (mut z, mut divisor) = (self, number(1.0));
        while z < number(STIRLING_START) {
            (z, divisor) = (z + number(1.0), divisor * z);
        }
        let mut sum = (z - number(0.5)) * z.log() - z + Self::pi().scaled(1).log().scaled(-1);
        let (mut power, mut index) = (z, 2.0);
        for (above, below) in BERNOULLI {
            sum = sum + number(above) / (number(below * index * (index - 1.0)) * power);
            (power, index) = (power * z * z, index + 2.0);
        }
        (sum, divisor)
    }
}
