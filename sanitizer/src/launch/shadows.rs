//! Finds room in the state for the shadows of buffers, images and local memory.
//!
//! A shadow that does not fit is left out, and the launch runs with a gap in its checks.

use super::plan::{Plan, WORD_BYTES};
use super::{Argument, Launch, Lessons};
use crate::gaps::GapReason;
use crate::runtime::layout::{
    ELEMENT_AT, Header, IS_ALIAS, IS_RESTRICT, LARGEST_GRAIN, ModeBit, WRITES_KEPT,
};
use itertools::Itertools;
use kernlit_parser::Check;
use std::collections::HashMap;
use std::ops::Range;

const TAINT_BYTES: u64 = 2;
/// A GPU moves the cells of about so many grains at once, so no two groups should share those.
const GRAINS_TOGETHER: u64 = 16;

/// The grains of all shadows of a launch. Each has one cell in each plane.
struct Grains {
    /// That of the first plane.
    first_cell: u64,
    count: u64,
    bytes_of_each: u64,
    /// In bytes.
    room: u64,
}

impl Grains {
    /// The first cell of so many more, which must fit.
    fn take(&mut self, count: u64) -> u64 {
        self.room -= count * self.bytes_of_each;
        self.count += count;
        self.first_cell + self.count - count
    }
}

/// What one parameter is given of a buffer.
pub struct Portion {
    pub parameter: usize,
    buffer: usize,
    bytes: Range<u64>,
    is_writable: bool,
    is_restrict: bool,
    /// It is `None` unless the parameter is an image.
    pixel_bytes: Option<u64>,
}

/// The portions of a launch. Those that overlap, directly or not, are together.
pub fn overlapping_portions(launch: &Launch) -> Vec<Vec<Portion>> {
    let arguments = launch.arguments.iter().enumerate();
    let portions = arguments.filter_map(|(parameter, argument)| match *argument {
        Argument::Buffer {
            bytes,
            first_parameter,
            offset,
            is_restrict,
            is_writable,
            ..
        } => Some(Portion {
            parameter,
            buffer: first_parameter,
            bytes: offset..offset + bytes,
            is_writable,
            is_restrict,
            pixel_bytes: None,
        }),
        Argument::Image {
            first_parameter,
            writable_pixels,
            rows: Some(rows),
            ..
        } => Some(Portion {
            parameter,
            buffer: first_parameter,
            bytes: rows.offset..rows.offset + rows.bytes,
            is_writable: writable_pixels.is_some(),
            is_restrict: true,
            pixel_bytes: Some(rows.pixel_bytes),
        }),
        _ => None,
    });
    let mut all: Vec<Vec<Portion>> = Vec::new();
    for next in portions.sorted_by_key(|portion| (portion.buffer, portion.bytes.start)) {
        let overlaps =
            |own: &Portion| own.buffer == next.buffer && own.bytes.end > next.bytes.start;
        match all.last_mut().filter(|last| last.iter().any(overlaps)) {
            Some(last) => last.push(next),
            None => all.push(vec![next]),
        }
    }
    // An image that has its bytes to itself is like any other.
    all.retain(|portions| portions.len() > 1 || portions[0].pixel_bytes.is_none());
    all
}

fn are_aliases(portions: &[Portion]) -> bool {
    portions.len() > 1 && portions.iter().any(|portion| portion.is_restrict)
}

impl Plan<'_> {
    /// Without `has_marks`, races cannot be told.
    pub(super) fn add_shadows(&mut self, launch: &Launch, lessons: &Lessons, has_marks: bool) {
        let mut buffers = overlapping_portions(launch);
        // A buffer that the kernel cannot write has no races.
        buffers.retain(|portions| portions.iter().any(|portion| portion.is_writable));
        let has_races = has_marks && self.program.map.checks.contains(Check::Races);
        self.keeps_values = has_races && lessons.with_racing_stores.contains(&self.kernel.name);
        let has_aliases = buffers.iter().any(|portions| are_aliases(portions));
        let has_images = launch.arguments.iter().any(|own| {
            matches!(
                own,
                Argument::Image {
                    writable_pixels: Some(_),
                    ..
                }
            )
        });
        let planes = match self.keeps_values {
            _ if self.program.layout.cells == 0 => 0,
            true => self.program.layout.cells + 3,
            false => self.program.layout.cells + u64::from(has_aliases || has_images),
        };
        let cell_bytes = u64::from(self.program.layout.cell_bits / 8);
        let mut grains = Grains {
            first_cell: self.words * WORD_BYTES / cell_bytes,
            count: 0,
            bytes_of_each: planes * cell_bytes,
            room: self.room.saturating_sub(self.words + 2) * WORD_BYTES,
        };
        if has_races {
            for portions in &buffers {
                self.shadow_buffer(&mut grains, portions, lessons);
            }
            self.shadow_images(&mut grains, launch, &buffers);
        }
        let first_local = grains.first_cell + grains.count;
        let taints = self.shadow_local_memory(&mut grains, launch, lessons, has_races);
        self.set(Header::Plane, grains.count);
        self.words += (grains.count * grains.bytes_of_each).div_ceil(WORD_BYTES);
        let first_taint = self.words * WORD_BYTES / TAINT_BYTES;
        self.set(Header::LocalTaints, first_taint.wrapping_sub(first_local));
        self.words += (taints * TAINT_BYTES).div_ceil(WORD_BYTES);
        if self.keeps_values {
            self.set(Header::FirstDoubts, 1 << ModeBit::KeepsValues as u64);
            let items = self.grid.groups() << self.grid.local_bits;
            let own_writes = self.allocate(items.saturating_mul(WRITES_KEPT));
            self.set(Header::OwnWrites, own_writes.unwrap_or(0));
        }
    }

    /// The `portions` overlap, and so have one shadow.
    fn shadow_buffer(&mut self, grains: &mut Grains, portions: &[Portion], lessons: &Lessons) {
        let start = portions[0].bytes.start;
        let (mut end, mut grain) = (start, u32::MAX);
        for portion in portions {
            let parameter = &self.kernel.parameters[portion.parameter];
            let learnt = lessons.buffer_grains.get(&parameter.variable).copied();
            let smallest = portion
                .pixel_bytes
                .unwrap_or(parameter.smallest_scalar.into());
            grain = grain.min(learnt.unwrap_or(smallest.min(LARGEST_GRAIN).ilog2()));
            grain = grain.min((portion.bytes.start - start).trailing_zeros());
            end = end.max(portion.bytes.end);
        }
        let count = (end - start).div_ceil(1 << grain);
        let Some(first_cell) = self.take_for(portions[0].parameter, grains, count) else {
            return;
        };
        for portion in portions {
            let own_cell = first_cell + ((portion.bytes.start - start) >> grain);
            let alias = u64::from(are_aliases(portions)) * IS_ALIAS;
            let facts = u64::from(grain) | alias | (u64::from(portion.is_restrict) * IS_RESTRICT);
            let words = self.argument(portion.parameter);
            words[1] = own_cell;
            words[2] |= facts | portion.pixel_bytes.unwrap_or(0) << ELEMENT_AT;
        }
    }

    /// An image that two parameters may write has one shadow. One among the `buffers` has theirs.
    fn shadow_images(&mut self, grains: &mut Grains, launch: &Launch, buffers: &[Vec<Portion>]) {
        let mut first_cells = HashMap::new();
        for (index, argument) in launch.arguments.iter().enumerate() {
            if let Argument::Image {
                first_parameter,
                writable_pixels: Some(pixels),
                rows,
                ..
            } = *argument
                && buffers
                    .iter()
                    .flatten()
                    .all(|portion| portion.parameter != index)
                && let Some(first_cell) = *first_cells
                    .entry((first_parameter, rows.map(|rows| rows.offset)))
                    .or_insert_with(|| self.take_for(index, grains, pixels))
            {
                self.argument(index)[1..4].copy_from_slice(&[first_cell, 0, pixels]);
            }
        }
    }

    /// The first cell of a shadow for what this parameter is given. If none fits, that is a gap.
    fn take_for(&mut self, parameter: usize, grains: &mut Grains, count: u64) -> Option<u64> {
        if count.saturating_mul(grains.bytes_of_each) <= grains.room {
            return Some(grains.take(count));
        }
        let named = &self.program.map.variables[self.kernel.parameters[parameter].variable];
        let reason = GapReason::NoRoomForBuffer(named.name.clone());
        self.leave_unchecked(named.position, reason);
        None
    }

    /// Gives the number of taints that it needs room for.
    fn shadow_local_memory(
        &mut self,
        grains: &mut Grains,
        launch: &Launch,
        lessons: &Lessons,
        has_races: bool,
    ) -> u64 {
        let (kernel, map) = (self.kernel, &self.program.map);
        let has_taints = map.checks.contains(Check::Uninit);
        let Some(scalar) = (kernel.smallest_local_scalar).filter(|_| has_races || has_taints)
        else {
            return 0;
        };
        let learnt = lessons.local.get(&kernel.name).copied().unwrap_or_default();
        let grain = learnt.grain.unwrap_or(scalar.ilog2());
        let guess = launch.own_local_bytes + kernel.objects as u64 * LARGEST_GRAIN;
        let bytes = self.given_local_bytes + guess.max(learnt.own_bytes);
        let each = (bytes >> grain).next_multiple_of(GRAINS_TOGETHER);
        let bytes_of_group = each * (grains.bytes_of_each + u64::from(has_taints) * TAINT_BYTES);
        let shadowed = self.grid.groups().min(grains.room / bytes_of_group.max(1));
        if shadowed < self.grid.groups() {
            self.leave_unchecked(kernel.position, GapReason::NoRoomForGroups(shadowed));
        }
        self.set(Header::LocalShadow, grains.take(each * shadowed));
        self.set(Header::LocalCells, each);
        self.set(Header::LocalBytes, bytes);
        self.set(Header::LocalGrain, grain.into());
        self.set(Header::ShadowedGroups, shadowed);
        // A copy may last beyond its phase, and a sub-group has an order within one.
        let has_other_order = map.uses.async_copies || kernel.is_ordered_by_sub_groups;
        let has_phases = kernel.has_barriers && !learnt.has_mixed_phases && !has_other_order;
        self.set(Header::TrustsPhases, (has_phases && has_races).into());
        u64::from(has_taints) * each * shadowed
    }
}
