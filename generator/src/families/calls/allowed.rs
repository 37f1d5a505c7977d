//! The results that OpenCL allows, also on a device that flushes denormals.

use super::numbers::{is_denormal, largest, smallest_normal};
use crate::choices::Choices;
use crate::exercise::Exercise;
use clc::Scalar;
use itertools::Itertools;
use kernlit_builtins::{Bound, Demand, Precise};

/// What one component of a result may be.
#[derive(Clone, Debug, PartialEq)]
pub enum Allowed {
    /// This value, within the call's tolerance.
    Bits(u64),
    /// The same for one that has not been rounded.
    Near(Precise),
    /// Any number from the first to the second of some pair. A pair of NaNs allows a NaN.
    Among(Vec<[f64; 2]>),
    Anything,
}

/// How the floating results of an exercise are judged.
pub struct Strictness {
    /// Whether it checks only the prescribed results, bit for bit. Otherwise it checks all results
    /// within their bound, and cannot tell the zeros apart.
    pub is_exact: bool,
    /// The types whose denormals may be taken for zero.
    pub flushed: Vec<Scalar>,
}

impl Strictness {
    pub fn draw(choices: &mut Choices, exercise: &mut Exercise, result: Scalar) -> Self {
        let is_exact = choices.chance("exact", 30) && result.is_float();
        exercise.contains_if(is_exact, "exact");
        let flushed = exercise.target.flushed.clone();
        Strictness { is_exact, flushed }
    }

    /// What a `result` may be, for `arguments` of the type `from`. It is `None` if the exercise
    /// cannot check it on any device.
    pub fn allowed(
        &self,
        [from, result]: [Scalar; 2],
        bound: Bound,
        arguments: &[f64],
        demand: impl Fn(&[f64]) -> Demand,
    ) -> Option<Allowed> {
        let plain = demand(arguments);
        let can_be_exact = matches!(plain, Demand::Exactly(value) if !value.is_nan());
        if plain == Demand::Nothing || (self.is_exact && result.is_float() && !can_be_exact) {
            return None;
        }
        let mut demands = vec![plain];
        if self.flushed.contains(&from) && arguments.iter().any(|&x| is_denormal(from, x)) {
            let readings = arguments.iter().map(|&x| match is_denormal(from, x) {
                true => vec![x, 0.0, -0.0],
                false => vec![x],
            });
            demands = Vec::from_iter(readings.multi_cartesian_product().map(|it| demand(&it)));
        }
        let ranges = demands.iter().map(|demand| range(*demand, result, bound));
        let Some(mut ranges) = ranges.collect::<Option<Vec<_>>>() else {
            return Some(Allowed::Anything);
        };
        // The smallest normal number counts too, since a denormal may round to it.
        let may_underflow = |&[low, high]: &[f64; 2]| {
            let normal = smallest_normal(result);
            low <= normal && high >= -normal && [low, high] != [0.0; 2]
        };
        if self.flushed.contains(&result) && ranges.iter().any(may_underflow) {
            ranges.push([0.0; 2]);
        }
        let may_overflow = |[low, high]: [f64; 2]| low != high && (high - low).is_infinite();
        if ranges.len() > 1 || may_overflow(ranges[0]) {
            let distinct = ranges.into_iter().unique_by(|range| format!("{range:?}"));
            return Some(Allowed::Among(distinct.collect()));
        }
        Some(match plain {
            Demand::Exactly(value) if !result.is_float() => {
                Allowed::Bits(result.bits_of_integer(value as i128))
            }
            Demand::Exactly(value) if value.is_nan() => {
                Allowed::Bits(result.bits_of_real(f64::NAN))
            }
            Demand::Exactly(value) => Allowed::Bits(result.bits_of_real(value)),
            Demand::Near(value) if ranges[0][0].is_infinite() => Allowed::Bits(value.bits(result)),
            Demand::Near(value) if value.nearest() != 0.0 => Allowed::Near(value),
            _ => Allowed::Bits(0),
        })
    }
}

/// A range that holds every result that meets the demand, and a few more. It is `None` if there is
/// no demand.
fn range(demand: Demand, result: Scalar, bound: Bound) -> Option<[f64; 2]> {
    let precise = match demand {
        Demand::Nothing => return None,
        Demand::Zero => return Some([0.0; 2]),
        Demand::Exactly(value) => return Some([value + 0.0; 2]),
        Demand::Near(precise) => precise,
    };
    let value = precise.nearest();
    if precise.abs().scaled(-1) > largest(result).into() {
        return Some([value * f64::INFINITY; 2]);
    }
    let value = value.clamp(-largest(result), largest(result));
    let error = match bound {
        Bound::Ulps(ulps) => {
            let size = value.abs().max(smallest_normal(result));
            size / (1u64 << (result.precision() - 1)) as f64 * (ulps + 1.0)
        }
        Bound::Absolute(error) => error,
        _ => 0.0,
    };
    let overflowed = |end: f64| match end.abs() > largest(result) {
        true => end * f64::INFINITY,
        false => end,
    };
    Some([value - error, value + error].map(overflowed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::Float;
    use kernlit_builtins::RealFunction;

    fn allowed(name: &str, arguments: &[f64], flushed: &[Scalar]) -> Option<Allowed> {
        let function = RealFunction::named(name).unwrap();
        let strictness = Strictness {
            is_exact: false,
            flushed: flushed.into(),
        };
        let demand = |arguments: &[f64]| function.demand(Float, arguments);
        strictness.allowed([Float; 2], function.bound(Float), arguments, demand)
    }

    #[test]
    fn a_flushed_input_may_be_either_zero() {
        let tiny = f64::from(f32::from_bits(1));
        let one = Allowed::Bits(1f32.to_bits().into());
        assert_eq!(allowed("ceil", &[tiny], &[]), Some(one));
        let either = Allowed::Among(vec![[1.0; 2], [0.0; 2]]);
        assert_eq!(allowed("ceil", &[tiny], &[Float]), Some(either));
        let infinities = Allowed::Among(vec![[f64::INFINITY; 2], [f64::NEG_INFINITY; 2]]);
        assert_eq!(allowed("/", &[1.0, tiny], &[Float]), Some(infinities));
    }

    #[test]
    fn a_result_near_the_ends_of_its_type_may_underflow_or_overflow() {
        let Some(Allowed::Among(ranges)) = allowed("exp2", &[-126.0], &[Float]) else {
            panic!("it may be a denormal");
        };
        assert_eq!(ranges[1], [0.0; 2]);
        let Some(Allowed::Among(ranges)) = allowed("exp2", &[128.0], &[]) else {
            panic!("it may be finite");
        };
        assert!(ranges[0][0] < f32::MAX.into() && ranges[0][1].is_infinite());
    }
}
