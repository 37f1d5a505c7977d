//! What an output holds before the kernel runs, so that an element it never writes shows.
//!
//! An element counts as never written only if it holds its fill in every run. A value that a kernel
//! wrote on purpose cannot equal them all.

use super::Expectation;
use crate::common::model::Fill;
use crate::worker::values::array::{Array, Bits, Layout};
use crate::worker::values::fill;
use kernlit_parser::Scalar;
use std::sync::atomic::{AtomicBool, Ordering};

/// How memory starts that the test gave no contents for.
#[derive(Clone, Copy)]
pub enum Blank<'a> {
    Plain(Fill),
    /// The fill of a larger buffer, from this component of it on.
    Within(Fill, usize),
    /// Poison, but another value wherever this expectation would take the poison.
    Refused(&'a Expectation),
}

/// Whether a value is within a factor of two of the poison.
#[inline(always)]
fn is_near_poison(value: Bits) -> bool {
    let ratio = value.real() * (1.0 / value.scalar.real(fill::poison(value.scalar)));
    (0.5..=2.0).contains(&ratio)
}

/// A value that the expectation refuses at `index`. `None` if it takes every candidate.
#[inline]
fn refused_by(expectation: &Expectation, index: usize, scalar: Scalar) -> Option<u64> {
    // All ones is NaN. With the others it also covers the ends of each integer type.
    let sign = clc::float::sign_bit(scalar);
    let candidates = [fill::poison(scalar), scalar.mask(), 0, sign, sign - 1];
    let mut candidates = candidates.into_iter();
    candidates.find(|&bits| !expectation.accepts(index, bits))
}

impl Blank<'_> {
    #[inline]
    pub fn bits(self, index: usize, scalar: Scalar) -> u64 {
        match self {
            Blank::Plain(fill) => fill::bits(fill, index, scalar),
            Blank::Within(fill, first) => fill::bits(fill, first + index, scalar),
            Blank::Refused(expectation) => {
                refused_by(expectation, index, scalar).unwrap_or(fill::poison(scalar))
            }
        }
    }

    /// An array of `length` elements, in which each component is what `bits` gives.
    pub fn array(self, layout: Layout, length: usize) -> Filled {
        let mut array = Array::zeros(layout, length);
        let expectation = match self {
            Blank::Refused(expectation) => expectation,
            Blank::Within(..) => unreachable!("a part of a buffer is filled with that buffer"),
            Blank::Plain(fill) => {
                array.fill(
                    #[inline(always)]
                    |index, scalar| fill::bits(fill, index, scalar),
                );
                let may_match = true;
                return Filled { array, may_match };
            }
        };
        // One value of poison may be lost in the error of a whole output.
        let may_match = AtomicBool::new(expectation.nmse_bound().is_some());
        let is_strict = expectation.is_strict_around(fill::poison);
        array.fill(
            #[inline(always)]
            |index, scalar| {
                // Most expected values are nowhere near the poison, and that is quick to see.
                if is_strict && !is_near_poison(expectation.array.get_dense(index, scalar)) {
                    return fill::poison(scalar);
                }
                refused_by(expectation, index, scalar).unwrap_or_else(|| {
                    may_match.store(true, Ordering::Relaxed);
                    fill::poison(scalar)
                })
            },
        );
        let may_match = may_match.into_inner();
        Filled { array, may_match }
    }
}

/// An output as it starts.
pub struct Filled {
    pub array: Array,
    /// Unless this is set, an output that matches its expectation was written.
    pub may_match: bool,
}

/// The components of an output that still held their fill after every run.
#[derive(Clone, Debug, Default)]
pub struct Unwritten {
    /// One bit for each component, up to the last that is set.
    words: Vec<u64>,
}

impl Unwritten {
    pub fn insert(&mut self, index: usize) {
        if self.words.len() <= index / 64 {
            self.words.resize(index / 64 + 1, 0);
        }
        self.words[index / 64] |= 1 << (index % 64);
    }

    pub fn contains(&self, index: usize) -> bool {
        self.words
            .get(index / 64)
            .is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn count(&self) -> usize {
        let counts = self.words.iter().map(|word| word.count_ones() as usize);
        counts.sum()
    }

    pub fn first(&self) -> Option<usize> {
        let at = self.words.iter().position(|word| *word != 0)?;
        Some(at * 64 + self.words[at].trailing_zeros() as usize)
    }

    /// Those that are `blank` now, and were unwritten in the `earlier` runs if there were any.
    pub fn find(
        actual: &Array,
        blank: Blank,
        expectation: Option<&Expectation>,
        earlier: Option<&Unwritten>,
    ) -> Self {
        let mut found = Unwritten::default();
        if earlier.is_some_and(Unwritten::is_empty) {
            return found;
        }
        for index in 0..actual.component_count() {
            let value = actual.get(index);
            if earlier.is_none_or(|earlier| earlier.contains(index))
                && value.bits == blank.bits(index, value.scalar)
                && !expectation.is_some_and(|wanted| !wanted.unordered && wanted.is_wildcard(index))
            {
                found.insert(index);
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::super::compare;
    use super::super::tests::{array, expecting, pairs, seeded, tolerances};
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(3000, 2))]

        #[test]
        fn an_output_that_is_never_written_never_passes(
            (scalar, expected, _) in pairs(),
            tolerance in tolerances(),
        ) {
            let expectation = expecting(array(scalar, &[expected]), vec![tolerance], false);
            let blank = Blank::Refused(&expectation);
            let untouched = blank.array(expectation.array.layout.clone(), 1);
            let matches = expectation.accepts(0, untouched.array.get(0).bits);
            prop_assert_eq!(matches, untouched.may_match);
            prop_assert!(!matches || !scalar.is_float() || expectation.checks_nothing());
            let unwritten = Unwritten::find(&untouched.array, blank, Some(&expectation), None);
            prop_assert_eq!(compare(&expectation, &untouched.array, &unwritten).unwritten, 1);
        }
    }

    #[test]
    fn unwritten_components_are_counted_and_the_first_is_found() {
        let mut unwritten = Unwritten::default();
        assert_eq!((unwritten.first(), unwritten.count()), (None, 0));
        for index in [200, 67, 68] {
            unwritten.insert(index);
        }
        assert_eq!((unwritten.first(), unwritten.count()), (Some(67), 3));
        let contained = (0..300).filter(|&index| unwritten.contains(index));
        assert_eq!(contained.collect::<Vec<_>>(), [67, 68, 200]);
    }
}
