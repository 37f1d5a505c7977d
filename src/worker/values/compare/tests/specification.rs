//! Checks `spec_ulp` and `ftz` against the specification's words, in arithmetic that never rounds.

use super::*;
use crate::common::model::Flushing;

/// The gap that the specification calls the ulp of `size`, which is not negative. It is found from
/// the type's own values: the two around `size`, or else the two that are nearest to it.
fn gap(scalar: Scalar, size: f64) -> BigInt {
    let largest = scalar.bits_of_real(f64::INFINITY) - 1;
    let mut above = scalar.bits_of_real(size).clamp(1, largest);
    if scalar.real(above) < size && above < largest {
        above += 1;
    }
    exactly(scalar.real(above)) - exactly(scalar.real(above - 1))
}

pub(super) fn is_within(bound: f64, scalar: Scalar, exact: f64, actual: f64) -> bool {
    if !exact.is_finite() || actual.is_nan() {
        return exact == actual || (exact.is_nan() && actual.is_nan());
    }
    let apart = if actual.is_finite() {
        BigInt::from((exactly(exact) - exactly(actual)).magnitude().clone())
    } else if exact != 0.0 && (exact < 0.0) == (actual < 0.0) {
        let after_largest = BigInt::from(1) << (SCALE as i32 + 2 - scalar.min_exponent());
        after_largest - exactly(exact.abs())
    } else {
        return false;
    };
    apart << SCALE <= exactly(bound) * gap(scalar, exact.abs())
}

/// An expectation of these values, on a device that may flush any denormal.
fn expecting_exactly(scalar: Scalar, values: &[f64], contents: &Contents) -> Expectation {
    let bits_in = |scalar: Scalar| -> Vec<u64> {
        values
            .iter()
            .map(|&value| scalar.bits_of_real(value))
            .collect()
    };
    let rounded = array(scalar, &bits_in(scalar));
    let mut expectation = Expectation::new(rounded.into(), contents);
    if contents.ftz {
        expectation = expectation.with_ftz(|_| Flushing::Allowed);
    }
    expectation.unrounded = Some(Arc::new(
        array(Scalar::Double, &bits_in(Scalar::Double)).into(),
    ));
    expectation
}

/// A type, a value that is mostly between two of its numbers, and the bits of a result.
fn unrounded_pairs() -> impl Strategy<Value = (Scalar, f64, u64)> {
    let parts = select(vec![0.0, 1e-9, 0.25, 0.49, 0.5, 0.75, 1.0, 2.5, 1e9]);
    let floats = pairs().prop_filter("floats only", |pair| pair.0.is_float());
    (floats, parts, select(vec![1.0, -1.0])).prop_map(|((scalar, near, actual), part, sign)| {
        let near = scalar.real(near);
        let step = tolerance::spacing(scalar, near.abs().min(f64::MAX));
        (scalar, near + sign * part * step, actual)
    })
}

fn bounds() -> impl Strategy<Value = f64> {
    let usual = select(vec![0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.5, 3.0, 4.0, 8192.0]);
    prop_oneof![4 => usual, 1 => (0..1000).prop_map(|exponent| 2f64.powi(exponent))]
}

proptest! {
    #![proptest_config(ProptestConfig { max_local_rejects: u32::MAX, ..seeded(10_000, 3) })]

    #[test]
    fn the_error_is_measured_from_the_unrounded_value(
        (scalar, exact, actual) in unrounded_pairs(),
        bound in bounds(),
        ftz in any::<bool>(),
    ) {
        let contents = Contents { ftz, ..within(vec![Tolerance::SpecUlp(bound)]) };
        let expectation = expecting_exactly(scalar, &[exact], &contents);
        let mut wanted = is_within(bound, scalar, exact, scalar.real(actual));
        if ftz && scalar.real(actual) == 0.0 {
            let largest_denormal = scalar.real((1 << (scalar.precision() - 1)) - 1);
            wanted |= exact.abs() < scalar.real(1 << (scalar.precision() - 1))
                || is_within(bound, scalar, exact.abs(), largest_denormal);
        }
        prop_assert_eq!(expectation.accepts(0, actual), wanted);
        prop_assert_eq!(expectation.is_met_by(&array(scalar, &[actual]), 0..1), wanted);
        if wanted && expectation.is_strict_around(|_| actual) && scalar.real(actual).is_finite() {
            let (rounded, far) = (expectation.array.get(0).real(), scalar.real(actual));
            prop_assert!((0.5..=2.0).contains(&(rounded / far)));
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000, 4))]

    #[test]
    fn any_order_pairs_unrounded_and_flushed_values(
        values in prop::collection::vec((0..24u64, 0..6u64), 1..6),
        bound in select(vec![None, Some(0.5), Some(1.25)]),
        ftz in any::<bool>(),
    ) {
        // These are the smallest denormals, and quarters of the gaps between them.
        let (quarters, actual): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let quarter = Scalar::Float.real(1) / 4.0;
        let exact: Vec<f64> = quarters.iter().map(|&count| count as f64 * quarter).collect();
        let tolerances = bound.into_iter().map(Tolerance::SpecUlp).collect();
        let contents = Contents { ftz, unordered: true, ..within(tolerances) };
        let mut expectation = expecting_exactly(Scalar::Float, &exact, &contents);
        expectation.unrounded.take_if(|_| bound.is_none());
        let indices: Vec<u64> = (0..exact.len() as u64).collect();
        let fits = |index, got| expectation.accepts(index as usize, got);
        let exists = can_be_paired(&indices, &actual, &fits);
        let leftovers = unordered::pair(&expectation, &array(Scalar::Float, &actual), |_| false);
        prop_assert_eq!(leftovers.expected.is_empty(), exists);
    }
}

#[test]
fn only_a_type_without_denormals_may_be_flushed() {
    let contents = within(vec![Tolerance::Exact]);
    let on_device = |bits: u64, denormals: &[Scalar]| {
        let expected = array(Scalar::Float, &[bits]).into();
        Expectation::new(expected, &contents).with_ftz(|scalar| match denormals.contains(&scalar) {
            true => Flushing::DeviceHasDenormals,
            false => Flushing::Allowed,
        })
    };
    let negative_zero = 1 << 31;
    assert!(on_device(7, &[Scalar::Double]).accepts(0, negative_zero));
    assert!(!on_device(7, &[Scalar::Float]).accepts(0, 0));
    // Neither a zero nor the smallest normal number is a denormal.
    assert!(!on_device(0, &[]).accepts(0, negative_zero));
    assert!(!on_device(1 << 23, &[]).accepts(0, 0));
}

proptest! {
    #![proptest_config(seeded(10_000, 5))]

    #[test]
    fn a_double_is_measured_from_a_value_between_doubles(
        near in awkward_bits(Scalar::Double).prop_map(f64::from_bits),
        eighths in -2..=2i32,
        steps in -5..=5i64,
        bound in bounds(),
    ) {
        let actual = f64::from_bits(near.to_bits().wrapping_add_signed(steps));
        if !near.is_finite() || !actual.is_finite() || eighths == 0 {
            return Ok(());
        }
        let exact = kernlit_parser::Unrounded { near, rest: f64::from(eighths) / 8.0 };
        let eightfold = exactly(near) * 8 + exactly(exact.gap()) * eighths;
        let is_outwards = near == 0.0 || (eighths > 0) == (near > 0.0);
        let above = if is_outwards { near.abs().next_up().min(f64::MAX) } else { near.abs() };
        let apart: BigInt = eightfold - exactly(actual) * 8;
        let apart = BigInt::from(apart.magnitude().clone());
        let wanted = apart << SCALE <= exactly(bound) * gap(Scalar::Double, above) * 8;
        let (tolerances, bits) = ([Tolerance::SpecUlp(bound)], [near, actual].map(f64::to_bits));
        let got = tolerance::accepts_unrounded(&tolerances, Scalar::Double, bits[0], exact, bits[1]);
        prop_assert_eq!(got, wanted);
    }
}
