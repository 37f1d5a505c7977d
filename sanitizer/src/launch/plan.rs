//! Lays out the state of one launch.
//!
//! A shadow that does not fit is left out, and the launch runs with a gap in its checks.

use super::{Argument, Launch, Lessons, SamplerModes};
use crate::Instrumented;
use crate::findings::{GapReason, WorkItem};
use crate::map::{KernelMap, TokenLines, Unchecked};
use crate::runtime::layout::{
    ARGUMENT_WORDS, GROUP_WORDS, HEADER_WORDS, Header, LARGEST_GRAIN, ModeBit, SamplerBit, bits_for,
};
use kernlit_parser::{Check, Checks};

const WORD_BYTES: u64 = 8;

/// Why a launch cannot be checked at all.
#[derive(Debug, thiserror::Error)]
pub enum NoRoom {
    /// The sanitizer has read the program otherwise than the driver.
    #[error("the sanitizer does not find the kernel `{0}` with these parameters")]
    UnknownKernel(String),
    /// Each group needs some room at its barriers.
    #[error("the device has no room to check the barriers of so many work-groups")]
    TooManyGroups,
}

/// The state of one launch.
pub struct Plan<'a> {
    pub(super) program: &'a Instrumented,
    pub(super) kernel: &'a KernelMap,
    pub(super) grid: LaunchGrid,
    pub(super) counted: Checks,
    pub(super) unchecked: Vec<Unchecked>,
    /// What the `local` arguments take of the shadow.
    pub(super) given_local_bytes: u64,
    /// With the arguments.
    header: Vec<u64>,
    /// The size of the state so far, and what it may grow to, in words.
    words: u64,
    room: u64,
}

/// How work-items are numbered.
pub(super) struct LaunchGrid {
    local_size: Vec<u64>,
    /// The number of groups along each dimension.
    groups: Vec<u64>,
    offset: Vec<u64>,
    /// They also hold one number that no item has, for the group's copies.
    pub local_bits: u32,
    pub item_bits: u32,
}

impl LaunchGrid {
    fn of(launch: &Launch) -> Self {
        let sizes = launch.global_size.iter().zip(launch.local_size);
        let groups: Vec<u64> = sizes.map(|(all, each)| all.div_ceil(*each)).collect();
        let local_bits = bits_for(product(launch.local_size));
        LaunchGrid {
            local_size: launch.local_size.into(),
            offset: launch.offset.into(),
            local_bits,
            item_bits: local_bits + bits_for(product(&groups).saturating_sub(1)),
            groups,
        }
    }

    pub fn items_in_group(&self) -> u64 {
        product(&self.local_size)
    }

    /// The part of an item's number that tells it from the others of its group.
    pub fn within_group(&self, number: u64) -> u64 {
        number & low_bits(self.local_bits)
    }

    pub fn item(&self, number: u64) -> WorkItem {
        let local = along(self.within_group(number), &self.local_size);
        let group = along(number >> self.local_bits, &self.groups);
        let global = (0..local.len()).map(|axis| {
            let first = group[axis] * self.local_size[axis];
            (first + local[axis]).wrapping_add(self.offset[axis])
        });
        WorkItem {
            global: global.collect(),
            local,
            group,
        }
    }
}

fn product(sizes: &[u64]) -> u64 {
    sizes.iter().fold(1, |all, size| all.saturating_mul(*size))
}

/// The position of the element with this index in a grid of these sizes.
fn along(mut index: u64, sizes: &[u64]) -> Vec<u64> {
    let mut position = Vec::new();
    for size in sizes {
        position.push(index % size);
        index /= size;
    }
    position
}

pub(super) fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

impl Instrumented {
    /// Lays out the state for `launch`, with what earlier ones have shown.
    pub fn plan(&self, launch: &Launch, lessons: &Lessons) -> Result<Plan<'_>, NoRoom> {
        let mut kernels = self.map.kernels.iter();
        let kernel = kernels.find(|kernel| kernel.name == launch.kernel);
        let kernel = kernel.filter(|kernel| kernel.parameters.len() == launch.arguments.len());
        let kernel = kernel.ok_or_else(|| NoRoom::UnknownKernel(launch.kernel.into()))?;
        let mut plan = Plan {
            program: self,
            kernel,
            grid: LaunchGrid::of(launch),
            counted: launch.counted,
            unchecked: kernel.unchecked.clone(),
            given_local_bytes: 0,
            header: vec![0; self.layout.counts as usize],
            words: self.layout.end_of_log,
            room: launch.room_bytes / WORD_BYTES,
        };
        if kernel.has_barriers {
            let words = product(&plan.grid.groups).saturating_mul(GROUP_WORDS);
            let start = plan.allocate(words).ok_or(NoRoom::TooManyGroups)?;
            plan.set(Header::Groups, start);
        }
        let refuses_misaligned = launch.counted.contains(Check::Align);
        plan.set(Header::RefusesMisaligned, refuses_misaligned.into());
        let has_marks = plan.describe_marks();
        plan.describe_arguments(launch);
        if has_marks && self.map.checks.contains(Check::Races) {
            plan.shadow_buffers(launch, lessons);
            plan.shadow_images(launch);
        }
        plan.shadow_local_memory(launch, lessons);
        Ok(plan)
    }
}

impl Plan<'_> {
    /// The size of the state. It must be zeros, apart from [`Plan::header`].
    pub fn bytes(&self) -> u64 {
        self.words * WORD_BYTES
    }

    /// What the state must start with.
    pub fn header(&self) -> Vec<u8> {
        Vec::from_iter(self.header.iter().flat_map(|word| word.to_le_bytes()))
    }

    /// How much of the state [`Plan::read`] needs after the launch.
    pub fn bytes_to_read(&self) -> u64 {
        self.program.layout.end_of_log * WORD_BYTES
    }

    pub(super) fn set(&mut self, word: Header, value: u64) {
        self.header[word as usize] = value;
    }

    pub(super) fn argument(&mut self, index: usize) -> &mut [u64] {
        &mut self.header[(HEADER_WORDS + index as u64 * ARGUMENT_WORDS) as usize..]
    }

    fn leave_unchecked(&mut self, position: TokenLines, reason: GapReason) {
        self.unchecked.push(Unchecked { position, reason });
    }

    /// Where so many more words start, if they fit.
    fn allocate(&mut self, words: u64) -> Option<u64> {
        let start = self.words;
        self.words = start.checked_add(words).filter(|end| *end <= self.room)?;
        Some(start)
    }

    fn cells_in_word(&self) -> u64 {
        (u64::BITS / self.program.layout.cell_bits).into()
    }

    /// The index of the first of so many more cells, if they fit.
    fn allocate_cells(&mut self, cells: u64) -> Option<u64> {
        let start = self.allocate(cells.div_ceil(self.cells_in_word()))?;
        Some(start * self.cells_in_word())
    }

    /// Says whether a mark has room to tell all work-items apart.
    fn describe_marks(&mut self) -> bool {
        let (layout, grid) = (self.program.layout, &self.grid);
        let (local_bits, item_bits) = (grid.local_bits, grid.item_bits);
        let size = |axis: usize| grid.local_size.get(axis).copied().unwrap_or(1);
        let spare_bits = layout.cell_bits.checked_sub(item_bits + layout.site_bits);
        let actor_mask = low_bits(item_bits) << layout.site_bits;
        // Within a group of one, a copy is ordered with the rest as any access is.
        let copier = Some(grid.items_in_group()).filter(|items| *items > 1);
        let group_mask = actor_mask & !low_bits(local_bits + layout.site_bits);
        let words = [
            (Header::GroupWidth, size(0)),
            (Header::GroupHeight, size(1)),
            (Header::LocalBits, local_bits.into()),
            (Header::ItemBits, item_bits.into()),
            (Header::ActorMask, actor_mask),
            (Header::GroupMask, group_mask),
            (Header::Copier, copier.unwrap_or(0) << layout.site_bits),
            (Header::MostBarriers, low_bits(spare_bits.unwrap_or(0))),
        ];
        for (word, value) in words {
            self.set(word, value);
        }
        if spare_bits.is_none() {
            self.set(Header::FirstDoubts, 1 << ModeBit::IsBlind as u64);
            self.leave_unchecked(self.kernel.position, GapReason::TooManyItems);
        }
        spare_bits.is_some()
    }

    fn describe_arguments(&mut self, launch: &Launch) {
        for (index, argument) in launch.arguments.iter().enumerate() {
            self.argument(index)[0] = match *argument {
                Argument::Other => 0,
                Argument::Buffer { bytes, .. } => bytes,
                Argument::Local(bytes) => {
                    self.given_local_bytes += bytes.next_multiple_of(LARGEST_GRAIN);
                    bytes
                }
                Argument::Image { channels, .. } => channels as u64,
                Argument::Sampler(modes) => bits_of(modes),
            };
        }
    }

    /// A buffer that the kernel cannot write has no races. One that it is given twice has one
    /// shadow.
    fn shadow_buffers(&mut self, launch: &Launch, lessons: &Lessons) {
        for (first, argument) in launch.arguments.iter().enumerate() {
            let Argument::Buffer { bytes, .. } = *argument else {
                continue;
            };
            let (mut sharers, mut is_written, mut grain) = (Vec::new(), false, u32::MAX);
            for (index, other) in launch.arguments.iter().enumerate() {
                if let Argument::Buffer {
                    first_parameter,
                    is_writable,
                    ..
                } = *other
                    && first_parameter == first
                {
                    let parameter = &self.kernel.parameters[index];
                    let learnt = lessons.buffer_grains.get(&parameter.variable).copied();
                    grain = grain.min(learnt.unwrap_or(parameter.smallest_scalar.ilog2()));
                    is_written |= is_writable;
                    sharers.push(index);
                }
            }
            if !is_written {
                continue;
            }
            let Some(first_cell) = self.allocate_shadow(first, bytes.div_ceil(1 << grain)) else {
                continue;
            };
            for index in sharers {
                self.argument(index)[1..3].copy_from_slice(&[first_cell, grain.into()]);
            }
        }
    }

    fn shadow_images(&mut self, launch: &Launch) {
        for (index, argument) in launch.arguments.iter().enumerate() {
            if let Argument::Image {
                writable_pixels: Some(pixels),
                ..
            } = *argument
                && let Some(first_cell) = self.allocate_shadow(index, pixels)
            {
                self.argument(index)[1..3].copy_from_slice(&[first_cell, pixels]);
            }
        }
    }

    /// The first cell of a shadow for what this parameter is given. If none fits, that is a gap.
    fn allocate_shadow(&mut self, parameter: usize, grains: u64) -> Option<u64> {
        let first_cell = self.allocate_cells(grains * self.program.layout.cells);
        if first_cell.is_none() {
            let named = &self.program.map.variables[self.kernel.parameters[parameter].variable];
            let reason = GapReason::NoRoomForBuffer(named.name.clone());
            self.leave_unchecked(named.position, reason);
        }
        first_cell
    }

    fn shadow_local_memory(&mut self, launch: &Launch, lessons: &Lessons) {
        let (kernel, cells) = (self.kernel, self.program.layout.cells);
        let Some(scalar) = kernel.smallest_local_scalar.filter(|_| cells > 0) else {
            return;
        };
        let learnt = lessons.local.get(&kernel.name).copied().unwrap_or_default();
        let grain = learnt.grain.unwrap_or(scalar.ilog2());
        let guess = launch.own_local_bytes + kernel.objects as u64 * LARGEST_GRAIN;
        let bytes = self.given_local_bytes + guess.max(learnt.own_bytes);
        let each = (bytes >> grain) * cells;
        let groups = product(&self.grid.groups);
        let room = self.room.saturating_sub(self.words) * self.cells_in_word();
        let shadowed = groups.min(room / each.max(1));
        if shadowed < groups {
            self.leave_unchecked(kernel.position, GapReason::NoRoomForGroups(shadowed));
        }
        let first_cell = self.allocate_cells(each * shadowed).unwrap_or_default();
        self.set(Header::LocalShadow, first_cell);
        self.set(Header::LocalCells, each);
        self.set(Header::LocalBytes, bytes);
        self.set(Header::LocalGrain, grain.into());
        self.set(Header::ShadowedGroups, shadowed);
        let map = &self.program.map;
        // A copy may last beyond its phase.
        let has_phases = kernel.has_barriers && !learnt.has_mixed_phases && !map.uses.async_copies;
        let has_races = map.checks.contains(Check::Races);
        self.set(Header::TrustsPhases, (has_phases && has_races).into());
    }
}

fn bits_of(modes: SamplerModes) -> u64 {
    let all = [
        (modes.is_normalized, SamplerBit::Normalized),
        (modes.is_linear, SamplerBit::Linear),
        (modes.is_unaddressed, SamplerBit::Unaddressed),
        (modes.is_repeating, SamplerBit::Repeating),
    ];
    let set = all.into_iter().filter(|(is_set, _)| *is_set);
    set.map(|(_, bit)| bit.mask()).sum()
}
