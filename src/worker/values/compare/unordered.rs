//! Pairs expected elements with actual ones in any order.

use super::Expectation;
use crate::worker::values::data::{Array, Bits};
use kernlit_parser::Tolerance;
use std::cmp::{Ordering, Reverse};
use std::collections::{HashSet, VecDeque};

/// The search for a better pairing stops after this many comparisons.
const SEARCH_BUDGET: usize = 50_000_000;

/// The elements that found no partner, by index.
#[derive(Debug)]
pub struct Leftovers {
    pub expected: Vec<usize>,
    pub actual: Vec<usize>,
    /// Whether the search ended before it had tried everything.
    pub gave_up: bool,
}

/// Orders values by size, and makes those equal that compare as equal.
fn rank(value: Bits, by_bits: bool) -> i128 {
    if by_bits || !value.scalar.is_float() {
        return value.integer();
    }
    let real = value.real();
    if real.is_nan() {
        i128::MAX
    } else {
        i128::from(real.abs().to_bits()) * if real < 0.0 { -1 } else { 1 }
    }
}

/// The components of an element, from the one that tells a sample of elements apart best.
/// Sorting by one that is nearly constant would order close values by their noise.
fn most_telling_first(expected: &Array) -> Vec<usize> {
    let width = expected.layout.width();
    let sample = (0..expected.length()).step_by(expected.length().div_ceil(256));
    let distinct = |part: usize| {
        sample
            .clone()
            .map(|at| expected.get(at * width + part).bits)
            .collect::<HashSet<_>>()
            .len()
    };
    let mut parts: Vec<usize> = (0..width).collect();
    parts.sort_by_cached_key(|&part| Reverse(distinct(part)));
    parts
}

/// The same elements in one order, whatever order they came in.
pub fn sorted(array: &Array) -> Array {
    let width = array.layout.width();
    let mut elements: Vec<usize> = (0..array.length()).collect();
    let ranks = |at: usize| (0..width).map(move |part| rank(array.get(at * width + part), false));
    elements.sort_by(|&a, &b| ranks(a).cmp(ranks(b)));
    let mut sorted = array.clone();
    sorted.fill(|index, _| {
        array
            .get(elements[index / width] * width + index % width)
            .bits
    });
    sorted
}

/// `is_unwritten` is for components of `actual`, which then match only `_`.
pub fn pair(
    expectation: &Expectation,
    actual: &Array,
    is_unwritten: impl Fn(usize) -> bool,
) -> Leftovers {
    let (expected, width, length) = (&*expectation.array, actual.layout.width(), actual.length());
    let parts = most_telling_first(expected);
    let by_bits = expectation.tolerances == [Tolerance::Exact];
    let order = |a: &Array, at: usize, b: &Array, bt: usize| {
        let ranks = |part| {
            rank(a.get(at * width + part), by_bits).cmp(&rank(b.get(bt * width + part), by_bits))
        };
        parts
            .iter()
            .copied()
            .map(ranks)
            .find(|it| it.is_ne())
            .unwrap_or(Ordering::Equal)
    };
    let fits = |wanted: usize, got: usize| {
        let holds = |part| {
            expectation.is_wildcard(wanted * width + part)
                || (!is_unwritten(got * width + part)
                    && expectation
                        .accepts(wanted * width + part, actual.get(got * width + part).bits))
        };
        (0..width).all(holds)
    };
    let mut wanted: Vec<usize> = (0..length)
        .filter(|at| !(0..width).all(|part| expectation.is_wildcard(at * width + part)))
        .collect();
    let mut got: Vec<usize> = (0..length).collect();
    wanted.sort_unstable_by(|&a, &b| order(expected, a, expected, b).then(a.cmp(&b)));
    got.sort_unstable_by(|&a, &b| order(actual, a, actual, b).then(a.cmp(&b)));

    let mut partner: Vec<Option<usize>> = vec![None; length];
    let (mut unpaired, mut candidates) = (Vec::new(), got.iter().copied().peekable());
    for &element in &wanted {
        while candidates
            .next_if(|&it| !fits(element, it) && order(actual, it, expected, element).is_le())
            .is_some()
        {}
        match candidates.next_if(|&it| fits(element, it)) {
            Some(candidate) => partner[candidate] = Some(element),
            None => unpaired.push(element),
        }
    }
    let mut budget = SEARCH_BUDGET;
    // Sorting is not enough once "close" is not transitive.
    if !(expectation.tolerances.is_empty() || by_bits) || expectation.has_wildcards() {
        unpaired.retain(|&element| !make_room(element, &got, &mut partner, &fits, &mut budget));
    }
    unpaired.sort_unstable();
    let surplus = if unpaired.is_empty() {
        Vec::new()
    } else {
        (0..length).filter(|&at| partner[at].is_none()).collect()
    };
    Leftovers {
        expected: unpaired,
        actual: surplus,
        gave_up: budget < length.min(SEARCH_BUDGET),
    }
}

/// Finds `element` a partner by moving others along, as in bipartite matching.
fn make_room(
    element: usize,
    got: &[usize],
    partner: &mut [Option<usize>],
    fits: &impl Fn(usize, usize) -> bool,
    budget: &mut usize,
) -> bool {
    if *budget < got.len() {
        *budget = 0;
        return false;
    }
    // For each candidate reached: the candidate whose partner would move to it, or `None` for `element` itself.
    let mut reached_from: Vec<Option<Option<usize>>> = vec![None; partner.len()];
    let mut queue = VecDeque::from([None]);
    while let Some(from) = queue.pop_front()
        && let Some(rest) = budget.checked_sub(got.len())
    {
        *budget = rest;
        let mover = from
            .and_then(|candidate: usize| partner[candidate])
            .unwrap_or(element);
        for &candidate in got {
            if reached_from[candidate].is_some() || !fits(mover, candidate) {
                continue;
            }
            reached_from[candidate] = Some(from);
            if partner[candidate].is_none() {
                let mut free = candidate;
                while let Some(previous) = reached_from[free].flatten() {
                    partner[free] = partner[previous];
                    free = previous;
                }
                partner[free] = Some(element);
                return true;
            }
            queue.push_back(Some(candidate));
        }
    }
    false
}
