//! Finds tolerances that suited the old values of an output, and are too wide for its new ones.
//!
//! Both sets of values are held against a few wrong kernels. Tolerances that were always wide are
//! the user's choice, so only what the new values lose counts.

use super::Expectation;
use crate::worker::values::array::{Array, Bits};
use itertools::Itertools;
use kernlit_parser::Tolerance;
use std::sync::Arc;

/// A wrong kernel is tried on at most this many components, which lie evenly over the output.
const SAMPLE_SIZE: usize = 4096;
/// It is a loss if the share of its values that are caught falls by more than this factor.
const MAX_FALL: f64 = 4.0;
/// An absolute tolerance beside a relative one is meant for the few values near zero. It must not
/// let most values be off by so many times the relative one.
const FAR_OFF: f64 = 100.0;

/// A kernel that a test must tell from the right one. It prints as what such a kernel does.
#[derive(Clone, Copy, derive_more::Display)]
pub enum WrongKernel<'a> {
    #[display("stores zeros")]
    Zeros,
    #[display("stores one value throughout")]
    Constant,
    /// The output starts with these values.
    #[display("leaves the output as it was")]
    Idle(&'a Array),
    /// Each float is off by this share.
    #[display("is off by {:.0e} of each value", _0)]
    Inexact(f64),
}

impl Expectation {
    /// A kernel that this catches, and that would mostly pass once `values` were expected. `given`
    /// is what the output starts with.
    pub fn lost_with<'a>(
        &self,
        values: Arc<Array>,
        given: Option<&'a Array>,
    ) -> Option<WrongKernel<'a>> {
        if self.tolerances.is_empty() {
            return None;
        }
        let blessed = Expectation {
            array: values,
            unrounded: None,
            ..self.clone()
        };
        let inexact = self
            .tolerances
            .iter()
            .find_map(|tolerance| match tolerance {
                Tolerance::Relative(share) => Some(WrongKernel::Inexact(share * FAR_OFF)),
                _ => None,
            });
        let idle = given.filter(|_| !self.unordered).map(WrongKernel::Idle);
        let all = [Some(WrongKernel::Zeros), idle, Some(WrongKernel::Constant)];
        all.into_iter().chain([inexact]).flatten().find(|&kernel| {
            // A kernel that gave the old values was no wrong one, so nothing was chosen against it.
            let old = self.share_caught(kernel).unwrap_or(1.0);
            blessed
                .share_caught(kernel)
                .is_some_and(|new| new * MAX_FALL < old)
        })
    }

    /// The share of the kernel's wrong values that the tolerances refuse. `None` if it has none.
    fn share_caught(&self, kernel: WrongKernel) -> Option<f64> {
        let layout = &self.array.layout;
        let medians = matches!(kernel, WrongKernel::Constant).then(|| self.medians());
        let stored = |index: usize, right: Bits| match (kernel, &medians) {
            (_, Some(medians)) => medians[index % layout.width()].unwrap_or(right.bits),
            // An `arg_out` may give the buffer another type than its `arg_in`.
            (WrongKernel::Idle(given), _) => layout.place(index).bits_in(&given.bytes),
            (WrongKernel::Inexact(share), _) if right.scalar.is_float() => {
                right.scalar.bits_of_real(right.real() * (1.0 + share))
            }
            (WrongKernel::Inexact(_), _) => right.bits,
            _ => 0,
        };
        let wrong = self.spread_out().filter_map(|index| {
            let right = self.array.get(index);
            let bits = stored(index, right);
            let is_same = bits == right.bits || right.scalar.real(bits) == right.real();
            (!is_same).then(|| !self.accepts(index, bits))
        });
        let are_caught = Vec::from_iter(wrong.take(SAMPLE_SIZE));
        let caught = are_caught.iter().filter(|&&is_caught| is_caught).count();
        (!are_caught.is_empty()).then(|| caught as f64 / are_caught.len() as f64)
    }

    /// The bits of a typical value for each part of an element, such as `.x`.
    fn medians(&self) -> Vec<Option<u64>> {
        let width = self.array.layout.width();
        let mut parts = vec![Vec::new(); width];
        for index in self.spread_out().take(SAMPLE_SIZE) {
            parts[index % width].push(self.array.get(index));
        }
        let median = |part: Vec<Bits>| {
            let mut rising = part.iter().sorted_by(|a, b| a.real().total_cmp(&b.real()));
            rising.nth(part.len() / 2).map(|middle| middle.bits)
        };
        parts.into_iter().map(median).collect()
    }

    /// All components that are compared, in an order whose start is a fair sample.
    fn spread_out(&self) -> impl Iterator<Item = usize> {
        let (length, width) = (self.array.length(), self.array.layout.width());
        // With an odd step, the sample is not one column of a matrix.
        let step = (self.array.component_count() / SAMPLE_SIZE) | 1;
        let elements = (0..step).flat_map(move |first| (first..length).step_by(step));
        let components = elements.flat_map(move |element| element * width..(element + 1) * width);
        components.filter(|&index| !self.is_wildcard(index))
    }
}
