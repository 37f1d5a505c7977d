//! Reads the properties of images and samplers.

use super::cursor::{Cursor, Parsed};
use super::expr;
use crate::diagnostics::{Diagnostic, Span};
use crate::model::image::{
    ADDRESSING_MODES, CHANNEL_TYPES, FILTER_MODES, FIRST_ADDRESSING_MODE, FIRST_CHANNEL_TYPE,
    FIRST_FILTER_MODE, FIRST_ORDER, KINDS, ORDERS,
};
use crate::model::{Constant, Expr, ImageKind, ImageSpec, Sampler, Type};

pub(crate) const PROPERTIES: [&str; 7] = [
    "image_type",
    "image_width",
    "image_height",
    "image_depth",
    "image_array_size",
    "image_channel_order",
    "image_channel_data_type",
];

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
