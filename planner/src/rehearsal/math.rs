//! The built-in functions and the constants that compute, as far as they can steer a kernel.
//!
//! They come from `libm`, so that every host finds the same plans.

use super::built_ins::Call;
use super::column::{Column, Value, knobs_of, lane, real, rounded};
use super::images::{CLAMP_TO_EDGE, NORMALIZED};
use super::operators::signed_like;
use super::{FaultKind, Stage, goal};
use clc::Scalar;
use clc::tree::BinaryOperator::{self, *};
use clc::types::Type;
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

type OfOne = fn(f64) -> f64;

fn of_one(name: &str) -> Option<OfOne> {
    Some(match name {
        "exp" => libm::exp,
        "exp2" => libm::exp2,
        "exp10" => libm::exp10,
        "expm1" => libm::expm1,
        "log" => libm::log,
        "log2" => libm::log2,
        "log10" => libm::log10,
        "log1p" => libm::log1p,
        "sqrt" => f64::sqrt,
        "rsqrt" => |x| x.sqrt().recip(),
        "recip" => f64::recip,
        "cbrt" => libm::cbrt,
        "sin" => libm::sin,
        "cos" => libm::cos,
        "tan" => libm::tan,
        "asin" => libm::asin,
        "acos" => libm::acos,
        "atan" => libm::atan,
        "sinh" => libm::sinh,
        "cosh" => libm::cosh,
        "tanh" => libm::tanh,
        "erf" => libm::erf,
        "fabs" => f64::abs,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "trunc" => f64::trunc,
        "round" => f64::round,
        "rint" => f64::round_ties_even,
        "sign" => f64::signum,
        _ => return None,
    })
}

fn of_two(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "pow" | "pown" => libm::pow,
        "powr" => |x, y| if x < 0.0 { f64::NAN } else { libm::pow(x, y) },
        "rootn" => |x, n| libm::pow(x, n.recip()),
        "atan2" => libm::atan2,
        "hypot" => libm::hypot,
        "fmod" => libm::fmod,
        "copysign" => f64::copysign,
        "ldexp" => |x, n| x * libm::exp2(n),
        "fdim" => libm::fdim,
        "step" => |edge, x| f64::from(x >= edge),
        _ => return None,
    })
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
            ("abs", [a]) => a
                .iter()
                .map(|x| x.map(x.scalar, i64::wrapping_abs))
                .collect(),
            ("mul_hi", [a, b]) => {
                let (bits, lanes) = (8 * a[0].scalar.size(), a.iter().zip(b));
                let high = |x: i64, y: i64| ((i128::from(x) * i128::from(y)) >> bits) as i64;
                lanes.map(|(x, y)| x.zip(y, x.scalar, high)).collect()
            }
            ("any" | "all", [a]) => {
                let signs = a
                    .iter()
                    .map(|x| x.map(Scalar::Int, |cell| (cell < 0).into()));
                vec![signs.reduce(|x, y| x.operate(if name == "any" { Or } else { And }, &y))?]
            }
            ("isnan", [a]) => tested(a, f64::is_nan),
            ("isinf", [a]) => tested(a, f64::is_infinite),
            ("isfinite", [a]) => tested(a, f64::is_finite),
            ("isnormal", [a]) => tested(a, f64::is_normal),
            ("signbit", [a]) => tested(a, f64::is_sign_negative),
            ("sincos" | "fract" | "modf" | "frexp", [a, pointer]) => {
                let (first, second): (OfOne, OfOne) = match name {
                    "sincos" => (libm::sin, libm::cos),
                    "frexp" => (|x| libm::frexp(x).0, |x| libm::frexp(x).1.into()),
                    _ => (|x| x - x.floor(), f64::floor),
                };
                let place = self.place_of(pointer[0].clone(), call.types[1].target()?, at);
                let stored = self.apply(a, a, at, |x, _| second(x));
                self.assign(&place, &stored, &plain);
                self.apply(a, a, at, |x, _| first(x))
            }
            (_, [a]) => of_one(name).map(|function| self.apply(a, a, at, |x, _| function(x)))?,
            (_, [a, b]) => self.apply(a, b, at, of_two(name)?),
            _ => return None,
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

fn tested(value: &[Column], test: fn(f64) -> bool) -> Value {
    let (scalar, yes) = match value {
        [_] => (Scalar::Int, 1),
        _ => (signed_like(value[0].scalar), -1),
    };
    value
        .iter()
        .map(|x| x.map(scalar, |cell| yes * i64::from(test(real(cell)))))
        .collect()
}
