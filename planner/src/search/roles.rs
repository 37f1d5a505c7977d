//! What the survey shows of each knob, and the values that a search starts from.

use crate::Conditions;
use crate::data::Filling;
use crate::knobs::{Candidate, GRID_KNOBS, Knob, Knobs};
use crate::rehearsal::{MAX_ITEMS, Rehearsal, Role, Subject, Usage};
use num_integer::{gcd, lcm};

/// Every device that is in use takes a group of this size.
const LARGEST_GROUP: i64 = 256;
/// A larger divisor is no block's length.
const LARGEST_BLOCK: i64 = 1024;
/// In hundredths. They are tried in this order, and no two add up or multiply to a third.
pub const FLOATS: [i64; 12] = [75, 130, 45, 160, 35, 115, 65, 190, 55, 145, 85, 23];

pub struct Roles {
    /// The knobs that a search changes.
    pub free: Vec<usize>,
    /// The integers that only place accesses within buffers, as strides and offsets do, or that do
    /// nothing at all.
    pub placing: Vec<usize>,
    /// For each knob, what its value should be a multiple of.
    pub steps: Vec<i64>,
    /// The knobs of the grid that should be above 1.
    pub ids: Knobs,
    /// Those that choose the data of an input.
    pub data: Knobs,
    /// Those among them whose buffer steers all work-items alike, as a table of settings does.
    pub settings: Knobs,
    /// Those on which a divisor or the end of a loop depends.
    pub decisive: Knobs,
    /// Those on which a branch or an address depends.
    pub steering_data: Knobs,
    /// Those whose integers the kernel both reads and writes, as it does a lock or a counter.
    pub updated: Knobs,
    /// Whether the work-items of a group work together, which most often takes a power of two.
    pub cooperates: bool,
    pub largest_group: i64,
}

impl Roles {
    /// `with_control` is a survey that follows control.
    pub fn new(
        subject: &Subject,
        survey: &Rehearsal,
        with_control: &Rehearsal,
        conditions: &Conditions,
    ) -> Self {
        let uses = &survey.notes.uses;
        let usages = || (0..subject.parameters.len()).filter_map(|index| survey.usage(index));
        let placed = usages().fold(Knobs::NONE, |all, usage| all | usage.placed_by);
        let (mut free, mut placing, mut ids) = (Vec::new(), Vec::new(), uses.ids);
        if subject.required_sub_group.is_some() {
            ids |= Knobs::group_side(0);
        }
        for (index, knob) in subject.knobs.iter().enumerate() {
            match knob {
                Knob::GroupSide(_) if conditions.required_group.is_some() => {}
                Knob::GroupSide(_) | Knob::GroupCount(_) if !ids.has(index) => {}
                Knob::Number(ty) if !ty.is_float() && !uses.steering.has(index) => {
                    placing.push(index)
                }
                _ if index < GRID_KNOBS || (uses.steering | placed).has(index) => free.push(index),
                _ => {}
            }
        }
        let step = |knob: usize| {
            let is_block = |&&(from, length): &&(Knobs, i64)| {
                // That a product is divided says nothing of one factor, unless that is a stride.
                let is_own = from == Knobs::of(knob) || placing.contains(&knob);
                from.has(knob) && is_own && (2..=LARGEST_BLOCK).contains(&length)
            };
            let lengths = uses
                .blocks
                .iter()
                .filter(is_block)
                .map(|&(_, length)| length);
            let scales = uses.scales.iter().filter(|(from, _)| from.has(knob));
            let scale = scales.map(|&(_, bytes)| bytes).min().unwrap_or(1).max(1);
            let is_placed = |usage: &&Usage| usage.placed_by.has(knob) && placing.contains(&knob);
            let granules = usages().filter(is_placed).map(|usage| usage.granule.max(1));
            let steps = granules
                .map(|granule| granule / gcd(granule, scale))
                .chain(lengths);
            steps.fold(1, |all, step| {
                Some(lcm(all, step))
                    .filter(|both| *both <= 1 << 16)
                    .unwrap_or(all)
            })
        };
        let data = subject.data;
        let (mut settings, mut updated) = (Knobs::NONE, Knobs::NONE);
        for memory in survey.memories.iter().flatten() {
            if let Some((knob, _)) = memory.data
                && memory.usage.is_read
                && memory
                    .usage
                    .written_as
                    .iter()
                    .any(|scalar| !scalar.is_float())
            {
                updated |= Knobs::of(knob);
            }
            if let Some((knob, _)) = memory.data
                && (uses.tested | placed).has(knob)
                && !memory.usage.placed_by.meets(Knobs::GRID | data)
                && !memory.usage.is_written()
            {
                settings |= Knobs::of(knob);
            }
        }
        Roles {
            data,
            settings,
            decisive: data & with_control.notes.uses.decisive,
            steering_data: data & (uses.tested | uses.addressing),
            updated,
            steps: (0..subject.knobs.len()).map(step).collect(),
            cooperates: uses.has_barrier
                || uses.has_sub_groups
                || subject.required_sub_group.is_some(),
            largest_group: conditions
                .largest_group
                .map_or(LARGEST_GROUP, |most| LARGEST_GROUP.min(most as i64)),
            free,
            placing,
            ids,
        }
    }

    /// Whether a device can launch it, and each type holds its value.
    pub fn allows(
        &self,
        subject: &Subject,
        conditions: &Conditions,
        candidate: &Candidate,
    ) -> bool {
        let fits = |(knob, &value): (&Knob, &i64)| match knob {
            Knob::GroupSide(_) | Knob::GroupCount(_) | Knob::ImageSide => {
                (1..=1024).contains(&value)
            }
            Knob::Number(ty) if !ty.is_float() => ty.range().contains(&value.into()),
            _ => value.abs() < 1 << 22,
        };
        let sub_group = subject.required_sub_group.unwrap_or(1);
        subject.knobs.iter().zip(&candidate.0).all(fits)
            && candidate.0[..GRID_KNOBS].iter().product::<i64>() <= MAX_ITEMS
            && (conditions.required_group.is_some()
                || (candidate.group_size() <= self.largest_group
                    && candidate.group_side(2) <= 64
                    && candidate.group_side(0) % sub_group == 0))
    }

    /// Small values that all differ, in each of the groups that may suit the kernel.
    pub fn starts(
        &self,
        subject: &Subject,
        survey: &Rehearsal,
        conditions: &Conditions,
    ) -> Vec<Candidate> {
        let (uses, mut start) = (&survey.notes.uses, first_values(subject));
        let (mut small, mut larger) = (2.., (5..).step_by(2));
        for &knob in &self.free {
            start.0[knob] = match subject.knobs[knob] {
                Knob::GroupCount(dimension) => [2, 2, 3][dimension],
                Knob::Number(ty) if ty.is_float() => continue,
                Knob::Number(_) if self.steps[knob] > 1 => 3 * self.steps[knob],
                Knob::Number(_) if uses.reducing.has(knob) => small.next().unwrap_or(2),
                Knob::Number(ty) => larger
                    .next()
                    .filter(|&next| ty.range().contains(&i128::from(next)))
                    .unwrap_or(5),
                _ => continue,
            };
        }
        let usages = || {
            (0..subject.parameters.len()).filter_map(|index| Some((index, survey.usage(index)?)))
        };
        let indices = usages().fold(uses.bounds, |all, (_, usage)| all | usage.placed_by);
        for (index, usage) in usages().filter(|(at, _)| subject.parameters[*at].role != Role::Local)
        {
            let knob = subject.parameters[index].knobs.start;
            let is_wide = |scalar: &clc::Scalar| !scalar.is_float() && scalar.size() >= 4;
            if (self.updated & self.decisive).has(knob) && !usage.placed_by.meets(Knobs::GRID) {
                // It is most likely a lock.
                start.fill(knob, Filling::Zeros);
            } else if usage.read_as.iter().all(is_wide) && indices.has(knob) {
                start.fill(knob, Filling::Indices(5));
            } else if usage
                .read_as
                .iter()
                .all(|scalar| is_wide(scalar) && scalar.is_signed())
            {
                start.fill(knob, Filling::MODERATE);
            }
        }
        let groups = match conditions.required_group {
            Some(required) => vec![required.map(|side| side as i64)],
            None if !self.cooperates => vec![[4, 3, 2]],
            None if self.ids.has(1) => vec![
                [8, 4, 2],
                [8, 8, 1],
                [16, 2, 1],
                [16, 8, 1],
                [16, 16, 1],
                [32, 2, 1],
                [32, 1, 1],
                [64, 2, 1],
                [64, 1, 1],
            ],
            None => [8, 16, 32, 64, 128, 256].map(|side| [side, 1, 2]).into(),
        };
        let with_group = |group: [i64; 3]| {
            let mut candidate = start.clone();
            for (side, length) in group.into_iter().enumerate() {
                if conditions.required_group.is_some() || self.ids.has(side) {
                    candidate.0[side] = length;
                }
            }
            while let Some(count) = (3..GRID_KNOBS).rfind(|&count| candidate.0[count] > 1)
                && candidate.0[..GRID_KNOBS].iter().product::<i64>() > MAX_ITEMS
            {
                candidate.0[count] -= 1;
            }
            candidate
        };
        let mut starts = Vec::from_iter(groups.into_iter().map(with_group));
        starts.retain(|candidate| self.allows(subject, conditions, candidate));
        if starts.is_empty() {
            starts.push(with_group([subject.required_sub_group.unwrap_or(1), 1, 1]));
        }
        starts
    }

    /// A kernel with many sizes may skip its work until several of them are small at once.
    pub fn with_small_sizes(
        &self,
        subject: &Subject,
        survey: &Rehearsal,
        mut candidate: Candidate,
    ) -> Candidate {
        let uses = &survey.notes.uses;
        for &knob in &self.free {
            candidate.0[knob] = match subject.knobs[knob] {
                Knob::Number(ty) if ty.is_float() || self.steps[knob] > 1 => continue,
                Knob::Number(_) if uses.subtracted.has(knob) => 0,
                Knob::Number(_) if uses.compared.has(knob) && !uses.reducing.has(knob) => 7,
                Knob::Number(_) => 2,
                _ => continue,
            };
        }
        candidate
    }
}

/// What the survey runs with.
pub fn first_values(subject: &Subject) -> Candidate {
    let mut floats =
        (0..).map(|at: usize| FLOATS[at % FLOATS.len()] + 7 * (at / FLOATS.len()) as i64);
    let mut sides = [11, 7, 3].into_iter().cycle();
    let value = |knob: &Knob| match knob {
        Knob::GroupSide(_) | Knob::GroupCount(_) => Some(1),
        Knob::Number(ty) if ty.is_float() => floats.next(),
        Knob::Number(_) => Some(2),
        Knob::Data => Some(Filling::ANY.as_knob()),
        Knob::ImageSide => sides.next(),
    };
    Candidate(subject.knobs.iter().filter_map(value).collect())
}
