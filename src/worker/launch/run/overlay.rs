//! Makes the image that a kernel gets in place of a buffer.
//!
//! A buffer between guards is a sub-buffer, from which not every driver makes an image. So the image
//! gets a copy of the bytes, and what the kernel changes there is copied back. The copy goes on past
//! the image's end, so the guard behind it still works. Only a launch that also reaches the bytes in
//! another way could tell the difference, so it gets the bytes themselves where the driver can do so.

use super::OpenDevice;
use super::memory::Memory;
use crate::common::model::{Finding, Operation};
use crate::common::quirks::{pocl, rusticl};
use crate::worker::launch::types::{Overlay, Resolved};
use crate::worker::opencl::{self, Context, MemoryObject};
use kernlit_parser::{ImageKind, Span};

pub(super) struct PassedImage {
    pub object: MemoryObject,
    /// What it is made from. It is `None` for a plain image that stands in.
    buffer: Option<MemoryObject>,
    /// Where it starts in its memory, in bytes.
    start: usize,
    /// What its copy held before the launch, if it has one that the kernel may write.
    before: Option<Vec<u8>>,
    span: Span,
}

impl PassedImage {
    /// The overlay of the parameter with this index, which is given `memory`, if it has one.
    pub fn of(
        resolved: &Resolved,
        index: usize,
        memory: &Memory,
        device: &OpenDevice,
    ) -> Result<Option<Self>, Finding> {
        let argument = &resolved.arguments[index];
        let Some(overlay) = &argument.overlay else {
            return Ok(None);
        };
        let (context, span) = (&device.context, argument.span);
        let start = resolved.part(index).map_or(0, |part| part.start);
        let bytes = start..start + overlay.bytes() as usize;
        if is_reached_otherwise(resolved, index) && can_share(overlay, memory, start, device) {
            let buffer = memory.sub_buffer(context, &bytes)?;
            if let Ok(object) = image_over(context, &buffer, overlay) {
                return Ok(Some(PassedImage {
                    object,
                    buffer: Some(buffer),
                    start,
                    before: None,
                    span,
                }));
            }
        }
        let mut copy = memory.read_on(context, start, bytes.len() + memory.guards.after.len())?;
        let made = if needs_stand_in(overlay, device) {
            copy.truncate(bytes.len());
            let image = context.image(overlay.spec, overlay.along, true);
            image.and_then(|image| context.write(&image, 0, &copy).map(|()| (image, None)))
        } else {
            context.buffer(copy.len()).and_then(|buffer| {
                context.write(&buffer, 0, &copy)?;
                Ok((image_over(context, &buffer, overlay)?, Some(buffer)))
            })
        };
        let (object, buffer) =
            made.map_err(|error| Finding::driver(span, Operation::MakeImage, error))?;
        Ok(Some(PassedImage {
            object,
            buffer,
            start,
            before: overlay.is_written.then_some(copy),
            span,
        }))
    }

    /// Gives `memory` the bytes that the kernel has changed in the copy.
    pub fn copy_back(&self, memory: &Memory, context: &Context) -> Result<(), Finding> {
        let Some(before) = &self.before else {
            return Ok(());
        };
        let copy = self.buffer.as_ref().unwrap_or(&self.object);
        let after = context.read(copy, 0, before.len());
        let after =
            after.map_err(|error| Finding::driver(self.span, Operation::ReadBack, error))?;
        // Another parameter may have changed other bytes.
        let mut merged = memory.read_on(context, self.start, before.len())?;
        for (byte, (before, after)) in merged.iter_mut().zip(before.iter().zip(after)) {
            if after != *before {
                *byte = after;
            }
        }
        memory.write(context, self.start, &merged)
    }
}

fn image_over(
    context: &Context,
    buffer: &MemoryObject,
    overlay: &Overlay,
) -> opencl::Result<MemoryObject> {
    let row_bytes = overlay.row_bytes() as usize;
    context.image_over(
        buffer,
        row_bytes,
        overlay.spec,
        overlay.along,
        overlay.is_written,
    )
}

/// Whether another parameter has some of the same bytes, and the kernel may write them.
pub fn is_reached_otherwise(resolved: &Resolved, index: usize) -> bool {
    let may_write = |sharer| !resolved.parameter(sharer).is_read_only;
    resolved.sharers(index).count() > 1 && resolved.sharers(index).any(may_write)
}

fn can_share(overlay: &Overlay, memory: &Memory, start: usize, device: &OpenDevice) -> bool {
    let pixels = device
        .facts
        .images
        .map_or(0, |images| images.start_alignment);
    let alignment = pixels.max(1) as usize * overlay.spec.pixel_size();
    let is_aligned = (memory.guards.before.len() + start).is_multiple_of(alignment);
    (is_aligned || overlay.spec.kind == ImageKind::Line)
        && !memory.object().is_image()
        && !needs_stand_in(overlay, device)
        && !rusticl::fails_on_images_of_sub_buffers(&device.facts)
}

fn needs_stand_in(overlay: &Overlay, device: &OpenDevice) -> bool {
    overlay.is_written && pocl::cannot_write_buffer_images(&device.facts)
}
