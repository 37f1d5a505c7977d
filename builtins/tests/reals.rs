//! The references and the demands of the floating functions. The long values are mpmath's.

use clc::Scalar::{self, Double, Float, Half};
use kernlit_builtins::Demand::{Exactly, Near, Nothing, Zero};
use kernlit_builtins::{Bound, Demand, GeometricFunction, Precise, RealFunction};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn function(name: &str) -> &'static RealFunction {
    RealFunction::named(name).unwrap()
}

fn precise(name: &str, arguments: &[f64]) -> Precise {
    function(name).precise(&Vec::from_iter(arguments.iter().map(|&x| x.into())))
}

/// The text tells the zeros apart, and makes NaNs equal.
#[track_caller]
fn assert_demands(name: &str, scalar: Scalar, arguments: &[f64], expected: Demand) {
    let demand = function(name).demand(scalar, arguments);
    let [demand, expected] = [demand, expected].map(|it| format!("{it:?}"));
    assert_eq!(demand, expected, "{name}{arguments:?}");
}

#[test]
fn references_are_right_to_25_digits() {
    let rows: &[(&str, &[f64], &str)] = &[
        ("sin", &[1e300], "-0.8178819121159085970458853"),
        (
            "sin",
            &[1.0638745296653083e256],
            "-9.374331848509255222245166e-19",
        ),
        (
            "sinpi",
            &[0.9999999999999999],
            "3.487868498008631899479241e-16",
        ),
        ("exp", &[710.0], "2.233994766161711031253644e308"),
        ("expm1", &[1e-20], "9.999999999999999451582715e-21"),
        ("erf", &[0.5], "0.5204998778130465376827467"),
        ("erfc", &[2.9], "4.109787809945885799587684e-5"),
        ("erfc", &[3.0], "2.209049699858544137277613e-5"),
        ("erfc", &[26.0], "5.663192408856142846475728e-296"),
        ("tgamma", &[171.5], "9.483367566824799336253405e307"),
        ("tgamma", &[-2.5], "-0.9453087204829418812256893"),
        ("lgamma", &[-0.5], "1.265512123484645396488946"),
        ("rootn", &[-1e300, 7.0], "-7.196856730011520253269184e42"),
        (
            "pow",
            &[1.0000000000000002, 1e18],
            "2.708611108976671739370687e96",
        ),
        ("atan2", &[0.0, -1.0], "3.141592653589793238462643"),
    ];
    for (name, arguments, expected) in rows {
        assert_eq!(precise(name, arguments).to_string(), *expected, "{name}");
    }
}

#[test]
fn both_forms_of_each_function_agree() {
    let sizes = [0.0, INF, NAN, 1.0, 0.5, 2.0, 2.5, 3.0, 0.3, 1e-200, 1e200];
    let values = Vec::from_iter(sizes.into_iter().flat_map(|x| [x, -x]));
    let rows = RealFunction::all().iter();
    for row in rows.flat_map(|row| [Some(row), row.stored]).flatten() {
        // These round several times, so their doubles overflow or cancel.
        if matches!(row.name, "mad" | "mix" | "smoothstep") {
            continue;
        }
        for at in 0..values.len().pow(row.parameters.len().min(2) as u32) {
            let picks = [at, at / values.len(), at / 3];
            let arguments = picks.map(|pick| values[pick % values.len()]);
            let arguments = &arguments[..row.parameters.len()];
            let fast = row.fast.apply(arguments);
            let precise = row.precise(&Vec::from_iter(arguments.iter().map(|&x| x.into())));
            let slow = precise.nearest();
            let agree = fast.to_bits() == slow.to_bits()
                || (fast.is_nan() && slow.is_nan())
                || (fast / slow - 1.0).abs() < 1e-13;
            assert!(agree, "{}{arguments:?}: {fast} and {precise}", row.name);
        }
    }
}

#[test]
fn special_values_are_demanded_exactly() {
    let rows: &[(&str, &[f64], f64)] = &[
        ("sin", &[-0.0], -0.0),
        ("sinpi", &[-1e30], -0.0),
        ("cospi", &[-1.5], 0.0),
        ("tanpi", &[1.0], -0.0),
        ("tanpi", &[-1.0], 0.0),
        ("tanpi", &[-0.5], -INF),
        ("tanpi", &[2.5], INF),
        ("acosh", &[-1e10], NAN),
        ("atan2pi", &[-INF, -INF], -0.75),
        ("pow", &[1.0, NAN], 1.0),
        ("pown", &[-0.0, -3.0], -INF),
        ("powr", &[1.0, INF], NAN),
        ("powr", &[-0.0, 3.0], 0.0),
        ("rootn", &[-0.0, 3.0], -0.0),
        ("rootn", &[-0.0, -2.0], INF),
        ("rootn", &[2.0, 0.0], NAN),
        ("hypot", &[NAN, -INF], INF),
        ("lgamma", &[-2.0], INF),
        ("fract", &[-INF], -0.0),
        ("fract", &[-1e-30], 1.0f32.next_down().into()),
        ("ilogb", &[-INF], i32::MAX.into()),
        ("nextafter", &[-0.0, 1.0], f32::from_bits(1).into()),
        ("rint", &[-0.5], -0.0),
    ];
    for (name, arguments, expected) in rows {
        assert_demands(name, Float, arguments, Exactly(*expected));
    }
}

#[test]
fn what_is_left_to_the_driver_is_not_demanded() {
    assert_demands("acospi", Float, &[0.0], Near(0.5.into()));
    assert_demands("erfc", Float, &[0.0], Near(1.0.into()));
    assert_demands("atan", Double, &[INF], Near(Precise::pi().scaled(-1)));
    assert_demands("fmax", Float, &[-0.0, 0.0], Zero);
    assert_demands("max", Float, &[INF, 0.0], Nothing);
    assert_demands("ilogb", Float, &[0.0], Nothing);
    assert_demands("mad", Float, &[1.0, 0.0, 0.0], Nothing);
    assert_demands("lgamma", Float, &[3.0], Nothing);
    assert_demands("native_sin", Float, &[0.0], Nothing);
    assert_demands("half_sin", Float, &[1e6], Nothing);
}

#[test]
fn fma_rounds_once() {
    // The product is a tie between two floats, which the tiny addend breaks.
    let factor = 1.0 + 1.0 / 4096.0;
    let below = 1.0 + 1.0 / 2048.0;
    let above = f64::from((below as f32).next_up());
    assert_demands("fma", Float, &[factor, factor, 1e-44], Exactly(above));
    assert_demands("fma", Float, &[factor, factor, 0.0], Exactly(below));
}

#[test]
fn a_bound_depends_on_the_type_and_the_width() {
    assert_eq!(Bound::of("sqrt", Double, 1), Some(Bound::Rounded));
    assert_eq!(Bound::of("tan", Half, 1), Some(Bound::Ulps(2.5)));
    assert_eq!(Bound::of("length", Float, 4), Some(Bound::Ulps(4.75)));
    assert_eq!(Bound::of("barrier", Float, 1), None);
}

#[test]
fn geometry_neither_overflows_nor_loses_the_direction_of_an_infinity() {
    let apply = |name, a: &[f64]| {
        GeometricFunction::named(name)
            .unwrap()
            .apply(a, &[0.0, 1.0, 0.0])
    };
    assert_eq!(apply("length", &[0.0, 1e300])[0].nearest(), 1e300);
    assert_eq!(
        format!("{:?}", apply("normalize", &[-INF, -7.0])),
        "[-1.0, -0.0]"
    );
    assert_eq!(
        format!("{:?}", apply("cross", &[1.0, 0.0, 0.0])),
        "[0.0, 0.0, 1.0]"
    );
}

#[test]
fn precise_numbers_are_read_and_printed() {
    for (text, printed) in [
        ("0.1", "0.1"),
        ("-00120", "-120.0"),
        (".00012e0", "0.00012"),
        ("1.E+400", "1e400"),
        ("-0.0", "-0.0"),
        ("9.999999999999999999999999999", "10.0"),
        ("0x1.8p-1", "0.75"),
        ("1e99999999999999999999", "inf"),
        ("-0x1p-99999999999999999999", "-0.0"),
        (
            "0.333333333333333333333333333333333333333333333",
            "0.3333333333333333333333333",
        ),
    ] {
        assert_eq!(Precise::parse(text).unwrap().to_string(), printed);
    }
    for text in ["", ".", "1e", "0x", "1f", "--1", "1_0"] {
        assert!(Precise::parse(text).is_none(), "{text}");
    }
    let tenth = Precise::parse("0.1").unwrap();
    assert_eq!(tenth.split(), (0.1, -5.551115123125783e-18));
}
