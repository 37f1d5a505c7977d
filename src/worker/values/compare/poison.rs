//! What an output holds before the kernel runs, so that an element it never writes shows.
//!
//! Poison differs at every place from one round to the next, so a value that a kernel wrote on
//! purpose cannot pass for poison in both.

use super::Expectation;
use crate::common::model::Round;
use crate::worker::values::array::{Array, Bits, Layout};
use kernlit_parser::Scalar;
use std::sync::atomic::{AtomicBool, Ordering};

/// *Poison* is what memory holds that the test gave no contents for.
#[derive(Clone, Copy, Debug)]
pub struct Poison {
    pub round: Round,
    /// Whether each component was chosen so that its expectation refuses it.
    pub is_tailored: bool,
}

/// Floats are huge, so that a kernel that adds to its output without clearing it is caught too.
#[inline(always)]
fn usual(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Half => 0xfbad,
        Scalar::Float => 0xfbad_beef,
        Scalar::Double => 0xfbad_beef_fbad_beef,
        _ => 0xa5c3_a5c3_a5c3_a5c3 & scalar.mask(),
    }
}

#[inline]
fn sign(scalar: Scalar) -> u64 {
    1 << (8 * scalar.size() - 1)
}

/// The bits of one component's poison that `round` turns over.
#[inline]
fn flipped(round: Round, scalar: Scalar) -> u64 {
    match round.0 {
        0 => 0,
        1 if scalar.is_float() => sign(scalar) | 1,
        1 => scalar.mask(),
        later => u64::from(later) & scalar.mask(),
    }
}

/// Whether a value is within a factor of two of the usual poison.
#[inline(always)]
fn is_near_poison(value: Bits) -> bool {
    let ratio = value.real() * (1.0 / value.scalar.real(usual(value.scalar)));
    (0.5..=2.0).contains(&ratio)
}

impl Poison {
    /// Poison that takes no account of what is expected.
    pub fn plain(round: Round) -> Self {
        Poison {
            round,
            is_tailored: false,
        }
    }

    /// One component in the first round. `None` if the expectation takes every candidate.
    #[inline]
    fn tailored(
        self,
        index: usize,
        scalar: Scalar,
        expectation: Option<&Expectation>,
    ) -> Option<u64> {
        let Some(expectation) = expectation.filter(|_| self.is_tailored) else {
            return Some(usual(scalar));
        };
        // All ones is NaN; with the others it also covers the ends of each integer type.
        let candidates = [
            usual(scalar),
            scalar.mask(),
            0,
            sign(scalar),
            sign(scalar) - 1,
        ];
        candidates
            .into_iter()
            .find(|&bits| !expectation.accepts(index, bits))
    }

    #[inline]
    fn bits(self, index: usize, scalar: Scalar, expectation: Option<&Expectation>) -> u64 {
        let first = self.tailored(index, scalar, expectation);
        first.unwrap_or(usual(scalar)) ^ flipped(self.round, scalar)
    }

    /// An array of `length` elements, in which each component is what `bits` gives.
    pub fn fill(
        self,
        layout: Layout,
        length: usize,
        expectation: Option<&Expectation>,
    ) -> Poisoned {
        let may_match = AtomicBool::new(!self.is_tailored || self.round != Round(0));
        let strict = expectation.filter(|it| self.is_tailored && it.is_strict_around(usual));
        let strictly_expected = strict.map(|it| &*it.array);
        let mut array = Array::zeros(layout, length);
        array.fill(
            #[inline(always)]
            |index, scalar| {
                // Most expected values are nowhere near the poison, and that is quick to see.
                let is_far = strictly_expected
                    .is_some_and(|expected| !is_near_poison(expected.get_dense(index, scalar)));
                let mut first = usual(scalar);
                if !is_far {
                    match self.tailored(index, scalar, expectation) {
                        Some(refused) => first = refused,
                        None => may_match.store(true, Ordering::Relaxed),
                    }
                }
                first ^ flipped(self.round, scalar)
            },
        );
        Poisoned {
            array,
            may_match: may_match.into_inner(),
        }
    }
}

/// An output as it starts.
pub struct Poisoned {
    pub array: Array,
    /// Unless this is set, an output that matches its expectation was written.
    pub may_match: bool,
}

/// The components of an output that still held their poison after a run.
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

    /// Those that hold `poison` now, and were unwritten in the `earlier` round if there was one.
    pub fn find(
        actual: &Array,
        poison: Poison,
        expectation: Option<&Expectation>,
        earlier: Option<&Unwritten>,
    ) -> Self {
        let mut found = Unwritten::default();
        for index in 0..actual.component_count() {
            let value = actual.get(index);
            if value.bits == poison.bits(index, value.scalar, expectation)
                && earlier.is_none_or(|earlier| earlier.contains(index))
                && !expectation.is_some_and(|it| !it.unordered && it.is_wildcard(index))
            {
                found.insert(index);
            }
        }
        found
    }
}
