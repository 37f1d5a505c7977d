//! Gives the strides and the offsets their real values, once all other knobs are chosen.
//!
//! Each stride becomes just large enough to step over all that those before it span. It is measured,
//! so it does not matter whether it counts bytes, elements or rows.

use super::Search;
use crate::Unsupported;
use crate::knobs::{Candidate, Knob, Knobs};
use crate::layout::round_up;
use crate::rehearsal::{CLUSTER_BITS, Purpose, Rehearsal, Role, Usage};
use itertools::Itertools;

/// A stride of this many steps parts the accesses into clusters.
const PROBE: i64 = 1 << 26;
/// The rows of an input overlap if it would otherwise be larger. Its values are still all random.
const MAX_PACKED_INPUT: f64 = (1 << 19) as f64;

impl Search<'_> {
    pub(super) fn packed(&mut self, mut candidate: Candidate) -> Result<Candidate, Unsupported> {
        let survey = self.survey;
        let usages = || (0..survey.memories.len()).filter_map(|index| survey.usage(index));
        let placed = |knob: usize| usages().filter(move |usage| usage.placed_by.has(knob));
        let (mut waiting, idle): (Vec<usize>, Vec<usize>) = self
            .roles
            .placing
            .iter()
            .partition(|&&knob| placed(knob).next().is_some());
        // Outputs are written out, so they get the first choice of the tight values.
        // But what a table of indices points to spans nothing until that table is laid out.
        let is_indexed = |usage: &Usage| usage.placed_by.meets(self.roles.data);
        waiting.sort_by_key(|&knob| {
            (
                placed(knob).any(is_indexed),
                !placed(knob).any(Usage::is_written),
            )
        });
        for &knob in &self.roles.placing {
            candidate.0[knob] = 0;
        }
        let mut offsets = Vec::new();
        let mut without = self.rehearse(&candidate, Knobs::NONE, Purpose::Measure)?;
        while !waiting.is_empty() {
            let mut unfelt = Vec::new();
            for &knob in &waiting {
                if (self.must_stop)() {
                    offsets.push(knob);
                    continue;
                }
                let mut probe = candidate.clone();
                probe.0[knob] = PROBE * self.roles.steps[knob];
                let with = self.rehearse(&probe, Knobs::of(knob), Purpose::Probe)?;
                match self.effect(&without, &with) {
                    Effect::Stride(steps) => {
                        self.set_distinct(&mut candidate, knob, steps);
                        without = self.rehearse(&candidate, Knobs::NONE, Purpose::Measure)?;
                    }
                    Effect::Offset => offsets.push(knob),
                    Effect::None => unfelt.push(knob),
                }
            }
            // It may be a factor of a product whose other factor is still 0.
            if unfelt.len() == waiting.len() {
                self.set_distinct(&mut candidate, unfelt.remove(0), 2);
            }
            waiting = unfelt;
        }
        for knob in offsets.into_iter().chain(idle) {
            self.set_distinct(&mut candidate, knob, 1);
        }
        Ok(candidate)
    }

    fn effect(&self, without: &Rehearsal, with: &Rehearsal) -> Effect {
        let (mut steps, mut shifts) = (None, false);
        for (index, parameter) in self.subject.parameters.iter().enumerate() {
            let (Role::Buffer, Some(before), Some(after)) =
                (parameter.role, without.usage(index), with.usage(index))
            else {
                continue;
            };
            let span = before.reach.map_or(0, |(first, end)| end - first);
            let clusters = Vec::from_iter(after.clusters.iter().copied().sorted());
            let gaps = clusters
                .iter()
                .tuple_windows()
                .map(|(one, next)| next - one);
            shifts |= clusters.first().is_some_and(|first| *first > 1);
            if let Some(gap) = gaps.filter(|gap| *gap > 1).min() {
                let bytes_of_step = (gap << CLUSTER_BITS) as f64 / PROBE as f64;
                let rows = ((clusters[clusters.len() - 1] - clusters[0]) / gap + 1) as f64;
                let is_too_large = !after.is_written() && span as f64 * rows > MAX_PACKED_INPUT;
                let needed = if is_too_large {
                    3
                } else {
                    (span as f64 / bytes_of_step).ceil() as i64
                };
                steps = steps.max(Some(needed));
            }
        }
        match steps {
            Some(steps) => Effect::Stride(steps),
            None if shifts => Effect::Offset,
            None => Effect::None,
        }
    }

    /// Gives it the least value of at least so many steps that no other integer has.
    fn set_distinct(&self, candidate: &mut Candidate, knob: usize, steps: i64) {
        let (knobs, step) = (&self.subject.knobs, self.roles.steps[knob]);
        let is_taken = |value: &i64| {
            let mut all = knobs.iter().zip(&candidate.0);
            all.any(|(own, taken)| {
                matches!(own, Knob::Number(ty) if !ty.is_float()) && taken == value
            })
        };
        let mut value = round_up(steps.saturating_mul(step).clamp(2, 1 << 30), step);
        while is_taken(&value) {
            value += step;
        }
        let Knob::Number(ty) = knobs[knob] else {
            return;
        };
        candidate.0[knob] = i128::from(value).min(*ty.range().end()) as i64;
    }
}

/// What a knob does to the accesses.
enum Effect {
    /// With the steps that it needs.
    Stride(i64),
    Offset,
    None,
}
