//! Spells names, images and samplers as a header does.

use super::cursor::identifier;
use super::image::{SHORT_ORDERS, SHORT_TYPES};
use super::structs::ARGUMENT_KINDS;
use crate::model::image::{
    ADDRESSING_MODES, CHANNEL_TYPES, FILTER_MODES, FIRST_ADDRESSING_MODE, FIRST_CHANNEL_TYPE,
    FIRST_FILTER_MODE, FIRST_ORDER, ORDERS, Stored,
};
use crate::model::{ImageKind, Scalar, Type};

/// What a header calls an image format.
#[derive(Clone, Debug)]
pub struct FormatSpelling {
    /// Such as `rgba8`, if the format has such a name.
    pub short_name: Option<String>,
    pub order: &'static str,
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
    let short_type = SHORT_TYPES.iter().find(|row| row.1 == channel_type);
    let (scalar, width) = match stored {
        Stored::PerChannel(_) => (short_type?.2, channels.len()),
        Stored::Packed(2) => (Scalar::UShort, 1),
        Stored::Packed(_) => (Scalar::UInt, 1),
    };
    let short_order = SHORT_ORDERS.iter().find(|row| row.1 == order);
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

/// Whether the format has a use for `name`, so that no struct can have it.
pub fn is_reserved(name: &str) -> bool {
    Type::built_in(name).is_some() || ARGUMENT_KINDS.contains(&&*name.to_lowercase())
}

/// The words before and after an argument's data.
#[derive(Clone, Default)]
pub struct DataForm {
    /// Such as `buffer int[4]`.
    pub start: String,
    /// The properties of an image in piglit's form, or else nothing.
    pub end: String,
}

impl DataForm {
    /// A form with nothing after its data.
    pub fn starting(start: String) -> Self {
        let end = String::new();
        DataForm { start, end }
    }

    /// For an image whose format has this short name. `extent` has a size for each axis.
    pub fn of_image(format: &str, kind: ImageKind, extent: &[usize]) -> Self {
        let size = Vec::from_iter(extent.iter().map(usize::to_string)).join("x");
        let is_array = matches!(kind, ImageKind::LineArray | ImageKind::PlaneArray);
        let array = if is_array { " array" } else { "" };
        DataForm::starting(format!("image {format} {size}{array}"))
    }

    /// For an image of any format. This is piglit's form unless the format has a short name.
    pub fn of_any_image(format: &FormatSpelling, kind: ImageKind, extent: &[usize]) -> Self {
        if let Some(name) = &format.short_name {
            return DataForm::of_image(name, kind, extent);
        }
        let mut end = format!("\nimage_type {}", kind.name());
        for (axis, size) in kind.axes().iter().zip(extent) {
            end += &format!(" {axis} {size}");
        }
        end += &format!(" image_channel_order {}", format.order);
        end += &format!(" image_channel_data_type {}", format.channel_type);
        let start = format!("image {}", format.pixel);
        DataForm { start, end }
    }

    /// All that follows the parameter's name.
    pub fn around(&self, data: &str) -> String {
        format!("{} {data}{}", self.start, self.end)
    }
}
