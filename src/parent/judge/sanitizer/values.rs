//! The words for a value that is unset, or whose arithmetic is undefined.

use super::faults::Account;
use super::names::{elements, name, placed};
use clc::Scalar;
use kernlit_sanitizer::{AddressSpace, Operation, Source, Usage};

pub fn unset(usage: Usage, lanes: u16, source: Option<&Source>) -> Account {
    let uses = match usage {
        Usage::Store => "writes an unset value to global memory",
        Usage::Pixel => &format!(
            "writes a colour whose `.{}` is unset to an image",
            components(lanes)
        ),
        Usage::Branch => "branches on an unset value",
        Usage::Address => "uses an unset value as an address",
    };
    let account = match source {
        None => Account::new(uses),
        Some(Source { object, at, offset }) if object.space == AddressSpace::Local => {
            let (first, object) = (elements(object, *offset as i64, 1), name(object));
            Account::new(format!(
                "{uses}, from a part of the local {object} that no work-item has written"
            ))
            .and(placed("the value was read", at))
            .and(format!("{first} was read there before it was written"))
        }
        Some(Source { object, at, .. }) => {
            let object = name(object);
            Account::new(format!("{uses}, from the private variable {object}"))
                .and(placed(&format!("{object} is declared without a value"), at))
        }
    };
    account.doing("uses it")
}

/// As in `yzw`.
fn components(lanes: u16) -> String {
    let unset = "xyzw"
        .chars()
        .enumerate()
        .filter(|(lane, _)| lanes >> lane & 1 == 1);
    unset.map(|(_, letter)| letter).collect()
}

/// The operands as numbers.
fn operands(operation: &Operation) -> [i128; 2] {
    operation
        .operands
        .map(|bits| match operation.scalar.is_signed() {
            true => (bits as i64).into(),
            false => bits.into(),
        })
}

/// As in `7 - (-1)`.
fn written(operation: &Operation) -> String {
    let ([left, right], operator) = (operands(operation), &operation.operator);
    match right < 0 {
        true => format!("{left} {operator} ({right})"),
        false => format!("{left} {operator} {right}"),
    }
}

pub fn bad_division(operation: &Operation) -> Account {
    let what = match operands(operation) {
        [_, 0] => "an integer by zero".into(),
        _ => format!("the least `{}` by -1", operation.scalar.name()),
    };
    Account::new(format!("divides {what}: {}", written(operation))).doing("computes it")
}

pub fn bad_conversion(bits: u64, from: Scalar, to: Scalar) -> Account {
    let value = match from {
        Scalar::Double => format!("{:?}", f64::from_bits(bits)),
        _ => format!("{:?}", f32::from_bits(bits as u32)),
    };
    let to = to.name();
    Account::new(format!("converts {value} to `{to}`, which cannot hold it"))
        .doing("converts it")
        .and(format!(
            "each device gives its own result; `convert_{to}_sat` gives the nearest, and 0 for NaN"
        ))
}

pub fn wide_factor(operation: &Operation) -> Account {
    let ([left, right], function) = (operands(operation), &operation.operator);
    let range = match operation.scalar.is_signed() {
        true => "from -8388608 to 8388607",
        false => "below 16777216",
    };
    Account::new(format!(
        "gives `{function}` a factor beyond 24 bits: {left} * {right}"
    ))
    .doing("computes it")
    .and(format!(
        "each device gives its own product unless both factors are {range}"
    ))
}

pub fn crossed_bounds() -> Account {
    Account::new("gives `clamp` a lower bound that is above the upper one")
        .doing("calls it")
        .and("each device gives its own result for that; `min(max(x, low), high)` is defined")
}

pub fn overflow(operation: &Operation) -> Account {
    let [left, right] = operands(operation);
    let exact = match &*operation.operator {
        "+" => left + right,
        "-" => left - right,
        _ => left * right,
    };
    let (sum, ty) = (written(operation), operation.scalar.name());
    Account::new(format!(
        "has a signed overflow: {sum} is {exact}, which `{ty}` cannot hold"
    ))
    .doing("computes it")
    .and("use a wider type, or an unsigned one if it is meant to wrap around")
}
