//! Makes the next candidate from the last one.
//!
//! Most moves change a knob on which a fault or a missed goal depends.

use super::Search;
use super::merit::Judged;
use super::roles::FLOATS;
use crate::data::Filling;
use crate::knobs::{Candidate, Knob, Knobs, STEPS_IN_ONE};
use crate::rehearsal::goal;

impl Search<'_> {
    pub(super) fn moved(&mut self, last: &Judged, movable: &[usize]) -> Candidate {
        let mut candidate = last.candidate.clone();
        let blames = last.faults.iter().map(|(_, blame)| blame.from);
        let blames = Vec::from_iter(blames.filter(|from| *from != Knobs::NONE));
        let (blamed, closest) = if !blames.is_empty() && self.chance(0.75) {
            (self.pick(&blames), None)
        } else if !last.misses.is_empty() && self.chance(0.7) {
            let (one, other) = (self.pick(&last.misses), self.pick(&last.misses));
            // A condition or a loop keeps other code from its goals.
            let miss = if one.wanted & (goal::TRUE | goal::TWICE) != 0 {
                one
            } else {
                other
            };
            (miss.from, miss.closest)
        } else {
            (Knobs::NONE, None)
        };
        let mut suspects = Vec::from_iter(movable.iter().copied().filter(|&knob| blamed.has(knob)));
        loop {
            let knob = self.pick(if suspects.is_empty() {
                movable
            } else {
                &suspects
            });
            candidate.0[knob] = self.value_for(knob, &candidate, closest);
            if self.chance(0.7) {
                return candidate;
            } else if self.chance(0.4) {
                suspects.clear();
            }
        }
    }

    fn chance(&mut self, share: f64) -> bool {
        self.random.f64() < share
    }

    /// It draws 32 bits, so that it picks the same on every host.
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.random.u32(..all.len() as u32) as usize]
    }

    /// `closest` are the sides of a comparison that should come to the other result.
    fn value_for(
        &mut self,
        knob: usize,
        candidate: &Candidate,
        closest: Option<(f64, f64)>,
    ) -> i64 {
        let now = candidate.0[knob];
        match self.subject.knobs[knob] {
            Knob::GroupSide(_) if self.roles.cooperates => {
                let any = 1 << self.random.u32(0..9);
                self.pick(&[now * 2, now / 2, any])
            }
            Knob::GroupSide(_) => self.pick(&[now * 2, now / 2, 1, 2, 3, 4, 5, 8, 16, 32, 64]),
            Knob::GroupCount(_) => self.pick(&[now + 1, now - 1, now * 2, 1, 2, 3, 5, 7]),
            Knob::Data => self.filling_for(knob, candidate).as_knob(),
            Knob::Number(ty) if ty.is_float() => self.float_for(knob, now, closest),
            Knob::Number(_) | Knob::ImageSide => self.integer_for(knob, candidate, closest),
        }
    }

    fn filling_for(&mut self, knob: usize, candidate: &Candidate) -> Filling {
        if self.roles.updated.has(knob) && self.chance(0.2) {
            return Filling::Zeros;
        }
        // Only the values of settings are written out, so only those are worth drawing anew.
        let draws = if self.roles.settings.has(knob) {
            1000
        } else {
            1
        };
        let random = Filling::nth_random(self.random.i64(0..draws * Filling::RANGE_COUNT));
        let items = (0..3).map(|along| candidate.global_size(along)).product();
        // The last two give more indices than now, or else a random filling nearby.
        let now = candidate.0[knob];
        let other =
            Filling::of_knob(self.pick(&[3, 5, 8, 13, 32, 101, items, now * 2 + 1, now + 1]));
        self.pick(&[Filling::ANY, random, random, random, other])
    }

    /// A constant that the knob's value is compared with, perhaps after some arithmetic.
    fn landmark(&mut self, knob: usize) -> Option<f64> {
        let all = self.survey.notes.uses.landmarks.iter();
        let own = Vec::from_iter(
            all.filter(|(from, _)| from.has(knob))
                .map(|(_, value)| *value),
        );
        (!own.is_empty() && self.chance(0.2)).then(|| self.pick(&own))
    }

    /// A value that would close the gap, if the knob is a term or a factor of either side.
    fn closing(&mut self, now: f64, closest: Option<(f64, f64)>) -> Option<f64> {
        let (a, b) = closest.filter(|_| self.chance(0.6))?;
        let (a, b) = self.pick(&[(a, b), (b, a)]);
        let scaled = now * if a == 0.0 { b + 1.0 } else { b / a };
        Some(
            self.pick(&[now + b - a, now + b - a, scaled, 2.0 * scaled])
                .clamp(-1e9, 1e9),
        )
    }

    fn float_for(&mut self, knob: usize, now: i64, closest: Option<(f64, f64)>) -> i64 {
        let aim = self
            .landmark(knob)
            .or_else(|| self.closing(now as f64 / STEPS_IN_ONE, closest));
        if let Some(aim) = aim {
            return (aim.clamp(-1e9, 1e9) * STEPS_IN_ONE) as i64 + self.pick(&[-35, -5, 0, 5, 35]);
        }
        let usual = self.pick(&FLOATS);
        self.pick(&[
            usual,
            usual * 10,
            usual * 100,
            usual / 10,
            -usual,
            now * 3,
            now / 3,
            -now,
            0,
        ])
    }

    fn integer_for(
        &mut self,
        knob: usize,
        candidate: &Candidate,
        closest: Option<(f64, f64)>,
    ) -> i64 {
        let (now, step) = (
            candidate.0[knob].clamp(-1 << 30, 1 << 30),
            self.roles.steps[knob],
        );
        let nudge = self.pick(&[-1, 0, 0, 1, 2, 3]);
        let landmark = self.landmark(knob);
        if let Some(aim) = landmark.or_else(|| self.closing(now as f64, closest)) {
            let unit = self.pick(&[1, step]);
            let value = ((aim.clamp(-1e9, 1e9) as i64) / unit + nudge) * unit;
            // Sizes are never negative, so a value is only if the code names one.
            return value.max(if landmark.is_some_and(|named| named < 0.0) {
                i64::MIN
            } else {
                0
            });
        }
        let others = self
            .roles
            .free
            .iter()
            .map(|&other| candidate.0[other].clamp(1, 1 << 15));
        let others = Vec::from_iter(others.chain((0..3).map(|along| candidate.global_size(along))));
        let (one, another, small) = (
            self.pick(&others),
            self.pick(&others),
            self.random.i64(0..10),
        );
        let (unit, blocks) = (self.pick(&[1, step, step, step]), now / step);
        let choices = [
            now + nudge * unit,
            now - unit,
            small * unit,
            now * 2,
            now * 2 + unit,
            now * 4 + unit,
            now * 16,
            now / 2 / unit * unit,
            (blocks * 3 / 2 + 1) * step,
            blocks * 3 / 4 * step,
            crate::layout::round_up(now, 4 << (small % 5)),
            one + nudge,
            one * another,
            (one * 2 + 1) * unit,
        ];
        self.pick(&choices).max(0)
    }
}
