//! Says what a comparison made of each pixel and each component.
//!
//! The pictures ask nothing else, so they mark just the pixels that the comparison counted.

use crate::worker::values::compare::{Comparer, Comparison};

/// What is the matter with one pixel.
#[derive(Clone, Copy, PartialEq, Eq)]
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
    pub fn fault(&self, pixel: usize) -> Fault {
        let comparer = self.comparer;
        let mut components = comparer.components(pixel..pixel + 1);
        if comparer.expectation.unordered {
            let place = self.comparison.unpaired.binary_search(&pixel);
            return match place {
                Err(_) => Fault::None,
                Ok(place) if place >= self.comparison.wrong => Fault::NotCompared,
                Ok(_) if components.any(|it| comparer.unwritten.contains(it)) => Fault::Unwritten,
                Ok(_) => Fault::LeftOver,
            };
        }
        let mut fault = Fault::None;
        for index in components.clone().filter(|&it| !comparer.is_right(it)) {
            if comparer.unwritten.contains(index) {
                if fault == Fault::None {
                    fault = Fault::Unwritten;
                }
            } else if comparer.actual.get(index).real().is_nan() {
                return Fault::WrongNan;
            } else {
                fault = Fault::WrongValue;
            }
        }
        if fault == Fault::None && components.all(|it| comparer.expectation.is_wildcard(it)) {
            return Fault::NotCompared;
        }
        fault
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
