//! Lays out the state of one launch.

use super::accepted::Acceptances;
use super::grid::{LaunchGrid, low_bits};
use super::{Argument, Launch, Lessons, SamplerModes};
use crate::Instrumented;
use crate::gaps::GapReason;
use crate::map::{KernelMap, TokenLines, Unchecked};
use crate::runtime::layout::{
    ARGUMENT_WORDS, COMPONENTS_AT, HEADER_WORDS, Header, IS_READ_ONLY, IS_WRITE_ONLY,
    LARGEST_GRAIN, ModeBit, PITCH_AT, SamplerBit,
};
use kernlit_parser::{Check, MemoryFlag};

pub(super) const WORD_BYTES: u64 = 8;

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
    pub(super) acceptances: Acceptances,
    /// Whether the values of racing writes are compared.
    pub(super) keeps_values: bool,
    pub(super) unchecked: Vec<Unchecked>,
    /// What the `local` arguments take of the shadow.
    pub(super) given_local_bytes: u64,
    /// With the arguments.
    header: Vec<u64>,
    /// The size of the state so far, and what it may grow to, in words.
    pub(super) words: u64,
    pub(super) room: u64,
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
            acceptances: Acceptances::of(launch, &self.map, kernel),
            keeps_values: false,
            unchecked: kernel.unchecked.clone(),
            given_local_bytes: 0,
            header: vec![0; self.layout.counts as usize],
            words: self.layout.end_of_log,
            room: launch.room_bytes / WORD_BYTES,
        };
        plan.describe_acceptances();
        if kernel.has_barriers {
            let words = plan.grid.groups().saturating_mul(self.layout.group_words);
            let start = plan.allocate(words).ok_or(NoRoom::TooManyGroups)?;
            plan.set(Header::Groups, start);
        }
        let refuses_misaligned = launch.counted.contains(Check::Align);
        plan.set(Header::RefusesMisaligned, refuses_misaligned.into());
        let has_marks = plan.describe_marks();
        plan.describe_arguments(launch);
        plan.add_shadows(launch, lessons, has_marks);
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
        self.program.layout.end_of_log.max(self.header.len() as u64) * WORD_BYTES
    }

    pub(super) fn set(&mut self, word: Header, value: u64) {
        self.header[word as usize] = value;
    }

    pub(super) fn argument(&mut self, index: usize) -> &mut [u64] {
        &mut self.header[(HEADER_WORDS + index as u64 * ARGUMENT_WORDS) as usize..]
    }

    pub(super) fn leave_unchecked(&mut self, position: TokenLines, reason: GapReason) {
        self.unchecked.push(Unchecked { position, reason });
    }

    /// Where so many more words start, if they fit.
    pub(super) fn allocate(&mut self, words: u64) -> Option<u64> {
        let start = self.words;
        self.words = start.checked_add(words).filter(|end| *end <= self.room)?;
        Some(start)
    }

    /// Their table follows the log.
    fn describe_acceptances(&mut self) {
        let table = self.acceptances.table.clone();
        if !table.is_empty() {
            self.set(Header::Accepted, self.words);
            self.header.resize(self.words as usize, 0);
            self.words += table.len() as u64;
            self.header.extend(table);
        }
    }

    /// Says whether a mark has room to tell all work-items apart.
    fn describe_marks(&mut self) -> bool {
        let (layout, grid) = (self.program.layout, &self.grid);
        let (local_bits, item_bits) = (grid.local_bits, grid.item_bits);
        let size = |axis: usize| grid.local_size.get(axis).copied().unwrap_or(1);
        let spare_bits = layout.cell_bits.checked_sub(item_bits + layout.site_bits);
        let step_bits = match self.kernel.is_ordered_by_sub_groups {
            true => spare_bits.unwrap_or(0) / 2,
            false => 0,
        };
        let steps_at = (item_bits + layout.site_bits).min(layout.cell_bits - 1);
        let actor_mask = low_bits(item_bits) << layout.site_bits;
        // Within a group of one, a copy is ordered with the rest as any access is.
        let copier = Some(grid.items_in_group()).filter(|items| *items > 1);
        let group_mask = actor_mask & !low_bits(local_bits + layout.site_bits);
        let words = [
            (Header::GroupWidth, size(0)),
            (Header::GroupHeight, size(1)),
            (Header::LocalBits, local_bits.into()),
            (Header::BarriersAt, (steps_at + step_bits).into()),
            (Header::StepMask, low_bits(step_bits) << steps_at),
            (Header::ActorMask, actor_mask),
            (Header::GroupMask, group_mask),
            (Header::Copier, copier.unwrap_or(0) << layout.site_bits),
            (
                Header::MostBarriers,
                low_bits(spare_bits.unwrap_or(0) - step_bits),
            ),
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
                Argument::Image {
                    channels,
                    components,
                    pitch,
                    ..
                } => channels as u64 | u64::from(components) << COMPONENTS_AT | pitch << PITCH_AT,
                Argument::Sampler(modes) => bits_of(modes),
            };
            if let Argument::Buffer {
                flag: Some(flag), ..
            } = argument
            {
                self.argument(index)[2] = match flag {
                    MemoryFlag::ReadOnly => IS_READ_ONLY,
                    MemoryFlag::WriteOnly => IS_WRITE_ONLY,
                };
            }
        }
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
