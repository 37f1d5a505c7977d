//! Finds tolerances that are so wide that an output shows nothing about its kernel.
//!
//! Every run asks this of every output, so each search ends at the first component that is really
//! checked. In a sound test that is nearly always the first one that is not zero.

use super::Expectation;
use crate::worker::values::compare::tolerance;
use kernlit_parser::{Scalar, Tolerance};

/// Elements that are all zero are passed over in runs of this many.
const RUN: usize = 256;

impl Expectation {
    /// Whether the tolerances let any number through, or let zeros through although they are not
    /// the answer. `ftz` does not count, since a flushed denormal is a right answer.
    pub fn would_take_zeros(&self) -> bool {
        let is_all_wildcards = self.has_wildcards() && !self.wildcards.contains(&false);
        if self.tolerances.is_empty() || is_all_wildcards {
            return false;
        }
        // The error of an output of zeros is 1.
        let takes_zeros_as_a_whole = self.nmse_bound().is_some_and(|bound| bound >= 1.0);
        takes_zeros_as_a_whole
            || self.takes_any_number()
            || (!self.is_rounding_noise && self.takes_wrong_zeros())
    }

    fn takes_any_number(&self) -> bool {
        let all = 0..self.array.component_count();
        let mut compared = all.filter(|&index| !self.is_wildcard(index)).peekable();
        // A tolerance that takes both ends of a type takes all that lies between them.
        let takes_ends = |index| {
            let [low, high] = ends(self.array.layout.scalar(index));
            self.tolerates(index, low) && self.tolerates(index, high)
        };
        compared.peek().is_some() && compared.all(takes_ends)
    }

    fn takes_wrong_zeros(&self) -> bool {
        let (size, width) = (self.array.layout.size, self.array.layout.width());
        let zeros = vec![0; size * RUN.min(self.array.length())];
        let mut is_any_wrong = false;
        for (number, run) in self.array.bytes.chunks(size * RUN).enumerate() {
            if run == &zeros[..run.len()] {
                continue;
            }
            let first = number * RUN * width;
            for index in first..first + run.len() / size * width {
                if self.is_wildcard(index) {
                    continue;
                }
                if !self.tolerates(index, 0) {
                    return false;
                }
                is_any_wrong = is_any_wrong || !self.is_zero_or_underflows(index);
            }
        }
        is_any_wrong
    }

    /// Whether a component is zero, or is a denormal that is the allowed number of ulps from zero.
    fn is_zero_or_underflows(&self, index: usize) -> bool {
        let value = self.array.get(index);
        let is_ulps_from_zero = |tolerance: &Tolerance| match *tolerance {
            Tolerance::Ulp { bound, .. } | Tolerance::SpecUlp(bound) => {
                value.real().abs() <= bound.ceil() * tolerance::spacing(value.scalar, 0.0)
            }
            _ => false,
        };
        let is_denormal = value.scalar.is_float()
            && value.real().abs() < tolerance::smallest_normal(value.scalar);
        value.real() == 0.0 || (is_denormal && self.tolerances.iter().any(is_ulps_from_zero))
    }
}

/// The bits of the lowest and the highest finite value of a type.
fn ends(scalar: Scalar) -> [u64; 2] {
    if scalar.is_float() {
        let largest = tolerance::largest(scalar);
        [-largest, largest].map(|end| scalar.bits_of_real(end))
    } else {
        let range = scalar.range();
        [*range.start(), *range.end()].map(|end| scalar.bits_of_integer(end))
    }
}
