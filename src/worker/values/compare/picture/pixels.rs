//! Says what a comparison made of each pixel and each component.
//!
//! The pictures ask nothing else, so they mark just the pixels that the comparison counted.

use crate::worker::values::compare::{Comparer, Comparison};

/// What is the matter with one pixel. It has the last of these that any of its components has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PixelFault {
    None,
    NotCompared,
    Unwritten,
    /// It found no partner, in an output whose order does not matter.
    LeftOver,
    WrongValue,
    WrongNan,
}

impl PixelFault {
    pub const ALL: [PixelFault; 6] = {
        use PixelFault::*;
        [None, NotCompared, Unwritten, LeftOver, WrongValue, WrongNan]
    };

    pub fn is_wrong(self) -> bool {
        !matches!(self, PixelFault::None | PixelFault::NotCompared)
    }

    /// As `PictureGuide::faults` has it.
    pub fn letter(self) -> char {
        match self {
            PixelFault::None => '.',
            PixelFault::NotCompared => '_',
            PixelFault::Unwritten => 'u',
            PixelFault::LeftOver => 'o',
            PixelFault::WrongValue => 'w',
            PixelFault::WrongNan => 'n',
        }
    }
}

/// One component, as far as it has a value that means anything.
#[derive(Clone, Copy)]
pub enum Shown {
    Value(f64),
    NotCompared,
    Unwritten,
}

/// One of the two images.
#[derive(Clone, Copy)]
pub enum Panel {
    Expected,
    Actual,
}

pub struct ComparedPixels<'a> {
    pub comparer: &'a Comparer<'a>,
    pub comparison: &'a Comparison,
}

impl ComparedPixels<'_> {
    /// Calls `on_miss` with the place of each wrong component. If the order does not matter, all
    /// components of a wrong pixel count as wrong.
    pub fn fault(&self, pixel: usize, mut on_miss: impl FnMut(usize)) -> PixelFault {
        let comparer = self.comparer;
        let mut components = comparer.components(pixel..pixel + 1);
        if comparer.expectation.unordered {
            match self.comparison.unpaired.binary_search(&pixel) {
                Err(_) => return PixelFault::None,
                Ok(place) if place >= self.comparison.wrong => return PixelFault::NotCompared,
                Ok(_) => (0..components.len()).for_each(on_miss),
            }
            if components.any(|index| comparer.unwritten.contains(index)) {
                return PixelFault::Unwritten;
            }
            return PixelFault::LeftOver;
        }
        let mut fault = PixelFault::None;
        for index in components.clone() {
            if comparer.is_right(index) {
                continue;
            }
            on_miss(index - components.start);
            fault = fault.max(if comparer.unwritten.contains(index) {
                PixelFault::Unwritten
            } else if comparer.actual.get(index).real().is_nan() {
                PixelFault::WrongNan
            } else {
                PixelFault::WrongValue
            });
        }
        if fault == PixelFault::None
            && components.all(|index| comparer.expectation.is_wildcard(index))
        {
            return PixelFault::NotCompared;
        }
        fault
    }

    /// How far off a wrong component is. What is no number is furthest off. If the order does not
    /// matter, there is no value to measure a number from.
    pub fn distance(&self, pixel: usize, part: usize) -> f64 {
        let actual = match self.sample(Panel::Actual, pixel, part) {
            Shown::Value(actual) if actual.is_finite() => actual,
            _ => return f64::INFINITY,
        };
        match self.sample(Panel::Expected, pixel, part) {
            _ if self.comparer.expectation.unordered => 0.0,
            Shown::Value(expected) if expected.is_finite() => (actual - expected).abs(),
            _ => f64::INFINITY,
        }
    }

    /// The component at `part` of a pixel.
    pub fn sample(&self, side: Panel, pixel: usize, part: usize) -> Shown {
        let Comparer {
            expectation,
            actual,
            unwritten,
        } = self.comparer;
        let index = pixel * actual.layout.width() + part;
        let in_order = !expectation.unordered;
        // A value that found a partner was taken as written, even if it equals its fill.
        let is_unpaired = || self.comparison.unpaired.binary_search(&pixel).is_ok();
        match side {
            Panel::Expected if expectation.is_wildcard(index) => Shown::NotCompared,
            Panel::Expected => Shown::Value(expectation.array.get(index).real()),
            Panel::Actual if in_order && expectation.is_wildcard(index) => Shown::NotCompared,
            Panel::Actual if unwritten.contains(index) && (in_order || is_unpaired()) => {
                Shown::Unwritten
            }
            Panel::Actual => Shown::Value(actual.get(index).real()),
        }
    }
}
