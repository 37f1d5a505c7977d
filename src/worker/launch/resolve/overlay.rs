//! Settles the images that are made from buffers.
//!
//! A header asks for one after `@NAME`. An `image1d_buffer_t` needs one too, so the image that it is
//! given is held in a buffer.

use super::arguments;
use super::binding::Binding;
use super::scope::Scope;
use crate::common::model::Finding;
use crate::worker::launch::limits;
use crate::worker::launch::types::Overlay;
use kernlit_parser::{Argument, Case, ImageKind};

/// The overlay that a parameter gets, if it gets one.
pub fn of<'a>(
    scope: &Scope<'_, 'a>,
    binding: &Binding<'a>,
) -> Result<Option<Overlay<'a>>, Finding> {
    of_line(scope, binding, binding.given)
}

fn of_line<'a>(
    scope: &Scope<'_, 'a>,
    binding: &Binding,
    line: &'a Argument,
) -> Result<Option<Overlay<'a>>, Finding> {
    let (spec, pitch) = match (line.overlay(), scope.context.case.image_of(line)) {
        (Some(written), _) => (&written.image, written.pitch.as_ref()),
        (None, Some(spec)) if binding.is_buffer_image => (spec, None),
        _ => return Ok(None),
    };
    let along = arguments::image_size(scope, spec)?;
    let pitch = pitch.map(|pitch| scope.count(pitch, "the pitch", along[0]));
    Ok(Some(Overlay {
        spec,
        along,
        pitch: pitch.transpose()?.unwrap_or(along[0]),
        is_written: !binding.parameter.is_read_only,
    }))
}

/// Holds a parameter's overlay against the `bytes` that it is made from, and against the device.
pub fn check<'a>(
    scope: &Scope<'_, 'a>,
    binding: &Binding<'a>,
    bytes: u128,
) -> Result<Option<Overlay<'a>>, Finding> {
    let found = of(scope, binding)?;
    let traits = |own: Overlay| {
        (
            own.spec.kind,
            own.spec.order,
            own.spec.channel_type,
            own.along,
            own.pitch,
        )
    };
    if let Some(output) = binding.output.filter(|output| output.overlay().is_some())
        && of_line(scope, binding, output)?.map(traits) != found.map(traits)
    {
        let message = "this `arg_out` and its `arg_in` must make the same image from the buffer";
        return Err(Finding::mistake(output.span, message));
    }
    let Some(overlay) = found else {
        return Ok(None);
    };
    if overlay.bytes() > bytes {
        let message = format!(
            "this image needs {} bytes, but is made from {bytes}",
            overlay.bytes()
        );
        return Err(Finding::mistake(binding.given.span, message));
    }
    let device = scope.context.device;
    if overlay.spec.kind == ImageKind::Line {
        limits::check_buffer_image(device, overlay.along[0], overlay.is_written)?;
    } else {
        limits::check_image(device, overlay.spec.kind, overlay.along)?;
        limits::check_pitch(device, overlay.pitch)?;
    }
    Ok(found)
}

/// Whether the named image with this index is held in a buffer, since no parameter among `bindings`
/// takes it as another kind than `image1d_buffer_t`.
pub fn holds_named<'b>(
    case: &Case,
    bindings: impl Iterator<Item = &'b Binding<'b>>,
    buffer: usize,
) -> bool {
    let mut places = vec![buffer];
    while let Some([a, b]) = (case.swaps()).find(|[a, b]| places.contains(a) != places.contains(b))
    {
        places.extend([a, b]);
    }
    let is_user = |binding: &&Binding| {
        binding
            .named_buffer()
            .is_some_and(|own| places.contains(&own))
    };
    let mut users = bindings.filter(is_user).peekable();
    users.peek().is_some() && users.all(|binding| binding.is_buffer_image)
}
