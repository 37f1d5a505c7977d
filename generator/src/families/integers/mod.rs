//! The family `integers`: each integer function and operator, at the edges of its types.

mod operators;

use super::Recipe;
use super::calls::numbers::{at_times_alike, draw_integer, draw_integer_type, draw_short_integer};
use super::calls::{self, Answer, Call, Mixing, Operand, Rows, Shape};
use crate::choices::Choices;
use crate::exercise::{Exercise, Need};
use clc::Scalar;
use kernlit_builtins::{IntegerFunction, integer_of_size};

pub const INTEGERS: Recipe = Recipe {
    kernels: 2,
    exercises: 16,
    grid: |choices| Rows::Few.draw_grid(choices),
    exercise: draw,
};

type Draw = fn(&mut Choices, &mut Exercise, Shape) -> Option<()>;

fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let options: [(u32, Draw); 7] = [
        (0, copy),
        (24, function),
        (12, operators::binary),
        (2, operators::unary),
        (1, operators::step),
        (1, operators::conditional),
        (1, any_or_all),
    ];
    let draw = choices.weighted("operation", &options);
    let scalar = draw_integer_type(choices);
    let width = calls::draw_width(choices, 6);
    draw(choices, exercise, Shape::new(scalar, width))?;
    // One piece of a compiler folds an operation for all types.
    if exercise.ingredients.contains("literal") {
        let of_types = ["signed", "unsigned", "narrow", "long", "vector"];
        let mut gist = exercise.ingredients.clone();
        gist.retain(|name| !of_types.contains(&name.as_str()));
        exercise.is_told_by(gist);
    }
    Some(())
}

/// Shrinking ends here if a bug needs no operation at all.
fn copy(choices: &mut Choices, exercise: &mut Exercise, shape: Shape) -> Option<()> {
    use_type(exercise, shape.scalar);
    let call = Call::new(vec![Operand::new(shape.scalar, shape.width)], shape);
    let spelling = fill(&call, choices, exercise, |values| Some(values[0]))?;
    exercise.line(spelling.store(&spelling.operands[0]));
    Some(())
}

fn function(choices: &mut Choices, exercise: &mut Exercise, shape: Shape) -> Option<()> {
    let all = IntegerFunction::all();
    let function = &all[choices.any_in("function", 0..=all.len() as u32 - 1) as usize];
    let Shape { mut scalar, width } = shape;
    if !function.types.contains(&scalar) {
        scalar = integer_of_size(4, scalar.is_signed());
    }
    exercise.contains(function.name);
    use_type(exercise, scalar);
    // Drivers have other code for each sign of these, and so other bugs.
    let depends_on_sign = ["_sat", "_hi"]
        .iter()
        .any(|end| function.name.ends_with(end));
    exercise.contains_if(depends_on_sign && scalar.is_signed(), "signed");
    if function.since > 120 {
        exercise.need(Need::Language3);
    }
    let mixing = match function.parameters.iter().any(|role| role.may_be_scalar()) {
        true => Mixing::draw(choices, exercise, width),
        false => Mixing::Vectors,
    };
    let operands = mixing.operands(function.parameters, scalar, width);
    let types = Vec::from_iter(operands.iter().map(|operand| operand.shape.scalar));
    let result = function.result.scalar(scalar, width);
    exercise.computes_in(result);
    let draw_row = |choices: &mut Choices| {
        let draw = |(index, &own)| match function.name.ends_with("24") && index < 2 {
            true => draw_short_integer(choices, own, 24),
            false => draw_integer(choices, own),
        };
        let row = types.iter().enumerate().map(draw).collect();
        at_times_alike(choices, row, &types)
    };
    let answer = |row: &[u64]| {
        let values = values_of(&types, row);
        let value = function.apply(scalar, &values)?;
        Some(Answer::bits(result.bits_of_integer(value)))
    };
    let call = Call::new(operands, Shape::new(result, width));
    let spelling = call.fill(choices, exercise, draw_row, answer)?;
    exercise.line(spelling.store(&spelling.call(function.name)));
    Some(())
}

/// OpenCL C 3.0 deprecates these for scalars.
fn any_or_all(choices: &mut Choices, exercise: &mut Exercise, shape: Shape) -> Option<()> {
    let (scalar, width) = (
        integer_of_size(shape.scalar.size(), true),
        shape.width.max(2),
    );
    let is_all = choices.chance("all", 50);
    exercise.contains("any");
    exercise.contains_if(is_all, "all");
    use_type(exercise, scalar);
    let call = Call {
        lanes: 1,
        ..Call::new(
            vec![Operand::new(scalar, width)],
            Shape::new(Scalar::Int, 1),
        )
    };
    // One component decides, so all the others are alike.
    let draw_row = |choices: &mut Choices| {
        let mut row = vec![draw_integer(choices, scalar); width];
        row[choices.any_in("odd one", 0..=15) as usize % width] = draw_integer(choices, scalar);
        row
    };
    let (name, test): (_, fn(Scalar, &[u64]) -> bool) = match is_all {
        true => ("all", kernlit_builtins::all),
        false => ("any", kernlit_builtins::any),
    };
    let answer = |row: &[u64]| Some(Answer::bits(test(scalar, row).into()));
    let spelling = call.fill(choices, exercise, draw_row, answer)?;
    exercise.line(spelling.store(&spelling.call(name)));
    Some(())
}

fn use_type(exercise: &mut Exercise, scalar: Scalar) {
    calls::use_type(exercise, scalar);
    exercise.contains_if(!scalar.is_signed(), "unsigned");
}

fn values_of(types: &[Scalar], row: &[u64]) -> Vec<i128> {
    let pairs = types.iter().zip(row);
    pairs.map(|(scalar, &bits)| scalar.integer(bits)).collect()
}

/// Fills a call that has one result, which `evaluate` gives unless it is undefined.
fn fill(
    call: &Call,
    choices: &mut Choices,
    exercise: &mut Exercise,
    evaluate: impl Fn(&[i128]) -> Option<i128>,
) -> Option<calls::Spelling> {
    let types = Vec::from_iter(call.operands.iter().map(|operand| operand.shape.scalar));
    let draw_row = |choices: &mut Choices| {
        let row = types
            .iter()
            .map(|&own| draw_integer(choices, own))
            .collect();
        at_times_alike(choices, row, &types)
    };
    let answer = |row: &[u64]| {
        let value = evaluate(&values_of(&types, row))?;
        Some(Answer::bits(call.results[0].scalar.bits_of_integer(value)))
    };
    call.fill(choices, exercise, draw_row, answer)
}

#[test]
fn a_signed_sum_that_overflows_is_left_out() {
    let most = i32::MAX.into();
    let overflows = |name, scalar, values: &[i128]| {
        let function = IntegerFunction::named(name).unwrap();
        function.apply(scalar, values).is_none()
    };
    assert!(overflows("mad_hi", Scalar::Int, &[most, most, most]));
    assert!(!overflows("mad_hi", Scalar::UInt, &[most, most, most]));
    assert!(overflows("mad24", Scalar::Int, &[1 << 16, 1 << 15, -1]));
    assert!(!overflows("mul24", Scalar::Int, &[1 << 16, -(1 << 15)]));
}
