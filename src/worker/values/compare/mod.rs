//! Compares what a kernel produced with what is expected.
//!
//! A *component* is one number: an element of `float4` has four. A component is right only if the
//! kernel wrote it, and its value is within a tolerance or is not compared.

mod expectation;
mod measuring;
mod picture;
mod poison;
mod subject;
mod tolerance;
mod unordered;

pub use expectation::{Expectation, Nmse};
pub use poison::{Blank, Unwritten};
pub use subject::{ImageView, Subject};
pub use unordered::sorted;

use crate::common::digest::mix;
use crate::common::parallel;
use crate::worker::values::array::{Array, Bits};
use kernlit_parser::Scalar;
use std::ops::Range;

/// How many wrong values are spelt out.
const MAX_LISTED: usize = 8;
/// How many parts the map of an output has.
const MAX_BINS: usize = 256;
/// Outputs are searched in stretches of about this many components, each on one core.
const STRETCH: usize = 1 << 14;

/// One wrong component.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    pub index: usize,
    pub expected: Bits,
    /// `None` if it was never written.
    pub actual: Option<Bits>,
}

impl Mismatch {
    /// For finding the worst. One that was never written ranks below any wrong value.
    fn distance(&self, expectation: &Expectation) -> f64 {
        let Some(actual) = self.actual else {
            return -1.0;
        };
        if let Some(error) = expectation.spec_ulps(self.index, actual) {
            return error;
        }
        let apart = actual.minus(self.expected).abs();
        if apart.is_nan() { f64::INFINITY } else { apart }
    }
}

/// How one output differs from its expectation. Counts are of elements.
#[derive(Debug, Default)]
pub struct Comparison {
    pub wrong: usize,
    /// How many of `wrong` have nothing amiss but that they were never written.
    pub unwritten: usize,
    first: Vec<Mismatch>,
    worst: Option<Mismatch>,
    /// It is `None` unless the test has a `spec_ulp`, and each value has a place of its own.
    largest_error: Option<measuring::MeasuredError>,
    leftovers: Option<unordered::Leftovers>,
    /// All elements without a partner, in rising order, if the order does not matter. The first
    /// `wrong` of them count as wrong, and the others stand for a `_`.
    unpaired: Vec<usize>,
    /// How many elements each of `bins` covers.
    bin_size: usize,
    /// How many elements are wrong in each part of the output.
    bins: Vec<u64>,
    /// It is the same for two comparisons that find the same values wrong in the same way.
    pub fingerprint: u64,
}

impl Comparison {
    fn add_wrong_element(&mut self, element: usize, is_only_unwritten: bool) {
        self.wrong += 1;
        self.unwritten += usize::from(is_only_unwritten);
        self.bins[element / self.bin_size] += 1;
    }

    /// `bits` is `None` for a component that was never written. The order of calls does not matter.
    fn add_to_fingerprint(&mut self, place: usize, bits: Option<u64>) {
        let value = bits.map_or(0, |bits| mix(bits) | 1);
        self.fingerprint = self
            .fingerprint
            .wrapping_add(mix(mix(!(place as u64)) ^ value));
    }

    fn add_sample(&mut self, expectation: &Expectation, mismatch: Mismatch) {
        if self.first.len() < MAX_LISTED {
            self.first.push(mismatch);
        }
        let is_worse =
            |worst: Mismatch| mismatch.distance(expectation) > worst.distance(expectation);
        if self.worst.is_none_or(is_worse) {
            self.worst = Some(mismatch);
        }
    }
}

/// The components in `unwritten` count as never written, whatever they hold.
pub fn compare(expectation: &Expectation, actual: &Array, unwritten: &Unwritten) -> Comparison {
    let bin_size = actual.length().div_ceil(MAX_BINS);
    let mut comparison = Comparison {
        bin_size,
        bins: vec![0; actual.length().div_ceil(bin_size)],
        ..Default::default()
    };
    let comparer = Comparer {
        expectation,
        actual,
        unwritten,
    };
    if expectation.unordered {
        comparer.in_any_order(&mut comparison);
    } else {
        comparer.in_order(&mut comparison);
    }
    comparison
}

/// The two sides of one comparison.
struct Comparer<'a> {
    expectation: &'a Expectation,
    actual: &'a Array,
    unwritten: &'a Unwritten,
}

impl Comparer<'_> {
    fn components(&self, elements: Range<usize>) -> Range<usize> {
        let width = self.actual.layout.width();
        elements.start * width..elements.end * width
    }

    fn is_right(&self, index: usize) -> bool {
        let expectation = self.expectation;
        !self.unwritten.contains(index)
            && (expectation.is_wildcard(index)
                || expectation.accepts(index, self.actual.get(index).bits))
    }

    fn in_order(&self, comparison: &mut Comparison) {
        let length = self.actual.length();
        let step = STRETCH.div_ceil(self.actual.layout.width());
        // Most often all is well, and that is found out on all cores.
        let bound = self.expectation.spec_ulp_bound();
        let stretches = parallel::map((0..length).step_by(step), |start| {
            let elements = start..length.min(start + step);
            let (are_all_right, error) = match bound {
                Some(bound) => self.measure(elements.clone(), bound),
                None => (self.are_all_right(elements.clone()), None),
            };
            ((!are_all_right).then_some(elements), error)
        });
        for error in stretches.iter().filter_map(|(_, error)| *error) {
            comparison.largest_error = Some(error.or_larger(comparison.largest_error));
        }
        for elements in stretches.into_iter().filter_map(|(faulty, _)| faulty) {
            for element in elements {
                self.compare_element(element, comparison);
            }
        }
    }

    fn are_all_right(&self, elements: Range<usize>) -> bool {
        if self.unwritten.is_empty() {
            return self.expectation.is_met_by(self.actual, elements);
        }
        self.components(elements).all(|index| self.is_right(index))
    }

    fn compare_element(&self, element: usize, comparison: &mut Comparison) {
        let mut has_unwritten = false;
        let mut has_wrong_value = false;
        for index in self.components(element..element + 1) {
            if self.is_right(index) {
                continue;
            }
            let got = self.actual.get(index);
            let is_written = !self.unwritten.contains(index);
            has_wrong_value |= is_written;
            has_unwritten |= !is_written;
            comparison.add_to_fingerprint(index, is_written.then_some(got.bits));
            let mismatch = Mismatch {
                index,
                expected: self.expectation.array.get(index),
                actual: is_written.then_some(got),
            };
            comparison.add_sample(self.expectation, mismatch);
        }
        if has_unwritten || has_wrong_value {
            comparison.add_wrong_element(element, !has_wrong_value);
        }
    }

    fn in_any_order(&self, comparison: &mut Comparison) {
        let (expectation, actual, unwritten) = (self.expectation, self.actual, self.unwritten);
        let is_unwritten = |element: usize| {
            let mut components = self.components(element..element + 1);
            components.any(|index| unwritten.contains(index))
        };
        // Values change places from run to run, so one of a narrow type may equal the poison of its
        // place in every round. Without a tolerance it can be taken as written: poison that was
        // left there differs from round to round, and so cannot match in all of them.
        let trusts_values =
            expectation.tolerances.is_empty() && actual.layout.scalars().any(is_narrow);
        let mut leftovers = unordered::pair(expectation, actual, |index| {
            !trusts_values && unwritten.contains(index)
        });
        for &element in &leftovers.actual {
            for (part, index) in self.components(element..element + 1).enumerate() {
                let bits = (!unwritten.contains(index)).then(|| actual.get(index).bits);
                comparison.add_to_fingerprint(part, bits);
            }
        }
        for &element in leftovers.actual.iter().take(leftovers.expected.len()) {
            comparison.add_wrong_element(element, is_unwritten(element));
        }
        comparison.unpaired = std::mem::take(&mut leftovers.actual);
        let unpaired = comparison.unpaired.iter().copied();
        let written = unpaired.filter(|&element| !is_unwritten(element));
        leftovers.actual = written.take(MAX_LISTED).collect();
        leftovers.expected.truncate(MAX_LISTED);
        comparison.leftovers = Some(leftovers);
    }
}

/// Whether a type has so few values that two may well be equal by chance.
fn is_narrow(scalar: Scalar) -> bool {
    scalar.size() < 4
}

#[cfg(test)]
mod tests;
