//! Checks the exact evaluator against known values, and the shortcut against the exact evaluator.

use super::*;
use crate::worker::values::array::Array;
use kernlit_parser::{Field, Scalar, Span, StructType, Type, parse_global_size};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// `n` is 5, `half_one` is 0.5, and `x` holds the `int3`s 0 1 2 and 3 4 5.
/// `s` is two structs of a `long` and a `float`, and any other array is two `int4`s.
struct Sample;

impl Names for Sample {
    type Error = Diagnostic;

    fn value(&self, name: &str, span: Span) -> Result<Value, Diagnostic> {
        match name {
            "n" => Ok(Value::Integer(5)),
            "half_one" => Ok(Value::Real(0.5)),
            _ => Err(Diagnostic::new(span, "unknown")),
        }
    }

    fn definition(&self, _: &str) -> Option<&Expr> {
        None
    }

    fn is_parameter(&self, _: &str) -> bool {
        false
    }

    fn readable(&self, read: &kernlit_parser::Read, _: Span) -> Result<Readable, Diagnostic> {
        let width = if read.name == "x" { 3 } else { 4 };
        let mut array = Array::zeros(vector_layout(Scalar::Int, width), 2);
        array.fill(|index, _| index as u64);
        if read.name == "s" {
            array = events();
        }
        Ok(Readable {
            layout: array.layout.clone(),
            length: 2,
            pixels: None,
            held: Held::Now(array.into()),
        })
    }
}

/// It is odd, and has more bits than a double holds.
const LARGE: i128 = (1 << 60) + 1;

/// Twice `{ LARGE, 2.5 }`.
fn events() -> Array {
    let field = |name, scalar, offset| {
        Field::new(name, Type::Vector { scalar, width: 1 }, Vec::new(), offset)
    };
    let fields = vec![
        field("time", Scalar::Long, 0),
        field("value", Scalar::Float, 8),
    ];
    let event = StructType::with_layout("event", 16, 8, fields).unwrap();
    let mut array = Array::zeros(Layout::new(&Type::Struct(event.into())), 2);
    array.fill(|index, scalar| [Value::Integer(LARGE), Value::Real(2.5)][index % 2].bits(scalar));
    array
}

fn vector_layout(scalar: Scalar, width: usize) -> Layout {
    Layout::new(&Type::Vector { scalar, width })
}

/// The value, or else the fault's message and the text that it points at.
fn value_of(text: &str) -> Result<Value, String> {
    let text = format!("({text})");
    let sizes = parse_global_size(&text).unwrap();
    evaluate(&sizes.along[0], &Sample)
        .map_err(|fault| format!("{}: {fault}", &text[fault.span.range()]))
}

#[test]
fn integers_follow_c_and_are_exact() {
    let cases = [
        ("1 + 2 * 3 - 4", 3),
        ("-7 / 2", -3),
        ("-7 % 2", -1),
        ("1 << 100 >> 98", 4),
        ("-8 >> 1", -4),
        ("1 | 2 ^ 7 & 5", 7),
        ("1 < 2 == 1", 1),
        ("~n + !n", -6),
        ("0xffffffffffffffff * 3 / 3", u64::MAX.into()),
        ("-3 * -4", 12),
        ("0 ? 1 / 0 : n > 4 ? 8 : 9", 8),
        ("0 && 1 / 0 || 2", 1),
        ("(uchar)300 + (char)200 + (int)-2.9", -14),
        ("min(n, 3) + max(-1, abs(-4))", 7),
        ("round_up(10, 4) + round_up(8, 4) + round_up(-5, 4)", 16),
        ("next_prime(7) + next_prime(-3)", 13),
        ("next_prime(3215031750)", 3_215_031_767),
        ("x[3] + x[floor(5.5)]", 8),
        ("sum(k, 0, n, sum(j, 0, k, j))", 10),
        ("sum(n, 2, 0, 1 / 0)", 0),
        ("min_of(k, 1, 6, x[k]) + max_of(k, 0, 3, -k)", 1),
        ("all_of(k, 0, 6, x[k] == k) + any_of(k, 0, 6, x[k] > 5)", 1),
        ("all_of(k, 0, 0, 0) - any_of(k, 0, 0, 1)", 1),
        ("sum(a, 0, 3, sum(b, 0, 3, max_of(c, 0, a + 1, c) + b))", 18),
        ("x[1].y + x[1][2] + x[0].s2", 11),
        ("clamp(n, 0, 3) + sign(-n) + popcount(0xf0f) + rint(7)", 17),
        ("as_uint(1.0)", 0x3f80_0000),
        ("as_short(-2.0)", -0x4000),
        ("as_uchar(-1)", 255),
        ("lround(-2.5) + lrint(2.5) + ilogb(0.125)", -4),
        ("isnan(nan) + isinf(-inf) + isfinite(pi) + signbit(-0.0)", 4),
        ("isnan(max_of(k, 0, 3, k == 1 ? nan : 1.0))", 1),
    ];
    for (text, value) in cases {
        assert_eq!(value_of(text), Ok(Value::Integer(value)), "{text}");
    }
}

#[test]
fn an_integer_function_takes_its_type_from_its_arguments() {
    for (text, value) in [
        ("clz(x[1]) + clz((uchar)1) + clz(1ul)", 31 + 7 + 63),
        (
            "clz((uchar)1 + 1) + clz(min((uchar)1, 2)) + clz(-(char)-1)",
            30 + 7 + 31,
        ),
        (
            "add_sat((uchar)200, 100) + sub_sat((char)-100, n * 20)",
            255 - 128,
        ),
        ("mul_hi(0x80000000u, 6) + mul_hi(-1, x[1])", 2),
        ("rotate((ushort)0x8001, n - 4) + ctz((short)0)", 3 + 16),
        (
            "clz(upsample((uchar)1, 2)) + upsample((char)-1, (uchar)255)",
            6,
        ),
        ("clz((uint)0 - 1) + add_sat(abs((char)-128), 100)", 228),
        ("hadd(x[3], 4) + rhadd(x[3], 4) + abs_diff(x[3], 5)", 9),
        (
            "bitselect(0xf0u, 0x0f, 0x3c) + mad24(x[2], 3, 4)",
            0xcc + 10,
        ),
        ("clz(s[1].time) + clz(s[n - 5])", 6),
        (
            "convert_uchar_sat(300.5) + convert_int_rtn(-0.5) + convert_int_sat(nan)",
            254,
        ),
        ("clz(convert_short_rte(2.5)) + convert_uchar(-1)", 14 + 255),
        (
            "convert_float_rtp(16777217) - convert_float_rtz(16777217) == 2",
            1,
        ),
        (
            "sinpi(0.5) + pown(-2, 3) + rootn(-27, 3) + step(1, 2) == -9",
            1,
        ),
        (
            "maxmag(-3, 2) + smoothstep(0, 2, 1) + isless(1, 2) == -1.5",
            1,
        ),
    ] {
        assert_eq!(value_of(text), Ok(Value::Integer(value)), "{text}");
    }
    for (text, words) in [
        ("1 + clz(n)", "clz(n): `clz` needs the type of its argument"),
        ("clz(x[0] + n)", "needs the type"),
        ("clz(1.5)", "takes integers"),
        (
            "hadd(x[0], 1u)",
            "takes one type, but is given int and uint",
        ),
        ("mul24(1l, 2)", "`mul24` takes no long"),
        ("add_sat((uchar)1, 256)", "is given 256, which is no uchar"),
        (
            "mul24(1 << 23, x[1])",
            "not define `mul24(8388608, 1)` for int",
        ),
        ("mad24(x[1], 1, 2147483647)", "does not define"),
        (
            "smoothstep(1, 1, 0)",
            "not define `smoothstep(1.0, 1.0, 0.0)`",
        ),
        ("pown(2, 0.5)", "does not define"),
        ("convert_uchar_rtp(255.5)", "255.5 does not fit in uchar"),
    ] {
        let fault = value_of(text).unwrap_err();
        assert!(fault.contains(words), "{text}: {fault}");
    }
}

#[test]
fn a_precise_formula_rounds_late_but_decides_as_doubles_do() {
    for (text, value) in [
        ("1.0 / 3", "0.3333333333333333333333333"),
        ("7 / 2 + sqrt(2)", "4.414213562373095048801689"),
        ("-pi", "-3.141592653589793238462643"),
        ("0.10000000000000000000001 * 10", "1.0000000000000000000001"),
        (
            "sum(k, 1, 4, 1.0 / max_of(j, 0, k, j + 1.0))",
            "1.833333333333333333333333",
        ),
        (
            "s[n - 4] / 3 + s[n - 5] / 2 % 2",
            "0.8333333333333333333333333",
        ),
        ("(double)(1.0 / 3)", "0.3333333333333333148296163"),
        (
            "floor(10 * 0.7) + x[10 * 0.1] + (10 * 0.7 < 7 ? 1.0 : 0)",
            "8.0",
        ),
    ] {
        let sizes = parse_global_size(&format!("({text})")).unwrap();
        let formula = PreciseFormula::new(&sizes.along[0], &Sample, None).unwrap();
        let got = formula.values(0..1).next().unwrap();
        assert_eq!(got.to_string(), value, "{text}");
    }
}

#[test]
fn anything_with_a_float_is_a_double() {
    let cases = [
        ("7 / 2.0", 3.5),
        ("1 ? 1 : half_one", 1.0),
        ("pow(2, 10) + sqrt(9)", 1027.0),
        ("ceil(-1.5)", -1.0),
        ("(float)0.1", 0.1f32.into()),
        ("sum(k, 0, 4, k * half_one)", 3.0),
        ("as_float(0xc0000000) + as_half(0x3c00)", -1.0),
        ("fma(2, 3, 4) + mix(2, 4, 0.25) + clamp(7.5, 0, 1)", 13.5),
        ("fmod(7, 4) * 10 + remainder(7, 4)", 29.0),
        ("round(2.5) * 10 + rint(2.5) + trunc(-0.9)", 32.0),
        ("ldexp(3, 4) + logb(48) + fdim(1, 2) + hypot(3, 4)", 58.0),
        ("exp(0) + log(1) + sin(0) + cos(0)", 2.0),
    ];
    for (text, value) in cases {
        assert_eq!(value_of(text), Ok(Value::Real(value)), "{text}");
    }
}

#[test]
fn a_field_keeps_its_type_whatever_gives_its_index() {
    use Value::{Integer, Real};
    // With `n`, the compiler cannot tell which field is read.
    let (long, float) = ("s[n - 5]", "s[n - 4]");
    for (text, value) in [
        ("L", Integer(LARGE)),
        ("F", Real(2.5)),
        ("-L + 2 * L - (L - L)", Integer(LARGE)),
        ("L % 4 + (L & 3) + ~L", Integer(1 - LARGE)),
        ("F * 2 + F / (L - (L - 2))", Real(6.25)),
        ("(L == L - 1) + (F > 2) + !F + (F && L)", Integer(2)),
        ("max(L, 0) + abs(L) - clamp(L, 0, L + 1)", Integer(LARGE)),
        ("floor(F) + sqrt(L - L)", Real(2.0)),
        ("(uchar)L + (int)F + popcount(L)", Integer(5)),
        ("as_uint(F)", Integer(0x4020_0000)),
        ("n ? L : 0.5", Integer(LARGE)),
        ("sum(k, 0, 2, s[2 * k])", Integer(2 * LARGE)),
        ("max_of(k, 0, 2, s[2 * k] + k)", Integer(LARGE + 1)),
        ("min_of(k, 0, 4, s[k])", Real(2.5)),
        (
            "all_of(k, 0, 2, s[2 * k] == 0x1000000000000001)",
            Integer(1),
        ),
    ] {
        let text = text.replace('L', long).replace('F', float);
        assert_eq!(value_of(&text), Ok(value), "{text}");
    }
    let fault = value_of(&format!("{float} & 1")).unwrap_err();
    assert!(fault.contains("this operator takes integers"), "{fault}");
}

#[test]
fn a_nan_keeps_its_payload() {
    for (text, bits) in [
        ("as_uint(as_float(0x7f800001))", 0x7f80_0001),
        ("as_uint((float)as_float(0xffc12345))", 0xffc1_2345),
        ("as_ushort(as_half(0x7c01))", 0x7c01),
        ("as_ushort(as_double(0x7ff0000000000001))", 0x7e00),
    ] {
        assert_eq!(value_of(text), Ok(Value::Integer(bits)), "{text}");
    }
}

#[test]
fn each_function_of_c_gives_its_known_value() {
    for (text, wanted) in [
        (
            "tan(pi / 4) + asin(1) / pi + acos(0) / pi + atan(1) / pi",
            2.25,
        ),
        ("atan2(1, -1) / pi", 0.75),
        (
            "sinh(log(2)) + 10 * cosh(log(2)) + 100 * tanh(log(2))",
            73.25,
        ),
        ("exp(asinh(0.75)) + exp(acosh(1.25)) + exp(atanh(0.6))", 6.0),
        ("exp2(3) + exp10(2) + expm1(log(3))", 110.0),
        ("log2(8) + 10 * log10(100) + exp(log1p(4))", 28.0),
        ("cbrt(-27) + rsqrt(4) + copysign(2, -1) + fabs(-8)", 3.5),
        ("erf(1)", 0.842_700_792_949_714_9),
        ("erfc(1)", 0.157_299_207_050_285_1),
        ("tgamma(5) + exp(lgamma(4))", 30.0),
        (
            "fmin(1, nan) + fmax(2, 3) + (nextafter(1, 2) - 1) * exp2(52)",
            5.0,
        ),
    ] {
        let found = value_of(text).unwrap().real();
        assert!((found - wanted).abs() < 1e-12, "{text} is {found}");
    }
}

#[test]
fn a_fault_points_at_its_place() {
    let cases = [
        ("2 + 1 / 0", "1 / 0: division by zero"),
        ("n % 0", "n % 0: division by zero"),
        ("1 / 0.0", "1 / 0.0: division by zero"),
        (
            "1 + x[6]",
            "x[6]: index 6 is out of range: `x` has 6 values",
        ),
        ("x[-1]", "x[-1]: index -1"),
        (
            "x[0x7fffffffffffffff]",
            "x[0x7fffffffffffffff]: index 9223372036854775807",
        ),
        ("x[0.5]", "0.5: this must be a whole number"),
        ("1 << 127", "1 << 127: overflow"),
        ("1 << -1", "1 << -1: overflow"),
        ("pow(2, 70) > 0 && (int)3e9", "(int)3e9: overflow"),
        (
            "0x7fffffffffffffffffffffffffffffff + 1",
            "0x7fffffffffffffffffffffffffffffff + 1: overflow",
        ),
        ("1.5 % 2", "1.5 % 2: this operator takes integers"),
        ("1 + i", "i: unknown"),
        (
            "x[0][3]",
            "x[0][3]: index 3 is out of range: its type is int3",
        ),
        (
            "x[2].x",
            "x[2].x: index 2 is out of range: `x` has 2 elements",
        ),
        ("x[0].w", "w: int3 has no field `w`"),
        ("x[0, 1]", "x[0, 1]: `x` is no image"),
        (
            "min_of(k, 3, 3, k)",
            "min_of(k, 3, 3, k): this range is empty",
        ),
        ("all_of(k, 0, 2, 0.5)", "0.5: this is a float"),
        ("popcount(-1)", "popcount(-1): a negative number"),
        ("1 ? _ : 2", "_: `_` can only be"),
    ];
    for (text, start) in cases {
        let fault = value_of(text).unwrap_err();
        assert!(fault.starts_with(start), "{text}: {fault}");
    }
}

#[test]
fn primes_agree_with_trial_division() {
    for n in 0..3000u64 {
        assert_eq!(
            crate::common::primes::is_prime(n),
            n > 1 && (2..n).all(|divisor| n % divisor != 0),
            "{n}"
        );
    }
}

fn any_expression() -> impl Strategy<Value = String> {
    let leaves = [
        "i",
        "n",
        "half_one",
        "0",
        "-3",
        "7",
        "63",
        "2.5",
        "1e30",
        "0x7fffffffffffffff",
        "16777217",
        "3u",
        "0.1f",
        "nan",
        "y[i]",
    ];
    let operators = [
        "+", "-", "*", "/", "%", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&", "^", "|", "&&",
        "||",
    ];
    let leaf = select(leaves.to_vec()).prop_map(String::from);
    leaf.prop_recursive(3, 12, 3, move |inner| {
        let operator = select(operators.to_vec());
        let takes_two = select(vec!["min", "max", "pow", "round_up", "fmax", "fmod"]);
        let takes_one = select(vec![
            "-", "abs", "floor", "sqrt", "cos", "rint", "sign", "isnan", "fabs",
        ]);
        let any = || inner.clone();
        prop_oneof![
            4 => (any(), operator, any()).prop_map(|(a, op, b)| format!("({a} {op} {b})")),
            1 => (any(), any(), any()).prop_map(|(a, b, c)| format!("({a} ? {b} : {c})")),
            1 => (takes_two, any(), any()).prop_map(|(name, a, b)| format!("{name}({a}, {b})")),
            1 => (takes_one, any()).prop_map(|(name, a)| format!("{name}({a})")),
            1 => any().prop_map(|a| format!("y[{a}]")),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn blocks_give_what_the_exact_evaluator_gives(
        text in any_expression(),
        scalar in select(&Scalar::ALL[..]),
    ) {
        let sizes = parse_global_size(&format!("(1 ? {text} : 1)")).unwrap();
        let layout = vector_layout(scalar, 1);
        if let Ok(compiled) = Compiled::new(&sizes.along[0], &Sample, Some(Components::default())) {
            prop_assert_eq!(compiled.bits(0..5, &layout), compiled.exact_bits(0..5, &layout));
        }
    }
}
