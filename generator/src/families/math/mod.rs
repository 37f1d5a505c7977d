//! The family `math`: the mathematical, common, relational and geometric functions, and the
//! operators of floating types.

mod geometry;

use super::Recipe;
use super::calls::numbers::{
    at_times_alike, draw_fraction, draw_integer, draw_real, draw_real_type, is_denormal,
    smallest_normal,
};
use super::calls::{self, Allowed, Answer, Call, Mixing, Rows, Shape, Spelling, Strictness};
use crate::choices::Choices;
use crate::exercise::{Exercise, Need};
use clc::Scalar;
use kernlit_builtins::{Bound, Chapter, Demand, RealFunction, Role};

/// These functions are long, and some compilers take far longer for a large kernel.
pub const MATH: Recipe = Recipe {
    kernels: 3,
    exercises: 6,
    grid: |choices| Rows::Many.draw_grid(choices),
    exercise: draw,
};

/// Drivers make the functions of each row from the same code, so they share an ingredient, which is
/// the first name.
const KIN: [&[&str]; 12] = [
    &["sin", "cos", "tan", "sincos"],
    &["sinpi", "cospi"],
    &["asin", "asinpi"],
    &["acos", "acospi"],
    &["atan", "atanpi"],
    &["atan2", "atan2pi"],
    &["lgamma", "lgamma_r"],
    &["remainder", "remquo"],
    &["fmax", "fmin", "max", "min"],
    &["maxmag", "minmag"],
    &["divide", "/", "recip"],
    &["arithmetic", "+", "-", "*"],
];

/// The relational functions that an operator can stand for.
const COMPARISONS: [(&str, &str); 6] = [
    ("isequal", "=="),
    ("isnotequal", "!="),
    ("isless", "<"),
    ("isgreater", ">"),
    ("islessequal", "<="),
    ("isgreaterequal", ">="),
];

fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Option<()> {
    exercise.need(Need::FullProfile);
    if choices.chance("geometric", 7) {
        return geometry::draw(choices, exercise);
    }
    // Nothing at all is promised of the others.
    let all = RealFunction::all().iter();
    let all = Vec::from_iter(all.filter(|it| it.chapter != Chapter::Native && it.name != "mad"));
    let function = all[choices.any_in("function", 0..=all.len() as u32 - 1) as usize];
    let mut scalar = draw_real_type(choices);
    if !function.types.contains(&scalar) || matches!(function.name, "mix" | "smoothstep") {
        scalar = Scalar::Float;
    }
    let is_long = matches!(function.bound(scalar), Bound::Ulps(_) | Bound::Unlimited);
    let width = calls::draw_width(choices, if is_long { 24 } else { 6 });
    calls::use_type(exercise, scalar);
    exercise.contains_if(function.chapter == Chapter::Half, "coarse");
    let may_mix = function.parameters.iter().any(|role| role.may_be_scalar());
    let mixing = match may_mix {
        true => Mixing::draw(choices, exercise, width),
        false => Mixing::Vectors,
    };
    let parts = [Some(function), function.stored].into_iter().flatten();
    let results = parts.map(|part| Shape::new(part.result.scalar(scalar, width), width));
    let results = Vec::from_iter(results);
    let mut strictness = Strictness::draw(choices, exercise, results[0].scalar);
    if function.chapter == Chapter::Half {
        strictness.flushed.push(scalar);
    }
    let call = Call {
        operands: mixing.operands(function.parameters, scalar, width),
        results,
        lanes: width,
        rows: Rows::Many,
        bound: function.bound(scalar),
        is_exact: strictness.is_exact,
    };
    let subject = Subject {
        function,
        shape: Shape::new(scalar, width),
        types: call.operands.iter().map(|it| it.shape.scalar).collect(),
        strictness,
    };
    let draw_row = |choices: &mut Choices| subject.draw_row(choices);
    let spelling = call.fill(choices, exercise, draw_row, |row| subject.answer(row))?;
    // One slip, such as a NaN that is cast to an integer, breaks the folding of many functions.
    if spelling.is_folded {
        exercise.contains("folded");
        exercise.is_told_by(exercise.ingredients.clone());
    }
    exercise.contains(ingredient(function));
    write(choices, exercise, function, &call, &spelling);
    Some(())
}

fn ingredient(function: &RealFunction) -> &'static str {
    let name = function.name.trim_start_matches("half_");
    let is_comparison = function.chapter == Chapter::Relational && function.parameters.len() == 2;
    match KIN.iter().find(|kin| kin.contains(&name)) {
        Some(kin) => kin[0],
        None if is_comparison => "compare",
        None => name,
    }
}

fn write(
    choices: &mut Choices,
    exercise: &mut Exercise,
    function: &RealFunction,
    call: &Call,
    spelling: &Spelling,
) {
    let (name, operands) = (function.name, &spelling.operands);
    let operator = match COMPARISONS.iter().find(|(own, _)| *own == name) {
        Some((_, operator)) => choices.chance("operator", 40).then_some(*operator),
        None => (function.chapter == Chapter::Operator).then_some(name),
    };
    if let Some(operator) = operator {
        return exercise.line(spelling.store(&operands.join(&format!(" {operator} "))));
    }
    let (Some(shape), Some(stored)) = (call.results.get(1), spelling.results.get(1)) else {
        return exercise.line(spelling.store(&spelling.call(name)));
    };
    let storing_in = |place| spelling.store(&format!("{name}({}, &{place})", operands.join(", ")));
    if name != "remquo" && !choices.chance("private", 50) {
        return exercise.line(storing_in(stored.as_str()));
    }
    exercise.line(format!("{shape} x;"));
    exercise.line(storing_in("x"));
    // Only seven bits of the quotient are promised.
    let mask = if name == "remquo" { " & 127" } else { "" };
    exercise.line(format!("{stored} = x{mask};"));
}

/// A function for one type.
struct Subject {
    function: &'static RealFunction,
    shape: Shape,
    /// Those of its operands' components.
    types: Vec<Scalar>,
    strictness: Strictness,
}

impl Subject {
    fn draw_row(&self, choices: &mut Choices) -> Vec<u64> {
        let is_absolute = matches!(self.function.bound(self.shape.scalar), Bound::Absolute(_));
        let draw = |&scalar: &Scalar| match scalar.is_float() {
            // An absolute bound only makes sense for numbers of about 1.
            true if is_absolute => scalar.bits_of_real(draw_fraction(choices)),
            true => draw_real(choices, scalar, self.strictness.is_exact),
            false if scalar == Scalar::Int => draw_exponent(choices, self.shape.scalar),
            false => draw_integer(choices, scalar),
        };
        let row = self.types.iter().map(draw).collect();
        at_times_alike(choices, row, &self.types)
    }

    fn answer(&self, row: &[u64]) -> Option<Answer> {
        let scalar = self.shape.scalar;
        let arguments = Vec::from_iter(self.types.iter().zip(row).map(|(ty, &bits)| ty.real(bits)));
        let parts = [Some(self.function), self.function.stored];
        let allowed = parts.into_iter().flatten();
        let allowed = Vec::from_iter(allowed.map(|part| self.allowed(part, &arguments)));
        allowed.iter().find(|allowed| allowed.is_some())?;

        let mut ingredients = Vec::new();
        let reals = || {
            arguments
                .iter()
                .zip(&self.types)
                .filter(|it| it.1.is_float())
        };
        let value = self.function.apply(scalar, &arguments);
        if reals().any(|(x, _)| *x == 0.0 || !x.is_finite()) || value.is_nan() {
            ingredients.push("special");
        } else if reals().any(|(&x, _)| is_denormal(scalar, x)) || is_denormal(scalar, value) {
            ingredients.push("denormal");
        }
        let or_anything = |allowed: Option<Allowed>| allowed.unwrap_or(Allowed::Anything);
        Some(Answer {
            allowed: allowed.into_iter().map(or_anything).collect(),
            ingredients,
        })
    }

    /// `part` is the function, or what it stores.
    fn allowed(&self, part: &RealFunction, arguments: &[f64]) -> Option<Allowed> {
        let Shape { scalar, width } = self.shape;
        let demand = |arguments: &[f64]| match (part.demand(scalar, arguments), part.result) {
            (Demand::Exactly(truth), Role::Truth) if width > 1 => Demand::Exactly(-truth),
            (Demand::Exactly(quotient), Role::Int) if part.name == "remquo" => {
                Demand::Exactly(quotient.rem_euclid(128.0))
            }
            (demand, _) => demand,
        };
        let types = [scalar, part.result.scalar(scalar, width)];
        let allowed = (self.strictness).allowed(types, part.bound(scalar), arguments, demand)?;
        // A device without denormals may step over them.
        let may_step_over = part.name == "nextafter"
            && self.strictness.flushed.contains(&scalar)
            && arguments[0].abs() < smallest_normal(scalar);
        Some(if may_step_over {
            Allowed::Anything
        } else {
            allowed
        })
    }
}

/// The `int` that `ldexp`, `pown` and `rootn` take.
fn draw_exponent(choices: &mut Choices, real: Scalar) -> u64 {
    choices.part("exponent", |choices| {
        let span = 2 * (real.precision() as i32 - real.min_exponent());
        let size = match choices.weighted("sort", &[(4, 0), (3, 1), (1, 2)]) {
            0 => choices.pick("small", &[1, 2, 3, 0, 4, 5]),
            1 => (draw_fraction(choices) * f64::from(span)) as i128,
            _ => return draw_integer(choices, Scalar::Int),
        };
        Scalar::Int.bits_of_integer(size * choices.pick("sign", &[1, -1]))
    })
}
