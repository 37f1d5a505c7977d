//! The words for an access that is outside its object, or does not fit it.

use super::faults::Account;
use super::names::{elements, name, tuple};
use crate::parent::judge::flags;
use kernlit_parser::MemoryFlag;
use kernlit_reports::text::counted;
use kernlit_sanitizer::{Channels, Object, SamplerMisuse};

pub fn bad_index(does: &str, array: &str, index: i64, length: u64) -> Account {
    let length = counted(length as usize, "element");
    Account::new(format!(
        "{does} out of bounds: {array}[{index}], but `{array}` has {length}"
    ))
}

pub fn outside(does: &str, object: &Object, offset: i64, size: u64, object_bytes: u64) -> Account {
    let (place, taken) = (
        elements(object, offset, size),
        counted(size as usize, "byte"),
    );
    let length = counted((object_bytes / object.element_bytes) as usize, "element");
    Account::new(format!(
        "{does} out of bounds: {place}, but {} has {length}",
        name(object)
    ))
    .and(format!(
        "the access takes {taken} at offset {offset}, and the object has {object_bytes}"
    ))
}

pub fn null(does: &str, object: Option<&Object>) -> Account {
    Account::new(match object {
        Some(object) => format!("{does} through {}, which is NULL", name(object)),
        None => format!("{does} through a null pointer"),
    })
}

pub fn outside_image(does: &str, image: &Object, coordinate: &[f64], extent: &[u32]) -> Account {
    let coordinate = tuple(coordinate.iter().map(|number| short_number(*number)));
    let (image, extent) = (
        name(image),
        Vec::from_iter(extent.iter().map(u32::to_string)).join("x"),
    );
    Account::new(format!(
        "{does} outside the image {image}: at {coordinate}, but it is {extent} pixels"
    ))
}

pub fn not_finite(image: &Object, is_nan: bool) -> Account {
    let what = if is_nan { "NaN" } else { "infinite" };
    Account::new(format!(
        "reads the image {} at a coordinate that is {what}",
        name(image)
    ))
    .and("that is undefined under every addressing mode")
}

pub fn wrong_sampler(image: &Object, misuse: SamplerMisuse) -> Account {
    let how = match misuse {
        SamplerMisuse::NormalizedIntegers => {
            "at integer coordinates with a sampler for normalized ones"
        }
        SamplerMisuse::LinearAtIntegers => "at integer coordinates with a linear filter",
        SamplerMisuse::LinearOfIntegers => "as integers with a linear filter",
        SamplerMisuse::RepeatingUnnormalized => "with a sampler that repeats but is not normalized",
    };
    Account::new(format!(
        "reads the image {} {how}, which is undefined",
        name(image)
    ))
}

pub fn wrong_channels(does: &str, image: &Object, actual: Channels, assumed: Channels) -> Account {
    let (image, actual, assumed) = (name(image), channels(actual), channels(assumed));
    Account::new(format!(
        "{does} the image {image} as {assumed}, but it holds {actual}"
    ))
}

pub fn misaligned(does: &str, object: &Object, offset: i64, alignment: u64) -> Account {
    let advice = match offset.unsigned_abs().is_multiple_of(alignment) {
        true => format!(
            "the object itself is not aligned so; declare it `__attribute__((aligned({alignment})))`"
        ),
        false => "`vload` and `vstore` need only a scalar's alignment".into(),
    };
    let headline = format!(
        "{does} at byte {offset} of {} through a pointer that is not aligned to {alignment} bytes",
        name(object)
    );
    Account::new(headline).and(advice)
}

pub fn forbidden(does: &str, object: &Object, offset: i64, flag: MemoryFlag) -> Account {
    let (place, own, flag) = (elements(object, offset, 1), name(object), flags::name(flag));
    Account::new(format!("{does} {place}, but {own} is {flag}")).and(flags::ADVICE)
}

/// A coordinate was an `int` or a `float`.
fn short_number(number: f64) -> String {
    match number.fract() == 0.0 && number.abs() <= f64::from(u32::MAX) {
        true => number.to_string(),
        false => format!("{:?}", number as f32),
    }
}

fn channels(channels: Channels) -> &'static str {
    match channels {
        Channels::Float => "floats",
        Channels::Signed => "signed integers",
        Channels::Unsigned => "unsigned integers",
    }
}
