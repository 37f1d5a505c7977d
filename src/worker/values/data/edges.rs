//! Mixes *edges* into `random` data: the values at which arithmetic tends to break.
//!
//! A value depends on the seeds and its index, and not on the buffer's length, so a shorter buffer
//! is the start of a longer one. Users' blessed expectations and pasted seeds depend on these
//! values, so they must never change.

use super::random::{Random, Spread};
use crate::common::digest::{GOLDEN_STEP, mix};
use crate::worker::values::array::Layout;
use clc::float;
use itertools::Itertools;
use kernlit_parser::{Edges, Scalar};

/// Where the edges of one trial lie.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    /// A quarter of the components are edges, at the same indices in every input.
    Aligned,
    /// The same, but each input has its own indices.
    Scattered,
    /// Every component is an edge.
    Dense,
    /// Few components are edges, so that one extreme does not drown all sums.
    Sparse,
    /// Each few elements in a row are equal.
    Runs,
    /// All elements are one edge.
    Constant,
}

/// The trial's seed picks one of these, so that consecutive seeds go through them all.
const PATTERNS: [Pattern; 8] = {
    use Pattern::*;
    [
        Aligned, Scattered, Dense, Sparse, Runs, Aligned, Constant, Dense,
    ]
};

/// The decisions that are drawn for a component, each from a sequence of its own.
#[derive(Clone, Copy)]
enum Question {
    IsEdge = 1,
    IsSameInAllInputs,
    Which,
    IsPair,
    RunLength,
}

/// The values of one `random ... edges`.
pub struct EdgeMixer<'a> {
    random: &'a Random,
    pattern: Pattern,
    /// The seed that all inputs of the trial have.
    shared_seed: u64,
    own_seed: u64,
    width: usize,
    /// The bits of each scalar type's edges.
    by_scalar: [Vec<u64>; Scalar::ALL.len()],
}

/// What an [`EdgeMixer`] is made from, beside the plain values.
pub struct EdgeChoice {
    pub edges: Edges,
    /// Without a range, a floating type's extremes are edges although no plain value comes near.
    pub has_range: bool,
    pub trial_seed: u64,
    pub own_seed: u64,
}

impl<'a> EdgeMixer<'a> {
    pub fn new(random: &'a Random, choice: &EdgeChoice, layout: &Layout) -> Self {
        let edges_of = |scalar| match random.spread(scalar) {
            _ if !layout.scalars().any(|used| used == scalar) => Vec::new(),
            Spread::Integers { low, count } => integer_edges(scalar, low, low + count as i128 - 1),
            Spread::Reals { low, high, least } => real_edges(scalar, low..high, least, choice),
        };
        EdgeMixer {
            random,
            pattern: PATTERNS[(choice.trial_seed % PATTERNS.len() as u64) as usize],
            shared_seed: mix(choice.trial_seed.wrapping_add(GOLDEN_STEP)),
            own_seed: mix(choice.own_seed),
            width: layout.width(),
            by_scalar: Scalar::ALL.map(edges_of),
        }
    }

    /// The component at `index`, whose type is `scalar`.
    pub fn bits(&self, index: usize, scalar: Scalar) -> u64 {
        let index = self.first_equal(index / self.width) * self.width + index % self.width;
        let one_in = match self.pattern {
            Pattern::Dense | Pattern::Constant => 1,
            Pattern::Aligned | Pattern::Scattered | Pattern::Runs => 4,
            Pattern::Sparse => 64,
        };
        if !draw(self.seed_of_places(), Question::IsEdge, index).is_multiple_of(one_in) {
            return self.random.bits(index, scalar);
        }
        // `0 / 0` needs the same edge in two inputs, and `INT_MIN / -1` needs different ones.
        let is_same = draw(self.shared_seed, Question::IsSameInAllInputs, index).is_multiple_of(4);
        let seed = match is_same {
            true => self.shared_seed,
            false => self.own_seed,
        };
        let edges = &self.by_scalar[scalar as usize];
        edges[(draw(seed, Question::Which, index) % edges.len() as u64) as usize]
    }

    fn seed_of_places(&self) -> u64 {
        match self.pattern {
            Pattern::Aligned => self.shared_seed,
            _ => self.own_seed,
        }
    }

    /// The first of the neighbours that this element is made equal to, or else the element itself.
    fn first_equal(&self, element: usize) -> usize {
        let seed = self.seed_of_places();
        match self.pattern {
            Pattern::Constant => 0,
            Pattern::Runs => {
                let length = 2 + (draw(seed, Question::RunLength, 0) % 7) as usize;
                element - element % length
            }
            _ if draw(seed, Question::IsPair, element / 2).is_multiple_of(8) => element & !1,
            _ => element,
        }
    }
}

fn draw(seed: u64, question: Question, index: usize) -> u64 {
    let origin = mix(seed ^ question as u64);
    mix(origin.wrapping_add((index as u64).wrapping_mul(GOLDEN_STEP)))
}

/// Both `least` and `greatest` are in the range.
fn integer_edges(scalar: Scalar, least: i128, greatest: i128) -> Vec<u64> {
    let mut edges = vec![0, 1, -1, least, least + 1, greatest - 1, greatest];
    if !scalar.is_signed() {
        // These two are where a value changes its sign if it is mistaken for a signed one.
        let middle = scalar.range().end() / 2;
        edges.extend([middle, middle + 1]);
    }
    edges.retain(|edge| (least..=greatest).contains(edge));
    let bits = edges.into_iter().map(|edge| scalar.bits_of_integer(edge));
    bits.sorted().dedup().collect()
}

/// `least` has the bits of the lowest value in `range`.
fn real_edges(
    scalar: Scalar,
    range: std::ops::Range<f64>,
    least: u64,
    choice: &EdgeChoice,
) -> Vec<u64> {
    let (sign, infinity) = (float::sign_bit(scalar), float::infinity(scalar));
    let (least_denormal, least_normal) = (1, 1 << (scalar.precision() - 1));
    let magnitudes = [
        0,
        scalar.bits_of_real(1.0),
        least_denormal,
        least_normal - 1,
        least_normal,
        infinity - 1,
    ];
    let mut edges = Vec::from_iter(magnitudes.into_iter().flat_map(|bits| [bits, bits | sign]));
    if choice.has_range {
        edges.retain(|&bits| range.contains(&scalar.real(bits)));
    }
    edges.extend([least, greatest_below(scalar, range.end)]);
    if choice.edges.has_infinities {
        edges.extend((range.end > 0.0).then_some(infinity));
        edges.extend((range.start < 0.0).then_some(infinity | sign));
    }
    if choice.edges.has_nan {
        edges.push(infinity | float::quiet_bit(scalar));
    }
    edges.into_iter().sorted().dedup().collect()
}

/// The bits of the highest value of a floating type that is below `end`.
pub(super) fn greatest_below(scalar: Scalar, end: f64) -> u64 {
    let nearest = scalar.bits_of_real(end);
    match scalar.real(nearest) {
        value if value < end => nearest,
        value if value > 0.0 => nearest - 1,
        // The bits of a negative float rise as its value falls.
        _ => (nearest | float::sign_bit(scalar)) + 1,
    }
}

#[cfg(test)]
mod tests;
