//! A recorded buffer or image as a header declares it, and which arguments share one.

use super::recording::RecordedData;
use super::values::Element;
use itertools::Itertools;
use kernlit_parser::{DataForm, ImageKind, spell_format};
use kernlit_recorder::ledger::{Bytes, Image, Object};
use std::ops::Range;

const BUFFER_IMAGE: u32 = 0x10f6;
/// OpenCL's codes for the kinds of image that a header has.
const IMAGE_KINDS: [(u32, ImageKind); 6] = [
    (0x10f1, ImageKind::Plane),
    (0x10f2, ImageKind::Volume),
    (0x10f3, ImageKind::PlaneArray),
    (0x10f4, ImageKind::Line),
    (0x10f5, ImageKind::LineArray),
    (BUFFER_IMAGE, ImageKind::Line),
];

pub struct ImageForm {
    pub form: DataForm,
    /// What follows `@NAME` to make it from a buffer, if a header can say that.
    pub overlay: Option<String>,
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
        overlay: format
            .short_name
            .as_ref()
            .and_then(|_| overlay(image, &form)),
        form,
        pixel: Element::built_in(&format.pixel),
        has_levels: ["NORM_INT8", "NORM_INT16"]
            .iter()
            .any(|end| format.channel_type.ends_with(end)),
    })
}

fn overlay(image: &Image, form: &DataForm) -> Option<String> {
    let row_bytes = image.backing?.row_bytes;
    let pitch = row_bytes / image.pixel_bytes;
    row_bytes
        .is_multiple_of(image.pixel_bytes)
        .then(|| match pitch == image.extent[0] {
            true => form.start.clone(),
            false => format!("{} pitch {pitch}", form.start),
        })
}

/// Whether it needs a parameter of the type `image1d_buffer_t`.
pub fn is_buffer_image(object: &Object) -> bool {
    matches!(object, Object::Image(image) if image.kind == BUFFER_IMAGE)
}

/// Where an argument's bytes lie.
#[derive(Clone)]
pub struct MemoryRange {
    /// The handle of the whole buffer, or of an image that is made from none.
    whole: usize,
    pub bytes: Range<usize>,
    /// The stretches of `bytes` that the spool has, one after the other. Only an image has gaps.
    kept: Vec<Bytes>,
}

impl MemoryRange {
    /// `None` for a sampler.
    pub fn of(object: &Object) -> Option<Self> {
        let (whole, start) = match *object {
            Object::Buffer { whole, offset, .. } => (whole, offset),
            Object::Image(image) => match image.backing {
                Some(backing) => {
                    let start = backing.offset;
                    let rows = image.rows().map(|row| start + row.start..start + row.end);
                    return Some(MemoryRange {
                        whole: backing.whole,
                        bytes: start..start + backing.row_bytes * image.extent[1],
                        kept: rows.collect(),
                    });
                }
                None => (image.handle, 0),
            },
            Object::Sampler { .. } => return None,
        };
        let bytes = start..start + object.bytes()?;
        Some(MemoryRange {
            whole,
            kept: vec![bytes.clone()],
            bytes,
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

/// The data of these bytes of a buffer, from that of the `members` which lie in them. A gap between
/// the rows of an image holds zeros, unless another member has it.
pub fn joined(members: &[(&MemoryRange, &RecordedData)], whole: &Bytes) -> RecordedData {
    let (mut before, mut after) = (vec![0; whole.len()], vec![0; whole.len()]);
    let mut unset = Vec::new();
    for (place, data) in members {
        let mut taken = 0..0;
        for stretch in &place.kept {
            taken = taken.end..taken.end + stretch.len();
            let start = stretch.start - whole.start;
            before[start..][..taken.len()].copy_from_slice(&data.before[taken.clone()]);
            if let Some(own) = &data.after {
                after[start..][..taken.len()].copy_from_slice(&own[taken.clone()]);
            }
            unset.extend(within(&data.unset, &taken).map(|own| start + own.start..start + own.end));
        }
    }
    unset.sort_by_key(|stretch| stretch.start);
    let merged = unset
        .into_iter()
        .coalesce(|one, next| match next.start <= one.end {
            true => Ok(one.start..one.end.max(next.end)),
            false => Err((one, next)),
        });
    let has_ended = members.iter().all(|(_, data)| data.after.is_some());
    RecordedData {
        before,
        unset: merged.collect(),
        after: has_ended.then_some(after),
    }
}

/// The data of these bytes of `whole`.
pub fn part_of(whole: &RecordedData, part: &Bytes) -> RecordedData {
    RecordedData {
        before: whole.before[part.clone()].to_vec(),
        unset: within(&whole.unset, part).collect(),
        after: whole
            .after
            .as_ref()
            .map(|after| after[part.clone()].to_vec()),
    }
}

/// What `stretches` have in common with `part`, counted from its start.
fn within(stretches: &[Bytes], part: &Bytes) -> impl Iterator<Item = Bytes> {
    let inside = |at: usize| at.clamp(part.start, part.end) - part.start;
    let common = stretches
        .iter()
        .map(move |own| inside(own.start)..inside(own.end));
    common.filter(|own| !own.is_empty())
}
