//! The built-in functions for images.
//!
//! An image is a buffer of pixels whose rows lie far apart. It grows to hold what is touched, unless
//! the kernel asks for its size. A linear filter takes the nearest pixel.

use super::access::{Location, Object};
use super::built_ins::Call;
use super::column::{Column, Value, knobs_of};
use super::memory::{Usage, moved, object_of};
use super::{FaultKind, Stage, goal};
use clc::Scalar;
use clc::types::TypeKind;

/// The bits of a sampler.
pub const NORMALIZED: i64 = 1;
pub const CLAMP_TO_EDGE: i64 = 2;

/// A read that is clamped grows an image only so far, and any other only four times as far.
const MAX_SIDE: i64 = 256;
/// Every device takes a row of so many pixels, which is how a buffer is read as an image.
const MAX_ROW: i64 = 8192;
/// For coordinates between 0 and 1.
const NORMALIZED_SIDES: [f64; 3] = [9.0, 7.0, 5.0];

/// The bytes by which a coordinate along this `axis` moves a pixel.
pub fn pixel_offset(axis: usize, coordinate: i64) -> i64 {
    coordinate << (4 + 11 * axis)
}

impl Stage<'_> {
    pub(super) fn image_function(&mut self, call: &Call) -> Option<Value> {
        let TypeKind::Image(shape) = call.types.first()?.kind else {
            return None;
        };
        let (image, first) = (call.scalar(0)?, *self.active.first()?);
        let object = object_of(image.at(first))?;
        let index = object.checked_sub(self.subject.unit.variables.len())?;
        let knobs = &self
            .subject
            .parameters
            .get(index)
            .filter(|own| own.knobs.len() == 4)?
            .knobs;
        let sides = [1, 2, 3].map(|at| self.knob(knobs.start + at));
        if let Some(asked) = call.name.strip_prefix("get_image_") {
            self.image_usage(object)?.is_measured = true;
            self.steer(knobs_of(&sides));
            return Some(match asked {
                "width" => sides[..1].into(),
                "height" => sides[1..2].into(),
                "depth" | "array_size" => sides[shape.dimensions.min(2)..][..1].into(),
                "dim" => sides[..shape.dimensions].into(),
                _ => vec![Column::same(Scalar::Int, 0)],
            });
        }
        let (verb, ending) = call.name.split_once("_image")?;
        let scalar = match ending {
            "i" => Scalar::Int,
            "ui" => Scalar::UInt,
            "h" => Scalar::Half,
            _ => Scalar::Float,
        };
        let has_sampler = verb == "read" && call.given.len() > 2;
        let sampler = if has_sampler {
            call.scalar(1)?.at(first)
        } else {
            0
        };
        let is_clamped = sampler & !NORMALIZED != 0;
        let surveyed = self.setup.survey.and_then(|survey| survey.usage(index));
        let is_measured = surveyed.is_some_and(|usage| usage.is_measured);
        let coordinates = call.given.get(1 + usize::from(has_sampler))?;
        let axes = shape.dimensions + usize::from(shape.has_layers);
        let mut address = image.clone();
        for (axis, given) in coordinates.iter().take(axes.min(3)).enumerate() {
            self.steer(given.from);
            let (limit, scale) = match is_measured {
                true => (sides[axis].at(0), sides[axis].number(0)),
                false if axes == 1 && !is_clamped => (MAX_ROW, NORMALIZED_SIDES[axis]),
                false => (
                    MAX_SIDE * if is_clamped { 1 } else { 4 },
                    NORMALIZED_SIDES[axis],
                ),
            };
            let scale = if sampler & NORMALIZED != 0 {
                scale
            } else {
                1.0
            };
            let from = given.from
                | if is_measured {
                    sides[axis].from
                } else {
                    given.from
                };
            let cells =
                (0..self.count as u32).map(|item| (given.number(item) * scale).floor() as i64);
            let along = Column::each(Scalar::Long, Vec::from_iter(cells), from);
            let inside = |item| goal::COUNTS * u8::from((1..limit).contains(&along.at(item)));
            self.aim(
                call.at + axis.min(1),
                goal::COUNTS,
                [&along, &along],
                inside,
            );
            if !is_clamped
                && self
                    .active
                    .iter()
                    .any(|&item| !(0..limit).contains(&along.at(item)))
            {
                self.notes.fault(call.at, FaultKind::Outside, from);
            }
            let along = along.map(Scalar::Long, |cell| cell.clamp(0, limit - 1));
            let last = self.active.iter().map(|&item| along.at(item)).max()?;
            let corner = &mut self.image_usage(object)?.corner[axis];
            *corner = if is_measured {
                limit
            } else {
                (last + 1).max(*corner)
            };
            address = address.zip(&along, Scalar::ULong, |start, cell| {
                moved(start, pixel_offset(axis, cell))
            });
            self.spend(&along, 8);
        }
        let place = Location::new(address, self.subject.layouts.vector(scalar, 4), call.at);
        Some(match verb {
            "write" => self.assign(&place, call.given.last()?, &clc::types::Type::plain()),
            _ => self.load(&place),
        })
    }

    fn image_usage(&mut self, object: usize) -> Option<&mut Usage> {
        match self.objects.get_mut(&object)? {
            Object::Shared { memory, .. } => Some(&mut memory.usage),
            Object::Private(_) => None,
        }
    }
}
