//! Finds room in the state for the shadows of buffers, images and local memory.
//!
//! A shadow that does not fit is left out, and the launch runs with a gap in its checks.

use super::plan::Plan;
use super::{Argument, Launch, Lessons};
use crate::gaps::GapReason;
use crate::runtime::layout::{Header, IS_ALIAS, IS_RESTRICT, LARGEST_GRAIN, ModeBit, WRITES_KEPT};
use itertools::Itertools;
use kernlit_parser::Check;
use std::ops::Range;

const TAINTS_IN_WORD: u64 = 4;

/// What one parameter is given of a buffer.
pub struct Portion {
    pub parameter: usize,
    buffer: usize,
    bytes: Range<u64>,
    is_writable: bool,
    is_restrict: bool,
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
        } => Some(Portion {
            parameter,
            buffer: first_parameter,
            bytes: offset..offset + bytes,
            is_writable,
            is_restrict,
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
        let has_extras = self.keeps_values || (has_races && has_aliases);
        // Extra cells take as much room as the marks.
        let (start, room) = (self.words, self.room);
        if has_extras {
            self.room = start + room.saturating_sub(start) / 2;
        }
        if has_races {
            for portions in &buffers {
                self.shadow_buffer(portions, lessons);
            }
            self.shadow_images(launch);
        }
        self.shadow_local_memory(launch, lessons);
        self.room = room;
        if has_extras {
            let words = self.words - start;
            self.words += words;
            self.set(Header::Extras, words * self.cells_in_word());
        }
        if self.keeps_values {
            self.set(Header::FirstDoubts, 1 << ModeBit::KeepsValues as u64);
            let items = self.grid.groups() << self.grid.local_bits;
            let own_writes = self.allocate(items.saturating_mul(WRITES_KEPT));
            self.set(Header::OwnWrites, own_writes.unwrap_or(0));
        }
    }

    fn cells_in_word(&self) -> u64 {
        (u64::BITS / self.program.layout.cell_bits).into()
    }

    /// The index of the first of so many more cells, if they fit.
    fn allocate_cells(&mut self, cells: u64) -> Option<u64> {
        let start = self.allocate(cells.div_ceil(self.cells_in_word()))?;
        Some(start * self.cells_in_word())
    }

    /// The `portions` overlap, and so have one shadow.
    fn shadow_buffer(&mut self, portions: &[Portion], lessons: &Lessons) {
        let (start, cells) = (portions[0].bytes.start, self.program.layout.cells);
        let (mut end, mut grain) = (start, u32::MAX);
        for portion in portions {
            let parameter = &self.kernel.parameters[portion.parameter];
            let learnt = lessons.buffer_grains.get(&parameter.variable).copied();
            grain = grain.min(learnt.unwrap_or(parameter.smallest_scalar.ilog2()));
            grain = grain.min((portion.bytes.start - start).trailing_zeros());
            end = end.max(portion.bytes.end);
        }
        let grains = (end - start).div_ceil(1 << grain);
        let Some(first_cell) = self.allocate_shadow(portions[0].parameter, grains * cells) else {
            return;
        };
        for portion in portions {
            let own_cell = first_cell + ((portion.bytes.start - start) >> grain) * cells;
            let alias = u64::from(are_aliases(portions)) * IS_ALIAS;
            let facts = u64::from(grain) | alias | (u64::from(portion.is_restrict) * IS_RESTRICT);
            self.argument(portion.parameter)[1..3].copy_from_slice(&[own_cell, facts]);
        }
    }

    /// Each pixel has one more cell, for the fences of its writer.
    fn shadow_images(&mut self, launch: &Launch) {
        let cells = self.program.layout.cells + 1;
        for (index, argument) in launch.arguments.iter().enumerate() {
            if let Argument::Image {
                writable_pixels: Some(pixels),
                ..
            } = *argument
                && let Some(first_cell) = self.allocate_shadow(index, pixels * cells)
            {
                self.argument(index)[1..3].copy_from_slice(&[first_cell, pixels]);
            }
        }
    }

    /// The first cell of a shadow for what this parameter is given. If none fits, that is a gap.
    fn allocate_shadow(&mut self, parameter: usize, cells: u64) -> Option<u64> {
        let first_cell = self.allocate_cells(cells);
        if first_cell.is_none() {
            let named = &self.program.map.variables[self.kernel.parameters[parameter].variable];
            let reason = GapReason::NoRoomForBuffer(named.name.clone());
            self.leave_unchecked(named.position, reason);
        }
        first_cell
    }

    fn shadow_local_memory(&mut self, launch: &Launch, lessons: &Lessons) {
        let (kernel, map, layout) = (self.kernel, &self.program.map, self.program.layout);
        let has_races = map.checks.contains(Check::Races);
        let has_taints = map.checks.contains(Check::Uninit);
        let Some(scalar) = (kernel.smallest_local_scalar).filter(|_| has_races || has_taints)
        else {
            return;
        };
        let learnt = lessons.local.get(&kernel.name).copied().unwrap_or_default();
        let grain = learnt.grain.unwrap_or(scalar.ilog2());
        let guess = launch.own_local_bytes + kernel.objects as u64 * LARGEST_GRAIN;
        let bytes = self.given_local_bytes + guess.max(learnt.own_bytes);
        let grains = bytes >> grain;
        let mark_words = (grains * layout.cells).div_ceil(self.cells_in_word());
        let taint_words = u64::from(has_taints) * grains.div_ceil(TAINTS_IN_WORD);
        let room = self.room.saturating_sub(self.words);
        let shadowed = (self.grid.groups()).min(room / (mark_words + taint_words).max(1));
        if shadowed < self.grid.groups() {
            self.leave_unchecked(kernel.position, GapReason::NoRoomForGroups(shadowed));
        }
        let marks = self.allocate(mark_words * shadowed).unwrap_or_default();
        let taints = self.allocate(taint_words * shadowed).unwrap_or_default();
        self.set(Header::LocalShadow, marks * self.cells_in_word());
        self.set(Header::LocalTaints, taints);
        self.set(Header::LocalCells, grains * layout.cells_of_grain());
        self.set(Header::LocalBytes, bytes);
        self.set(Header::LocalGrain, grain.into());
        self.set(Header::ShadowedGroups, shadowed);
        // A copy may last beyond its phase, and a sub-group's barrier orders within one.
        let has_other_order = map.uses.async_copies || kernel.has_sub_group_barriers;
        let has_phases = kernel.has_barriers && !learnt.has_mixed_phases && !has_other_order;
        self.set(Header::TrustsPhases, (has_phases && has_races).into());
    }
}
