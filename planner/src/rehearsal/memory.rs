//! The buffers, the images and the local memory of a rehearsal.
//!
//! A buffer has no length and no type beforehand. It holds what a read expects wherever that falls,
//! and notes what was asked of it.

use super::column::{Column, bits_of, cell_of};
use super::notes::FaultKind;
use crate::data::Filling;
use crate::knobs::Knobs;
use clc::Scalar;
use rustc_hash::{FxHashMap, FxHashSet};

/// An address holds the number of its object, and then an offset of so many bits, with a sign.
const OFFSET_BITS: u32 = 46;
const OFFSET_MASK: i64 = (1 << OFFSET_BITS) - 1;
const MIDDLE: i64 = 1 << (OFFSET_BITS - 1);
/// Offsets that are nearer to each other than 2 to this power count as one cluster.
pub const CLUSTER_BITS: u32 = 22;

pub fn start_of(object: usize) -> i64 {
    ((object as i64 + 1) << OFFSET_BITS) + MIDDLE
}

pub fn object_of(address: i64) -> Option<usize> {
    usize::try_from((address >> OFFSET_BITS) - 1).ok()
}

pub fn offset_of(address: i64) -> i64 {
    (address & OFFSET_MASK) - MIDDLE
}

/// It stays within its object, however far it goes.
pub fn moved(address: i64, bytes: i64) -> i64 {
    (address & !OFFSET_MASK) | (address.wrapping_add(bytes) & OFFSET_MASK)
}

/// Who makes an access, and after how many barriers of its group.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Accessor {
    /// From 1.
    pub item: u16,
    pub group: u16,
    pub barriers: u32,
}

impl Accessor {
    /// Stands for several work-items, or for several groups.
    const MANY: u16 = u16::MAX;

    fn races_with(self, earlier: Accessor) -> bool {
        earlier.item != 0
            && earlier.item != self.item
            && (earlier.group != self.group || earlier.barriers == self.barriers)
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// `None` until it is written.
    held: Option<(Scalar, i64)>,
    writer: Accessor,
    reader: Accessor,
}

/// What a kernel has done with one object.
#[derive(Clone, Default)]
pub struct Usage {
    /// The first byte that was touched, and the one after the last.
    pub reach: Option<(i64, i64)>,
    /// Whether anything was read that had not been written.
    pub is_read: bool,
    pub read_as: Vec<Scalar>,
    pub written_as: Vec<Scalar>,
    /// The struct to which its pointer is cast, and whether that ever fell between two of them.
    pub record: Option<usize>,
    pub is_off_record: bool,
    /// What all of its accesses need their offsets to be a multiple of.
    pub granule: i64,
    pub placed_by: Knobs,
    pub stored_from: Knobs,
    /// The least size of an image that holds all pixels which were touched.
    pub corner: [i64; 3],
    pub is_measured: bool,
    pub clusters: FxHashSet<i64>,
}

impl Usage {
    pub fn end(&self) -> i64 {
        self.reach.map_or(0, |(_, end)| end)
    }

    pub fn is_written(&self) -> bool {
        !self.written_as.is_empty()
    }
}

pub struct Shared {
    /// The knob that chooses what it starts with, and its choice. Local memory has none.
    pub data: Option<(usize, Filling)>,
    /// Whether races are looked for, as they need not be where nothing is written.
    pub is_watched: bool,
    pub usage: Usage,
    slots: FxHashMap<i64, Slot>,
}

impl Shared {
    pub fn new(data: Option<(usize, Filling)>, is_watched: bool) -> Self {
        Shared {
            data,
            is_watched,
            usage: Usage::default(),
            slots: FxHashMap::default(),
        }
    }

    /// The offset, the type and the cell of each scalar that was written.
    pub fn written(&self) -> impl Iterator<Item = (i64, Scalar, i64)> {
        let slots = self.slots.iter();
        slots.filter_map(|(&key, slot)| slot.held.map(|(scalar, cell)| (key, scalar, cell)))
    }

    pub fn written_at(&self, offset: i64) -> Option<i64> {
        Some(self.slots.get(&offset)?.held?.1)
    }

    /// How many scalars it keeps a record of.
    pub fn watched_count(&self) -> usize {
        self.slots.len()
    }

    /// Each group has its own local memory.
    fn key(&self, offset: i64, by: Accessor) -> i64 {
        match self.data {
            Some(_) => offset,
            None => offset + (i64::from(by.group) << 32),
        }
    }

    /// An atomic operation is made `by` item 0, which races with no one.
    #[inline]
    pub fn read(&mut self, offset: i64, scalar: Scalar, by: Accessor) -> (i64, Option<FaultKind>) {
        let (key, mut fault) = (self.key(offset, by), None);
        if self.is_watched {
            let slot = self.slots.entry(key).or_default();
            if by.item != 0 {
                fault = by.races_with(slot.writer).then_some(FaultKind::Race);
                let earlier = std::mem::replace(&mut slot.reader, by);
                if by.races_with(earlier) {
                    slot.reader.item = Accessor::MANY;
                }
                if earlier.item != 0 && earlier.group != by.group {
                    slot.reader.group = Accessor::MANY;
                }
            }
            match slot.held {
                Some((own, cell)) if own == scalar => return (cell, fault),
                Some((own, cell)) => return (cell_of(scalar, bits_of(own, cell)), fault),
                None => {}
            }
        }
        if let Some((knob, filling)) = self.data {
            self.usage.is_read = true;
            return (filling.cell(knob, offset, scalar), fault);
        }
        // It may be a part of a wider scalar.
        let within = |back: i64| {
            let (own, cell) = self.slots.get(&(key - back))?.held?;
            (back < own.size() as i64).then(|| cell_of(scalar, bits_of(own, cell) >> (8 * back)))
        };
        match (1..8).find_map(within) {
            Some(cell) => (cell, fault),
            None => (0, Some(FaultKind::Unwritten)),
        }
    }

    #[inline]
    pub fn write(
        &mut self,
        offset: i64,
        value: &Column,
        item: u32,
        by: Accessor,
    ) -> Option<FaultKind> {
        let slot = self.slots.entry(self.key(offset, by)).or_default();
        slot.held = Some((value.scalar, value.at(item)));
        let is_race = by.item != 0 && (by.races_with(slot.writer) || by.races_with(slot.reader));
        slot.writer = by;
        is_race.then_some(FaultKind::Race)
    }
}
