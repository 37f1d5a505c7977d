//! The built-in functions and the constants that compute, as far as they can steer a kernel.
//!
//! They come from the table of built-ins, so that every host finds the same plans.

use super::built_ins::Call;
use super::column::{Cells, Column, Value, knobs_of, lane, real, rounded};
use super::images::{CLAMP_TO_EDGE, NORMALIZED};
use super::operators::signed_like;
use super::{FaultKind, Stage, goal};
use clc::Scalar;
use clc::tree::BinaryOperator::{self, *};
use clc::types::Type;
use kernlit_builtins::{IntegerFunction, RealFunction, Role};
use std::f64::consts;

/// What one call of a function such as `exp` costs.
const WORK_OF_FUNCTION: u64 = 12;

pub fn float_literal(text: &str) -> f64 {
    let digits = text.trim_end_matches(['f', 'F', 'h', 'H', 'l', 'L']);
    let bits = clc::float::from_decimal(Scalar::Double, digits);
    // A hex float is most likely a power of two.
    let power = || Some(libm::exp2(digits.rsplit(['p', 'P']).next()?.parse().ok()?));
    bits.map(f64::from_bits).or_else(power).unwrap_or(1.0)
}

/// The value of a name that the driver defines. An unknown one is 1, by which a kernel may divide.
pub fn driver_constant(name: &str) -> Column {
    let float = |value| Column::float(Scalar::Float, value);
    let int = |value| Column::same(Scalar::Int, value);
    match name.trim_end_matches("_F") {
        "INFINITY" | "HUGE_VALF" | "HUGE_VAL" => float(f64::INFINITY),
        "MAXFLOAT" | "FLT_MAX" | "DBL_MAX" => float(f32::MAX.into()),
        "FLT_MIN" | "DBL_MIN" => float(f32::MIN_POSITIVE.into()),
        "FLT_EPSILON" | "DBL_EPSILON" => float(f32::EPSILON.into()),
        "NAN" => float(f64::NAN),
        "M_PI" => float(consts::PI),
        "M_PI_2" => float(consts::FRAC_PI_2),
        "M_E" => float(consts::E),
        "M_LN2" => float(consts::LN_2),
        "M_SQRT2" => float(consts::SQRT_2),
        other if other.starts_with("M_") => float(consts::FRAC_1_SQRT_2),
        "CHAR_BIT" => int(8),
        "CHAR_MAX" | "SCHAR_MAX" => int(i8::MAX.into()),
        "CHAR_MIN" | "SCHAR_MIN" => int(i8::MIN.into()),
        "SHRT_MAX" => int(i16::MAX.into()),
        "SHRT_MIN" => int(i16::MIN.into()),
        "LONG_MAX" => Column::same(Scalar::Long, i64::MAX),
        "LONG_MIN" => Column::same(Scalar::Long, i64::MIN),
        "ULONG_MAX" => Column::same(Scalar::ULong, -1),
        "HALF_MAX" => float(65504.0),
        "HALF_MIN" => float(libm::exp2(-14.0)),
        "HALF_EPSILON" => float(libm::exp2(-10.0)),
        "FLT_RADIX" => int(2),
        "FLT_DIG" => int(f32::DIGITS.into()),
        "FLT_MANT_DIG" => int(f32::MANTISSA_DIGITS.into()),
        "FLT_MAX_EXP" => int(f32::MAX_EXP.into()),
        "FLT_MIN_EXP" => int(f32::MIN_EXP.into()),
        "INT_MAX" => int(i32::MAX.into()),
        "INT_MIN" => int(i32::MIN.into()),
        "UINT_MAX" => Column::same(Scalar::UInt, u32::MAX.into()),
        "USHRT_MAX" => int(u16::MAX.into()),
        "UCHAR_MAX" => int(u8::MAX.into()),
        "false" | "NULL" => int(0),
        "CLK_NORMALIZED_COORDS_TRUE" => int(NORMALIZED),
        "CLK_ADDRESS_NONE" => int(0),
        other if other.starts_with("CLK_ADDRESS_") => int(CLAMP_TO_EDGE),
        other if other.starts_with("CLK_") => int(0),
        _ => int(1),
    }
}

impl Stage<'_> {
    pub(super) fn math(&mut self, call: &Call) -> Option<Value> {
        let name = ["native_", "half_", "fast_"]
            .iter()
            .find_map(|own| call.name.strip_prefix(own));
        self.notes.uses.is_coarse |= name.is_some() && !call.name.starts_with("native_");
        let (name, at, plain) = (name.unwrap_or(call.name), call.at, Type::plain());
        if !matches!(name, "mul24" | "mad24") {
            call.given
                .iter()
                .for_each(|value| self.steer(knobs_of(value)));
        }
        // The parenthesis after the name stands for the second operation of a function.
        let mut both = |operator, a: &[Column], b: &[Column], at| {
            self.binary(operator, [a, b], [&plain, &plain], at)
        };
        Some(match (name, &call.given[..]) {
            ("mad" | "fma" | "mad24", [a, b, c]) => {
                let product = both(Multiply, a, b, at);
                both(Add, &product, c, at + 1)
            }
            ("mix", [a, b, share]) => {
                let way = both(Subtract, b, a, at + 1);
                let part = both(Multiply, &way, share, at);
                both(Add, a, &part, at + 1)
            }
            ("mul24", [a, b]) => both(Multiply, a, b, at),
            ("divide", [a, b]) => both(Divide, a, b, at),
            ("isless", [a, b]) => both(Less, a, b, at),
            ("isgreater", [a, b]) => both(Greater, a, b, at),
            ("islessequal", [a, b]) => both(AtMost, a, b, at),
            ("isgreaterequal", [a, b]) => both(AtLeast, a, b, at),
            ("isequal", [a, b]) => both(Equal, a, b, at),
            ("isnotequal", [a, b]) => both(NotEqual, a, b, at),
            ("dot", [a, b]) => vec![sum(&both(Multiply, a, b, at))],
            ("length", [a]) => vec![length(a)],
            ("distance", [a, b]) => vec![length(&both(Subtract, a, b, at))],
            ("normalize", [a]) => both(Divide, a, &[length(a)], at),
            ("min" | "fmin", [a, b]) => self.extreme(Less, a, b, at),
            ("max" | "fmax", [a, b]) => self.extreme(Greater, a, b, at),
            ("clamp", [value, low, high]) => {
                self.note_crossing(low, high, at);
                let raised = self.extreme(Greater, value, low, at);
                self.extreme(Less, &raised, high, at + 1)
            }
            ("select", [a, b, choice]) => self.select(&[a, b, choice].map(Vec::clone)),
            ("any" | "all", [a]) => {
                let signs = a
                    .iter()
                    .map(|x| x.map(Scalar::Int, |cell| (cell < 0).into()));
                vec![signs.reduce(|x, y| x.operate(if name == "any" { Or } else { And }, &y))?]
            }
            _ => match IntegerFunction::named(name) {
                Some(function) => on_integers(function, &call.given)?,
                None => self.on_reals(RealFunction::named(call.name)?, call)?,
            },
        })
    }

    fn on_reals(&mut self, function: &RealFunction, call: &Call) -> Option<Value> {
        let (at, count) = (call.at, function.parameters.len());
        let (given, rest) = call.given.split_at_checked(count).filter(|_| count < 3)?;
        let (a, b) = (&given[0], &given[count - 1]);
        if let (Some(second), [pointer]) = (function.stored, rest) {
            let place = self.place_of(pointer[0].clone(), call.types[count].target()?, at);
            let stored = self.apply(a, b, at, |x, y| second.fast.apply(&[x, y]));
            self.assign(&place, &stored, &Type::plain());
        }
        Some(match function.result {
            Role::Truth => tested(a, b, function),
            _ => self.apply(a, b, at, |x, y| function.fast.apply(&[x, y])),
        })
    }

    /// Its goal is a result that follows the first argument, as that of a large one's `tanh` does not.
    fn apply(
        &mut self,
        a: &[Column],
        b: &[Column],
        at: usize,
        function: impl Fn(f64, f64) -> f64,
    ) -> Value {
        let scalar = if a[0].scalar.is_float() {
            a[0].scalar
        } else {
            Scalar::Float
        };
        let one = |index| {
            let [x, y] = [a, b].map(|value| lane(value, index).converted(scalar));
            let result = x.zip(&y, scalar, |x, y| {
                rounded(scalar, function(real(x), real(y)))
            });
            let result = self.rounded_off(result);
            self.spend(&result, WORK_OF_FUNCTION);
            self.aim(at, goal::COUNTS, [&x, &y], |item| {
                let (own, other) = (
                    result.number(item),
                    function(x.number(item) * 1.5, y.number(item)),
                );
                goal::COUNTS * u8::from(own.is_normal() && (own - other).abs() > own.abs() / 100.0)
            });
            result
        };
        (0..a.len().max(b.len())).map(one).collect()
    }

    fn note_crossing(&mut self, low: &[Column], high: &[Column], at: usize) {
        for index in 0..low.len().max(high.len()) {
            let [low, high] = [low, high].map(|bound| lane(bound, index));
            if (self.telling_items(&[low, high])).any(|item| low.number(item) > high.number(item)) {
                (self.notes).fault(at, FaultKind::CrossedBounds, low.from | high.from);
            }
        }
    }

    /// Each component of `b` that lies `beyond` that of `a`, and otherwise that of `a`.
    fn extreme(&mut self, beyond: BinaryOperator, a: &[Column], b: &[Column], at: usize) -> Value {
        let is_common = a.len() == 1 && a[0].scalar != b[0].scalar;
        let scalar = if is_common {
            a[0].scalar.common(b[0].scalar)
        } else {
            a[0].scalar
        };
        let mut value = Value::new();
        for index in 0..a.len().max(b.len()) {
            let [x, y] = [a, b].map(|side| lane(side, index).converted(scalar));
            let mut is_beyond = self.operate(beyond, &y, &x, at);
            if scalar.is_float() {
                is_beyond = is_beyond.zip(&x, Scalar::Int, |holds, x| {
                    holds | i64::from(real(x).is_nan())
                });
            }
            value.extend(self.select(&[x, y, is_beyond].map(|column| vec![column])));
        }
        value
    }
}

fn sum(value: &[Column]) -> Column {
    value[1..]
        .iter()
        .fold(value[0].clone(), |sum, next| sum.operate(Add, next))
}

fn length(value: &[Column]) -> Column {
    let squares = sum(&Vec::from_iter(
        value.iter().map(|x| x.operate(Multiply, x)),
    ));
    squares.map(squares.scalar, |cell| {
        rounded(squares.scalar, real(cell).sqrt())
    })
}

/// A function of one argument ignores `b`.
fn tested(a: &[Column], b: &[Column], function: &RealFunction) -> Value {
    let (scalar, yes) = match a {
        [_] => (Scalar::Int, 1),
        _ => (signed_like(a[0].scalar), -1),
    };
    let test = |x, y| yes * function.fast.apply(&[real(x), real(y)]) as i64;
    (a.iter().zip(b))
        .map(|(x, y)| x.zip(y, scalar, test))
        .collect()
}

/// A result that OpenCL leaves open is zero.
fn on_integers(function: &IntegerFunction, given: &[Value]) -> Option<Value> {
    let scalar = given.first()?.first()?.scalar;
    if !function.types.contains(&scalar) || given.len() != function.parameters.len() {
        return None;
    }
    let one = |index| {
        let columns = Vec::from_iter(given.iter().map(|value| lane(value, index).clone()));
        let cell = |item| {
            let mut arguments = [0; 3];
            for ((argument, column), role) in
                arguments.iter_mut().zip(&columns).zip(function.parameters)
            {
                let ty = role.scalar(scalar, 1);
                *argument = ty.integer(column.at(item) as u64 & ty.mask());
            }
            function
                .apply(scalar, &arguments[..columns.len()])
                .unwrap_or(0) as i64
        };
        let count = columns.iter().find_map(|column| match &column.cells {
            Cells::Same(_) => None,
            Cells::Each(cells) => Some(cells.len() as u32),
        });
        let (result, from) = (function.result.scalar(scalar, 1), knobs_of(&columns));
        match count {
            None => Column::same(result, cell(0)).with(from),
            Some(count) => Column::each(result, Vec::from_iter((0..count).map(cell)), from),
        }
    };
    Some((0..given[0].len()).map(one).collect())
}
