//! Reads the properties of images and samplers.

use crate::cursor::{Cursor, Parsed};
use crate::{Diagnostic, Expr, Span, Type, expr};

pub(crate) const PROPERTIES: [&str; 7] = [
    "image_type",
    "image_width",
    "image_height",
    "image_depth",
    "image_array_size",
    "image_channel_order",
    "image_channel_data_type",
];

/// One of OpenCL's enumerated values, with its name less the prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub name: &'static str,
    pub code: u32,
}

/// Names in the order of their codes, from `CL_R`, each with its channels as stored.
const ORDERS: [(&str, &str); 20] = [
    ("R", "R"),
    ("A", "A"),
    ("RG", "RG"),
    ("RA", "RA"),
    ("RGB", "RGB"),
    ("RGBA", "RGBA"),
    ("BGRA", "BGRA"),
    ("ARGB", "ARGB"),
    ("INTENSITY", "I"),
    ("LUMINANCE", "L"),
    ("Rx", "Rx"),
    ("RGx", "RGx"),
    ("RGBx", "RGBx"),
    ("DEPTH", "D"),
    ("DEPTH_STENCIL", "DS"),
    ("sRGB", "RGB"),
    ("sRGBx", "RGBx"),
    ("sRGBA", "RGBA"),
    ("sBGRA", "BGRA"),
    ("ABGR", "ABGR"),
];
const FIRST_ORDER: u32 = 0x10b0;

#[derive(Clone, Copy)]
enum Stored {
    PerChannel(usize),
    Packed(usize),
}

/// Names in the order of their codes, from `CL_SNORM_INT8`, each with its bytes.
const CHANNEL_TYPES: [(&str, Stored); 17] = [
    ("SNORM_INT8", Stored::PerChannel(1)),
    ("SNORM_INT16", Stored::PerChannel(2)),
    ("UNORM_INT8", Stored::PerChannel(1)),
    ("UNORM_INT16", Stored::PerChannel(2)),
    ("UNORM_SHORT_565", Stored::Packed(2)),
    ("UNORM_SHORT_555", Stored::Packed(2)),
    ("UNORM_INT_101010", Stored::Packed(4)),
    ("SIGNED_INT8", Stored::PerChannel(1)),
    ("SIGNED_INT16", Stored::PerChannel(2)),
    ("SIGNED_INT32", Stored::PerChannel(4)),
    ("UNSIGNED_INT8", Stored::PerChannel(1)),
    ("UNSIGNED_INT16", Stored::PerChannel(2)),
    ("UNSIGNED_INT32", Stored::PerChannel(4)),
    ("HALF_FLOAT", Stored::PerChannel(2)),
    ("FLOAT", Stored::PerChannel(4)),
    ("UNORM_INT24", Stored::Packed(4)),
    ("UNORM_INT_101010_2", Stored::Packed(4)),
];
const FIRST_CHANNEL_TYPE: u32 = 0x10d0;

const ADDRESSING_MODES: [&str; 5] = [
    "NONE",
    "CLAMP_TO_EDGE",
    "CLAMP",
    "REPEAT",
    "MIRRORED_REPEAT",
];
const FIRST_ADDRESSING_MODE: u32 = 0x1130;
const FILTER_MODES: [&str; 2] = ["NEAREST", "LINEAR"];
const FIRST_FILTER_MODE: u32 = 0x1140;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Line,
    Plane,
    Volume,
    LineArray,
    PlaneArray,
}

const KINDS: [(&str, ImageKind); 5] = [
    ("1d", ImageKind::Line),
    ("2d", ImageKind::Plane),
    ("3d", ImageKind::Volume),
    ("1d_array", ImageKind::LineArray),
    ("2d_array", ImageKind::PlaneArray),
];

impl ImageKind {
    /// The word after `image_type`.
    pub fn name(self) -> &'static str {
        KINDS[self as usize].0
    }

    /// The properties that give the extent, the fastest axis first.
    pub fn axes(self) -> &'static [&'static str] {
        match self {
            ImageKind::Line => &["image_width"],
            ImageKind::Plane => &["image_width", "image_height"],
            ImageKind::Volume => &["image_width", "image_height", "image_depth"],
            ImageKind::LineArray => &["image_width", "image_array_size"],
            ImageKind::PlaneArray => &["image_width", "image_height", "image_array_size"],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ImageSpec {
    pub kind: ImageKind,
    /// One size for each of [`ImageKind::axes`].
    pub extent: Vec<Expr>,
    pub order: Constant,
    pub channel_type: Constant,
}

impl ImageSpec {
    /// One letter for each channel, as stored.
    pub fn channels(&self) -> &'static str {
        ORDERS[(self.order.code - FIRST_ORDER) as usize].1
    }

    pub fn pixel_size(&self) -> usize {
        match CHANNEL_TYPES[(self.channel_type.code - FIRST_CHANNEL_TYPE) as usize].1 {
            Stored::PerChannel(bytes) => bytes * self.channels().len(),
            Stored::Packed(bytes) => bytes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub normalized_coords: bool,
    pub addressing_mode: Constant,
    pub filter_mode: Constant,
}

fn constant(
    cursor: &mut Cursor,
    what: &str,
    names: &[&'static str],
    first: u32,
) -> Parsed<Constant> {
    let choices: Vec<_> = names
        .iter()
        .zip(first..)
        .map(|(&name, code)| (name, Constant { name, code }))
        .collect();
    cursor.choice(what, &choices)
}

/// Reads the next of `properties` that is not in `seen`, and adds it there.
fn property(
    cursor: &mut Cursor,
    properties: &[&'static str],
    seen: &mut Vec<&str>,
) -> Parsed<Option<&'static str>> {
    let start = *cursor;
    let Some(&name) = properties.iter().find(|name| cursor.keyword(name)) else {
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

/// An image's properties, which come in any order.
#[derive(Default)]
pub(crate) struct ImageReader {
    seen: Vec<&'static str>,
    kind: Option<ImageKind>,
    sizes: Vec<AxisSize>,
    order: Option<Constant>,
    channel_type: Option<Constant>,
}

struct AxisSize {
    axis: &'static str,
    size: Expr,
}

impl ImageReader {
    /// Reads one property, if one is next.
    pub fn property(&mut self, cursor: &mut Cursor) -> Parsed<bool> {
        match property(cursor, &PROPERTIES, &mut self.seen)? {
            None => return Ok(false),
            Some("image_type") => self.kind = Some(cursor.choice("an image type", &KINDS)?),
            Some("image_channel_order") => {
                self.order = Some(constant(
                    cursor,
                    "a channel order",
                    &ORDERS.map(|it| it.0),
                    FIRST_ORDER,
                )?);
            }
            Some("image_channel_data_type") => {
                let names = CHANNEL_TYPES.map(|it| it.0);
                self.channel_type = Some(constant(
                    cursor,
                    "a channel type",
                    &names,
                    FIRST_CHANNEL_TYPE,
                )?);
            }
            Some(axis) => self.sizes.push(AxisSize {
                axis,
                size: expr::number_or_parentheses(cursor, axis)?,
            }),
        }
        Ok(true)
    }

    pub fn finish(self, pixel: &Type, span: Span) -> Parsed<ImageSpec> {
        let missing = |name: &str| Diagnostic::new(span, format!("this image needs `{name}`"));
        let kind = self.kind.ok_or_else(|| missing("image_type"))?;
        for AxisSize { axis, size } in &self.sizes {
            if !kind.axes().contains(axis) && !matches!(size.as_integer(), Some(0 | 1)) {
                return Err(Diagnostic::new(
                    size.span,
                    format!("a {} image has no `{axis}`", kind.name()),
                ));
            }
        }
        let size_along = |axis: &&str| match self.sizes.iter().find(|it| it.axis == *axis) {
            Some(it) if it.size.as_integer().is_some_and(|size| size < 1) => Err(Diagnostic::new(
                it.size.span,
                format!("`{axis}` must be at least 1"),
            )),
            found => found.map(|it| it.size.clone()).ok_or_else(|| missing(axis)),
        };
        let spec = ImageSpec {
            kind,
            extent: kind.axes().iter().map(size_along).collect::<Parsed<_>>()?,
            order: self.order.ok_or_else(|| missing("image_channel_order"))?,
            channel_type: self
                .channel_type
                .ok_or_else(|| missing("image_channel_data_type"))?,
        };
        if spec.pixel_size() != pixel.size() {
            let (order, channel_type, stored) =
                (spec.order.name, spec.channel_type.name, spec.pixel_size());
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

pub(crate) fn sampler(cursor: &mut Cursor, span: Span) -> Parsed<Sampler> {
    const NAMES: [&str; 3] = ["normalized_coords", "addressing_mode", "filter_mode"];
    let (mut seen, mut normalized, mut addressing, mut filter) = (Vec::new(), None, None, None);
    while let Some(name) = property(cursor, &NAMES, &mut seen)? {
        match name {
            "normalized_coords" => normalized = Some(cursor.boolean()?),
            "addressing_mode" => {
                addressing = Some(constant(
                    cursor,
                    "an addressing mode",
                    &ADDRESSING_MODES,
                    FIRST_ADDRESSING_MODE,
                )?);
            }
            _ => {
                filter = Some(constant(
                    cursor,
                    "a filter mode",
                    &FILTER_MODES,
                    FIRST_FILTER_MODE,
                )?)
            }
        }
    }
    cursor.finish(&NAMES)?;
    let missing = |name: &str| Diagnostic::new(span, format!("this sampler needs `{name}`"));
    Ok(Sampler {
        normalized_coords: normalized.ok_or_else(|| missing(NAMES[0]))?,
        addressing_mode: addressing.ok_or_else(|| missing(NAMES[1]))?,
        filter_mode: filter.ok_or_else(|| missing(NAMES[2]))?,
    })
}
