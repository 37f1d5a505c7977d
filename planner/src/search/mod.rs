//! Climbs from candidate to candidate, towards a clean one that meets the most goals.
//!
//! It first chooses the knobs that steer the kernel, while the strides are *spread* so far that no
//! two rows can meet. It then packs those, and mends whatever that has broken.

mod influence;
mod merit;
mod moves;
mod packing;
mod points;
mod roles;

use crate::knobs::{Candidate, Knobs};
use crate::rehearsal::{FaultKind, Purpose, Rehearsal, Setup, Subject, goal, rehearse};
use crate::{Conditions, Found, Plan, Unsupported};
use itertools::Itertools;
use merit::{Judged, Met};
pub use roles::Roles;
use rustc_hash::FxHashSet;

const MAX_PLANS: usize = 8;
/// Up to so many plans, one is added even for a condition that only comes out another way.
const PLANS_FOR_BRANCHES: usize = 2;
/// The work of rehearsals that one climb may take, for the first plan and for each further one.
const WORK_FOR_FIRST: u64 = 900_000_000;
const WORK_FOR_FURTHER: u64 = 200_000_000;
/// What it costs to set a rehearsal up and to judge it.
const WORK_OF_TRY: u64 = 30_000;
/// A climb ends after so many moves for each knob that gain nothing.
const PATIENCE: usize = 40;
/// A smaller gain does not renew that patience.
const REAL_GAIN: f64 = 0.1;
/// A move that gains so much merit, but brings a fault, gets so many more to mend that.
const PROMISING_GAIN: f64 = 1.0;
const MAX_REPAIRS: usize = 6;
/// What a fault costs while faulty candidates may still lead somewhere, and afterwards.
const LENIENT: f64 = 20.0;
const STRICT: f64 = 1000.0;
/// A plan that reaches no new statement must meet this share of all goals anew.
const LEAST_NOVELTY: f64 = 0.04;

struct Search<'a> {
    subject: &'a Subject<'a>,
    conditions: &'a Conditions,
    survey: &'a Rehearsal,
    roles: Roles,
    must_stop: &'a dyn Fn() -> bool,
    random: fastrand::Rng,
    /// What the plans so far have met.
    met_before: Met,
    plan_count: usize,
    work: u64,
}

pub fn search<'a>(
    subject: &'a Subject<'a>,
    conditions: &Conditions,
    must_stop: &dyn Fn() -> bool,
) -> Result<Found, Unsupported> {
    let setup = Setup {
        candidate: &roles::first_values(subject),
        survey: None,
        spread: Knobs::NONE,
        purpose: Purpose::Measure,
    };
    let survey = &rehearse(subject, setup)?;
    let with_control = rehearse(
        subject,
        Setup {
            purpose: Purpose::FollowControl,
            ..setup
        },
    )?;
    let roles = Roles::new(subject, survey, &with_control, conditions);
    let mut starts = roles.starts(subject, survey, conditions);
    let mut search = Search {
        subject,
        conditions,
        survey,
        roles,
        must_stop,
        random: fastrand::Rng::with_seed(conditions.refused.len() as u64),
        met_before: Met::default(),
        plan_count: 0,
        work: 0,
    };
    let mut plans = Vec::new();
    while plans.len() < MAX_PLANS {
        let budget = if plans.is_empty() {
            WORK_FOR_FIRST
        } else {
            WORK_FOR_FURTHER
        };
        let chosen = search.climb(starts, Purpose::Compare, budget)?;
        if !plans.is_empty() && !search.is_worth_adding(&chosen) {
            break;
        }
        starts = vec![chosen.candidate.clone()];
        let packed = search.packed(chosen.candidate)?;
        let mut last = search.judged(packed, Purpose::Measure)?;
        if !last.faults.is_empty() {
            last = search.climb(vec![last.candidate], Purpose::Measure, budget / 2)?;
        }
        if !plans.is_empty() && !search.is_worth_adding(&last) {
            break;
        }
        let ran = search.rehearse(&last.candidate, Knobs::NONE, Purpose::Measure)?;
        let mut plan = Plan::new(subject, &last.candidate, &ran, &search.roles);
        search.note_influences(&mut plan, &last.candidate, &ran)?;
        plans.push(plan);
        let (met, all) = (
            last.novelty(&search.met_before, u8::MAX),
            search.goal_count(),
        );
        log::debug!(
            "{}: a plan meets {met} more of {all} goals, after {} of work",
            subject.kernel.name,
            search.work
        );
        if !last.faults.is_empty() {
            let faults = last.faults.iter().map(|(kind, _)| *kind).unique().collect();
            return Ok(Found { plans, faults });
        }
        for (at, met) in last.met {
            *search.met_before.entry(at).or_default() |= met;
        }
        search.plan_count += 1;
        if !search.could_add() || must_stop() {
            break;
        }
    }
    Ok(Found {
        plans,
        faults: Vec::new(),
    })
}

impl Search<'_> {
    fn is_worth_adding(&self, judged: &Judged) -> bool {
        let added = |goals| judged.novelty(&self.met_before, goals);
        judged.faults.is_empty()
            && (added(goal::REACHED) > 0
                || (self.plan_count < PLANS_FOR_BRANCHES && added(goal::TRUE | goal::FALSE) > 0)
                || f64::from(added(u8::MAX)) > LEAST_NOVELTY * self.goal_count())
    }

    /// Whether a plan that met every goal would be worth adding.
    fn could_add(&self) -> bool {
        let spots = self.survey.notes.spots.iter();
        self.is_worth_adding(&Judged {
            candidate: Candidate(Vec::new()),
            merit: 0.0,
            faults: Vec::new(),
            misses: Vec::new(),
            met: spots.map(|(at, spot)| (*at, spot.wanted)).collect(),
        })
    }

    fn rehearse(
        &mut self,
        candidate: &Candidate,
        spread: Knobs,
        purpose: Purpose,
    ) -> Result<Rehearsal, Unsupported> {
        let setup = Setup {
            candidate,
            survey: Some(self.survey),
            spread,
            purpose,
        };
        let ran = rehearse(self.subject, setup)?;
        self.work += ran.work + WORK_OF_TRY;
        Ok(ran)
    }

    fn judged(&mut self, candidate: Candidate, purpose: Purpose) -> Result<Judged, Unsupported> {
        let (mut run, mut spread) = (candidate.clone(), Knobs::NONE);
        let mut random = fastrand::Rng::with_seed(0);
        for &knob in self
            .roles
            .placing
            .iter()
            .filter(|_| purpose == Purpose::Compare)
        {
            // A large offset would hide an index that is negative.
            run.0[knob] = self.roles.steps[knob];
            if self.survey.notes.uses.repeated.has(knob) {
                run.0[knob] *= random.i64(1 << 20..1 << 24);
                spread |= Knobs::of(knob);
            }
        }
        let mut ran = self.rehearse(&run, spread, purpose)?;
        if ran.notes.faults.is_empty() && self.has_waiting_group(&run, spread)? {
            (ran.notes).fault(0, FaultKind::TooLong, self.roles.decisive | Knobs::GRID);
        }
        Ok(self.judge(candidate, ran, spread, purpose))
    }

    /// Work-items that run in step can wait for each other, but a device's groups cannot.
    fn has_waiting_group(
        &mut self,
        candidate: &Candidate,
        spread: Knobs,
    ) -> Result<bool, Unsupported> {
        if !self.roles.decisive.meets(self.survey.notes.uses.atomic) {
            return Ok(false);
        }
        for is_backwards in [false, true] {
            let ran = self.rehearse(candidate, spread, Purpose::TakeTurns { is_backwards })?;
            if ran
                .notes
                .faults
                .keys()
                .any(|(_, kind)| *kind == FaultKind::TooLong)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn movable(&self, purpose: Purpose) -> Vec<usize> {
        match purpose {
            Purpose::Compare => self.roles.free.clone(),
            _ => [&self.roles.free[..], &self.roles.placing].concat(),
        }
    }

    /// Gives the best clean candidate that it meets, or else the least faulty one.
    fn climb(
        &mut self,
        starts: Vec<Candidate>,
        purpose: Purpose,
        budget: u64,
    ) -> Result<Judged, Unsupported> {
        let movable = self.movable(purpose);
        let (begun, mut seen) = (self.work, FxHashSet::from_iter(starts.iter().cloned()));
        let mut tried = Vec::new();
        for start in starts {
            tried.push(self.judged(start, purpose)?);
            if (self.must_stop)() {
                return Ok(best_of(&tried, STRICT));
            }
        }
        if purpose == Purpose::Compare && self.plan_count == 0 {
            let best = best_of(&tried, LENIENT).candidate;
            let small = self.roles.with_small_sizes(self.subject, self.survey, best);
            tried.push(self.judged(small, purpose)?);
        }
        let (mut current, mut best) = (best_of(&tried, LENIENT), best_of(&tried, STRICT));
        for (strictness, end) in [(LENIENT, begun + budget * 2 / 3), (STRICT, begun + budget)] {
            let (mut idle_moves, mut promising, mut repairs) = (0, None::<Judged>, 0);
            while idle_moves < PATIENCE * movable.len() && self.work < end && !(self.must_stop)() {
                idle_moves += 1;
                let candidate = self.moved(promising.as_ref().unwrap_or(&current), &movable);
                if !self.roles.allows(self.subject, self.conditions, &candidate)
                    || !seen.insert(candidate.clone())
                {
                    continue;
                }
                let next = self.judged(candidate, purpose)?;
                let gain = next.score(strictness) - current.score(strictness);
                if next.score(STRICT) > best.score(STRICT) {
                    best = next.clone();
                }
                repairs += 1;
                if gain > 0.0 {
                    idle_moves = if gain > REAL_GAIN { 0 } else { idle_moves };
                    (current, promising) = (next, None);
                } else if promising.is_none() && next.merit > current.merit + PROMISING_GAIN {
                    (promising, repairs) = (Some(next), 0);
                } else if repairs >= MAX_REPAIRS {
                    promising = None;
                }
            }
            if current.faults.is_empty() && idle_moves >= PATIENCE * movable.len() {
                break;
            }
            current = best.clone();
        }
        Ok(best)
    }
}

/// The first among equals. There is at least one.
fn best_of(all: &[Judged], strictness: f64) -> Judged {
    let order = |a: &&Judged, b: &&Judged| b.score(strictness).total_cmp(&a.score(strictness));
    all.iter().min_by(order).expect("there is a start").clone()
}
