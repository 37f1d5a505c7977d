//! Turns the log of a launch into faults and gaps, with each place once.

use super::Lessons;
use super::plan::{Plan, low_bits};
use crate::findings::*;
use crate::map::{CheckSite, TokenLines, Unchecked};
use crate::runtime::layout::{
    FAULT_KINDS, FIRST_VARIABLE_ID, Facts, Header, LITERAL_ID, Logged, MOST_COUNTED, MOST_REFUSALS,
    RECORD_WORDS, SamplerBit,
};
use clc::types::AddressSpace;
use itertools::Itertools;
use kernlit_parser::Check;

/// A pointer below this that lies in no object is taken for a null one with an offset.
const NEAR_NULL: u64 = 4096;

/// What came of a launch.
pub enum Reading {
    /// Its shadows were too coarse, too small, or not kept for readers. The lessons now say so, and
    /// it must run again.
    Again,
    /// It has been checked.
    Done {
        /// In the order of the checks, and then of the lines.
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
struct FaultRecord<'a> {
    kind: Logged,
    site: &'a CheckSite,
    count: u64,
    item: u64,
    /// What the runtime logged with this kind.
    numbers: [u64; 5],
}

impl<'a> Plan<'a> {
    /// `state` is the first [`Plan::bytes_to_read`] of the state after the launch.
    pub fn read(&self, state: &[u8], lessons: &mut Lessons) -> Reading {
        let mut records = self.records(state);
        let mut has_learnt = false;
        for record in &records {
            has_learnt |= self.learn(record, lessons);
        }
        if has_learnt {
            return Reading::Again;
        }
        let mut unchecked = self.unchecked.clone();
        let is_refusal = |one: &&FaultRecord| one.kind as usize <= Logged::Misaligned as usize;
        let refusals = records.iter().filter(is_refusal);
        let has_given_up = refusals.map(|record| record.count).sum::<u64>() >= MOST_REFUSALS;
        if has_given_up || word(state, Header::Logged as u64) > self.program.layout.log_room {
            let (position, reason) = (self.kernel.position, GapReason::TooManyFaults);
            unchecked.push(Unchecked { position, reason });
        }
        unchecked.extend(records.iter().filter_map(|one| self.unchecked_by(one)));

        records.sort_by_key(|record| (record.kind as usize, record.site.position));
        // An unchecked write may have set what seems unset.
        let hides_writes = unchecked.iter().any(|gap| {
            use GapReason::{Assembly, UnknownFunction, Untraced};
            matches!(gap.reason, Assembly | UnknownFunction(_) | Untraced)
        });
        let (mut faults, mut has_accepted_fault) = (Vec::new(), false);
        for record in &records {
            let is_doubtful = match record.kind {
                Logged::Unwritten => hides_writes,
                Logged::Divergent => has_given_up,
                _ => false,
            };
            let Some(mut fault) = self.fault(record).filter(|_| !is_doubtful) else {
                continue;
            };
            fault.is_count_cut |= has_given_up;
            match self.counted.contains(fault.problem.check()) {
                true => add_once(&mut faults, fault),
                false => has_accepted_fault = true,
            }
        }
        faults.sort_by_key(|fault| fault.problem.check());
        Reading::Done {
            faults,
            same_value_races: Vec::new(),
            gaps: self.gaps(unchecked),
            has_accepted_fault,
        }
    }

    /// A kernel that goes wrong where nothing checks it may have written anything into the log.
    fn records(&self, state: &[u8]) -> Vec<FaultRecord<'a>> {
        let (layout, sites) = (self.program.layout, &self.program.map.sites);
        let record = |number: u64| {
            let field = |index: u64| word(state, layout.log + number * RECORD_WORDS + index);
            let slot = field(0);
            let site = sites.get(usize::try_from(slot / FAULT_KINDS).ok()?)?;
            let counts = word(state, layout.counts + slot / 2);
            Some(FaultRecord {
                kind: Logged::from_repr((slot % FAULT_KINDS) as usize)?,
                site,
                count: (counts >> (slot % 2 * 32)) & low_bits(32),
                item: field(1),
                numbers: [2, 3, 4, 5, 6].map(field),
            })
        };
        let logged = word(state, Header::Logged as u64).min(layout.log_room);
        (0..logged).filter_map(record).collect()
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
            Logged::MixedPhase => !std::mem::replace(&mut local.has_mixed_phases, true),
            Logged::TooCoarse if facts.space() == AddressSpace::Local => {
                refine(local.grain.get_or_insert(u32::MAX))
            }
            Logged::TooCoarse => {
                let variable = facts.id().saturating_sub(FIRST_VARIABLE_ID);
                refine(lessons.buffer_grains.entry(variable).or_insert(u32::MAX))
            }
            _ => false,
        }
    }

    fn unchecked_by(&self, record: &FaultRecord) -> Option<Unchecked> {
        let reason = match record.kind {
            Logged::Untraced | Logged::TooCoarse | Logged::NeedsRoom => GapReason::Untraced,
            Logged::TooManyBarriers => GapReason::TooManyBarriers,
            Logged::MayRace => GapReason::MayRace(self.object(record.numbers[0])?.name?),
            _ => return None,
        };
        let position = record.site.position;
        Some(Unchecked { position, reason })
    }

    fn gaps(&self, mut unchecked: Vec<Unchecked>) -> Vec<Gap> {
        unchecked.retain(|gap| self.counted.iter().any(|check| gap.reason.concerns(check)));
        unchecked.sort_by_key(|gap| gap.position);
        let gaps = unchecked.into_iter().map(|Unchecked { position, reason }| {
            let at = self.location(position);
            Gap { at, reason }
        });
        gaps.unique().collect()
    }

    fn location(&self, position: TokenLines) -> Location {
        self.program.map.location(position)
    }

    fn object(&self, facts: u64) -> Option<Object> {
        let (facts, variables) = (Facts(facts), &self.program.map.variables);
        let named = match facts.id() {
            LITERAL_ID => None,
            id => Some(variables.get(id.checked_sub(FIRST_VARIABLE_ID)?)?),
        };
        Some(Object {
            name: named.map(|variable| variable.name.clone()),
            dimensions: named.map_or(1, |variable| variable.dimensions),
            is_image: named.is_some_and(|variable| variable.is_image),
            space: facts.space(),
            element_bytes: facts.element_bytes().max(1),
        })
    }

    fn fault(&self, record: &FaultRecord) -> Option<Fault> {
        Some(Fault {
            problem: self.problem(record)?,
            at: self.location(record.site.position),
            function: self.kernel.name.clone(),
            calls: Vec::new(),
            access: record.site.access,
            item: self.grid.item(record.item),
            count: record.count,
            is_count_cut: record.count >= MOST_COUNTED,
        })
    }

    fn problem(&self, record: &FaultRecord) -> Option<Problem> {
        let [a, b, c, d, e] = record.numbers;
        Some(match record.kind {
            Logged::BadIndex => Problem::BadIndex {
                array: record.site.array.clone(),
                index: a as i64,
                length: b,
            },
            Logged::Outside => match self.object(a) {
                Some(object) if d == 0 => Problem::Null(Some(object)),
                // Local and private memory may well start at 0.
                Some(object)
                    if e != 0
                        || matches!(object.space, AddressSpace::Local | AddressSpace::Private) =>
                {
                    Problem::Outside {
                        object,
                        offset: b as i64,
                        size: c,
                        object_bytes: d,
                    }
                }
                _ if e < NEAR_NULL => Problem::Null(None),
                _ => Problem::Stray,
            },
            Logged::OutsideImage => outside_image(self.object(a)?, [b, c, d, e]),
            Logged::WrongSampler => Problem::WrongSampler {
                image: self.object(a)?,
                misuse: misuse(b, c),
            },
            Logged::WrongChannels => Problem::WrongChannels {
                image: self.object(a)?,
                actual: channels(b),
                assumed: channels(c),
            },
            Logged::Misaligned => Problem::Misaligned {
                object: self.object(a)?,
                offset: b as i64,
                alignment: c,
            },
            Logged::Divergent => {
                let group = record.item & !low_bits(self.grid.local_bits);
                let absent = self.grid.item(group | self.grid.within_group(a));
                Problem::Divergent { absent }
            }
            Logged::Race => Problem::Race {
                object: self.object(a)?,
                offset: b,
                is_by_copy: matches!(self.rival(d)?.actor, Actor::Copy(_)),
                other: self.rival(c)?.into(),
            },
            Logged::Unwritten => Problem::Unwritten {
                object: self.object(a)?,
                offset: b,
            },
            _ => return None,
        })
    }

    fn rival(&self, mark: u64) -> Option<Rival> {
        let (sites, site_bits) = (&self.program.map.sites, self.program.layout.site_bits);
        let site = sites.get((mark & low_bits(site_bits)).checked_sub(1)? as usize)?;
        let number = (mark >> site_bits) & low_bits(self.grid.item_bits);
        let (item, within) = (self.grid.item(number), self.grid.within_group(number));
        Some(Rival {
            at: self.location(site.position),
            access: site.access,
            actor: if within == self.grid.items_in_group() {
                Actor::Copy(item.group)
            } else if self.kernel.is_by_sub_group {
                Actor::SubGroup(within, item.group)
            } else {
                Actor::Item(item)
            },
        })
    }
}

/// It is 0 past the end.
pub(super) fn word(state: &[u8], index: u64) -> u64 {
    let (words, _) = state.as_chunks();
    let found = usize::try_from(index).ok().and_then(|at| words.get(at));
    found.map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// A line often has several sites for one mistake, and each of two accesses may see their race.
fn add_once(faults: &mut Vec<Fault>, new: Fault) {
    let is_same = |old: &Fault| match (&old.problem, &new.problem) {
        (
            Problem::Race { object, other, .. },
            Problem::Race {
                object: theirs,
                other: rival,
                ..
            },
        ) => {
            let (pair, new_pair) = ([&old.at, &other.at], [&new.at, &rival.at]);
            object == theirs && (pair == new_pair || pair == [new_pair[1], new_pair[0]])
        }
        // Whether a racing read also finds nothing written depends on which access came first.
        (Problem::Race { object, other, .. }, Problem::Unwritten { object: theirs, .. }) => {
            object == theirs && (old.at == new.at || other.at == new.at)
        }
        (problem, other) => old.at == new.at && subject(problem) == subject(other),
    };
    match faults.iter_mut().find(|old| is_same(old)) {
        Some(old) if old.problem.check() == new.problem.check() => old.count += new.count,
        Some(_) => {}
        None => faults.push(new),
    }
}

/// What tells two faults of one line apart.
fn subject(problem: &Problem) -> (Check, Option<&str>) {
    let name = match problem {
        Problem::BadIndex { array, .. } => Some(array.as_str()),
        Problem::Outside { object, .. }
        | Problem::Null(Some(object))
        | Problem::Misaligned { object, .. }
        | Problem::Race { object, .. }
        | Problem::Unwritten { object, .. }
        | Problem::OutsideImage { image: object, .. }
        | Problem::WrongSampler { image: object, .. }
        | Problem::WrongChannels { image: object, .. } => object.name.as_deref(),
        Problem::Null(None) | Problem::Stray | Problem::Divergent { .. } => None,
    };
    (problem.check(), name)
}

/// The words hold the coordinate, the sampler's modes, the extent and its number of axes.
fn outside_image(image: Object, words: [u64; 4]) -> Problem {
    let halves = words.map(|word| [word as u32, (word >> 32) as u32]);
    let halves = halves.as_flattened();
    let (modes, axes) = (u64::from(halves[3]), halves[7].min(3) as usize);
    let number = |bits: &u32| match modes & SamplerBit::AtIntegers.mask() {
        0 => f32::from_bits(*bits).into(),
        _ => (*bits as i32).into(),
    };
    Problem::OutsideImage {
        image,
        coordinate: halves[..axes].iter().map(number).collect(),
        extent: halves[4..][..axes].into(),
    }
}

fn misuse(modes: u64, forbidden: u64) -> SamplerMisuse {
    let has = |bits: u64, bit: SamplerBit| bits & bit.mask() != 0;
    if has(modes & forbidden, SamplerBit::Normalized) {
        SamplerMisuse::NormalizedIntegers
    } else if !has(modes & forbidden, SamplerBit::Linear) {
        SamplerMisuse::RepeatingUnnormalized
    } else if has(modes, SamplerBit::AtIntegers) {
        SamplerMisuse::LinearAtIntegers
    } else {
        SamplerMisuse::LinearOfIntegers
    }
}

fn channels(number: u64) -> Channels {
    Channels::from_repr(number as usize).unwrap_or(Channels::Float)
}
