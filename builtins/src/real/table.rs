//! The rows. Where versions of the specification or its conformance suite differ, each row has the
//! wider reading.

use super::doubles::{self, is_whole};
use super::generic::{self, truth};
use super::row::{one, three, two};
use super::{Chapter, RealFunction};
use crate::Bound::{Absolute, Rounded, Ulps, Unlimited};
use crate::Precise as P;
use crate::Role::{Int, IntOrScalar, Same, SameOrScalar, Truth, Unsigned};
use clc::Scalar::Double;
use std::f64::consts::PI;
use std::sync::LazyLock;

pub(super) static TABLE: LazyLock<Vec<RealFunction>> = LazyLock::new(|| {
    let mut table = [curves(), powers(), exact(), with_pointer()].concat();
    for (chapter, rows) in [
        (Chapter::Common, common()),
        (Chapter::Relational, relational()),
        (Chapter::Operator, operators()),
    ] {
        table.extend(rows.into_iter().map(|row| row.in_chapter(chapter)));
    }
    table.extend(coarse(&table));
    table
});

/// Gives a row one piece of code for both doubles and precise numbers.
macro_rules! both {
    ($row:ident, $name:literal, $code:expr) => {
        $row($name, $code, $code)
    };
}

#[rustfmt::skip]
fn curves() -> Vec<RealFunction> {
    vec![
        one("sin", libm::sin, P::sin).ulps(2.0, 4.0),
        one("cos", libm::cos, P::cos).ulps(2.0, 4.0),
        one("tan", libm::tan, P::tan).ulps(2.5, 5.0),
        one("sinpi", doubles::sinpi, P::sinpi).ulps(2.0, 4.0).also_prescribed(|x| is_whole(x[0])),
        one("cospi", doubles::cospi, P::cospi).ulps(2.0, 4.0)
            .also_prescribed(|x| x[0].fract().abs() == 0.5),
        one("tanpi", doubles::tanpi, P::tanpi).ulps(2.0, 6.0)
            .also_prescribed(|x| is_whole(2.0 * x[0].fract())),
        one("asin", libm::asin, P::asin).ulps(2.0, 4.0),
        one("acos", libm::acos, P::acos).ulps(2.0, 4.0).also_prescribed(is_one),
        one("atan", libm::atan, P::atan).ulps(2.0, 5.0),
        two("atan2", libm::atan2, P::atan2).ulps(2.0, 6.0),
        one("asinpi", |x| libm::asin(x) / PI, |x| x.asin() / P::pi()).ulps(2.0, 5.0),
        one("acospi", |x| libm::acos(x) / PI, |x| x.acos() / P::pi()).ulps(2.0, 5.0)
            .only_prescribed(is_one),
        one("atanpi", |x| libm::atan(x) / PI, |x| x.atan() / P::pi()).ulps(2.0, 5.0),
        two("atan2pi", |y, x| libm::atan2(y, x) / PI, |y, x| y.atan2(x) / P::pi()).ulps(2.0, 6.0),
        one("sinh", libm::sinh, P::sinh).ulps(2.0, 4.0),
        one("cosh", libm::cosh, P::cosh).ulps(2.0, 4.0),
        one("tanh", libm::tanh, P::tanh).ulps(2.0, 5.0),
        one("asinh", libm::asinh, P::asinh).ulps(2.0, 4.0),
        one("acosh", doubles::acosh, P::acosh).ulps(2.0, 4.0).also_prescribed(is_one),
        one("atanh", libm::atanh, P::atanh).ulps(2.0, 5.0),
        one("erf", libm::erf, P::erf).ulps(4.0, 16.0),
        one("erfc", libm::erfc, P::erfc).ulps(4.0, 16.0).only_prescribed(|x| x[0].is_infinite()),
        one("tgamma", libm::tgamma, P::tgamma).ulps(4.0, 16.0),
        lgamma("lgamma"),
    ]
}

#[rustfmt::skip]
fn powers() -> Vec<RealFunction> {
    let powr = |x: P, y| if x.is_sign_negative() { P::NAN } else { x.pow(y) };
    vec![
        one("exp", libm::exp, P::exp).ulps(2.0, 3.0),
        one("exp2", libm::exp2, |x| P::from(2.0).pow(x)).ulps(2.0, 3.0),
        one("exp10", libm::exp10, |x| P::from(10.0).pow(x)).ulps(2.0, 3.0)
            .only_prescribed(|x| x[0].is_infinite()),
        one("expm1", libm::expm1, P::expm1).ulps(2.0, 3.0),
        one("log", libm::log, P::log).ulps(2.0, 3.0).also_prescribed(is_one),
        one("log2", libm::log2, P::log2).ulps(2.0, 3.0).also_prescribed(is_one),
        one("log10", libm::log10, P::log10).ulps(2.0, 3.0).also_prescribed(is_one),
        one("log1p", libm::log1p, P::log1p).ulps(2.0, 2.0),
        one("sqrt", f64::sqrt, P::sqrt).bounds([Ulps(1.5), Ulps(3.0), Rounded]),
        one("rsqrt", |x| 1.0 / x.sqrt(), |x| P::from(1.0) / x.sqrt()).ulps(1.0, 2.0)
            .never_prescribed(),
        one("cbrt", libm::cbrt, P::cbrt).ulps(2.0, 2.0),
        two("hypot", libm::hypot, P::hypot).ulps(2.0, 4.0).also_prescribed(|x| x.contains(&0.0)),
        two("pow", libm::pow, P::pow).ulps(4.0, 16.0).also_prescribed(is_one),
        two("pown", libm::pow, P::pow).ulps(4.0, 16.0).taking(&[Same, Int])
            .only_prescribed(|x| x.contains(&0.0)),
        two("powr", doubles::powr, powr).ulps(4.0, 16.0)
            .only_prescribed(|x| x.contains(&0.0) || is_one(x)),
        two("rootn", doubles::rootn, P::rootn).ulps(4.0, 16.0).taking(&[Same, Int])
            .only_prescribed(|x| x.contains(&0.0)),
    ]
}

#[rustfmt::skip]
fn exact() -> Vec<RealFunction> {
    let precise_logb = |x: P| x.binade().map_or(P::NAN, |binade| f64::from(binade).into());
    vec![
        one("fabs", f64::abs, P::abs),
        both!(two, "copysign", generic::copysign),
        floor(),
        one("ceil", f64::ceil, |x| -(-x).floor()),
        trunc(),
        one("round", f64::round, generic::round),
        one("rint", f64::round_ties_even, |x| x - x.remainder(1.0.into())),
        both!(two, "fmax", generic::fmax).taking(&[Same, SameOrScalar]).loose_zero_if(mix_zeros),
        both!(two, "fmin", generic::fmin).taking(&[Same, SameOrScalar]).loose_zero_if(mix_zeros),
        both!(two, "maxmag", generic::maxmag).loose_zero_if(mix_zeros),
        both!(two, "minmag", generic::minmag).loose_zero_if(mix_zeros),
        both!(two, "fdim", generic::fdim).rounded(),
        two("fmod", libm::fmod, P::fmod),
        two("remainder", libm::remainder, P::remainder),
        three("fma", libm::fma, P::fma).rounded().for_type(doubles::fma_in),
        both!(three, "mad", generic::mad).unlimited().never_prescribed(),
        two("ldexp", |x, n| libm::scalbn(x, n as i32), |x, n| x.scaled(n.nearest() as i32))
            .rounded().taking(&[Same, IntOrScalar]),
        one("logb", doubles::logb, precise_logb).loose_zero_if(|_| true),
        // A driver has its own constants for a zero and a NaN.
        one("ilogb", doubles::logb, precise_logb).giving(Int)
            .for_type(|_, x| doubles::logb(x[0]).min(i32::MAX.into()))
            .defined_if(|x| x[0].abs() > 0.0),
        two("nextafter", libm::nextafter, |_, _| P::NAN).for_type(doubles::nextafter_in)
            .loose_zero_if(|x| x[0] != 0.0),
        one("nan", |_| f64::NAN, |_| P::NAN).taking(&[Unsigned]),
    ]
}

#[rustfmt::skip]
fn with_pointer() -> Vec<RealFunction> {
    vec![
        one("sincos", libm::sin, P::sin).ulps(2.0, 4.0)
            .storing(one("cos", libm::cos, P::cos).ulps(2.0, 4.0)),
        both!(one, "modf", generic::fraction).storing(trunc()),
        both!(one, "fract", |x| generic::fract(x, doubles::below_one(Double))).rounded()
            .for_type(doubles::fract_in).loose_zero_if(|x| x[0] < 0.0 && x[0].is_finite())
            .storing(floor()),
        one("frexp", |x| libm::frexp(x).0, |x| x.scaled(x.binade().map_or(0, |top| -top - 1)))
            .storing(one("frexp", |x| libm::frexp(x).1.into(), |_| P::NAN).giving(Int)),
        // The conformance suite does not read the quotient beside a NaN.
        two("remquo", libm::remainder, P::remainder)
            .storing(two("remquo", doubles::low_quotient, |_, _| P::NAN).giving(Int)
                .defined_if(|x| !libm::remainder(x[0], x[1]).is_nan())),
        // At the poles the specification asks for a sign of 0, which the suite does not check.
        lgamma("lgamma_r")
            .storing(one("lgamma_r", |x| libm::lgamma_r(x).1.into(), |_| P::NAN).giving(Int)
                .defined_if(|x| x[0].is_finite() && !is_pole(x[0]))),
    ]
}

#[rustfmt::skip]
fn common() -> Vec<RealFunction> {
    let are_finite = |x: &[f64]| x.iter().all(|x| x.is_finite());
    vec![
        both!(two, "max", generic::fmax).taking(&[Same, SameOrScalar])
            .defined_if(are_finite).loose_zero_if(mix_zeros),
        both!(two, "min", generic::fmin).taking(&[Same, SameOrScalar])
            .defined_if(are_finite).loose_zero_if(mix_zeros),
        both!(three, "clamp", generic::clamp).taking(&[Same, SameOrScalar, SameOrScalar])
            .defined_if(|x| x[1] <= x[2]).loose_zero_if(mix_zeros),
        one("degrees", f64::to_degrees, |x| x * 180.0.into() / P::pi()).ulps(2.0, 2.0)
            .never_prescribed(),
        one("radians", f64::to_radians, |x| x * P::pi() / 180.0.into()).ulps(2.0, 2.0)
            .never_prescribed(),
        both!(three, "mix", generic::mix).taking(&[Same, Same, SameOrScalar])
            .bounds([Unlimited, Absolute(1e-3), Unlimited]).never_prescribed()
            .defined_if(|x| (0.0..=1.0).contains(&x[2])),
        both!(two, "step", generic::step).taking(&[SameOrScalar, Same]).loose_zero_if(|_| true),
        both!(three, "smoothstep", generic::smoothstep).taking(&[SameOrScalar, SameOrScalar, Same])
            .bounds([Unlimited, Absolute(1e-5), Unlimited]).never_prescribed()
            .defined_if(|x| x[0] < x[1] && !x[2].is_nan()),
        both!(one, "sign", generic::sign).loose_zero_if(|x| x[0].is_nan()),
    ]
}

#[rustfmt::skip]
fn relational() -> Vec<RealFunction> {
    use generic::Number;
    let rows = [
        both!(two, "isequal", |x, y| truth(x == y)),
        both!(two, "isnotequal", |x, y| truth(x != y)),
        both!(two, "isgreater", |x, y| truth(x > y)),
        both!(two, "isgreaterequal", |x, y| truth(x >= y)),
        both!(two, "isless", |x, y| truth(x < y)),
        both!(two, "islessequal", |x, y| truth(x <= y)),
        both!(two, "islessgreater", |x, y| truth(x.partial_cmp(&y).is_some_and(|it| it.is_ne()))),
        both!(two, "isordered", |x, y| truth(x.partial_cmp(&y).is_some())),
        both!(two, "isunordered", |x, y| truth(x.partial_cmp(&y).is_none())),
        both!(one, "isfinite", |x| truth(x.is_finite())),
        both!(one, "isinf", |x| truth(x.stand_in().is_infinite())),
        both!(one, "isnan", |x| truth(x.is_nan())),
        one("isnormal", |x| truth(x.is_normal()), |_| P::NAN).for_type(doubles::isnormal_in),
        both!(one, "signbit", |x| truth(x.is_sign_negative())),
    ];
    rows.map(|row| row.giving(Truth)).to_vec()
}

fn operators() -> Vec<RealFunction> {
    vec![
        both!(two, "+", |x, y| x + y).rounded(),
        both!(two, "-", |x, y| x - y).rounded(),
        both!(two, "*", |x, y| x * y).rounded(),
        divide("/").bounds([Ulps(1.0), Ulps(2.5), Rounded]),
    ]
}

/// The `half_` and `native_` functions, from the rows of their plain forms.
fn coarse(table: &[RealFunction]) -> Vec<RealFunction> {
    macro_rules! names {
        ($($name:literal)*) => { [$(($name, concat!("half_", $name), concat!("native_", $name))),*] };
    }
    let recip = one("recip", f64::recip, |x| P::from(1.0) / x).never_prescribed();
    let own = [divide("divide"), recip];
    let mut rows = Vec::new();
    for (name, half, native) in names!("cos" "divide" "exp" "exp2" "exp10" "log" "log2" "log10"
        "powr" "recip" "rsqrt" "sin" "sqrt" "tan")
    {
        let plain = table.iter().chain(&own).find(|row| row.name == name);
        let plain = plain.expect("each coarse function has a plain form");
        let mut coarse = plain.coarse(half, Chapter::Half, Ulps(8192.0));
        if matches!(name, "sin" | "cos" | "tan") {
            coarse = coarse.defined_if(|x| x[0].abs() <= 65536.0);
        }
        rows.extend([coarse, plain.coarse(native, Chapter::Native, Unlimited)]);
    }
    rows
}

fn floor() -> RealFunction {
    one("floor", f64::floor, P::floor)
}

fn trunc() -> RealFunction {
    one("trunc", f64::trunc, generic::trunc)
}

fn divide(name: &'static str) -> RealFunction {
    two(name, |x, y| x / y, |x, y| x / y).never_prescribed()
}

fn lgamma(name: &'static str) -> RealFunction {
    let row = one(name, libm::lgamma, P::lgamma).unlimited();
    row.also_prescribed(|x| x[0] == 1.0 || x[0] == 2.0 || is_pole(x[0]))
}

/// Whether the gamma function has a pole there.
fn is_pole(x: f64) -> bool {
    x <= 0.0 && is_whole(x)
}

fn is_one(arguments: &[f64]) -> bool {
    arguments[0] == 1.0
}

/// Whether zeros of both signs are among the arguments.
fn mix_zeros(arguments: &[f64]) -> bool {
    let has = |zero: f64| arguments.iter().any(|x| x.to_bits() == zero.to_bits());
    has(0.0) && has(-0.0)
}
