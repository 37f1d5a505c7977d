//! The family `conversions`: `convert_`, casts and `as_`.

use super::Recipe;
use super::calls::numbers::{
    self, draw_integer, draw_integer_type, draw_real, draw_real_type, is_denormal, nudged,
};
use super::calls::{self, Allowed, Answer, Call, Mixing, Operand, Rows, Shape, Strictness};
use crate::choices::Choices;
use crate::exercise::{Exercise, Need};
use clc::{Scalar, float};
use kernlit_builtins::{Bound, Conversion, Demand, FLOATS, Rounding, integer_of_size};

pub const CONVERSIONS: Recipe = Recipe {
    kernels: 2,
    exercises: 16,
    grid: |choices| Rows::Few.draw_grid(choices),
    exercise: draw,
};

fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    match choices.chance("as", 7) {
        true => reinterpretation(choices, exercise),
        false => conversion(choices, exercise),
    }
}

fn conversion(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let directions = [
        (3, ([false, false], "integer-to-integer")),
        (5, ([true, false], "real-to-integer")),
        (3, ([false, true], "integer-to-real")),
        (2, ([true, true], "real-to-real")),
    ];
    let (are_real, direction) = choices.weighted("direction", &directions);
    let [from, to] = are_real.map(|is_real| match is_real {
        true => draw_real_type(choices),
        false => draw_integer_type(choices),
    });
    let width = calls::draw_width(choices, 6);
    let saturates = choices.chance("saturates", 60) && !to.is_float();
    let roundings = [None].into_iter().chain(Rounding::ALL.map(Some));
    let rounding = choices.pick("rounding", &Vec::from_iter(roundings));
    let is_cast = choices.chance("cast", 50) && !saturates && rounding.is_none();
    let conversion = Conversion {
        to,
        saturates,
        rounding,
    };
    exercise.contains(direction);
    exercise.contains_if(saturates, "sat");
    exercise.contains_if(rounding.is_some(), "rounding");
    exercise.contains_if(is_cast, "cast");
    for scalar in [from, to] {
        use_type(exercise, scalar);
        exercise.contains_if(!scalar.is_signed(), "unsigned");
    }
    // A cast to a vector type takes only a scalar.
    let operand = match is_cast && width > 1 {
        true => Mixing::Scalar.operand(from, width),
        false => Operand::new(from, width),
    };
    let strictness = Strictness::draw(choices, exercise, to);
    let result = Shape::new(to, width);
    let call = Call {
        is_exact: strictness.is_exact,
        ..Call::new(vec![operand], result)
    };
    let draw_row = |choices: &mut Choices| vec![draw_argument(choices, from, to)];
    let answer = |row: &[u64]| answer(conversion, &strictness, from, row[0]);
    let spelling = call.fill(choices, exercise, draw_row, answer)?;
    let function = match is_cast {
        true => format!("({result})"),
        false => conversion.name(width),
    };
    exercise.line(spelling.store(&spelling.call(&function)));
    Some(())
}

/// The embedded profile may round toward zero, and may lack infinities and NaN.
fn use_type(exercise: &mut Exercise, scalar: Scalar) {
    calls::use_type(exercise, scalar);
    if scalar.is_float() {
        exercise.need(Need::FullProfile);
    }
}

fn answer(
    conversion: Conversion,
    strictness: &Strictness,
    from: Scalar,
    bits: u64,
) -> Option<Answer> {
    let (to, value) = (conversion.to, from.real(bits));
    let converted = conversion.apply(from, bits)?;
    let mut answer = Answer::bits(converted);
    let is_tiny = |scalar: Scalar| scalar.is_float() && is_denormal(scalar, value);
    if from.is_float() && (to.is_float() || is_tiny(from)) {
        let demand = |arguments: &[f64]| match conversion.of_real(arguments[0]) {
            Some(bits) => Demand::Exactly(to.real(bits)),
            None => Demand::Nothing,
        };
        answer.allowed = vec![strictness.allowed([from, to], Bound::Rounded, &[value], demand)?];
    }
    let is_beyond = match to.is_float() {
        true => value.abs() > numbers::largest(to),
        false => value.is_infinite() || !to.range().contains(&(value as i128)),
    };
    answer.ingredients.extend(match value {
        _ if value.is_nan() => Some("nan"),
        _ if is_tiny(from) || is_tiny(to) => Some("denormal"),
        _ => is_beyond.then_some("beyond"),
    });
    Some(answer)
}

/// Half of the arguments lie at the edges of their own type, and half at those of the result's.
fn draw_argument(choices: &mut Choices, from: Scalar, to: Scalar) -> u64 {
    let is_own = !choices.chance("at result's edge", 55);
    match (from.is_float(), to.is_float()) {
        (true, _) if is_own => draw_real(choices, from, false),
        (false, _) if is_own => draw_integer(choices, from),
        (false, false) => {
            let edge = to.integer(draw_integer(choices, to));
            from.bits_of_integer(edge + choices.pick("beside", &[0, 1, -1]))
        }
        (true, false) => {
            let edge = to.real(draw_integer(choices, to));
            let beside = choices.pick("beside", &[0.0, 0.5, -0.5, 1.0, -1.0, 0.25, -0.75]);
            real_near(choices, from, edge + beside)
        }
        (true, true) => {
            let bits = draw_real(choices, to, false);
            real_near(choices, from, tie_after(to, bits))
        }
        (false, true) => {
            let bits = to.bits_of_integer(from.integer(draw_integer(choices, from)));
            let tie = tie_after(to, bits) as i128;
            from.bits_of_integer(tie.saturating_add(choices.pick("beside", &[0, 1, -1])))
        }
    }
}

/// The number halfway to the next one away from zero, as far as a `double` holds it.
fn tie_after(scalar: Scalar, bits: u64) -> f64 {
    let value = scalar.real(bits);
    if !value.is_finite() || value == 0.0 {
        return value;
    }
    // The largest number has no next one, but the gap before it is the same.
    let gaps = [scalar.real(bits + 1) - value, value - scalar.real(bits - 1)];
    value + gaps[usize::from(gaps[0].is_infinite())] / 2.0
}

fn real_near(choices: &mut Choices, scalar: Scalar, value: f64) -> u64 {
    let bits = scalar.bits_of_real(value);
    match scalar.real(bits) {
        rounded if rounded == 0.0 || !rounded.is_finite() => bits,
        _ => nudged(choices, bits),
    }
}

/// `as_` is defined only between types with as many components, and from four to three.
fn reinterpretation(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    let size = choices.pick("size", &[4, 1, 2, 8]);
    let mut types = vec![integer_of_size(size, true), integer_of_size(size, false)];
    types.extend(FLOATS.iter().filter(|real| real.size() == size));
    let (from, to) = (choices.pick("from", &types), choices.pick("to", &types));
    let width = calls::draw_width(choices, 6);
    let drops_one = choices.chance("from four", 50) && width == 3;
    let own_width = width + usize::from(drops_one);
    exercise.contains("as");
    exercise.contains_if(drops_one, "four-to-three");
    use_type(exercise, from);
    use_type(exercise, to);
    let result = Shape::new(to, width);
    let call = Call {
        lanes: if drops_one { 1 } else { width },
        is_exact: true,
        ..Call::new(vec![Operand::new(from, own_width)], result)
    };
    let real = [from, to].into_iter().find(|scalar| scalar.is_float());
    let draw = |choices: &mut Choices| match real {
        Some(real) => draw_real(choices, real, false) | with_payload(choices, real),
        None => draw_integer(choices, from),
    };
    let count = own_width / call.lanes;
    let draw_row = |choices: &mut Choices| (0..count).map(|_| draw(choices)).collect();
    let answer = |row: &[u64]| {
        let kept = row[..width / call.lanes].iter();
        Some(Answer {
            allowed: kept.map(|&bits| Allowed::Bits(bits)).collect(),
            ingredients: Vec::new(),
        })
    };
    let spelling = call.fill(choices, exercise, draw_row, answer)?;
    exercise.line(spelling.store(&spelling.call(&format!("as_{result}"))));
    Some(())
}

/// At times, the bits that make a quiet NaN with a payload of any number.
fn with_payload(choices: &mut Choices, real: Scalar) -> u64 {
    (float::infinity(real) | float::quiet_bit(real)) * u64::from(choices.chance("payload", 5))
}
