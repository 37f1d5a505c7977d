//! Rehearses a finished plan again with slight changes, to see what its outputs depend on.

use super::Search;
use crate::knobs::{Candidate, Knobs};
use crate::rehearsal::{JITTER, Purpose, Rehearsal, Role, Shared, real};
use crate::{Plan, Unsupported};

/// A float is a remnant of terms that cancel if it changes by more than so many of their errors.
const MAX_AMPLIFICATION: f64 = 16.0;
/// The shares of the smallest other float that an absolute tolerance may always take, and at most.
const LEAST_ROOM: f64 = 1e-3;
const MOST_ROOM: f64 = 0.1;
/// How often an input is drawn anew before it is given up.
const REDRAWS: i64 = 3;

impl Search<'_> {
    /// `ran` is the rehearsal of the `candidate`, from which the `plan` was made.
    pub(super) fn note_influences(
        &mut self,
        plan: &mut Plan,
        candidate: &Candidate,
        ran: &Rehearsal,
    ) -> Result<(), Unsupported> {
        let jittered = self.rehearse(candidate, Knobs::NONE, Purpose::Jitter)?;
        for (index, usual, other) in self.outputs(ran, &jittered) {
            if let Some(memory) = plan.arguments[index].memory_mut()
                && let Some(share) = memory.relative_tolerance(plan.is_coarse)
            {
                memory.widest_tolerance = widest_tolerance(usual, other, share);
            }
        }
        if !plan.is_steered_by_chance {
            return Ok(());
        }
        for index in Vec::from_iter(plan.random_inputs().map(|(index, _)| index)) {
            let is_followed = self.is_followed(index, plan, candidate, ran)?;
            if let Some(memory) = plan.arguments[index].memory_mut() {
                memory.is_seen_followed = is_followed;
            }
        }
        Ok(())
    }

    /// Each output's index, and what the two rehearsals have left in it.
    fn outputs<'r>(
        &self,
        usual: &'r Rehearsal,
        other: &'r Rehearsal,
    ) -> Vec<(usize, &'r Shared, &'r Shared)> {
        let output = |index: usize| {
            let (own, other) = (
                usual.memories[index].as_ref()?,
                other.memories[index].as_ref()?,
            );
            let is_output =
                own.usage.is_written() && self.subject.parameters[index].role != Role::Local;
            is_output.then_some((index, own, other))
        };
        (0..usual.memories.len()).filter_map(output).collect()
    }

    /// Whether other values for the parameter with this index would fail the blessed test.
    fn is_followed(
        &mut self,
        input: usize,
        plan: &Plan,
        candidate: &Candidate,
        ran: &Rehearsal,
    ) -> Result<bool, Unsupported> {
        let (mut redrawn, knob) = (
            candidate.clone(),
            self.subject.parameters[input].knobs.start,
        );
        for _ in 0..REDRAWS {
            redrawn.fill(knob, redrawn.filling(knob).redrawn());
            let other = self.rehearse(&redrawn, Knobs::NONE, Purpose::Measure)?;
            for (index, usual, other) in self.outputs(ran, &other) {
                let memory = plan.arguments[index].memory();
                let share = memory.and_then(|memory| memory.relative_tolerance(plan.is_coarse));
                if differs(usual, other, share.unwrap_or(0.0)) {
                    return Ok(true);
                }
            }
            if (self.must_stop)() {
                break;
            }
        }
        Ok(false)
    }
}

/// A remnant needs this `share` of its terms. It is `None` if all floats are remnants.
fn widest_tolerance(usual: &Shared, jittered: &Shared, share: f64) -> Option<f64> {
    let (mut smallest, mut largest_terms) = (f64::INFINITY, 0.0_f64);
    for (offset, _, cell) in usual.written().filter(|(_, scalar, _)| scalar.is_float()) {
        let other = jittered.written_at(offset).unwrap_or(cell);
        let (size, terms) = (real(cell).abs(), (real(cell) - real(other)).abs() / JITTER);
        if terms < MAX_AMPLIFICATION * size {
            smallest = smallest.min(size);
        } else {
            largest_terms = largest_terms.max(terms);
        }
    }
    let room = (share * largest_terms).max(share.max(LEAST_ROOM) * smallest);
    smallest.is_finite().then(|| room.min(MOST_ROOM * smallest))
}

/// A float must differ by more than this `share` of it.
fn differs(usual: &Shared, other: &Shared, share: f64) -> bool {
    usual
        .written()
        .any(|(offset, scalar, cell)| match other.written_at(offset) {
            Some(new) if scalar.is_float() => {
                (real(cell) - real(new)).abs() > share * real(cell).abs()
            }
            new => new != Some(cell),
        })
}
