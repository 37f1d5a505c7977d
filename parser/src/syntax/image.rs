//! Reads the properties of images and samplers.
//!
//! Properties may come in any order, but each only once. So they are collected first, and checked
//! against each other when the line has ended.

use super::cursor::{Cursor, Parsed};
use super::{expr, image_rules};
use crate::diagnostics::{Diagnostic, Span};
use crate::model::image::{
    ADDRESSING_MODES, CHANNEL_TYPES, FILTER_MODES, FIRST_ADDRESSING_MODE, FIRST_CHANNEL_TYPE,
    FIRST_FILTER_MODE, FIRST_ORDER, KINDS, ORDERS,
};
use crate::model::{Constant, Expr, ImageKind, ImageSpec, Sampler, Scalar, Type};

/// The keywords that describe an image.
pub(crate) const PROPERTIES: [&str; 7] = [
    "image_type",
    "image_width",
    "image_height",
    "image_depth",
    "image_array_size",
    "image_channel_order",
    "image_channel_data_type",
];

/// The constants with these names, whose codes count up from `first`.
fn constants<const N: usize>(
    names: [&'static str; N],
    first: u32,
) -> impl Iterator<Item = Constant> {
    let numbered = names.into_iter().zip(first..);
    numbered.map(|(name, code)| Constant { name, code })
}

fn orders() -> impl Iterator<Item = Constant> {
    constants(ORDERS.map(|(name, _)| name), FIRST_ORDER)
}

fn channel_types() -> impl Iterator<Item = Constant> {
    constants(CHANNEL_TYPES.map(|(name, _)| name), FIRST_CHANNEL_TYPE)
}

/// Reads the name of one of `all`.
fn constant(
    cursor: &mut Cursor,
    what: &str,
    all: impl Iterator<Item = Constant>,
) -> Parsed<Constant> {
    cursor.choice(what, &Vec::from_iter(all.map(|known| (known.name, known))))
}

/// The channels that a format's short name starts with, and their order's name.
pub(super) const SHORT_ORDERS: [(&str, &str); 5] = [
    ("r", "R"),
    ("rg", "RG"),
    ("rgba", "RGBA"),
    ("bgra", "BGRA"),
    ("srgba", "sRGBA"),
];

/// What a format's short name ends with, its channel type's name, and the type of one channel.
pub(super) const SHORT_TYPES: [(&str, &str, Scalar); 12] = [
    ("8", "UNORM_INT8", Scalar::UChar),
    ("16", "UNORM_INT16", Scalar::UShort),
    ("16f", "HALF_FLOAT", Scalar::Half),
    ("32f", "FLOAT", Scalar::Float),
    ("8ui", "UNSIGNED_INT8", Scalar::UChar),
    ("16ui", "UNSIGNED_INT16", Scalar::UShort),
    ("32ui", "UNSIGNED_INT32", Scalar::UInt),
    ("8i", "SIGNED_INT8", Scalar::Char),
    ("16i", "SIGNED_INT16", Scalar::Short),
    ("32i", "SIGNED_INT32", Scalar::Int),
    ("8snorm", "SNORM_INT8", Scalar::Char),
    ("16snorm", "SNORM_INT16", Scalar::Short),
];

/// How an image stores its pixels.
#[derive(Clone)]
pub(crate) struct PixelFormat {
    pub pixel: Type,
    pub order: Constant,
    pub channel_type: Constant,
}

impl PixelFormat {
    /// The format with this short name, such as `rgba8`, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let (channels, ending) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (_, order) = SHORT_ORDERS.iter().find(|row| row.0 == channels)?;
        let &(_, channel_type, scalar) = SHORT_TYPES.iter().find(|row| row.0 == ending)?;
        if *order == "sRGBA" && ending != "8" {
            return None;
        }
        let order = orders().find(|known| known.name == *order)?;
        let width = channels.trim_start_matches('s').len();
        Some(PixelFormat {
            pixel: Type::Vector { scalar, width },
            order,
            channel_type: channel_types().find(|known| known.name == channel_type)?,
        })
    }
}

/// Reads the name of one of `properties` if one is next, and adds it to `seen`. A name that is
/// already in `seen` is a mistake.
fn property(
    cursor: &mut Cursor,
    properties: &[&'static str],
    seen: &mut Vec<&str>,
) -> Parsed<Option<&'static str>> {
    let start = *cursor;
    let Some(name) = cursor.any_keyword(properties) else {
        return Ok(None);
    };
    if seen.contains(&name) {
        return Err(Diagnostic::new(
            cursor.span_since(&start),
            format!("`{name}` is given twice"),
        ));
    }
    seen.push(name);
    Ok(Some(name))
}

/// The properties of one image that have been read so far.
#[derive(Default)]
pub(crate) struct ImageReader {
    seen: Vec<&'static str>,
    kind: Option<ImageKind>,
    /// Each size, after the name of the property that gave it, such as `image_width`.
    sizes: Vec<(&'static str, Expr)>,
    order: Option<Constant>,
    channel_type: Option<Constant>,
}

impl ImageReader {
    /// Reads one property if one is next, and says whether one was.
    pub fn property(&mut self, cursor: &mut Cursor) -> Parsed<bool> {
        match property(cursor, &PROPERTIES, &mut self.seen)? {
            None => return Ok(false),
            Some("image_type") => self.kind = Some(cursor.choice("an image type", &KINDS)?),
            Some("image_channel_order") => {
                self.order = Some(constant(cursor, "a channel order", orders())?);
            }
            Some("image_channel_data_type") => {
                self.channel_type = Some(constant(cursor, "a channel type", channel_types())?);
            }
            Some(axis) => {
                let size = expr::number_or_parentheses(cursor, axis)?;
                self.sizes.push((axis, size));
            }
        }
        Ok(true)
    }

    /// Checks that the properties are complete, and that they suit each other and the type `pixel`.
    pub fn finish(self, pixel: &Type, span: Span) -> Parsed<ImageSpec> {
        let missing = |name: &str| Diagnostic::new(span, format!("this image needs `{name}`"));
        let kind = self.kind.ok_or_else(|| missing("image_type"))?;
        // An axis that the image lacks may still be given as 0 or 1, since that adds no pixels.
        for (axis, size) in &self.sizes {
            if !kind.axes().contains(axis) && !matches!(size.as_integer(), Some(0 | 1)) {
                return Err(Diagnostic::new(
                    size.span,
                    format!("a {} image has no `{axis}`", kind.name()),
                ));
            }
        }
        let mut extent = Vec::with_capacity(kind.axes().len());
        for &axis in kind.axes() {
            let given = self.sizes.iter().find(|(name, _)| *name == axis);
            let (_, size) = given.ok_or_else(|| missing(axis))?;
            if size.as_integer().is_some_and(|size| size < 1) {
                let message = format!("`{axis}` must be at least 1");
                return Err(Diagnostic::new(size.span, message));
            }
            extent.push(size.clone());
        }
        let spec = ImageSpec {
            kind,
            extent,
            order: self.order.ok_or_else(|| missing("image_channel_order"))?,
            channel_type: self
                .channel_type
                .ok_or_else(|| missing("image_channel_data_type"))?,
            decodes_png: false,
        };
        image_rules::check_format(&spec, span)?;
        if spec.pixel_size() != pixel.size() && !pixel.is_provisional() {
            let order = spec.order.name;
            let channel_type = spec.channel_type.name;
            let stored = spec.pixel_size();
            let message = format!(
                "a pixel of {order} {channel_type} is {stored} bytes, but {pixel} is {}",
                pixel.size()
            );
            return Err(
                Diagnostic::new(span, message).help("the type is one pixel as the image stores it")
            );
        }
        Ok(spec)
    }
}

/// Reads a sampler's three properties. A missing one is reported at `span`.
pub(crate) fn sampler(cursor: &mut Cursor, span: Span) -> Parsed<Sampler> {
    const NAMES: [&str; 3] = ["normalized_coords", "addressing_mode", "filter_mode"];
    let mut seen = Vec::new();
    let mut normalized = None;
    let mut addressing = None;
    let mut filter = None;
    while let Some(name) = property(cursor, &NAMES, &mut seen)? {
        match name {
            "normalized_coords" => normalized = Some(cursor.boolean()?),
            "addressing_mode" => {
                let modes = constants(ADDRESSING_MODES, FIRST_ADDRESSING_MODE);
                addressing = Some(constant(cursor, "an addressing mode", modes)?);
            }
            _ => {
                let modes = constants(FILTER_MODES, FIRST_FILTER_MODE);
                filter = Some(constant(cursor, "a filter mode", modes)?);
            }
        }
    }
    cursor.finish(&NAMES)?;
    let missing = |name: &str| Diagnostic::new(span, format!("this sampler needs `{name}`"));
    let sampler = Sampler {
        normalized_coords: normalized.ok_or_else(|| missing(NAMES[0]))?,
        addressing_mode: addressing.ok_or_else(|| missing(NAMES[1]))?,
        filter_mode: filter.ok_or_else(|| missing(NAMES[2]))?,
    };
    image_rules::check_sampler(&sampler, span)?;
    Ok(sampler)
}
