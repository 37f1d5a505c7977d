//! Judges a candidate by its rehearsal.
//!
//! The merit is in points, of which meeting every goal gives about 100.

use super::Search;
use super::points::{self, cost, factor};
use crate::data::Data;
use crate::knobs::{Candidate, GRID_KNOBS, Knob, Knobs, STEPS_IN_ONE};
use crate::plans::{Memory, follows_chance};
use crate::rehearsal::{Blame, FaultKind, Purpose, Rehearsal, Role, Shared, Spot, goal, real};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// With fewer outputs, a mistake that shows only for some data may not show.
const ENOUGH_OUTPUTS: usize = 100;
/// Up to these sizes a test costs next to nothing.
const FREE_OUTPUT_VALUES: f64 = 256.0;
const FREE_INPUT_BYTES: f64 = 65536.0;
const FREE_WORK: f64 = 400_000.0;
/// With the device's other random values, such a float may well overflow.
const NEARLY_INFINITE: f64 = 1e25;
const MAX_OUTPUT_VALUES: i64 = 1 << 16;
const MAX_INPUT_BYTES: i64 = 16 << 20;

/// The goals that have been met, by their tokens.
pub type Met = FxHashMap<usize, u8>;

#[derive(Clone)]
pub struct Judged {
    pub candidate: Candidate,
    pub merit: f64,
    pub faults: Vec<(FaultKind, Blame)>,
    /// The places with a goal that a knob could still meet.
    pub misses: Vec<Spot>,
    pub met: Met,
}

impl Judged {
    /// `strictness` is what one fault costs. A rarer fault costs less, which leads towards none.
    pub fn score(&self, strictness: f64) -> f64 {
        let often: f64 = self
            .faults
            .iter()
            .map(|(_, blame)| libm::log2(blame.count as f64 + 1.0))
            .sum();
        // To do nothing is the easiest way out of any other fault.
        let kinds = self.faults.iter().map(|(kind, _)| kind).unique();
        let kinds: u8 = kinds
            .map(|kind| if *kind == FaultKind::Idle { 3 } else { 1 })
            .sum();
        self.merit - strictness * (f64::from(kinds) + libm::log2(1.0 + often) / 8.0)
    }

    /// How many of these `goals` it adds to the `earlier` ones.
    pub fn novelty(&self, earlier: &Met, goals: u8) -> u32 {
        let added = |(at, met): (_, &u8)| met & goals & !earlier.get(at).unwrap_or(&0);
        self.met.iter().map(added).map(u8::count_ones).sum()
    }
}

fn doublings(size: f64, free: f64) -> f64 {
    libm::log2(1.0 + size / free)
}

impl Search<'_> {
    pub(super) fn judge(
        &self,
        candidate: Candidate,
        mut ran: Rehearsal,
        spread: Knobs,
        purpose: Purpose,
    ) -> Judged {
        let memories = self.merit_of_memories(&candidate, &mut ran, spread);
        let (mut goals, mut met, mut misses) = (0.0, Met::default(), Vec::new());
        let mut loops = 0.0;
        let for_new = if self.plan_count == 0 {
            1.0
        } else {
            factor::MET_ANEW
        };
        for (&at, spot) in ran.notes.spots.iter().sorted_by_key(|(at, _)| **at) {
            let before = self.met_before.get(&at).copied().unwrap_or(0);
            let worth = |bits: u8| {
                let lesser = bits & (goal::THRICE | goal::TELLS);
                f64::from(bits.count_ones())
                    - (1.0 - factor::LESSER) * f64::from(lesser.count_ones())
            };
            goals +=
                for_new * worth(spot.met & !before) + factor::MET_BEFORE * worth(spot.met & before);
            met.insert(at, spot.met);
            if spot.wanted & goal::TWICE != 0 && spot.from != Knobs::NONE {
                let is_new = before & goal::TWICE == 0;
                loops += f64::from(spot.met & goal::TWICE != 0)
                    * if is_new { 1.0 } else { factor::MET_BEFORE };
            }
            if spot.wanted & !(spot.met | before) != 0 && spot.from != Knobs::NONE {
                misses.push(*spot);
            }
        }
        let for_goal = points::LEAST_FOR_GOAL.max(points::ALL_GOALS / self.goal_count());
        let work = doublings(ran.work as f64, FREE_WORK);
        let flaws = self.flaws_of_grid(&candidate, &ran)
            + self.flaws_of_numbers(&candidate, purpose)
            + cost::OVERFLOW * f64::from(ran.notes.may_overflow);
        let faults = ran.notes.faults.into_iter().sorted_by_key(|(key, _)| *key);
        Judged {
            merit: goals * for_goal + points::SECOND_ROUND * loops + memories
                - flaws
                - cost::MORE_WORK * work,
            faults: faults.map(|((_, kind), blame)| (kind, blame)).collect(),
            candidate,
            misses,
            met,
        }
    }

    pub(super) fn goal_count(&self) -> f64 {
        let spots = self.survey.notes.spots.values();
        spots
            .map(|spot| spot.wanted.count_ones())
            .sum::<u32>()
            .max(1)
            .into()
    }

    /// Outputs should be finite and varied, and all memory should be small.
    fn merit_of_memories(&self, candidate: &Candidate, ran: &mut Rehearsal, spread: Knobs) -> f64 {
        let (mut merit, mut written, mut output_values, mut input_bytes) = (0.0, 0, 0, 0);
        let (mut placed_by, mut stored_from) = (Knobs::GRID, Knobs::NONE);
        for (parameter, shared) in self.subject.parameters.iter().zip(&ran.memories) {
            let Some(shared) = shared.as_ref().filter(|_| parameter.role != Role::Local) else {
                continue;
            };
            let (usage, data) = (&shared.usage, Knobs::of(parameter.knobs.start));
            let memory = Memory::new(self.subject, parameter, candidate, usage, &self.roles);
            if !memory.takes_its_data() {
                ran.notes.fault(0, FaultKind::UnfitData, data);
            }
            if memory.must_be_listed()
                && !usage.placed_by.meets(spread)
                && memory.is_too_long_to_list()
            {
                ran.notes
                    .fault(0, FaultKind::TooLarge, data | usage.placed_by);
            }
            let scalar_bytes = memory.element.scalar.size() as i64;
            let bytes = match parameter.role {
                Role::Image => memory.extent.iter().product::<u64>() as i64 * 4 * scalar_bytes,
                _ if usage.placed_by.meets(spread) => {
                    shared.written().count() as i64 * scalar_bytes
                }
                _ => memory.extent[0] as i64,
            };
            placed_by |= usage.placed_by;
            stored_from |= usage.stored_from;
            input_bytes += bytes;
            if usage.is_written() {
                output_values += bytes / scalar_bytes;
                let (variety, not_finite) = variety_of(shared);
                merit -= cost::MONOTONY * (1.0 - variety);
                written += shared.written().count();
                if not_finite > 0.0 && !self.survey.notes.uses.names_infinity {
                    merit -= cost::NOT_FINITE + cost::NOT_FINITE * not_finite;
                }
            }
            merit -=
                cost::RANDOM_INDICES * f64::from(follows_chance(self.subject, candidate, usage));
            merit -=
                cost::UNUSUAL_DATA * f64::from(memory.data.is_some_and(|data| data != Data::Any));
        }
        if output_values > MAX_OUTPUT_VALUES || input_bytes > MAX_INPUT_BYTES {
            ran.notes.fault(0, FaultKind::TooLarge, placed_by);
        }
        let surveyed = self
            .survey
            .memories
            .iter()
            .flatten()
            .filter(|own| own.data.is_some());
        let could_write = surveyed.clone().any(|own| own.usage.is_written());
        let could_store = surveyed.fold(Knobs::NONE, |all, own| all | own.usage.stored_from);
        let has_data = |knobs: Knobs| knobs.meets(self.roles.data);
        // What it reads may still choose which of some constants it writes.
        let ignores_inputs = has_data(could_store) && !has_data(stored_from);
        merit -= cost::IGNORED_INPUTS * f64::from(ignores_inputs);
        let mut inputs = ran.memories.iter().flatten();
        if could_write
            && (output_values == 0 || (ignores_inputs && !inputs.any(|own| own.usage.is_read)))
        {
            ran.notes.fault(0, FaultKind::Idle, Knobs::NONE);
        }
        merit += points::MORE_WRITTEN * libm::log2(written.clamp(1, ENOUGH_OUTPUTS) as f64);
        let outputs = doublings(output_values as f64, FREE_OUTPUT_VALUES);
        merit
            - outputs * (cost::MORE_OUTPUT + cost::RISE_OF_OUTPUT * outputs)
            - cost::MORE_INPUT * doublings(input_bytes as f64, FREE_INPUT_BYTES)
    }

    /// One id can stand for another unless there are several groups, and the sizes differ.
    fn flaws_of_grid(&self, candidate: &Candidate, ran: &Rehearsal) -> f64 {
        let used = (0..GRID_KNOBS).filter(|&knob| self.roles.ids.has(knob));
        let idle = |knob: usize| match knob {
            0..3 => candidate.0[knob] == 1,
            _ => !ran.writers.has(knob),
        };
        let sizes = Vec::from_iter(
            used.clone()
                .map(|knob| candidate.0[knob])
                .filter(|size| *size > 1),
        );
        let globals = (0..3)
            .map(|along| candidate.global_size(along))
            .filter(|size| *size > 1);
        let equal = sizes.iter().duplicates().count() + globals.duplicates().count();
        let is_refused = |plan: &&crate::Plan| {
            plan.local
                .iter()
                .zip(&candidate.0)
                .all(|(a, b)| *a as i64 == *b)
        };
        let refusals = self.conditions.refused.iter().filter(is_refused).count();
        cost::IDLE_ID * used.filter(|&knob| idle(knob)).count() as f64
            + cost::EQUAL_SIZES * equal as f64
            + cost::REFUSED_GROUP * refusals as f64
    }

    /// One parameter can stand for another, or be left out, unless all differ and none is 0 or 1.
    fn flaws_of_numbers(&self, candidate: &Candidate, purpose: Purpose) -> f64 {
        let (mut flaws, mut seen) = (0.0, FxHashSet::default());
        for knob in self.movable(purpose) {
            let (Knob::Number(ty), value) = (self.subject.knobs[knob], candidate.0[knob]) else {
                continue;
            };
            let one = if ty.is_float() {
                STEPS_IN_ONE as i64
            } else {
                1
            };
            let charges = [
                (!seen.insert((ty.is_float(), value)), cost::EQUAL_NUMBER),
                (value == 0, cost::ZERO),
                (value == one, cost::ONE),
                (value < 0, cost::NEGATIVE),
                (
                    !ty.is_float() && value % self.roles.steps[knob] != 0,
                    cost::PARTIAL_BLOCK,
                ),
            ];
            flaws += charges
                .iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, charge)| charge)
                .sum::<f64>();
            flaws += cost::MAGNITUDE * libm::log2(value.abs().max(1) as f64 / one as f64).abs();
        }
        flaws
    }
}

/// How varied an output is, from 0 to 1, and the share of its values that are not finite.
fn variety_of(output: &Shared) -> (f64, f64) {
    let (mut count, mut not_finite, mut zeros, mut distinct) = (0, 0, 0, FxHashSet::default());
    for (_, scalar, cell) in output.written() {
        count += 1;
        not_finite += usize::from(
            scalar.is_float() && !(-NEARLY_INFINITE..NEARLY_INFINITE).contains(&real(cell)),
        );
        zeros += usize::from(cell == 0 || (scalar.is_float() && real(cell).abs() < 1e-20));
        if distinct.len() < 64 {
            distinct.insert(cell);
        }
    }
    let different = distinct.len() as f64 / count.clamp(1, 64) as f64;
    let filled = 1.0 - zeros as f64 / count.max(1) as f64;
    (
        (2.0 * different.min(filled)).min(1.0),
        not_finite as f64 / count.max(1) as f64,
    )
}
