mod specification;
mod too_wide;

use super::tolerance::accepts;
use super::*;
use crate::worker::values::array::Layout;
use kernlit_parser::{Contents, Data, Scalar, Span, Tolerance, Type};
use num_bigint::{BigInt, BigUint};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use std::sync::Arc;

const FLOATS: [Scalar; 3] = [Scalar::Half, Scalar::Float, Scalar::Double];
/// Every double is a whole number of 2^-1074.
const SCALE: usize = 1074;

/// A finite double times 2^1074, exactly.
fn exactly(value: f64) -> BigInt {
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() % (1 << 52));
    let magnitude = if exponent == 0 {
        BigInt::from(fraction)
    } else {
        BigInt::from(fraction + (1 << 52)) << (exponent - 1)
    };
    if value < 0.0 { -magnitude } else { magnitude }
}

/// The rule of the format, in arithmetic that never rounds.
fn should_accept(
    tolerance: Tolerance,
    scalar: Scalar,
    expected_bits: u64,
    actual_bits: u64,
) -> bool {
    let [expected, actual] = [expected_bits, actual_bits].map(|bits| scalar.real(bits));
    match tolerance {
        Tolerance::Exact => return expected_bits == actual_bits,
        Tolerance::SpecUlp(bound) if scalar.is_float() => {
            return specification::is_within(bound, scalar, expected, actual);
        }
        Tolerance::SpecUlp(_) => return expected_bits == actual_bits,
        Tolerance::Ulp { bound, .. }
            if scalar.is_float() && bound >= 2f64.powi(scalar.precision() as i32) =>
        {
            return true;
        }
        _ if !expected.is_finite() || !actual.is_finite() => {
            return expected == actual || (expected.is_nan() && actual.is_nan());
        }
        _ => {}
    }
    let value = |bits| {
        if scalar.is_float() {
            exactly(scalar.real(bits))
        } else {
            BigInt::from(scalar.integer(bits)) << SCALE
        }
    };
    let (size, apart) = (
        value(expected_bits).magnitude().clone(),
        (value(expected_bits) - value(actual_bits))
            .magnitude()
            .clone(),
    );
    let exact = |bound: f64| exactly(bound).magnitude().clone();
    match tolerance {
        Tolerance::Relative(share) => apart << SCALE <= exact(share) * size,
        Tolerance::Absolute { whole, .. } | Tolerance::Ulp { whole, .. } if !scalar.is_float() => {
            apart <= BigUint::from(whole) << SCALE
        }
        Tolerance::Absolute { bound, .. } => {
            let as_literal = scalar.real(scalar.bits_of_real(bound));
            apart <= exact(bound) || (as_literal.is_finite() && apart <= exact(as_literal))
        }
        Tolerance::Ulp { bound, .. } => {
            let least = (SCALE as i64 + i64::from(scalar.min_exponent()) + 1) as u64;
            apart << SCALE
                <= exact(bound) << (size.bits().max(least) - u64::from(scalar.precision()))
        }
        Tolerance::Exact | Tolerance::SpecUlp(_) | Tolerance::Nmse(_) => unreachable!(),
    }
}

/// Any bits, but most often those at the ends of a type: zero, subnormals, the largest values,
/// infinities and NaNs.
fn awkward_bits(scalar: Scalar) -> impl Strategy<Value = u64> {
    let sign = 1 << (8 * scalar.size() - 1);
    let landmarks = if scalar.is_float() {
        vec![
            0,
            1 << (scalar.precision() - 1),
            scalar.bits_of_real(1.0),
            scalar.bits_of_real(f64::INFINITY),
        ]
    } else {
        vec![0, 1 << 53]
    };
    let near = (select(landmarks), -3..=3i64, select(vec![0, sign]))
        .prop_map(|(bits, step, sign)| bits.wrapping_add_signed(step) ^ sign);
    prop_oneof![near, any::<u64>()].prop_map(move |bits| bits & scalar.mask())
}

pub(super) fn pairs() -> impl Strategy<Value = (Scalar, u64, u64)> {
    prop_oneof![select(&FLOATS[..]), select(&Scalar::ALL[..])].prop_flat_map(|scalar| {
        let close = (awkward_bits(scalar), -4..=4i64).prop_map(move |(bits, step)| {
            (scalar, bits, bits.wrapping_add_signed(step) & scalar.mask())
        });
        prop_oneof![
            close,
            (Just(scalar), awkward_bits(scalar), awkward_bits(scalar))
        ]
    })
}

pub(super) fn tolerances() -> impl Strategy<Value = Tolerance> {
    let round = select(vec![
        0.0,
        5e-324,
        1e-7,
        0.1,
        0.5,
        1.0,
        1.5,
        2.0,
        3.0,
        2047.0,
        2048.0,
        16_777_216.0,
        9_007_199_254_740_992.0,
        1e19,
        f64::MAX,
    ]);
    let bounds = prop_oneof![
        round,
        (-1074..1000).prop_map(|exponent| 2f64.powi(exponent))
    ];
    (bounds, 0..9).prop_map(|(bound, kind)| match kind {
        0 | 1 => Tolerance::Absolute {
            bound,
            whole: bound as u64,
        },
        2 | 3 => Tolerance::Ulp {
            bound,
            whole: bound as u64,
        },
        4 | 5 => Tolerance::Relative(bound.min(1e19)),
        6 | 7 => Tolerance::SpecUlp(bound),
        _ => Tolerance::Exact,
    })
}

pub(super) fn array(scalar: Scalar, values: &[u64]) -> Array {
    let mut array = Array::zeros(
        Layout::new(&Type::Vector { scalar, width: 1 }),
        values.len(),
    );
    array.fill(|index, _| values[index]);
    array
}

pub(super) fn expecting(
    expected: Array,
    tolerances: Vec<Tolerance>,
    unordered: bool,
) -> Expectation {
    let contents = Contents {
        unordered,
        ..within(tolerances)
    };
    Expectation::new(expected.into(), &contents)
}

fn within(tolerances: Vec<Tolerance>) -> Contents {
    Contents {
        tolerances,
        ..Contents::new(Data::Unchanged, Span::default())
    }
}

fn can_be_paired(expected: &[u64], actual: &[u64], fits: &dyn Fn(u64, u64) -> bool) -> bool {
    let Some((&first, rest)) = expected.split_first() else {
        return true;
    };
    (0..actual.len()).any(|at| {
        fits(first, actual[at])
            && can_be_paired(rest, &[&actual[..at], &actual[at + 1..]].concat(), fits)
    })
}

pub(super) fn seeded(cases: u32, seed: u64) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(20_000, 1))]

    #[test]
    fn comparison_agrees_with_exact_arithmetic(
        (scalar, expected, actual) in pairs(),
        tolerance in tolerances(),
    ) {
        let wanted = should_accept(tolerance, scalar, expected, actual);
        prop_assert_eq!(accepts(&[tolerance], scalar, expected, actual), wanted);
        let none = Tolerance::Absolute { bound: 0.0, whole: 0 };
        let wanted = should_accept(none, scalar, expected, actual);
        prop_assert_eq!(accepts(&[], scalar, expected, actual), wanted);
    }
}

proptest! {
    #![proptest_config(seeded(3000, 2))]

    #[test]
    fn any_order_finds_a_pairing_whenever_there_is_one(
        values in prop::collection::vec((1..14u64, 1..14u64), 1..6),
        share in select(vec![0.0, 0.3, 1.5]),
    ) {
        let (expected, actual): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let tolerances = if share == 0.0 { vec![] } else { vec![Tolerance::Relative(share)] };
        let fits = |wanted, got| accepts(&tolerances, Scalar::Int, wanted, got);
        let exists = can_be_paired(&expected, &actual, &fits);
        let expectation = expecting(array(Scalar::Int, &expected), tolerances, true);
        let comparison = compare(&expectation, &array(Scalar::Int, &actual), &Unwritten::default());
        prop_assert_eq!(comparison.wrong == 0, exists);
    }
}
