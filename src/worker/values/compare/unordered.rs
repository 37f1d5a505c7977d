//! Pairs expected elements with actual ones, for an output whose order does not matter.
//!
//! Each element gets at most one partner. Sorting both sides finds most pairs, and a search finds
//! the rest. That search has a budget, and the result says so if the budget ran out.

use super::Expectation;
use crate::worker::values::array::{Array, Bits};
use itertools::Itertools;
use kernlit_parser::Tolerance;
use std::cmp::{Ordering, Reverse};
use std::collections::VecDeque;

/// The search for a better pairing stops after this many comparisons.
const SEARCH_BUDGET: usize = 50_000_000;
/// About this many elements are looked at to choose the components to sort by.
const SAMPLE_SIZE: usize = 256;

/// The *leftovers* are the elements that found no partner, by index.
#[derive(Debug)]
pub struct Leftovers {
    pub expected: Vec<usize>,
    /// This is empty if every expected element has a partner.
    pub actual: Vec<usize>,
    /// Whether the search ended before it had tried everything.
    pub gave_up: bool,
}

/// A number to sort `value` by. Unless floats are compared `by_bits`, 0 and -0 get the same rank,
/// and so do all NaNs.
fn rank(value: Bits, by_bits: bool) -> i128 {
    if by_bits || !value.scalar.is_float() {
        return value.integer();
    }
    let real = value.real();
    if real.is_nan() {
        return i128::MAX;
    }
    // The bits of a positive double rise with its value.
    let magnitude = i128::from(real.abs().to_bits());
    if real < 0.0 { -magnitude } else { magnitude }
}

/// An order of whole elements, which compares their components in turn.
struct ElementOrder {
    /// The place of each component within an element, in the order in which they are compared.
    parts: Vec<usize>,
    by_bits: bool,
}

impl ElementOrder {
    /// Compares element `a` of `left` with element `b` of `right`.
    #[inline]
    fn compare(&self, left: &Array, a: usize, right: &Array, b: usize) -> Ordering {
        let width = self.parts.len();
        for part in &self.parts {
            let left_rank = rank(left.get(a * width + part), self.by_bits);
            let right_rank = rank(right.get(b * width + part), self.by_bits);
            if left_rank != right_rank {
                return left_rank.cmp(&right_rank);
            }
        }
        Ordering::Equal
    }

    /// Sorts indices of elements of `array`. Equal elements are ordered by their index.
    fn sort(&self, elements: &mut [usize], array: &Array) {
        elements.sort_unstable_by(|&a, &b| self.compare(array, a, array, b).then(a.cmp(&b)));
    }

    /// Orders the sorted elements that round to the same values by their unrounded ones, since they
    /// may need different partners.
    fn refine(&self, elements: &mut [usize], expectation: &Expectation) {
        let expected = &*expectation.array;
        let exact = |element: usize| expectation.exact(element * self.parts.len() + self.parts[0]);
        for alike in elements.chunk_by_mut(|&a, &b| self.compare(expected, a, expected, b).is_eq())
        {
            alike.sort_by(|&a, &b| {
                let (a, b) = (exact(a), exact(b));
                a.near.total_cmp(&b.near).then(a.rest.total_cmp(&b.rest))
            });
        }
    }
}

/// The places of an element's components, from the one that has the most distinct values. Sorting
/// by a component that is nearly constant would order the elements by its rounding errors.
fn most_varied_first(expected: &Array) -> Vec<usize> {
    let mut parts: Vec<usize> = (0..expected.layout.width()).collect();
    parts.sort_by_cached_key(|&part| Reverse(distinct_in_sample(expected, part)));
    parts
}

/// How many distinct values the component at `part` has in a sample of the elements.
fn distinct_in_sample(array: &Array, part: usize) -> usize {
    let step = array.length().div_ceil(SAMPLE_SIZE);
    let sample = (0..array.length()).step_by(step);
    let values = sample.map(|element| array.get(element * array.layout.width() + part).bits);
    values.unique().count()
}

/// The elements of `array` in rising order, so that the order in which they came does not show.
pub fn sorted(array: &Array) -> Array {
    let width = array.layout.width();
    let ranks = |element: usize| {
        let components = element * width..(element + 1) * width;
        components.map(|index| rank(array.get(index), false))
    };
    let mut elements: Vec<usize> = (0..array.length()).collect();
    elements.sort_by(|&a, &b| ranks(a).cmp(ranks(b)));
    let mut sorted = array.clone();
    sorted.fill(|index, _| {
        let source = elements[index / width];
        array.get(source * width + index % width).bits
    });
    sorted
}

/// Gives as many expected elements as it can a partner in `actual`. A component of `actual` whose
/// index `is_unwritten` matches only `_`.
pub fn pair(
    expectation: &Expectation,
    actual: &Array,
    is_unwritten: impl Fn(usize) -> bool,
) -> Leftovers {
    let expected = &*expectation.array;
    let (length, width) = (actual.length(), actual.layout.width());
    let by_bits = expectation.tolerances == [Tolerance::Exact] && expectation.is_plain();
    let order = ElementOrder {
        parts: most_varied_first(expected),
        by_bits,
    };
    // An element that is all `_` needs no partner, since it fits whatever is left over.
    let is_open =
        |element: usize| (0..width).all(|part| expectation.is_wildcard(element * width + part));
    let mut wanted = Vec::from_iter((0..length).filter(|&element| !is_open(element)));
    order.sort(&mut wanted, expected);
    if expectation.unrounded.is_some() {
        order.refine(&mut wanted, expectation);
    }
    let mut candidates: Vec<usize> = (0..length).collect();
    order.sort(&mut candidates, actual);

    let mut pairing = Pairing {
        expectation,
        actual,
        width,
        is_unwritten,
        candidates,
        partners: vec![None; length],
        budget: SEARCH_BUDGET,
    };
    let mut unpaired = pairing.pair_in_order(&wanted, &order);
    // With a tolerance or a `_`, a candidate can fit elements that differ from each other. The walk
    // may then have given a candidate away that another element needs.
    let needs_equal_values =
        (expectation.tolerances.is_empty() && expectation.is_plain()) || by_bits;
    if !needs_equal_values || expectation.has_wildcards() {
        unpaired.retain(|&element| !pairing.make_room(element));
    }
    unpaired.sort_unstable();

    let mut surplus = Vec::new();
    if !unpaired.is_empty() {
        surplus.extend((0..length).filter(|&candidate| pairing.partners[candidate].is_none()));
    }
    Leftovers {
        expected: unpaired,
        actual: surplus,
        gave_up: pairing.budget < length.min(SEARCH_BUDGET),
    }
}

/// The pairs that have been found so far. Here an *element* is the index of an expected element,
/// and a *candidate* is the index of an actual one.
struct Pairing<'a, F> {
    expectation: &'a Expectation,
    actual: &'a Array,
    /// How many components an element has.
    width: usize,
    is_unwritten: F,
    /// All candidates, sorted by their values.
    candidates: Vec<usize>,
    /// The element that each candidate is paired with.
    partners: Vec<Option<usize>>,
    /// How many more comparisons the search may make.
    budget: usize,
}

/// An element that the search tries to give another candidate.
#[derive(Clone, Copy)]
enum Mover {
    /// The element that has no partner yet.
    Unpaired,
    /// The element that is paired with this candidate, and would have to give it up.
    PartnerOf(usize),
}

impl<F: Fn(usize) -> bool> Pairing<'_, F> {
    /// Whether each component of `candidate` is right for the same component of `element`.
    #[inline(always)]
    fn fits(&self, element: usize, candidate: usize) -> bool {
        (0..self.width).all(|part| {
            let wanted = element * self.width + part;
            let got = candidate * self.width + part;
            if self.expectation.is_wildcard(wanted) {
                return true;
            }
            !(self.is_unwritten)(got) && self.expectation.accepts(wanted, self.actual.get(got).bits)
        })
    }

    /// Walks along the sorted elements and the sorted candidates together, and pairs those that
    /// fit. It returns the elements that found no partner.
    fn pair_in_order(&mut self, elements: &[usize], order: &ElementOrder) -> Vec<usize> {
        let expected = &*self.expectation.array;
        let mut unpaired = Vec::new();
        let mut next = 0;
        'elements: for &element in elements {
            while let Some(&candidate) = self.candidates.get(next) {
                if self.fits(element, candidate) {
                    self.partners[candidate] = Some(element);
                    next += 1;
                    continue 'elements;
                }
                // A greater candidate is kept, because a later element may need it.
                if order
                    .compare(self.actual, candidate, expected, element)
                    .is_gt()
                {
                    break;
                }
                next += 1;
            }
            unpaired.push(element);
        }
        unpaired
    }

    /// Tries to find `element` a partner by moving paired elements to other candidates. This is the
    /// breadth-first search for an augmenting path that bipartite matching uses.
    fn make_room(&mut self, element: usize) -> bool {
        let cost_per_mover = self.candidates.len();
        if self.budget < cost_per_mover {
            self.budget = 0;
            return false;
        }
        // For each candidate that the search has reached, this holds the mover that would take it.
        let mut takers: Vec<Option<Mover>> = vec![None; self.partners.len()];
        let mut queue = VecDeque::from([Mover::Unpaired]);
        while let Some(mover) = queue.pop_front() {
            if self.budget < cost_per_mover {
                return false;
            }
            self.budget -= cost_per_mover;
            let moving_element = match mover {
                Mover::Unpaired => element,
                Mover::PartnerOf(candidate) => {
                    self.partners[candidate].expect("only a paired candidate is queued")
                }
            };
            for &candidate in &self.candidates {
                if takers[candidate].is_some() || !self.fits(moving_element, candidate) {
                    continue;
                }
                takers[candidate] = Some(mover);
                if self.partners[candidate].is_none() {
                    self.move_along(candidate, &takers, element);
                    return true;
                }
                queue.push_back(Mover::PartnerOf(candidate));
            }
        }
        false
    }

    /// Gives the `free` candidate to its taker, which frees another candidate for its own taker,
    /// and so on until `element` gets one.
    fn move_along(&mut self, mut free: usize, takers: &[Option<Mover>], element: usize) {
        while let Some(Mover::PartnerOf(given_up)) = takers[free] {
            self.partners[free] = self.partners[given_up];
            free = given_up;
        }
        self.partners[free] = Some(element);
    }
}
