//! Spells OpenCL's codes for image formats and samplers as a header does.

use super::cursor::identifier;
use super::image::{SHORT_ORDERS, SHORT_TYPES};
use crate::model::image::{
    ADDRESSING_MODES, CHANNEL_TYPES, FILTER_MODES, FIRST_ADDRESSING_MODE, FIRST_CHANNEL_TYPE,
    FIRST_FILTER_MODE, FIRST_ORDER, ORDERS, Stored,
};
use crate::model::{Scalar, Type};

/// What a header calls an image format.
#[derive(Clone, Debug)]
pub struct FormatSpelling {
    /// Such as `rgba8`, if the format has such a name.
    pub short_name: Option<String>,
    /// The value of `image_channel_order`.
    pub order: &'static str,
    /// The value of `image_channel_data_type`.
    pub channel_type: &'static str,
    /// One pixel as it is stored.
    pub pixel: Type,
}

fn at_code<T: Copy>(table: &[T], first: u32, code: u32) -> Option<T> {
    table.get(code.checked_sub(first)? as usize).copied()
}

/// The format with these codes, unless a header has no name for one of them.
pub fn spell_format(order: u32, channel_type: u32) -> Option<FormatSpelling> {
    let (order, channels) = at_code(&ORDERS, FIRST_ORDER, order)?;
    let (channel_type, stored) = at_code(&CHANNEL_TYPES, FIRST_CHANNEL_TYPE, channel_type)?;
    let short_type = SHORT_TYPES.iter().find(|it| it.1 == channel_type);
    let (scalar, width) = match stored {
        Stored::PerChannel(_) => (short_type?.2, channels.len()),
        Stored::Packed(2) => (Scalar::UShort, 1),
        Stored::Packed(_) => (Scalar::UInt, 1),
    };
    let short_order = SHORT_ORDERS.iter().find(|it| it.1 == order);
    let both = short_order.zip(short_type);
    Some(FormatSpelling {
        short_name: both.map(|(start, end)| format!("{}{}", start.0, end.0)),
        order,
        channel_type,
        pixel: Type::Vector { scalar, width },
    })
}

/// What follows a parameter's name for a sampler with these codes, if a header has names for them.
pub fn spell_sampler(is_normalized: bool, addressing: u32, filter: u32) -> Option<String> {
    let addressing = at_code(&ADDRESSING_MODES, FIRST_ADDRESSING_MODE, addressing)?;
    let filter = at_code(&FILTER_MODES, FIRST_FILTER_MODE, filter)?;
    Some(format!(
        "sampler normalized_coords {is_normalized} addressing_mode {addressing} \
         filter_mode {filter}"
    ))
}

/// Whether a header can hold `text` as the name of a parameter, a type or a field.
pub fn is_name(text: &str) -> bool {
    identifier(text).is_ok_and(|(rest, _)| rest.is_empty())
}

/// What follows `kernel_name:` for the kernel with this name.
pub fn spell_kernel_name(name: &str) -> String {
    match is_name(name) && !matches!(name, "NULL" | "null") {
        true => name.into(),
        false => in_quotes(name),
    }
}

/// What follows `build_options:` for these options.
pub fn spell_build_options(options: &str) -> String {
    let is_plain = !["*/", "/*", "${"].iter().any(|part| options.contains(part))
        && !options.contains(|c: char| c == '#' || c.is_control())
        && !options.trim().starts_with('"')
        && !options.trim().ends_with('\\');
    match is_plain {
        true => options.into(),
        false => in_quotes(options),
    }
}

/// A string of C that neither ends the header's comment nor is expanded by a matrix.
fn in_quotes(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '*' | '$' | '\0'..' ' => quoted += &format!("\\{:03o}", c as u8),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
