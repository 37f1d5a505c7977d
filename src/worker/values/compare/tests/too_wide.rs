//! Checks which tolerances count as so wide that their output shows nothing.

use super::*;
use Scalar::{Float, Half, Int, UChar};
use Tolerance::{Relative, SpecUlp};

fn absolute(bound: f64) -> Tolerance {
    let whole = bound as u64;
    Tolerance::Absolute { bound, whole }
}

fn ulps(bound: f64) -> Tolerance {
    let whole = bound as u64;
    Tolerance::Ulp { bound, whole }
}

fn is_too_wide(scalar: Scalar, values: &[f64], tolerance: Tolerance) -> bool {
    let bits_of = |&value: &f64| {
        if scalar.is_float() {
            scalar.bits_of_real(value)
        } else {
            scalar.bits_of_integer(value as i128)
        }
    };
    let bits: Vec<u64> = values.iter().map(bits_of).collect();
    expecting(array(scalar, &bits), vec![tolerance], false).would_take_zeros()
}

#[test]
fn each_measure_can_be_too_wide() {
    for (scalar, values, wide, sound) in [
        (Float, [1e-3, -2e-3], absolute(2e-3), absolute(1.5e-3)),
        (Float, [5.0, 0.0], Relative(1.0), Relative(0.99)),
        (Float, [1.0, 4.0], ulps(8388608.0), ulps(8388607.0)),
        (Float, [1.0, 4.0], SpecUlp(16777216.0), SpecUlp(8388608.0)),
        (Half, [2e-5, 3e-5], absolute(1e-3), absolute(1e-6)),
        (Int, [1.0, -2.0], absolute(2.0), absolute(1.0)),
        (Int, [1.0, -2.0], Relative(1.0), Relative(0.5)),
        // Zeros are the answer here, but the wide tolerances take any number.
        (UChar, [0.0, 0.0], absolute(255.0), absolute(254.0)),
        (Float, [0.0, -0.0], absolute(1e39), absolute(1e-6)),
        (Float, [0.0, 0.0], ulps(16777216.0), Relative(2.0)),
        // A result that underflows is zero within a few ulps.
        (Float, [3e-45, 0.0], absolute(1e-6), SpecUlp(3.0)),
    ] {
        assert!(is_too_wide(scalar, &values, wide), "{values:?} {wide:?}");
        assert!(!is_too_wide(scalar, &values, sound), "{values:?} {sound:?}");
    }
}

#[test]
fn one_value_anywhere_among_zeros_decides() {
    for place in [0, 255, 256, 999] {
        let mut values = [0.0; 1000];
        values[place] = 0.5;
        assert!(is_too_wide(Float, &values, absolute(0.5)));
        values[999 - place] = 0.75;
        assert!(!is_too_wide(Float, &values, absolute(0.5)));
    }
}
