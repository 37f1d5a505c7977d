//! Says what a comparison made of each pixel and each component.
//!
//! The pictures ask nothing else, so they mark just the pixels that the comparison counted.

use crate::worker::values::compare::{Comparer, Comparison};

/// What is the matter with one pixel. It has the last of these that any of its components has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    None,
    NotCompared,
    Unwritten,
    /// It found no partner, in an output whose order does not matter.
    LeftOver,
    WrongValue,
    WrongNan,
}

impl Fault {
    pub const ALL: [Fault; 6] = {
        use Fault::*;
        [None, NotCompared, Unwritten, LeftOver, WrongValue, WrongNan]
    };

    pub fn is_wrong(self) -> bool {
        !matches!(self, Fault::None | Fault::NotCompared)
    }

    /// As `PictureGuide::faults` has it.
    pub fn letter(self) -> char {
        match self {
            Fault::None => '.',
            Fault::NotCompared => '_',
            Fault::Unwritten => 'u',
            Fault::LeftOver => 'o',
            Fault::WrongValue => 'w',
            Fault::WrongNan => 'n',
        }
    }
}

/// One component, as far as it has a value that means anything.
#[derive(Clone, Copy)]
pub enum Sample {
    Value(f64),
    NotCompared,
    Unwritten,
}

/// One of the two images.
#[derive(Clone, Copy)]
pub enum Side {
    Expected,
    Actual,
}

pub struct Pixels<'a> {
    pub comparer: &'a Comparer<'a>,
    pub comparison: &'a Comparison,
}

impl Pixels<'_> {
    /// Calls `on_miss` with the place of each wrong component. If the order does not matter, all
    /// components of a wrong pixel count as wrong.
    pub fn fault(&self, pixel: usize, mut on_miss: impl FnMut(usize)) -> Fault {
        let comparer = self.comparer;
        let mut components = comparer.components(pixel..pixel + 1);
        if comparer.expectation.unordered {
            match self.comparison.unpaired.binary_search(&pixel) {
                Err(_) => return Fault::None,
                Ok(place) if place >= self.comparison.wrong => return Fault::NotCompared,
                Ok(_) => (0..components.len()).for_each(on_miss),
            }
            if components.any(|index| comparer.unwritten.contains(index)) {
                return Fault::Unwritten;
            }
            return Fault::LeftOver;
        }
        let mut fault = Fault::None;
        for index in components.clone() {
            if comparer.is_right(index) {
                continue;
            }
            on_miss(index - components.start);
            fault = fault.max(if comparer.unwritten.contains(index) {
                Fault::Unwritten
            } else if comparer.actual.get(index).real().is_nan() {
                Fault::WrongNan
            } else {
                Fault::WrongValue
            });
        }
        if fault == Fault::None && components.all(|index| comparer.expectation.is_wildcard(index)) {
            return Fault::NotCompared;
        }
        fault
    }

    /// How far off a wrong component is. What is no number is furthest off. If the order does not
    /// matter, there is no value to measure a number from.
    pub fn distance(&self, pixel: usize, part: usize) -> f64 {
        let actual = match self.sample(Side::Actual, pixel, part) {
            Sample::Value(actual) if actual.is_finite() => actual,
            _ => return f64::INFINITY,
        };
        match self.sample(Side::Expected, pixel, part) {
            _ if self.comparer.expectation.unordered => 0.0,
            Sample::Value(expected) if expected.is_finite() => (actual - expected).abs(),
            _ => f64::INFINITY,
        }
    }

    /// The component at `part` of a pixel.
    pub fn sample(&self, side: Side, pixel: usize, part: usize) -> Sample {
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
            Side::Expected if expectation.is_wildcard(index) => Sample::NotCompared,
            Side::Expected => Sample::Value(expectation.array.get(index).real()),
            Side::Actual if in_order && expectation.is_wildcard(index) => Sample::NotCompared,
            Side::Actual if unwritten.contains(index) && (in_order || is_unpaired()) => {
                Sample::Unwritten
            }
            Side::Actual => Sample::Value(actual.get(index).real()),
        }
    }
}
