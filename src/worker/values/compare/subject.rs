//! Describes a comparison in the terms of the kernel's parameter: names, fields and pixels.
//!
//! The result is data for a finding. The parent puts it into sentences.

use super::{Comparison, Expectation, Mismatch, Unwritten, picture, tolerance, unordered};
use crate::common::model::{
    Distance, Leftovers, Parameter, PendingOutput, Shape, WrongValue, WrongValues,
};
use crate::worker::values::array::{Array, Bits};
use kernlit_parser::{ImageKind, ImageSpec, Span};
use kernlit_reports::MismatchMap;

/// How many components of one element, and how many elements of a pending output, are shown.
const MAX_SHOWN: usize = 16;

/// How an output's elements are arranged as pixels.
#[derive(Clone, Copy)]
pub struct ImageView<'a> {
    pub spec: &'a ImageSpec,
    pub extent: Shape,
}

/// The output that was compared.
pub struct Subject<'a> {
    pub parameter: &'a Parameter,
    /// Its `arg_out`.
    pub span: Span,
    pub image: Option<ImageView<'a>>,
    pub actual: &'a Array,
}

impl Subject<'_> {
    /// The name of component `index`, such as `out[3].position.y`.
    pub fn place(&self, index: usize) -> String {
        let (name, layout) = (self.parameter.short_name(), &self.actual.layout);
        let (element, part) = (index / layout.width(), index % layout.width());
        let Some(image) = self.image else {
            return format!("{name}[{element}]{}", layout.ty.component_name(part));
        };
        let channels = image.spec.channels();
        let channel = if channels.len() == layout.width() {
            format!(" channel {}", &channels[part..=part])
        } else {
            layout.ty.component_name(part)
        };
        format!("{name}[{}]{channel}", image.coordinates(element as u64))
    }

    /// Call this only if the comparison found something wrong.
    pub fn wrong_values(&self, expectation: &Expectation, comparison: &Comparison) -> WrongValues {
        let sample = |mismatch: &Mismatch| self.wrong_value(mismatch);
        let pictures = |view| picture::draw(view, expectation, self.actual);
        let leftovers = comparison.leftovers.as_ref();
        WrongValues {
            span: self.span,
            parameter: self.parameter.clone(),
            is_image: self.image.is_some(),
            wrong: comparison.wrong,
            unwritten: comparison.unwritten,
            first: comparison.first.iter().map(sample).collect(),
            worst: comparison.worst.as_ref().map(sample),
            leftovers: leftovers.map(|leftovers| self.leftovers(expectation, leftovers)),
            tolerances: expectation.tolerances.clone(),
            map: MismatchMap {
                argument: self.parameter.to_string(),
                elements: self.actual.length() as u64,
                bin_size: comparison.bin_size as u64,
                wrong: comparison.bins.clone(),
                pictures: self.image.map(pictures),
            },
        }
    }

    /// For an output whose expectation is still `?`.
    pub fn pending(&self, unwritten: &Unwritten) -> PendingOutput {
        let length = self.actual.length();
        let is_blank = |index| unwritten.contains(index);
        let text = |element| self.actual.element_text(element, MAX_SHOWN, is_blank);
        PendingOutput {
            span: self.span,
            parameter: self.parameter.clone(),
            first: (0..length.min(MAX_SHOWN)).map(text).collect(),
            length,
            has_unwritten: !unwritten.is_empty(),
        }
    }

    fn wrong_value(&self, mismatch: &Mismatch) -> WrongValue {
        let expected = mismatch.expected;
        let actual = mismatch.actual;
        WrongValue {
            place: self.place(mismatch.index),
            expected: expected.to_string(),
            actual: actual.map(|actual| (actual.to_string(), distance(expected, actual))),
        }
    }

    fn leftovers(&self, expectation: &Expectation, found: &unordered::Leftovers) -> Leftovers {
        let is_wildcard = |index| expectation.is_wildcard(index);
        let missing = |&at: &usize| expectation.array.element_text(at, MAX_SHOWN, is_wildcard);
        let surplus = |&at: &usize| (at, self.actual.element_text(at, MAX_SHOWN, |_| false));
        Leftovers {
            missing: found.expected.iter().map(missing).collect(),
            surplus: found.actual.iter().map(surplus).collect(),
            gave_up: found.gave_up,
        }
    }
}

impl ImageView<'_> {
    /// Such as `x=1, y=2`.
    fn coordinates(&self, pixel: u64) -> String {
        let [width, height, _] = self.extent;
        let (x, y, z) = (
            pixel % width,
            pixel / width % height,
            pixel / width / height,
        );
        match self.spec.kind {
            ImageKind::Line => format!("x={x}"),
            ImageKind::Plane => format!("x={x}, y={y}"),
            ImageKind::Volume => format!("x={x}, y={y}, z={z}"),
            ImageKind::LineArray => format!("x={x}, layer={y}"),
            ImageKind::PlaneArray => format!("x={x}, y={y}, layer={z}"),
        }
    }
}

fn distance(expected: Bits, actual: Bits) -> Distance {
    if !expected.scalar.is_float() {
        return Distance::Integer(actual.integer().abs_diff(expected.integer()));
    }
    let apart = (actual.real() - expected.real()).abs();
    if apart.is_finite() && apart > 0.0 {
        let ulps = apart / tolerance::spacing(expected.scalar, expected.real());
        Distance::Real { apart, ulps }
    } else {
        Distance::Bits {
            expected: expected.bits,
            actual: actual.bits,
        }
    }
}
