//! Draws numbers where arithmetic tends to break.
//!
//! Each decision means much the same for every type, so a failure mostly survives a simpler type.

use crate::choices::Choices;
use clc::{Scalar, float};
use std::f64::consts::{FRAC_PI_2, LN_2, LOG10_2};

pub fn largest(scalar: Scalar) -> f64 {
    scalar.real(float::infinity(scalar) - 1)
}

pub fn smallest_normal(scalar: Scalar) -> f64 {
    power_of_two(scalar.min_exponent())
}

pub fn is_denormal(scalar: Scalar, value: f64) -> bool {
    value != 0.0 && value.abs() < smallest_normal(scalar)
}

/// The exponent must be that of a normal `double`.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// `value` after a conversion to an integer type.
pub fn wrapped(scalar: Scalar, value: i128) -> i128 {
    scalar.integer(scalar.bits_of_integer(value))
}

/// An integer type. The simplest is `int`.
pub fn draw_integer_type(choices: &mut Choices) -> Scalar {
    choices.part("type", |choices| {
        let size = choices.pick("size", &[4, 1, 2, 8]);
        kernlit_builtins::integer_of_size(size, !choices.chance("unsigned", 50))
    })
}

pub fn draw_real_type(choices: &mut Choices) -> Scalar {
    let options = [(3, Scalar::Float), (2, Scalar::Double), (1, Scalar::Half)];
    choices.weighted("precision", &options)
}

/// The bits of an integer.
pub fn draw_integer(choices: &mut Choices, scalar: Scalar) -> u64 {
    draw_short_integer(choices, scalar, 8 * scalar.size() as u32)
}

/// The bits of an integer that would also fit a type of its sign with so many `bits`.
pub fn draw_short_integer(choices: &mut Choices, scalar: Scalar, bits: u32) -> u64 {
    let mut value = choices.part("integer", |choices| {
        let place = |choices: &mut Choices| choices.any_in("place", 0..=63) * bits / 64;
        let offset = |choices: &mut Choices| choices.pick("offset", &[0, -1, 1, -2, 2]);
        let noise = |choices: &mut Choices| choices.bits("noise") as i64 as i128 >> (64 - bits);
        match choices.weighted("sort", &[(3, 0), (3, 1), (1, 2), (2, 3), (2, 4), (3, 5)]) {
            0 => offset(choices),
            1 => (1 << (bits - 1)) + offset(choices),
            // Shifts and rotations wrap at such counts.
            2 => i128::from(bits * choices.amount("turns", 1..=4) / 2) + offset(choices),
            3 => choices.pick("sign", &[1, -1]) * ((1 << place(choices)) + offset(choices)),
            4 => noise(choices) >> place(choices),
            _ => noise(choices),
        }
    });
    value <<= 128 - bits;
    scalar.bits_of_integer(match scalar.is_signed() {
        true => value >> (128 - bits),
        false => (value as u128 >> (128 - bits)) as i128,
    })
}

/// A number from 0 up to 1.
pub fn draw_fraction(choices: &mut Choices) -> f64 {
    (choices.bits("fraction") >> 11) as f64 / (1u64 << 53) as f64
}

#[derive(Clone, Copy)]
enum Sort {
    Ordinary,
    Special,
    Denormal,
}

/// The bits of a floating number, which is never a signalling NaN. The simplest is 1.
pub fn draw_real(choices: &mut Choices, scalar: Scalar, favours_special: bool) -> u64 {
    use Sort::*;
    choices.part("real", |choices| {
        let sort = match favours_special {
            true => choices.weighted("class", &[(5, Ordinary), (5, Special), (1, Denormal)]),
            false => choices.kind("class", &[(8, Ordinary), (3, Special), (1, Denormal)]),
        };
        let size = match sort {
            Ordinary => draw_ordinary(choices, scalar),
            Special => {
                scalar.bits_of_real(choices.pick("special", &[0.0, f64::INFINITY, f64::NAN]))
            }
            Denormal => {
                let most = float::fraction_mask(scalar);
                let any = ((draw_fraction(choices) * most as f64) as u64).max(1);
                choices.weighted("denormal", &[(2, any), (1, most), (1, most / 2 + 1)])
            }
        };
        size | (float::sign_bit(scalar) * u64::from(choices.chance("negative", 40)))
    })
}

/// The bits of a positive normal number.
fn draw_ordinary(choices: &mut Choices, scalar: Scalar) -> u64 {
    let top = 1 - scalar.min_exponent();
    let between = |choices: &mut Choices, low: i32, high: i32| {
        let steps = choices.any_in("exponent", 0..=2047) as i32 * (high - low + 1) / 2048;
        power_of_two(low + steps) * (1.0 + draw_fraction(choices))
    };
    let digits = scalar.precision() as i32;
    let weights = [4, 3, 4, 3, 2, 2, 1, 2, 1];
    let size = match choices.weighted("sort", &Vec::from_iter(weights.into_iter().zip(0..))) {
        0 => choices.pick("round", &[1.0, 2.0, 3.0, 0.5, 1.5, 2.5, 0.25, 10.0]),
        1 => draw_fraction(choices),
        2 => between(choices, -3, 5),
        3 => between(choices, 1 - top, top),
        4 => between(choices, -digits - 2, digits + 2),
        // Whole numbers and ties, up to where the type has only whole numbers.
        5 => (2.0 * between(choices, 0, digits)).floor() / 2.0,
        6 => between(choices, 0, digits).floor() * FRAC_PI_2,
        // Exponential functions overflow and underflow around these.
        7 => {
            let base = choices.pick("base", &[1.0, LN_2, LOG10_2]);
            base * (f64::from(top - 3) + draw_fraction(choices) * f64::from(digits + 5))
        }
        _ => choices.pick("end", &[f64::MAX, 0.0]),
    };
    let bits = nudged(choices, scalar.bits_of_real(size));
    bits.clamp(
        float::fraction_mask(scalar) + 1,
        float::infinity(scalar) - 1,
    )
}

/// Mostly the same bits, and at times those of a neighbour.
pub fn nudged(choices: &mut Choices, bits: u64) -> u64 {
    bits.saturating_add_signed(choices.weighted("nudge", &[(4, 0), (1, 1), (1, -1)]))
}

/// At times makes a later operand equal to the first, which random draws would seldom do.
pub fn at_times_alike(choices: &mut Choices, mut row: Vec<u64>, types: &[Scalar]) -> Vec<u64> {
    if types.len() > 1 && types[0] == types[1] && choices.chance("alike", 8) {
        row[1] = row[0];
    }
    row
}
