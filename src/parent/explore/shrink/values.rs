//! Lowers the varied values of a failure.
//!
//! Failures are seldom all the sizes above some limit: every second size may fail, or all but the
//! multiples of a tile. So candidates are tried from the simplest upwards, which also costs only
//! one crash for each step.

use super::super::{Care, TrialRunner, landmarks};
use super::numbers::bisect;
use super::{Came, Shrinker, Step};
use crate::common::model::Trial;

/// This many of an axis's simplest values are all tried, on each side of its origin.
const SIMPLEST: i128 = 300;
/// And so are this many next to the best value.
const NEAREST: i128 = 16;
/// So many other seeds are tried at the simplest point that passes.
const SEEDS_AT_SIMPLEST: u64 = 64;
/// And so many next to the best point, and at a few points between the two.
const SEEDS_AT_OTHERS: u64 = 8;

/// The order of values: by their distance from zero, and the positive one first.
fn rank(value: i64) -> (u64, bool) {
    (value.unsigned_abs(), value < 0)
}

/// The axes that are lowered together. They have the same value, and the first one leads.
type Together<'a> = &'a [usize];

impl<T: TrialRunner> Shrinker<'_, T> {
    pub(super) fn shrink_values(&mut self) -> Step {
        loop {
            // The quick steps leave less for the thorough one to try.
            while self.lower_each(Self::lower_quickly)? {}
            if !self.lower_each(Self::lower_thoroughly)? && !self.try_other_seeds()? {
                return Ok(());
            }
        }
    }

    /// Says whether any value changed.
    fn lower_each(&mut self, lower: fn(&mut Self, Together) -> Step) -> Step<bool> {
        let before = self.best.values.clone();
        for axis in 0..before.len() {
            // A failure may need two values to be equal, or an `assume` may.
            let has_same_value = |other: &usize| self.best.values[*other] == self.best.values[axis];
            let equal = Vec::from_iter((axis..before.len()).filter(has_same_value));
            if equal.len() > 1 {
                lower(self, &equal)?;
            }
            lower(self, &[axis])?;
        }
        Ok(self.best.values != before)
    }

    fn lower_quickly(&mut self, axes: Together) -> Step {
        let (space, lead) = (self.space, axes[0]);
        let axis = &space.axes[lead];
        self.take_simplest(axes, landmarks::by_kind(axis, &space.local_sizes).concat())?;
        let failing = axis.position_near(self.best.values[lead].into());
        bisect(axis.origin(), failing, |position| {
            self.try_value(axes, axis.at(position))
        })?;
        Ok(())
    }

    fn lower_thoroughly(&mut self, axes: Together) -> Step {
        let axis = &self.space.axes[axes[0]];
        let origin = axis.origin();
        let best = axis.position_near(self.best.values[axes[0]].into());
        let simplest = origin - SIMPLEST..origin + SIMPLEST;
        let nearest = best - NEAREST..best + NEAREST;
        self.take_simplest(axes, simplest.chain(nearest).collect())
    }

    /// Moves to the simplest of these positions that fails, if it is simpler than the best.
    fn take_simplest(&mut self, axes: Together, positions: Vec<i128>) -> Step {
        let (axis, best) = (&self.space.axes[axes[0]], self.best.values[axes[0]]);
        let mut values = Vec::from_iter(positions.into_iter().filter_map(|at| axis.get(at)));
        values.retain(|&value| rank(value) < rank(best));
        values.sort_by_key(|&value| rank(value));
        for value in values {
            if self.try_value(axes, value)? {
                break;
            }
        }
        Ok(())
    }

    /// Says whether the case fails in the same way with `value` on these axes.
    fn try_value(&mut self, axes: Together, value: i64) -> Step<bool> {
        let mut values = self.best.values.clone();
        for &axis in axes {
            values[axis] = value;
        }
        let is_in_space = axes.iter().all(|&it| self.space.axes[it].contains(value));
        if !is_in_space || self.known.contains_key(&values) {
            return Ok(false);
        }
        let trial = self.trial_at(values.clone(), self.best.seed);
        let came = match self.is_within_ranges(&trial)? {
            true => self.attempt(trial)?,
            false => Came::Other,
        };
        self.known.insert(values, came);
        Ok(came == Came::SameFailure)
    }

    fn trial_at(&self, values: Vec<i64>, seed: u64) -> Trial {
        Trial {
            values,
            seed,
            ..self.best.clone()
        }
    }

    /// A smaller size may have passed only because its data lacks the one bad value. This says
    /// whether one fails with other data.
    fn try_other_seeds(&mut self) -> Step<bool> {
        if self.space.seeded.is_empty() || !self.best.simplified.is_empty() {
            return Ok(false);
        }
        let ranks = |values: &[i64]| Vec::from_iter(values.iter().copied().map(rank));
        let is_simpler = |values: &[i64]| {
            let mut pairs = values.iter().zip(&self.best.values);
            values != self.best.values && pairs.all(|(&own, &best)| rank(own) <= rank(best))
        };
        let passing = self.known.iter().filter(|(_, came)| **came == Came::Pass);
        let mut points = Vec::from_iter(passing.map(|(values, _)| values.clone()));
        points.retain(|values| is_simpler(values));
        points.sort_by_key(|values| ranks(values));
        let neighbours = self.neighbours();
        for (number, values) in (1u32..).zip(points) {
            let seeds = match number {
                1 => SEEDS_AT_SIMPLEST,
                _ if number.is_power_of_two() || neighbours.contains(&values) => SEEDS_AT_OTHERS,
                _ => 0,
            };
            for seed in 0..seeds {
                if self.attempt(self.trial_at(values.clone(), seed))? == Came::SameFailure {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The points that are one step from the best on one axis.
    fn neighbours(&self) -> Vec<Vec<i64>> {
        let mut all = Vec::new();
        for (number, axis) in self.space.axes.iter().enumerate() {
            let position = axis.position_near(self.best.values[number].into());
            for value in [position - 1, position + 1].map(|at| axis.get(at)) {
                let Some(value) = value else { continue };
                let mut values = self.best.values.clone();
                values[number] = value;
                all.push(values);
            }
        }
        all
    }

    /// These few trials run even if the budget is used up.
    pub(super) fn passing_neighbours(&mut self) -> Step<Vec<Vec<i64>>> {
        let mut passing = Vec::new();
        for values in self.neighbours() {
            let trial = self.trial_at(values, self.best.seed);
            let came = match self.known.get(&trial.values).copied() {
                Some(came) => came,
                None if !self.is_within_ranges(&trial)? => Came::Other,
                None => self.run_with(&trial, Care::Hasty(self.wait))?.0,
            };
            passing.extend((came == Came::Pass).then_some(trial.values));
        }
        Ok(passing)
    }
}
