//! Refuses the image formats and samplers that OpenCL forbids on every device.
//!
//! A device would skip or even pass such a case, and so hide the mistake for ever. Only the rules
//! of the current specification are here. OpenCL 1.2 also tied orders such as `BGRA` to a few
//! channel types, but later versions do not, and drivers offer more. That is left to the device.

use super::cursor::Parsed;
use crate::diagnostics::{Diagnostic, Span};
use crate::model::{ImageSpec, Sampler};

/// Checks that the image's channel order and channel type may stand together.
pub(crate) fn check_format(spec: &ImageSpec, span: Span) -> Parsed<()> {
    let order = spec.order.name;
    let channel_type = spec.channel_type.name;
    let rule = match (orders_for(channel_type), order) {
        (Some(orders), _) if !orders.contains(&order) => {
            format!("{channel_type} needs the order {}", orders.join(" or "))
        }
        // The bits of a pixel must be a power of two, which three equal channels never are.
        (None, "RGB") => "RGB needs UNORM_SHORT_565, UNORM_SHORT_555 or UNORM_INT_101010".into(),
        _ => return Ok(()),
    };
    let message = format!("OpenCL forbids the image format {order} {channel_type}: {rule}");
    Err(Diagnostic::new(span, message))
}

/// The only orders that a channel type may have, if it packs a whole pixel.
fn orders_for(channel_type: &str) -> Option<&'static [&'static str]> {
    match channel_type {
        "UNORM_SHORT_565" | "UNORM_SHORT_555" | "UNORM_INT_101010" => Some(&["RGB", "RGBx"]),
        "UNORM_INT_101010_2" => Some(&["RGBA"]),
        "UNORM_INT24" => Some(&["DEPTH", "DEPTH_STENCIL"]),
        _ => None,
    }
}

/// Checks that the sampler's addressing mode suits its coordinates.
pub(crate) fn check_sampler(sampler: &Sampler, span: Span) -> Parsed<()> {
    let mode = sampler.addressing_mode.name;
    if sampler.normalized_coords || !matches!(mode, "REPEAT" | "MIRRORED_REPEAT") {
        return Ok(());
    }
    let message =
        format!("OpenCL allows the addressing mode {mode} only with normalized coordinates");
    Err(Diagnostic::new(span, message).help("write `normalized_coords true`, or use another mode"))
}
