//! Chooses the varied values of each trial: first the landmarks, and then random ones.
//!
//! No point comes twice before all have come, as far as they can be remembered.

use super::landmarks;
use crate::common::digest::{GOLDEN_STEP, mix};
use crate::common::model::{Axis, AxisValues, Space};
use itertools::Itertools;
use std::collections::HashSet;

/// So many points are remembered. Memory must not grow with the number of trials.
const MAX_REMEMBERED: usize = 1 << 14;
/// How often a point is drawn again because it has been tried.
const MAX_REDRAWS: usize = 32;
/// Even while landmarks are left, one value in so many is random.
const RANDOM_EVERY: usize = 8;

/// The SplitMix64 generator, which gives the same numbers on every machine.
pub struct Dice(pub u64);

impl Dice {
    /// A number from 0 to `count - 1`. `count` is at most 2^64.
    pub fn below(&mut self, count: i128) -> i128 {
        self.0 = self.0.wrapping_add(GOLDEN_STEP);
        ((u128::from(mix(self.0)) * count as u128) >> 64) as i128
    }

    fn shuffle(&mut self, list: &mut [i128]) {
        for last in (1..list.len()).rev() {
            list.swap(last, self.below(last as i128 + 1) as usize);
        }
    }
}

pub struct Points<'a> {
    axes: &'a [Axis],
    /// For each axis, its landmarks in the order in which they are tried.
    landmarks: Vec<Vec<i128>>,
    dice: Dice,
    /// How many points have been drawn, with those that had been tried already.
    draws: usize,
    /// The number of points there are, if they can all be remembered.
    size: Option<usize>,
    tried: HashSet<Vec<i64>>,
}

impl<'a> Points<'a> {
    pub fn new(space: &'a Space, mut dice: Dice) -> Self {
        let mut all = Vec::new();
        for (number, axis) in space.axes.iter().enumerate() {
            let mut order = in_turns(axis, &space.local_sizes, &mut dice);
            // Otherwise two axes would have values of the same kind in every trial.
            if number > 0 && order.len() > 2 {
                dice.shuffle(&mut order[2..]);
            }
            all.push(order);
        }
        let lengths = space.axes.iter().map(Axis::length);
        let size = lengths.fold(1, i128::saturating_mul);
        Points {
            axes: &space.axes,
            landmarks: all,
            dice,
            draws: 0,
            size: usize::try_from(size)
                .ok()
                .filter(|&count| count <= MAX_REMEMBERED),
            tried: HashSet::new(),
        }
    }

    /// Whether every point has been tried.
    pub fn is_exhausted(&self) -> bool {
        self.size == Some(self.tried.len())
    }

    pub fn next(&mut self) -> Option<Vec<i64>> {
        if self.is_exhausted() {
            return None;
        }
        let mut point = self.draw();
        for _ in 0..MAX_REDRAWS {
            if self.tried.contains(&point) {
                point = self.draw();
            }
        }
        while self.size.is_some() && self.tried.contains(&point) {
            self.advance(&mut point);
        }
        if self.tried.len() < MAX_REMEMBERED {
            self.tried.insert(point.clone());
        }
        Some(point)
    }

    /// Lets each point come once more.
    pub fn start_over(&mut self) {
        self.tried.clear();
        self.draws = 0;
    }

    fn draw(&mut self) -> Vec<i64> {
        let mut point = Vec::with_capacity(self.axes.len());
        for (number, axis) in self.axes.iter().enumerate() {
            let position = match self.landmarks[number].get(self.draws) {
                Some(&landmark) => landmark,
                None => self.random_position(number, &point),
            };
            point.push(axis.at(position));
        }
        self.draws += 1;
        point
    }

    /// `earlier` are the values that the axes before this one have got.
    fn random_position(&mut self, number: usize, earlier: &[i64]) -> i128 {
        let (axis, landmarks, dice) = (&self.axes[number], &self.landmarks[number], &mut self.dice);
        match dice.below(4) {
            // One varied name may be the size of another's tiles or groups.
            0 if !earlier.is_empty() => {
                let other = i128::from(earlier[dice.below(earlier.len() as i128) as usize]);
                let factor = 1 + dice.below(3);
                let related = [other * factor, other / factor][dice.below(2) as usize];
                axis.position_near(related) + dice.below(3) - 1
            }
            0 | 1 if self.axes.len() > 1 => landmarks[dice.below(landmarks.len() as i128) as usize],
            _ => anywhere(axis, dice),
        }
    }

    /// Moves to the next point, as an odometer does.
    fn advance(&self, point: &mut [i64]) {
        for (axis, value) in self.axes.iter().zip(point) {
            let next = axis.get(axis.position_near((*value).into()) + 1);
            *value = next.unwrap_or(axis.at(0));
            if next.is_some() {
                return;
            }
        }
    }
}

/// The two ends, and then one landmark of each kind in turn. Each comes once.
fn in_turns(axis: &Axis, local_sizes: &[u64], dice: &mut Dice) -> Vec<i128> {
    let mut groups = landmarks::by_kind(axis, local_sizes);
    let mut order = groups.remove(0);
    for group in &mut groups {
        dice.shuffle(group);
    }
    while groups.iter().any(|group| !group.is_empty()) {
        order.extend(groups.iter_mut().filter_map(Vec::pop));
    }
    let mut order = order.into_iter().unique().collect_vec();
    if let AxisValues::Range { .. } = axis.values {
        let mut at = RANDOM_EVERY;
        while at < order.len() {
            order.insert(at, anywhere(axis, dice));
            at += RANDOM_EVERY;
        }
    }
    order
}

/// Half of these are uniform. In the other half each order of magnitude is as likely as any other.
fn anywhere(axis: &Axis, dice: &mut Dice) -> i128 {
    let (length, origin) = (axis.length(), axis.origin());
    if dice.below(2) == 0 {
        return dice.below(length);
    }
    let reach = 2 << dice.below(i128::from(length.ilog2()) + 1).min(63);
    let (first, last) = ((origin - reach).max(0), (origin + reach).min(length - 1));
    first + dice.below(last - first + 1)
}
