//! Says in the header what a result may be.

use super::{Allowed, Call, Shape, element};
use crate::exercise::{Exercise, listed};
use clc::Scalar;
use itertools::Itertools;
use kernlit_builtins::Bound;

/// Adds the buffer of a result, and gives the place of an item's element. `allowed` has each of its
/// components.
pub(super) fn write(
    exercise: &mut Exercise,
    stem: &str,
    shape: Shape,
    allowed: &[&Allowed],
    call: &Call,
) -> String {
    let scalar = shape.scalar;
    let values = Vec::from_iter(allowed.iter().map(|allowed| match allowed {
        Allowed::Bits(bits) => scalar.format(*bits),
        Allowed::Near(value) if scalar == Scalar::Double => value.to_string(),
        Allowed::Near(value) => format!("{:?}", value.nearest()),
        Allowed::Among(_) | Allowed::Anything => "_".into(),
    }));
    let tolerance = match call.bound {
        _ if !scalar.is_float() => String::new(),
        _ if call.is_exact => " tolerance exact".into(),
        Bound::Ulps(ulps) => format!(" tolerance {ulps} spec_ulp"),
        Bound::Absolute(bound) => format!(" tolerance {bound:e}"),
        _ => String::new(),
    };
    let mut conditions = Vec::new();
    for (index, own) in allowed.iter().enumerate() {
        if let Allowed::Among(ranges) = own
            && !allowed[..index].contains(own)
        {
            let value = format!("final({})[{index}]", exercise.name(stem));
            conditions.push(
                ranges
                    .iter()
                    .map(|range| within(&value, *range))
                    .join(" || "),
            );
        }
    }
    let (data, expected) = match values.iter().any(|value| value != "_") {
        true => (None, Some(listed(&values) + &tolerance)),
        false if conditions.is_empty() => (Some("repeat 0"), None),
        false => (None, Some(String::new())),
    };
    let length = exercise.grid.item_count();
    let buffer = exercise.output(stem, shape, length, data, expected.as_deref());
    for condition in conditions {
        exercise.check(&condition);
    }
    element(exercise, &buffer)
}

fn within(value: &str, [low, high]: [f64; 2]) -> String {
    match low {
        _ if low.is_nan() => format!("isnan({value})"),
        _ if low == high => format!("{value} == {low:?}"),
        _ => format!("({value} >= {low:?} && {value} <= {high:?})"),
    }
}
