//! The integer functions and the conversions, at the edges of their types.

use clc::Scalar::{self, *};
use kernlit_builtins::{Conversion, IntegerFunction};

#[test]
fn integer_functions_hold_at_the_edges() {
    let (most, least) = (i128::from(u64::MAX), i128::from(i64::MIN));
    let rows: &[(&str, Scalar, &[i128], Option<i128>)] = &[
        ("abs", Char, &[-128], Some(128)),
        ("abs_diff", Long, &[least, -least - 1], Some(most)),
        ("hadd", Char, &[-1, -2], Some(-2)),
        ("rhadd", ULong, &[most, most], Some(most)),
        ("clz", Short, &[0], Some(16)),
        ("clz", Char, &[-1], Some(0)),
        ("ctz", UChar, &[0], Some(8)),
        ("popcount", Short, &[-1], Some(16)),
        ("mul_hi", ULong, &[most, most], Some(most - 1)),
        ("mul_hi", Long, &[least, 1], Some(-1)),
        ("mad_hi", UChar, &[255, 255, 3], Some(1)),
        ("mad_sat", ULong, &[most, most, most], Some(most)),
        ("mad_sat", Char, &[-16, 9, 100], Some(-44)),
        ("rotate", Char, &[1, -1], Some(-128)),
        ("rotate", ULong, &[most - 1, 127], Some(most >> 1)),
        ("upsample", Char, &[-1, 2], Some(-254)),
        ("mul24", Int, &[-(1 << 23), 2], Some(-(1 << 24))),
        ("mul24", Int, &[1 << 23, 2], None),
        ("clamp", Int, &[0, 2, 1], None),
    ];
    for (name, scalar, arguments, expected) in rows {
        let result = IntegerFunction::named(name)
            .unwrap()
            .apply(*scalar, arguments);
        assert_eq!(result, *expected, "{name}{arguments:?}");
    }
}

fn conversion(name: &str) -> Conversion {
    Conversion::named(&format!("convert_{name}")).unwrap().0
}

#[test]
fn reals_round_and_saturate() {
    for (name, value, expected) in [
        ("int_sat", f64::NAN, Some(0)),
        ("int", f64::NAN, None),
        ("uint", -0.5, Some(0)),
        ("uint_rtn", -0.5, None),
        ("char_rte", 126.5, Some(126)),
        ("ulong_sat", f64::INFINITY, Some(u64::MAX)),
        ("half_rtz", 1e9, Some(0x7bff)),
        ("half_rtp", 65504.1, Some(0x7c00)),
        ("half_rtp", -1e9, Some(0xfbff)),
        ("half_rtz", f64::INFINITY, Some(0x7c00)),
        ("float_rtn", -1e-300, Some(0x8000_0001)),
        ("float_rtp", -1e-300, Some(0x8000_0000)),
    ] {
        assert_eq!(conversion(name).of_real(value), expected, "{name}({value})");
    }
}

#[test]
fn integers_round_and_wrap_only_to_unsigned_types() {
    for (name, from, bits, expected) in [
        ("float_rtz", ULong, u64::MAX, Some(0x5f7f_ffff)),
        ("float", ULong, (1 << 63) + (1 << 39) + 1, Some(0x5f00_0001)),
        ("half_rtn", Int, 70000, Some(0x7bff)),
        ("uchar", Int, 0xffff_ffff, Some(255)),
        ("uchar_sat", Int, 0xffff_ffff, Some(0)),
        ("char", Int, 128, None),
    ] {
        assert_eq!(
            conversion(name).apply(from, bits),
            expected,
            "{name}({bits})"
        );
    }
}

#[test]
fn each_conversion_is_found_by_its_name_and_no_other() {
    for conversion in Conversion::all() {
        assert_eq!(
            Conversion::named(&conversion.name(3)),
            Some((conversion, 3))
        );
    }
    for name in [
        "convert_float_sat",
        "convert_int5",
        "convert_int_rte_sat",
        "convert_",
    ] {
        assert_eq!(Conversion::named(name), None);
    }
}
