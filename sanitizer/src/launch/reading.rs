//! Turns the log of a launch into faults and gaps, with each place once.

use super::Lessons;
use super::grid::low_bits;
use super::plan::Plan;
use crate::findings::{Fault, Object, Problem, RaceKind};
use crate::gaps::{Gap, GapReason};
use crate::map::{CheckSite, Unchecked};
use crate::runtime::layout::{CALLS_AT, FAULT_KINDS, Facts, Header, Logged, RECORD_WORDS};
use clc::types::AddressSpace;
use itertools::Itertools;
use kernlit_parser::Check;
use std::mem::discriminant;

/// What came of a launch.
pub enum Reading {
    /// Its shadows were too coarse, too small, or kept too little. The lessons now say so, and
    /// it must run again.
    Again,
    /// It has been checked.
    Done {
        /// Those that often cause others come first.
        faults: Vec<Fault>,
        /// The races among writes of one value, which do no harm.
        same_value_races: Vec<Fault>,
        /// What the checks left out.
        gaps: Vec<Gap>,
        /// Whether there was a fault that does not count. Values may then be wrong.
        has_accepted_fault: bool,
    },
}

/// One record of the log.
pub(super) struct FaultRecord<'a> {
    pub kind: Logged,
    pub site: &'a CheckSite,
    /// The numbers of the calls that led to the site, with the innermost in the lowest bits.
    pub calls: u64,
    pub count: u64,
    pub item: u64,
    /// What the runtime logged with this kind.
    pub numbers: [u64; 5],
}

impl<'a> Plan<'a> {
    /// `state` is the first [`Plan::bytes_to_read`] of the state after the launch.
    pub fn read(&self, state: &[u8], lessons: &mut Lessons) -> Reading {
        let mut log = self.records(state);
        let mut has_learnt = false;
        for record in &log {
            has_learnt |= self.learn(record, lessons);
        }
        if has_learnt {
            return Reading::Again;
        }
        log.sort_by_key(|record| (record.kind as usize, record.site.position));
        let has_given_up = word(state, Header::GaveUp as u64) != 0;
        let is_log_full = word(state, Header::Logged as u64) > self.program.layout.log_room;
        let mut unchecked = self.unchecked.clone();
        if has_given_up || is_log_full {
            let (position, reason) = (self.kernel.position, GapReason::TooManyFaults);
            unchecked.push(Unchecked { position, reason });
        }
        unchecked.extend(log.iter().filter_map(|one| self.unchecked_by(one)));
        // An unchecked write may have set what seems unset.
        let hides_writes = unchecked.iter().any(|gap| {
            use GapReason::{Assembly, UnknownFunction, Untraced};
            matches!(gap.reason, Assembly | UnknownFunction(_) | Untraced)
        });
        let found = log.iter().filter_map(|record| self.fault(record, &log));
        let (counted, accepted): (Vec<_>, Vec<_>) =
            found.partition(|fault| self.acceptances.counts(fault));
        let has_accepted_fault = !accepted.is_empty()
            || self.acceptances.has_unset_values()
            || self.has_met_accepted_object(state);
        let raced = objects_with_races(&counted);
        let (mut faults, mut same_value_races) = (Vec::new(), Vec::new());
        for mut fault in counted {
            fault.is_count_cut |= has_given_up;
            let has_race = raced.iter().any(|name| name == fault.subject());
            let is_left_out = match &fault.problem {
                // Whether a racing read finds nothing written depends on which access came first.
                Problem::Unset { source, .. } => {
                    hides_writes || (has_race && source.iter().any(|own| is_local(&own.object)))
                }
                Problem::Divergent { .. } | Problem::NotAwaited => has_given_up,
                problem => is_of_same_values(problem) && has_race,
            };
            match is_of_same_values(&fault.problem) {
                _ if is_left_out => {}
                true => add_once(&mut same_value_races, fault),
                false => add_once(&mut faults, fault),
            }
        }
        faults.sort_by_key(|fault| rank(&fault.problem));
        Reading::Done {
            faults,
            same_value_races,
            gaps: self.gaps(unchecked),
            has_accepted_fault,
        }
    }

    /// A kernel that goes wrong where nothing checks it may have written anything into the log.
    fn records(&self, state: &[u8]) -> Vec<FaultRecord<'a>> {
        let (layout, sites) = (self.program.layout, &self.program.map.sites);
        let record = |number: u64| {
            let field = |index: u64| word(state, layout.log + number * RECORD_WORDS + index);
            let site = field(0) & low_bits(CALLS_AT as u32);
            let kind = Logged::from_repr(usize::try_from(field(1)).ok()?)?;
            let slot = site * FAULT_KINDS + kind as u64;
            let counts = word(state, layout.counts + slot / 2);
            Some(FaultRecord {
                kind,
                site: sites.get(site as usize)?,
                calls: field(0) >> CALLS_AT,
                count: (counts >> (slot % 2 * 32)) & low_bits(32),
                item: field(2),
                numbers: [3, 4, 5, 6, 7].map(field),
            })
        };
        let logged = word(state, Header::Logged as u64).min(layout.log_room);
        (0..logged).filter_map(record).collect()
    }

    /// Whether the runtime has left out a fault, since its object is accepted.
    fn has_met_accepted_object(&self, state: &[u8]) -> bool {
        let mut ids = 0..self.acceptances.table.len() as u64;
        ids.any(|id| word(state, self.program.layout.end_of_log + id) >> 32 != 0)
    }

    /// Says whether the record asks for other shadows than the lessons did so far.
    fn learn(&self, record: &FaultRecord, lessons: &mut Lessons) -> bool {
        let [first, second, ..] = record.numbers;
        let local = lessons.local.entry(self.kernel.name.clone()).or_default();
        let (facts, needed) = (Facts(first), second.trailing_zeros());
        let refine = |grain: &mut u32| needed < std::mem::replace(grain, needed.min(*grain));
        match record.kind {
            Logged::NeedsRoom => {
                let before = local.own_bytes;
                let own = first.saturating_sub(self.given_local_bytes);
                local.own_bytes = before.max(own);
                own > before
            }
            // Values take as much room as the marks. Without that room, the race is a plain one.
            Logged::StoresRace if self.words <= self.room / 2 => {
                self.acceptances.counted.contains(Check::Races)
                    && lessons.with_racing_stores.insert(self.kernel.name.clone())
            }
            Logged::MixedPhase => !std::mem::replace(&mut local.has_mixed_phases, true),
            Logged::TooCoarse if facts.space() == AddressSpace::Local => {
                refine(local.grain.get_or_insert(u32::MAX))
            }
            Logged::TooCoarse => {
                let variable = facts.variable().unwrap_or(0);
                refine(lessons.buffer_grains.entry(variable).or_insert(u32::MAX))
            }
            _ => false,
        }
    }

    fn unchecked_by(&self, record: &FaultRecord) -> Option<Unchecked> {
        let reason = match record.kind {
            Logged::Untraced | Logged::TooCoarse | Logged::NeedsRoom => GapReason::Untraced,
            Logged::LostTaint => GapReason::LostTaint,
            Logged::TooManyEvents => GapReason::TooManyEvents,
            Logged::TooManyBarriers => GapReason::TooManyBarriers,
            Logged::MayRace => GapReason::MayRace(self.object(record.numbers[0])?.name?),
            _ => return None,
        };
        let position = record.site.position;
        Some(Unchecked { position, reason })
    }

    fn gaps(&self, mut unchecked: Vec<Unchecked>) -> Vec<Gap> {
        unchecked.retain(|gap| {
            self.acceptances
                .counted
                .iter()
                .any(|check| gap.reason.concerns(check))
        });
        unchecked.sort_by_key(|gap| gap.position);
        let gaps = unchecked.into_iter().map(|Unchecked { position, reason }| {
            let at = self.location(position);
            Gap { at, reason }
        });
        gaps.unique().collect()
    }
}

/// It is 0 past the end.
pub(super) fn word(state: &[u8], index: u64) -> u64 {
    let (words, _) = state.as_chunks();
    let found = usize::try_from(index).ok().and_then(|at| words.get(at));
    found.map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

fn is_local(object: &Object) -> bool {
    object.space == AddressSpace::Local
}

fn is_of_same_values(problem: &Problem) -> bool {
    matches!(problem, Problem::Race { kind, .. } if *kind == RaceKind::SameValue)
}

/// Their names, without those whose races do no harm.
fn objects_with_races(faults: &[Fault]) -> Vec<String> {
    let is_harmful = |fault: &&Fault| {
        fault.problem.check() == Check::Races && !is_of_same_values(&fault.problem)
    };
    let races = faults.iter().filter(is_harmful);
    races.map(|fault| fault.subject().into()).collect()
}

/// A fault of an earlier rank often causes faults of the later ones.
fn rank(problem: &Problem) -> u8 {
    match (problem, problem.check()) {
        (
            Problem::Unset {
                source: Some(source),
                ..
            },
            _,
        ) if is_local(&source.object) => 7,
        (_, Check::Overflow) => 0,
        (_, Check::Bounds) => 1,
        (_, Check::Align | Check::Flags) => 2,
        (_, Check::Barriers) => 3,
        (_, Check::Uninit) => 4,
        (_, Check::Arith) => 5,
        _ => 6,
    }
}

/// A line often has several sites for one mistake, and each of two accesses may see their race.
fn add_once(faults: &mut Vec<Fault>, new: Fault) {
    let is_same = |old: &Fault| {
        let (own, theirs) = (&old.problem, &new.problem);
        let is_swapped = matches!(own, Problem::Race { .. })
            && own.other_place() == Some(&new.at)
            && theirs.other_place() == Some(&old.at);
        let is_at_same_places = old.at == new.at && own.other_place() == theirs.other_place();
        let is_alike = discriminant(own) == discriminant(theirs) || own.check() == Check::Bounds;
        (own.check(), old.subject()) == (theirs.check(), new.subject())
            && is_alike
            && (is_at_same_places || is_swapped)
    };
    match faults.iter_mut().find(|old| is_same(old)) {
        Some(old) => old.count += new.count,
        None => faults.push(new),
    }
}
