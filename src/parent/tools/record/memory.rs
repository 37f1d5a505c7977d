//! A recorded buffer or image as a header declares it, and which arguments share one.

use super::values::Element;
use kernlit_parser::{DataForm, ImageKind, spell_format};
use kernlit_recorder::ledger::{Image, Object};
use std::ops::Range;

/// OpenCL's codes for the kinds of image that a header has.
const IMAGE_KINDS: [(u32, ImageKind); 5] = [
    (0x10f1, ImageKind::Plane),
    (0x10f2, ImageKind::Volume),
    (0x10f3, ImageKind::PlaneArray),
    (0x10f4, ImageKind::Line),
    (0x10f5, ImageKind::LineArray),
];

pub struct ImageForm {
    pub form: DataForm,
    pub pixel: Element,
    /// Whether each channel is a whole number that stands for a fraction.
    pub has_levels: bool,
}

/// `None` if a header cannot describe the image.
pub fn image_form(image: &Image) -> Option<ImageForm> {
    let (_, kind) = IMAGE_KINDS
        .into_iter()
        .find(|(code, _)| *code == image.kind)?;
    let format = spell_format(image.order, image.channel_type)?;
    let form = DataForm::of_any_image(&format, kind, &image.extent[..kind.axes().len()]);
    (format.pixel.size() == image.pixel_bytes).then(|| ImageForm {
        form,
        pixel: Element::built_in(&format.pixel),
        has_levels: ["NORM_INT8", "NORM_INT16"]
            .iter()
            .any(|end| format.channel_type.ends_with(end)),
    })
}

/// Where an argument's bytes lie.
#[derive(Clone)]
pub struct MemoryRange {
    /// The handle of the whole buffer, or of the image.
    whole: usize,
    pub bytes: Range<usize>,
}

impl MemoryRange {
    /// `None` for a sampler.
    pub fn of(object: &Object) -> Option<Self> {
        let (whole, start) = match *object {
            Object::Buffer { whole, offset, .. } => (whole, offset),
            Object::Image(image) => (image.handle, 0),
            Object::Sampler { .. } => return None,
        };
        Some(MemoryRange {
            whole,
            bytes: start..start + object.bytes()?,
        })
    }

    fn overlaps(&self, other: &MemoryRange) -> bool {
        self.whole == other.whole
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

/// The indices of `places`, in groups that have bytes in common.
pub fn overlapping(places: &[MemoryRange]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, place) in places.iter().enumerate() {
        let touches = |group: &mut Vec<usize>| group.iter().any(|&it| places[it].overlaps(place));
        let mut joined = Vec::from_iter(groups.extract_if(.., touches).flatten());
        joined.push(index);
        joined.sort();
        groups.push(joined);
    }
    groups
}
