//! The integer functions, and the relational ones that read bits.

use crate::role::Role::{self, Same, SameOrScalar, Unsigned, Wider};
use crate::role::{INTEGERS, integer_of_size};
use clc::Scalar;

/// A function that works on each component of its integer arguments.
#[derive(Debug)]
pub struct IntegerFunction {
    pub name: &'static str,
    pub parameters: &'static [Role],
    pub result: Role,
    /// The types that it may be called for.
    pub types: &'static [Scalar],
    /// The first version of OpenCL C that has it, as in `__OPENCL_C_VERSION__`.
    pub since: u32,
    meaning: fn(Scalar, &[i128]) -> i128,
    is_defined: fn(Scalar, &[i128]) -> bool,
}

impl IntegerFunction {
    pub fn all() -> &'static [IntegerFunction] {
        TABLE
    }

    pub fn named(name: &str) -> Option<&'static IntegerFunction> {
        TABLE.iter().find(|function| function.name == name)
    }

    /// The result of a call for `scalar`, or `None` where OpenCL does not define it. There must be
    /// an argument for each parameter, within the range of that parameter's type.
    pub fn apply(&self, scalar: Scalar, arguments: &[i128]) -> Option<i128> {
        if !(self.is_defined)(scalar, arguments) {
            return None;
        }
        let result = self.result.scalar(scalar, 1);
        Some(result.integer(result.bits_of_integer((self.meaning)(scalar, arguments))))
    }

    const fn giving(self, result: Role) -> Self {
        Self { result, ..self }
    }

    const fn only_for(self, types: &'static [Scalar]) -> Self {
        Self { types, ..self }
    }

    const fn since(self, since: u32) -> Self {
        Self { since, ..self }
    }

    const fn defined_if(self, is_defined: fn(Scalar, &[i128]) -> bool) -> Self {
        Self { is_defined, ..self }
    }
}

const fn row(
    name: &'static str,
    parameters: &'static [Role],
    meaning: fn(Scalar, &[i128]) -> i128,
) -> IntegerFunction {
    IntegerFunction {
        name,
        parameters,
        result: Same,
        types: INTEGERS,
        since: 100,
        meaning,
        is_defined: |_, _| true,
    }
}

const ONE: &[Role] = &[Same];
const TWO: &[Role] = &[Same; 2];
const THREE: &[Role] = &[Same; 3];
const INTS: &[Scalar] = &[Scalar::Int, Scalar::UInt];

/// Each result is wrapped to its type afterwards.
#[rustfmt::skip]
static TABLE: &[IntegerFunction] = &[
    row("abs", ONE, |_, x| x[0].abs()).giving(Unsigned),
    row("abs_diff", TWO, |_, x| (x[0] - x[1]).abs()).giving(Unsigned),
    row("add_sat", TWO, |ty, x| saturated(ty, x[0] + x[1])),
    row("sub_sat", TWO, |ty, x| saturated(ty, x[0] - x[1])),
    row("hadd", TWO, |_, x| (x[0] + x[1]) >> 1),
    row("rhadd", TWO, |_, x| (x[0] + x[1] + 1) >> 1),
    row("clamp", &[Same, SameOrScalar, SameOrScalar], |_, x| x[0].max(x[1]).min(x[2]))
        .since(110).defined_if(|_, x| x[1] <= x[2]),
    row("clz", ONE, |ty, x| (ty.bits_of_integer(x[0]).leading_zeros() + bits(ty) - 64).into()),
    row("ctz", ONE, |ty, x| x[0].trailing_zeros().min(bits(ty)).into()).since(200),
    row("popcount", ONE, |ty, x| ty.bits_of_integer(x[0]).count_ones().into()).since(120),
    row("max", &[Same, SameOrScalar], |_, x| x[0].max(x[1])),
    row("min", &[Same, SameOrScalar], |_, x| x[0].min(x[1])),
    row("mul_hi", TWO, high_half),
    row("mad_hi", THREE, |ty, x| high_half(ty, x) + x[2])
        .defined_if(|ty, x| !overflows(ty, high_half(ty, x) + x[2])),
    row("mad_sat", THREE, |ty, x| saturated(ty, x[0].saturating_mul(x[1]).saturating_add(x[2]))),
    row("rotate", TWO, rotate),
    row("upsample", &[Same, Unsigned], |ty, x| (x[0] << bits(ty)) | x[1])
        .giving(Wider).only_for(INTEGERS.split_at(6).0),
    row("mul24", TWO, |_, x| x[0] * x[1]).only_for(INTS).defined_if(suit_24_bits),
    row("mad24", THREE, |_, x| x[0] * x[1] + x[2]).only_for(INTS).defined_if(suit_24_bits),
    row("bitselect", THREE, |_, x| (x[0] & !x[2]) | (x[1] & x[2])),
];

fn bits(scalar: Scalar) -> u32 {
    8 * scalar.size() as u32
}

pub(crate) fn saturated(scalar: Scalar, value: i128) -> i128 {
    let range = scalar.range();
    value.clamp(*range.start(), *range.end())
}

/// The product of two `ulong`s may wrap here, which changes none of its 128 bits.
fn high_half(scalar: Scalar, factors: &[i128]) -> i128 {
    factors[0].wrapping_mul(factors[1]) >> bits(scalar)
}

fn rotate(scalar: Scalar, arguments: &[i128]) -> i128 {
    let value = i128::from(scalar.bits_of_integer(arguments[0]));
    let places = arguments[1].rem_euclid(bits(scalar).into()) as u32;
    (value << places) | (value >> (bits(scalar) - places))
}

fn suit_24_bits(scalar: Scalar, arguments: &[i128]) -> bool {
    let range = match scalar.is_signed() {
        true => -(1 << 23)..1 << 23,
        false => 0..1 << 24,
    };
    let (factors, addend) = arguments.split_at(2);
    factors.iter().all(|factor| range.contains(factor)) && {
        let product = factors[0] * factors[1];
        !overflows(scalar, product) && !overflows(scalar, product + addend.iter().sum::<i128>())
    }
}

/// The specification does not say that a signed product or sum within a function wraps.
fn overflows(scalar: Scalar, value: i128) -> bool {
    scalar.is_signed() && !scalar.range().contains(&value)
}

fn has_top_bit(scalar: Scalar, bits: u64) -> bool {
    integer_of_size(scalar.size(), true).integer(bits) < 0
}

/// `any`, of the bits of a signed vector's components.
pub fn any(scalar: Scalar, components: &[u64]) -> bool {
    components.iter().any(|&bits| has_top_bit(scalar, bits))
}

/// `all`, of the bits of a signed vector's components.
pub fn all(scalar: Scalar, components: &[u64]) -> bool {
    components.iter().all(|&bits| has_top_bit(scalar, bits))
}

/// `select`, of the bits of one component of each argument.
pub fn select(scalar: Scalar, width: usize, [first, second, choice]: [u64; 3]) -> u64 {
    let takes_second = match width {
        1 => choice != 0,
        _ => has_top_bit(scalar, choice),
    };
    if takes_second { second } else { first }
}
