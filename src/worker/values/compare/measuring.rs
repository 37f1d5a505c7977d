//! Finds the largest error of an output in `spec_ulp`, in the same pass that judges its values.

use super::Comparer;
use std::ops::Range;

/// The error of the component at `index`.
#[derive(Clone, Copy, Debug)]
pub struct MeasuredError {
    pub index: usize,
    pub spec_ulps: f64,
}

impl MeasuredError {
    /// Of two equal errors, the `earlier` one stands.
    pub(super) fn or_larger(self, earlier: Option<Self>) -> Self {
        let larger = earlier.filter(|earlier| earlier.spec_ulps >= self.spec_ulps);
        larger.unwrap_or(self)
    }
}

impl Comparer<'_> {
    /// Whether these elements are all right, and their largest error. `bound` is the test's own. A
    /// value that needs another tolerance or `ftz` to pass is not counted.
    pub(super) fn measure(
        &self,
        elements: Range<usize>,
        bound: f64,
    ) -> (bool, Option<MeasuredError>) {
        let expectation = self.expectation;
        let is_copy = self.unwritten.is_empty() && expectation.is_copied(self.actual, &elements);
        let (mut are_all_right, mut largest) = (true, None);
        for index in self.components(elements) {
            let is_measured = !self.unwritten.contains(index) && expectation.compares_whole(index);
            let error = is_measured.then(|| expectation.spec_ulps(index, self.actual.get(index)));
            let error = error.flatten().filter(|error| error.is_finite());
            let is_right = error.is_some_and(|error| error < bound) || self.is_right(index);
            are_all_right &= is_right;
            if let Some(spec_ulps) = error.filter(|&error| error <= bound || !is_right) {
                largest = Some(MeasuredError { index, spec_ulps }.or_larger(largest));
                if is_copy {
                    break;
                }
            }
        }
        (are_all_right, largest)
    }
}
