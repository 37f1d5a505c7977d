//! Turns one record of the log into a fault.

use super::grid::low_bits;
use super::plan::Plan;
use super::reading::FaultRecord;
use crate::findings::*;
use crate::map::{CheckSite, Subject, TokenLines, VariableMap};
use crate::runtime::layout::{
    CALL_BITS, FIRST_SOURCE, FIRST_VARIABLE_ID, Facts, IS_READ_ONLY, LITERAL_ID, Logged,
    MOST_COUNTED, SamplerBit, USER_BITS,
};
use clc::Scalar;
use clc::types::AddressSpace;
use kernlit_parser::MemoryFlag;

/// A pointer below this that lies in no object is taken for a null one with an offset.
const NEAR_NULL: u64 = 4096;

impl Plan<'_> {
    pub(super) fn location(&self, position: TokenLines) -> Location {
        self.program.map.location(position)
    }

    pub(super) fn object(&self, facts: u64) -> Option<Object> {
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

    /// It is `None` for a note. `log` has all records of the launch.
    pub(super) fn fault(&self, record: &FaultRecord, log: &[FaultRecord]) -> Option<Fault> {
        Some(Fault {
            problem: self.problem(record, log)?,
            at: self.location(record.site.position),
            function: record.site.function.clone(),
            calls: self.calls(record),
            access: record.site.access,
            item: self.grid.item(record.item),
            count: record.count,
            is_count_cut: record.count >= MOST_COUNTED,
        })
    }

    fn calls(&self, record: &FaultRecord) -> Vec<Location> {
        let (mut found, mut callee, mut rest) = (Vec::new(), &record.site.function, record.calls);
        while let Some(index) = (rest & low_bits(CALL_BITS as u32)).checked_sub(1)
            && let Some(calls) = self.program.map.calls.get(callee)
            && let Some(call) = calls.get(index as usize)
        {
            found.push(self.location(call.position));
            (callee, rest) = (&call.caller, rest >> CALL_BITS);
        }
        found
    }

    fn problem(&self, record: &FaultRecord, log: &[FaultRecord]) -> Option<Problem> {
        let [a, b, c, d, e] = record.numbers;
        Some(match record.kind {
            Logged::BadIndex => {
                let Subject::Index { array, variable } = &record.site.subject else {
                    return None;
                };
                Problem::BadIndex {
                    array: array.clone(),
                    variable: variable.map(|at| self.program.map.variables[at].name.clone()),
                    index: a as i64,
                    length: b,
                }
            }
            Logged::Outside | Logged::Stray => match self.object(a) {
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
            Logged::NotFinite => Problem::NotFinite {
                image: self.object(a)?,
                is_nan: f32::from_bits(b as u32).is_nan(),
            },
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
            Logged::Forbidden => Problem::Forbidden {
                object: self.object(a)?,
                offset: b as i64,
                flag: match a & IS_READ_ONLY {
                    0 => MemoryFlag::WriteOnly,
                    _ => MemoryFlag::ReadOnly,
                },
            },
            Logged::Divergent => {
                let group = record.item & !low_bits(self.grid.local_bits);
                let absent = self.grid.item(group | self.grid.within_group(a));
                let (meeting, _) = meeting(record.site)?;
                Problem::Divergent { meeting, absent }
            }
            Logged::Different => {
                let (meeting, compared) = meeting(record.site)?;
                Problem::Different {
                    meeting,
                    argument: *compared.get(a as usize)?,
                    own: b,
                    other: c,
                }
            }
            Logged::NoSuchItem => Problem::NoSuchItem {
                meeting: meeting(record.site)?.0,
                id: a,
                count: b,
            },
            Logged::NotAwaited => Problem::NotAwaited,
            Logged::Race | Logged::StoresRace => self.race(record)?,
            Logged::ValuesDiffer => Problem::LateWrite {
                object: self.object(a)?,
                offset: b,
            },
            Logged::Aliased => {
                let (object, other) = (self.object(a)?, self.other_user(Facts(a), c)?);
                Problem::Aliased {
                    is_of_image: object.is_image || other.is_image,
                    object,
                    offset: b,
                    other: other.name.clone(),
                }
            }
            Logged::Unfenced => Problem::Unfenced {
                image: self.object(a)?,
                pixel: b,
                write: self.rival(c)?.at.into(),
            },
            Logged::Unset => Problem::Unset {
                usage: match record.site.subject {
                    Subject::Use(usage) => usage,
                    _ => Usage::Store,
                },
                lanes: b as u16,
                source: self.source(a, log).map(Box::new),
            },
            Logged::BadDivision => Problem::BadDivision(operation(record)?),
            Logged::BadArguments => match operation(record)? {
                call if &*call.operator == "clamp" => Problem::CrossedBounds,
                call => Problem::WideFactor(call),
            },
            Logged::Overflow => Problem::Overflow(operation(record)?),
            Logged::BadConversion => Problem::BadConversion {
                bits: a,
                from: if b == 8 {
                    Scalar::Double
                } else {
                    Scalar::Float
                },
                to: integer(c, d)?,
            },
            _ => return None,
        })
    }

    fn race(&self, record: &FaultRecord) -> Option<Problem> {
        let [facts, offset, mark, ..] = record.numbers;
        let other = self.rival(mark)?;
        Some(Problem::Race {
            object: self.object(facts)?,
            offset,
            is_by_copy: matches!(record.site.subject, Subject::Copy),
            kind: if record.kind == Logged::StoresRace && self.keeps_values {
                RaceKind::SameValue
            } else if [record.site.access, other.access] == [Access::Atomic; 2] {
                RaceKind::NarrowScope
            } else if self.kernel.has_narrow_barriers {
                RaceKind::BesideNarrowBarriers
            } else if self.kernel.is_ordered_by_sub_groups {
                RaceKind::BesideSubGroupBarriers
            } else {
                RaceKind::Plain
            },
            other: other.into(),
        })
    }

    fn rival(&self, mark: u64) -> Option<Rival> {
        let (sites, site_bits) = (&self.program.map.sites, self.program.layout.site_bits);
        let site = sites.get((mark & low_bits(site_bits)).checked_sub(1)? as usize)?;
        let item = (self.grid).item((mark >> site_bits) & low_bits(self.grid.item_bits));
        Some(Rival {
            at: self.location(site.position),
            access: site.access,
            actor: match site.subject {
                Subject::Copy => Actor::Copy(item.group),
                _ => Actor::Item(item),
            },
        })
    }

    /// A parameter that has one of these bits, and shares memory with `own`.
    fn other_user(&self, own: Facts, users: u64) -> Option<&VariableMap> {
        let sharers = self.acceptances.sharers_of(own.variable()?);
        let has_bit = |variable: &usize| {
            users >> ((FIRST_VARIABLE_ID + variable) as u64 % USER_BITS) & 1 == 1
        };
        let other = sharers.into_iter().find(has_bit)?;
        Some(&self.program.map.variables[other])
    }

    /// `number` is the high half of a taint.
    fn source(&self, number: u64, log: &[FaultRecord]) -> Option<Source> {
        let is_clipped = number == u16::MAX.into();
        let number = number.checked_sub(FIRST_SOURCE).filter(|_| !is_clipped)?;
        let site = self.program.map.sites.get(number as usize)?;
        let (object, offset) = match site.subject {
            Subject::Declaration(variable) => {
                let object = self.object(Facts::of_private(variable).0)?;
                (object, 0)
            }
            _ => {
                let mut reads = log.iter().filter(|own| own.kind == Logged::Unwritten);
                let read = reads.find(|read| std::ptr::eq(read.site, site))?;
                (self.object(read.numbers[0])?, read.numbers[1])
            }
        };
        let at = self.location(site.position);
        Some(Source { object, at, offset })
    }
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

fn integer(bits: u64, is_signed: u64) -> Option<Scalar> {
    let fits = |scalar: &Scalar| {
        8 * scalar.size() as u64 == bits && u64::from(scalar.is_signed()) == is_signed
    };
    Scalar::ALL.into_iter().find(fits)
}

fn operation(record: &FaultRecord) -> Option<Operation> {
    let [a, b, bits, is_signed, _] = record.numbers;
    let Subject::Operator(operator) = &record.site.subject else {
        return None;
    };
    Some(Operation {
        operator: operator.clone(),
        scalar: integer(bits, is_signed)?,
        operands: [a, b],
    })
}

fn meeting(site: &CheckSite) -> Option<(Meeting, &[Uniform])> {
    match &site.subject {
        Subject::Meeting(meeting, compared) => Some((meeting.clone(), compared)),
        _ => None,
    }
}
