//! What the specification demands of one call.

use super::row::Prescribed;
use super::{Chapter, RealFunction};
use crate::{Bound, Precise};
use clc::Scalar;

/// The results that one call may give, on a device that keeps denormals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Demand {
    /// The call is undefined, or its error has no bound.
    Nothing,
    /// This number of the result's type, with its sign if it is zero. For a NaN, any NaN.
    Exactly(f64),
    /// A zero of either sign.
    Zero,
    /// Any number within the function's bound of this one.
    Near(Precise),
}

impl RealFunction {
    /// What a call for `scalar` must give. The arguments are numbers of their types.
    pub fn demand(&self, scalar: Scalar, arguments: &[f64]) -> Demand {
        if !self.is_defined(arguments) || self.chapter == Chapter::Native {
            return Demand::Nothing;
        }
        let value = self.apply(scalar, arguments);
        let result = self.result.scalar(scalar, 1);
        let rounded = match result.is_float() {
            true => result.real(result.bits_of_real(value)),
            false => value,
        };
        match self.bound(scalar) {
            Bound::Exact | Bound::Rounded if rounded == 0.0 && (self.has_loose_zero)(arguments) => {
                Demand::Zero
            }
            Bound::Exact | Bound::Rounded => Demand::Exactly(rounded),
            _ if self.is_prescribed(arguments, value) => Demand::Exactly(rounded),
            Bound::Unlimited => Demand::Nothing,
            _ if value.is_nan() => Demand::Exactly(value),
            _ if scalar == Scalar::Double => {
                let precise = Vec::from_iter(arguments.iter().map(|&x| Precise::from(x)));
                Demand::Near(self.precise(&precise))
            }
            _ => Demand::Near(value.into()),
        }
    }

    fn is_prescribed(&self, arguments: &[f64], value: f64) -> bool {
        // A multiple of pi, such as `atan(INFINITY)`, has to be rounded and keeps its bound.
        let is_round = !value.is_finite() || (4.0 * value).fract() == 0.0;
        let is_at_edge = is_round && arguments.iter().any(|x| *x == 0.0 || !x.is_finite());
        match self.prescribed {
            Prescribed::AtEdges => is_at_edge,
            Prescribed::AtEdgesAnd(condition) => is_at_edge || condition(arguments),
            Prescribed::Only(condition) => condition(arguments),
        }
    }
}
