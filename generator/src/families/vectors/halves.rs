//! The numbers for `vload_half` and `vstore_half`.

use crate::choices::Choices;
use crate::exercise::{Exercise, Need};
use crate::families::storage::Filler;
use clc::Scalar::{self, Half};

const SIGN: u64 = 0x8000;
const LEAST_NORMAL: u64 = 0x0400;
const LARGEST: u64 = 0x7bff;
const INFINITY: u64 = 0x7c00;

/// A range in which a conversion may go wrong.
#[derive(Clone, Copy, PartialEq)]
pub enum Halves {
    Normal,
    /// Zeros, denormals, and what lies between them.
    Tiny,
    /// The largest half, and what lies beyond it.
    Huge,
    NotANumber,
}

use Halves::*;

impl Halves {
    pub fn draw(choices: &mut Choices, exercise: &mut Exercise) -> Self {
        let halves = choices.weighted(
            "halves",
            &[(4, Normal), (2, Tiny), (2, Huge), (1, NotANumber)],
        );
        exercise.need(Need::FullProfile);
        exercise.contains_if(halves == Tiny, "tiny");
        exercise.contains_if(halves == Huge, "huge");
        exercise.contains_if(halves == NotANumber, "nan");
        halves
    }

    /// The bits of a half.
    pub fn draw_half(self, filler: &mut Filler) -> u64 {
        let random = &mut filler.random;
        let size = match (self, random.u8(..4)) {
            (Normal, _) => random.u64(LEAST_NORMAL..LARGEST),
            (Tiny, 0) => 0,
            (Tiny, 1) => LEAST_NORMAL - 1,
            (Tiny, _) => random.u64(1..LEAST_NORMAL),
            (Huge, 0 | 1) => LARGEST,
            (Huge, _) => INFINITY,
            (NotANumber, _) => random.u64(INFINITY + 1..SIGN),
        };
        size | (random.u64(..) & SIGN)
    }

    /// The bits of a float or a double that is a half, or lies between one and the next. It is no
    /// denormal of its own type, since a device may take that for zero.
    pub fn draw_near(self, filler: &mut Filler, scalar: Scalar) -> u64 {
        let half = self.draw_half(filler);
        let (size, random) = (half & !SIGN, &mut filler.random);
        let low = Half.real(size);
        let bits = match size {
            INFINITY if random.bool() => scalar.bits_of_real(f64::from(random.u32(1 << 16..))),
            INFINITY => scalar.bits_of_real(low),
            // A payload that is only in the lowest bits must not be cut to an infinity.
            _ if size > INFINITY => {
                let payload = 1 << random.u32(..scalar.precision() - 1);
                scalar.bits_of_real(f64::INFINITY) | payload
            }
            _ => {
                let high = if size == LARGEST {
                    65536.0
                } else {
                    Half.real(size + 1)
                };
                let at = |part: f64| scalar.bits_of_real(low + (high - low) * part);
                match random.u8(..7) {
                    0 => at(0.0),
                    1 => at(0.5),
                    2 => at(0.5) - 1,
                    3 => at(0.5) + 1,
                    4 => at(1.0) - 1,
                    5 => at(1e-20) + 1,
                    _ => at(f64::from(random.u16(..)) / 65536.0),
                }
            }
        };
        bits | (half >> 15) << (8 * scalar.size() - 1)
    }
}

#[test]
fn no_number_to_be_stored_is_a_denormal() {
    let mut filler = Filler::draw(&mut Choices::from_seed(1), 0);
    for _ in 0..1000 {
        let value = f32::from_bits(Tiny.draw_near(&mut filler, Scalar::Float) as u32);
        assert!(!value.is_subnormal() && value.abs() < 1e-4);
    }
}
