//! Describes a comparison in the terms of the kernel's parameter: names, fields and pixels.
//!
//! The result is data for a finding. The parent puts it into sentences.

use super::measuring::MeasuredError;
use super::{
    Comparer, Comparison, Expectation, MAX_LISTED, Mismatch, Unwritten, picture, tolerance,
    unordered,
};
use crate::common::model::{
    Distance, Leftovers, Measure, Overwritten, Parameter, PendingOutput, Shape, WrongValue,
    WrongValues,
};
use crate::worker::values::array::{Array, Bits, Layout};
use crate::worker::values::expression::Pixels;
use kernlit_parser::{ImageKind, ImageSpec, Scalar, Span, Tolerance, Unrounded};
use kernlit_reports::{LargestError, MismatchMap};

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
        let pixel = image.pixels(layout).coordinates(index as u64);
        format!("{name}[{}]{channel}", image.place(pixel))
    }

    /// Call this only if the comparison, which was given `unwritten`, found something wrong. The
    /// caller adds the launch, and what `nmse` has found.
    pub fn wrong_values(
        &self,
        expectation: &Expectation,
        comparison: &Comparison,
        unwritten: &Unwritten,
    ) -> WrongValues {
        let sample = |mismatch: &Mismatch| self.wrong_value(expectation, mismatch);
        let comparer = Comparer {
            expectation,
            actual: self.actual,
            unwritten,
        };
        let draw = |view| picture::draw(view, &comparer, comparison);
        let (pictures, picture_guide) = self.image.map(draw).unzip();
        let leftovers = comparison.leftovers.as_ref();
        WrongValues {
            span: self.span,
            launch: 0,
            parameter: self.parameter.clone(),
            is_image: self.image.is_some(),
            wrong: comparison.wrong,
            unwritten: comparison.unwritten,
            first: comparison.first.iter().map(sample).collect(),
            worst: comparison.worst.as_ref().map(sample),
            leftovers: leftovers.map(|leftovers| self.leftovers(expectation, leftovers)),
            tolerances: expectation.tolerances.clone(),
            nmse: None,
            flushing: expectation.flushing,
            has_wrong_integer_field: comparison.first.iter().any(|mismatch| {
                mismatch.actual.is_some() && expectation.is_integer_field(mismatch.expected.scalar)
            }),
            map: MismatchMap {
                argument: self.parameter.to_string(),
                elements: self.actual.length() as u64,
                bin_size: comparison.bin_size as u64,
                wrong: comparison.bins.clone(),
                pictures,
            },
            fingerprint: comparison.fingerprint,
            picture_guide,
        }
    }

    /// `None` if each component that `expectation` wants unwritten has the bits that it had
    /// `before`.
    pub fn overwritten(
        &self,
        expectation: &Expectation,
        before: impl Fn(usize, Scalar) -> u64,
    ) -> Option<Overwritten> {
        let (mut count, mut first) = (0, Vec::new());
        for index in expectation.unwritten.first()?..self.actual.component_count() {
            let now = self.actual.get(index);
            if expectation.unwritten.contains(index) && now.bits != before(index, now.scalar) {
                count += 1;
                if first.len() < MAX_LISTED {
                    first.push((self.place(index), now.to_string()));
                }
            }
        }
        (count > 0).then(|| Overwritten {
            span: self.span,
            parameter: self.parameter.clone(),
            count,
            first,
        })
    }

    /// It is `None` unless the comparison has measured a value in `spec_ulp`.
    pub fn largest_error(
        &self,
        expectation: &Expectation,
        comparison: &Comparison,
    ) -> Option<LargestError> {
        let MeasuredError { index, spec_ulps } = comparison.largest_error?;
        let (expected, actual) = (expectation.array.get(index), self.actual.get(index));
        Some(LargestError {
            spec_ulp: spec_ulps,
            approximate: expectation.has_rough_doubles && expected.scalar == Scalar::Double,
            place: self.place(index),
            expected: spelt(expectation, index, expected, expectation.exact(index)),
            actual: spelt(expectation, index, actual, actual.real().into()),
        })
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
            is_of_one_trial: false,
        }
    }

    fn wrong_value(&self, expectation: &Expectation, mismatch: &Mismatch) -> WrongValue {
        let (index, expected) = (mismatch.index, mismatch.expected);
        let exact = expectation.exact(index);
        let text = |value: Bits, real| spelt(expectation, index, value, real);
        let mut wrong = WrongValue {
            place: self.place(index),
            component: index,
            expected: text(expected, exact),
            expected_bits: expected.bits,
            inputs: Default::default(),
            actual: None,
            errors: Vec::new(),
        };
        if let Some(actual) = mismatch.actual {
            wrong.errors = errors(expectation, index, actual);
            let distance = if actual.real().is_infinite() && !wrong.errors.is_empty() {
                Distance::Overflow
            } else {
                distance(expected, exact, actual)
            };
            wrong.actual = Some((text(actual, actual.real().into()), distance));
        }
        wrong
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
    /// How formulas see it, if each pixel has this layout.
    pub fn pixels(&self, layout: &Layout) -> Pixels {
        Pixels {
            extent: self.extent,
            axes: self.spec.kind.axes().len(),
            channels: layout.width(),
        }
    }

    /// Such as `x=1, y=2`.
    fn place(&self, [x, y, z]: Shape) -> String {
        match self.spec.kind {
            ImageKind::Line => format!("x={x}"),
            ImageKind::Plane => format!("x={x}, y={y}"),
            ImageKind::Volume => format!("x={x}, y={y}, z={z}"),
            ImageKind::LineArray => format!("x={x}, layer={y}"),
            ImageKind::PlaneArray => format!("x={x}, y={y}, layer={z}"),
        }
    }
}

/// The text of a `value` at `index`, which is `real` with all of its digits.
fn spelt(expectation: &Expectation, index: usize, value: Bits, real: Unrounded) -> String {
    let (rounded, exact) = (expectation.array.get(index), expectation.exact(index));
    // An error of a fraction of an ulp shows only in more digits than the type needs.
    match value.scalar {
        Scalar::Double if real.rest != 0.0 => real.to_string(),
        Scalar::Half | Scalar::Float
            if real.near.is_finite() && !exact.near.is_nan() && exact.near != rounded.real() =>
        {
            format!("{:?}", real.near)
        }
        _ => value.to_string(),
    }
}

/// `exact` is the expected value as exactly as it is known.
fn distance(expected: Bits, exact: Unrounded, actual: Bits) -> Distance {
    if !expected.scalar.is_float() {
        return Distance::Integer(actual.integer().abs_diff(expected.integer()));
    }
    let rest = if exact.rest == 0.0 {
        0.0
    } else {
        exact.rest * exact.gap()
    };
    let apart = (actual.real() - exact.near - rest).abs();
    if apart.is_finite() && apart > 0.0 {
        Distance::Real(apart)
    } else {
        Distance::Bits {
            expected: expected.bits,
            actual: actual.bits,
        }
    }
}

/// The error of `actual` in the measures that the test uses. Floats get `ulp` unless `spec_ulp` is
/// used in its place, because that shows whether rounding could be the cause.
fn errors(expectation: &Expectation, index: usize, actual: Bits) -> Vec<(f64, Measure)> {
    let expected = expectation.array.get(index);
    let uses = |is_it: fn(&Tolerance) -> bool| expectation.tolerances.iter().any(is_it);
    let apart = actual.minus(expected).abs();
    let mut errors = Vec::new();
    let spec_ulps = expectation.spec_ulps(index, actual);
    errors.extend(spec_ulps.map(|error| (error, Measure::SpecUlp)));
    let has_distance = !actual.scalar.is_float() || (apart.is_finite() && apart > 0.0);
    if !has_distance || expectation.is_integer_field(expected.scalar) {
        return errors;
    }
    if actual.scalar.is_float()
        && (spec_ulps.is_none() || uses(|kind| matches!(kind, Tolerance::Ulp { .. })))
    {
        let ulps = apart / tolerance::spacing(expected.scalar, expected.real());
        errors.push((ulps, Measure::Ulp));
    }
    if expected.real() != 0.0 && uses(|kind| matches!(kind, Tolerance::Relative(_))) {
        errors.push((apart / expected.real().abs(), Measure::Relative));
    }
    errors
}
