//! What an output holds before the kernel runs, so that an element it never writes shows.

use super::Expectation;
use crate::worker::values::data::{Array, Layout};
use kernlit_parser::{Scalar, Tolerance};
use std::sync::atomic::{AtomicBool, Ordering};

/// A case runs a second time, with other poison, only to settle a doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    First,
    Second,
}

impl Round {
    pub fn other(self) -> Self {
        if self == Round::First {
            Round::Second
        } else {
            Round::First
        }
    }
}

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

impl Expectation {
    /// Whether it is dense, and takes the usual poison only for a value within a factor of two of that.
    fn is_narrow(&self) -> bool {
        let is_narrow = |tolerance: &Tolerance, scalar: Scalar| match *tolerance {
            Tolerance::Ulp { bound, .. } if scalar.is_float() => {
                bound < (1u64 << (scalar.precision() - 3)) as f64
            }
            Tolerance::Absolute { bound, .. } | Tolerance::Ulp { bound, .. } => {
                bound < scalar.real(usual(scalar)).abs() / 4.0
            }
            Tolerance::Relative(share) => share < 0.25,
            Tolerance::Exact => true,
        };
        self.array
            .layout
            .dense
            .is_some_and(|scalar| self.tolerances.iter().all(|it| is_narrow(it, scalar)))
    }
}

impl Poison {
    /// `None` if the expectation takes every candidate.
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
    fn flipped(self, scalar: Scalar) -> u64 {
        match self.round {
            Round::First => 0,
            Round::Second if scalar.is_float() => sign(scalar) | 1,
            Round::Second => scalar.mask(),
        }
    }

    #[inline]
    fn bits(self, index: usize, scalar: Scalar, expectation: Option<&Expectation>) -> u64 {
        self.tailored(index, scalar, expectation)
            .unwrap_or(usual(scalar))
            ^ self.flipped(scalar)
    }

    pub fn fill(
        self,
        layout: Layout,
        length: usize,
        expectation: Option<&Expectation>,
    ) -> Poisoned {
        let (mut array, may_match) = (
            Array::zeros(layout, length),
            AtomicBool::new(!self.is_tailored || self.round == Round::Second),
        );
        let expected = expectation
            .filter(|it| self.is_tailored && it.is_narrow())
            .map(|it| &*it.array);
        array.fill(
            #[inline(always)]
            |index, scalar| {
                // Most expected values are nowhere near the poison, and that is quick to see.
                let is_far = expected.is_some_and(|it| {
                    !(0.5..=2.0).contains(
                        &(it.get_dense(index, scalar).real() * (1.0 / scalar.real(usual(scalar)))),
                    )
                });
                let first = if is_far {
                    Some(usual(scalar))
                } else {
                    self.tailored(index, scalar, expectation)
                };
                first.unwrap_or_else(|| {
                    may_match.store(true, Ordering::Relaxed);
                    usual(scalar)
                }) ^ self.flipped(scalar)
            },
        );
        Poisoned {
            array,
            may_match: may_match.into_inner(),
        }
    }
}

pub struct Poisoned {
    pub array: Array,
    /// Unless this is set, an output that matches its expectation was written.
    pub may_match: bool,
}

/// The components of an output that still held their poison after a run.
#[derive(Clone, Debug, Default)]
pub struct Suspects {
    words: Vec<u64>,
}

impl Suspects {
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

    pub fn count(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum()
    }

    pub fn first(&self) -> Option<usize> {
        self.words
            .iter()
            .position(|word| *word != 0)
            .map(|at| at * 64 + self.words[at].trailing_zeros() as usize)
    }

    /// Those that hold `poison` now, and were suspects in the `earlier` round if there was one.
    pub fn find(
        actual: &Array,
        poison: Poison,
        expectation: Option<&Expectation>,
        earlier: Option<&Suspects>,
    ) -> Self {
        let mut found = Suspects::default();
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
