//! The geometric functions.

use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::families::calls::numbers::{draw_fraction, draw_real_type, power_of_two};
use crate::families::calls::{self, Answer, Call, Operand, Shape, Strictness};
use clc::Scalar;
use kernlit_builtins::{Bound, Demand, GeometricFunction, Geometry};

/// No ordinary component is as large, or below its reciprocal, unless it is zero.
const LIMIT: f64 = 4.0;

pub fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let all = GeometricFunction::all();
    let function = &all[choices.any_in("function", 0..=all.len() as u32 - 1) as usize];
    let mut scalar = draw_real_type(choices);
    if !function.types().contains(&scalar) {
        scalar = Scalar::Float;
    }
    let width = choices.pick("width", function.widths());
    exercise.contains(match function.geometry {
        Geometry::Distance => "length",
        _ => function.name.trim_start_matches("fast_"),
    });
    calls::use_type(exercise, scalar);
    let bound = match function.bound(scalar, width) {
        Bound::OfLargestSquare(share) => Bound::Absolute(share * LIMIT * LIMIT),
        other => other,
    };
    let gives_vector = matches!(function.geometry, Geometry::Cross | Geometry::Normalize);
    let operands = vec![Operand::new(scalar, width); function.argument_count()];
    let call = Call {
        lanes: 1,
        bound,
        ..Call::new(
            operands,
            Shape::new(scalar, if gives_vector { width } else { 1 }),
        )
    };
    let strictness = Strictness {
        is_exact: false,
        flushed: exercise.target.flushed.clone(),
    };
    let count = width * function.argument_count();
    let draw_row = |choices: &mut Choices| draw_components(choices, function, scalar, count);
    let answer = |row: &[u64]| {
        let values = Vec::from_iter(row.iter().map(|&bits| scalar.real(bits)));
        let (first, second) = values.split_at(width);
        let allowed = function.apply(first, second).into_iter().map(|value| {
            let demand = |_: &[f64]| match value.is_nan() {
                true => Demand::Exactly(f64::NAN),
                false => Demand::Near(value),
            };
            strictness.allowed([scalar; 2], bound, &[], demand)
        });
        let is_ordinary = |x: &f64| *x == 0.0 || (1.0 / LIMIT..=LIMIT).contains(&x.abs());
        let ingredient = match values.iter().all(|x| x.is_finite()) {
            true if values.iter().all(|x| *x == 0.0) => Some("special"),
            true => (!values.iter().all(is_ordinary)).then_some("extreme"),
            false => Some("special"),
        };
        Some(Answer {
            allowed: allowed.collect::<Option<_>>()?,
            ingredients: ingredient.into_iter().collect(),
        })
    };
    let spelling = call.fill(choices, exercise, draw_row, answer)?;
    exercise.line(spelling.store(&spelling.call(function.name)));
    Some(())
}

/// The components of a row share a scale, so that no difference or quotient is a denormal.
fn draw_components(
    choices: &mut Choices,
    function: &GeometricFunction,
    scalar: Scalar,
    count: usize,
) -> Vec<u64> {
    // Only these promise that their squares neither overflow nor underflow.
    let is_robust =
        !function.is_fast && !matches!(function.geometry, Geometry::Dot | Geometry::Cross);
    let far = -scalar.min_exponent() * 3 / 4;
    let near = far.min(-scalar.min_exponent() - scalar.precision() as i32 - 2);
    let exponent = choices.kind("scale", &[(3, 0), (1, far), (1, -near)]);
    let scale = power_of_two(if is_robust { exponent } else { 0 });
    let has_special = is_robust && function.geometry == Geometry::Normalize;
    let draw = |choices: &mut Choices| {
        let options = [(12, 1.0), (2, 0.0), (1, f64::INFINITY), (1, f64::NAN)];
        let factor = choices.kind("class", &options[..if has_special { 4 } else { 2 }]);
        let size = (1.0 + draw_fraction(choices)) * choices.pick("binade", &[1.0, 0.25, 0.5, 2.0]);
        scalar.bits_of_real(factor * scale * size * choices.pick("sign", &[1.0, -1.0]))
    };
    Vec::from_iter((0..count).map(|_| choices.part("component", draw)))
}
