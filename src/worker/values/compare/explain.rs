//! Puts a comparison into words.

use super::{Comparison, Expectation, Mismatch, Suspects, picture, tolerance};
use crate::common::model::Shape;
use crate::worker::values::data::{Array, Bits};
use kernlit_parser::{ImageKind, ImageSpec, Tolerance};
use kernlit_reports::MismatchMap;

#[derive(Clone, Copy)]
pub struct ImageView<'a> {
    pub spec: &'a ImageSpec,
    pub extent: Shape,
}

/// The output that was compared.
pub struct Subject<'a> {
    /// Such as ``argument 0 (`out`)``.
    pub title: &'a str,
    /// Such as `out`.
    pub name: &'a str,
    pub image: Option<ImageView<'a>>,
    pub actual: &'a Array,
}

pub struct Explanation {
    pub message: String,
    pub detail: String,
    pub map: Option<MismatchMap>,
}

impl Subject<'_> {
    /// Such as `out[3].position.y`.
    pub fn place(&self, index: usize) -> String {
        let layout = &self.actual.layout;
        let (element, part) = (index / layout.width(), index % layout.width());
        let Some(ImageView {
            spec,
            extent: [width, height, _],
        }) = self.image
        else {
            return format!("{}[{element}]{}", self.name, layout.ty.component_name(part));
        };
        let axes: &[&str] = match spec.kind {
            ImageKind::Line => &["x"],
            ImageKind::Plane => &["x", "y"],
            ImageKind::Volume => &["x", "y", "z"],
            ImageKind::LineArray => &["x", "layer"],
            ImageKind::PlaneArray => &["x", "y", "layer"],
        };
        let pixel = element as u64;
        let along = axes.iter().zip([
            pixel % width,
            pixel / width % height,
            pixel / width / height,
        ]);
        let coordinates: Vec<_> = along.map(|(axis, at)| format!("{axis}={at}")).collect();
        let channel = if spec.channels().len() == layout.width() {
            format!(" channel {}", &spec.channels()[part..=part])
        } else {
            layout.ty.component_name(part)
        };
        format!("{}[{}]{channel}", self.name, coordinates.join(", "))
    }
}

/// How many components of one element, and how many elements of a pending output, are shown.
const MAX_SHOWN: usize = 16;

fn amount(value: f64) -> String {
    match value {
        _ if value.fract() == 0.0 && value < 1e9 => format!("{value}"),
        0.01..1e6 => format!("{value:.3}")
            .trim_end_matches('0')
            .trim_end_matches('.')
            .into(),
        _ => format!("{value:.2e}"),
    }
}

fn how_far(expected: Bits, actual: Bits) -> String {
    if !expected.scalar.is_float() {
        return format!("off by {}", actual.integer().abs_diff(expected.integer()));
    }
    let apart = (actual.real() - expected.real()).abs();
    match apart.is_finite() && apart > 0.0 {
        true => format!(
            "off by {}, {} ulp",
            amount(apart),
            amount(apart / tolerance::spacing(expected.scalar, expected.real()))
        ),
        false => format!("bits {:#x} and {:#x}", expected.bits, actual.bits),
    }
}

fn describe(mismatch: &Mismatch, subject: &Subject) -> String {
    let Mismatch {
        index,
        expected,
        actual,
    } = *mismatch;
    match actual {
        Some(actual) => format!(
            "{}: expected {expected}, got {actual} ({})",
            subject.place(index),
            how_far(expected, actual)
        ),
        None => format!(
            "{}: expected {expected}, never written",
            subject.place(index)
        ),
    }
}

fn tolerance_text(tolerance: &Tolerance) -> String {
    match tolerance {
        Tolerance::Absolute { bound, .. } => format!("{bound:?}"),
        Tolerance::Ulp { bound, .. } => format!("{bound} ulp"),
        Tolerance::Relative(share) => format!("{share:?} rel"),
        Tolerance::Exact => "exact".into(),
    }
}

impl Comparison {
    /// Call this only if something is wrong.
    pub fn explain(&self, expectation: &Expectation, subject: &Subject) -> Explanation {
        let (length, noun) = (
            subject.actual.length(),
            if subject.image.is_some() {
                "pixel"
            } else {
                "element"
            },
        );
        let all = kernlit_reports::text::counted(length, noun);
        let count = match (self.wrong, self.unwritten) {
            (wrong, 0) => format!(
                "{wrong} of {all} {}",
                if wrong == 1 { "differs" } else { "differ" }
            ),
            (wrong, unwritten) if wrong == unwritten => format!("{wrong} of {all} never written"),
            (wrong, unwritten) => {
                format!("{wrong} of {all} differ, {unwritten} of them never written")
            }
        };
        let mut lines: Vec<String> = self
            .first
            .iter()
            .map(|mismatch| describe(mismatch, subject))
            .collect();
        if let Some(leftovers) = &self.leftovers {
            let missing: Vec<_> = leftovers
                .expected
                .iter()
                .map(|&at| {
                    expectation
                        .array
                        .element_text(at, MAX_SHOWN, |it| expectation.is_wildcard(it))
                })
                .collect();
            lines.push(format!(
                "expected in any order, but missing: {}",
                missing.join(", ")
            ));
            let surplus = |&at: &usize| {
                format!(
                    "{}[{at}]: got {}, which is left over",
                    subject.name,
                    subject.actual.element_text(at, MAX_SHOWN, |_| false)
                )
            };
            lines.extend(leftovers.actual.iter().map(surplus));
            lines.extend(leftovers.gave_up.then(|| {
                "the search for a pairing gave up, so some of these may have a partner".into()
            }));
        }
        let message = format!("{}: {count}; {}", subject.title, lines[0]);
        if self.wrong > self.first.len() && self.leftovers.is_none() {
            lines.push("...".into());
        }
        if let Some(worst) = self
            .worst
            .filter(|worst| self.first.len() > 1 && worst.actual.is_some())
        {
            lines.push(format!("the worst is {}", describe(&worst, subject)));
        }
        if !expectation.tolerances.is_empty() {
            lines.push(format!(
                "tolerance: {}",
                expectation
                    .tolerances
                    .iter()
                    .map(tolerance_text)
                    .collect::<Vec<_>>()
                    .join(" or ")
            ));
        }
        let map = MismatchMap {
            argument: subject.title.into(),
            elements: length as u64,
            bin_size: self.bin_size as u64,
            wrong: self.bins.clone(),
            pictures: subject
                .image
                .map(|view| picture::draw(view, expectation, subject.actual)),
        };
        Explanation {
            message,
            detail: lines.join("\n"),
            map: Some(map),
        }
    }
}

impl Subject<'_> {
    /// For an output whose expectation is still `?`.
    pub fn explain_pending(&self, unwritten: &Suspects) -> Explanation {
        let shown: Vec<_> = (0..self.actual.length().min(MAX_SHOWN))
            .map(|at| {
                self.actual
                    .element_text(at, MAX_SHOWN, |it| unwritten.contains(it))
            })
            .collect();
        let more = if self.actual.length() > shown.len() {
            " ..."
        } else {
            ""
        };
        let advice = if unwritten.first().is_some() {
            "; `_` is a value that it never wrote"
        } else {
            ", or accept this with --bless"
        };
        Explanation {
            message: format!("{} has no expected values yet", self.title),
            detail: format!(
                "the kernel produced: {}{more}\nwrite what it should produce{advice}",
                shown.join(" ")
            ),
            map: None,
        }
    }
}
