//! Reads and writes through addresses.

use super::column::{Cells, Column, Value, knobs_of, reinterpreted};
use super::memory::{Accessor, CLUSTER_BITS, Shared, object_of, offset_of};
use super::{FaultKind, Purpose, Stage};
use crate::knobs::{GRID_KNOBS, Knobs};
use crate::layout::{Component, Layout};
use clc::Scalar;
use num_integer::lcm;
use std::rc::Rc;

/// The most that a `local` parameter may take. Every device has twice that.
const MAX_LOCAL_BYTES: i64 = 16 << 10;
/// What one work-item's access to one scalar costs, with and without the search for races.
const WORK_OF_WATCHED: u64 = 14;
const WORK_OF_UNWATCHED: u64 = 5;
/// These keep a rehearsal within about 200 MB. They count the scalars of one shared object that are
/// watched, and those of one value or one private object for all work-items.
const MAX_WATCHED: usize = 1 << 20;
const MAX_CELLS: usize = 1 << 23;

pub enum Object {
    Private(Private),
    Shared {
        memory: Box<Shared>,
        /// Only a variable has one.
        size: Option<i64>,
    },
}

pub struct Private {
    pub layout: Rc<Layout>,
    pub columns: Value,
    /// How many work-items have declared it. While all of them are active, no other counts.
    pub owners: usize,
}

impl Private {
    pub fn zeroed(layout: Rc<Layout>, owners: usize) -> Self {
        let columns = layout.parts.iter().map(|part| Column::same(part.scalar, 0));
        Private {
            columns: columns.collect(),
            layout,
            owners,
        }
    }

    /// The indices of the parts that share a byte with `wanted`.
    fn overlapping(&self, wanted: Component) -> std::ops::Range<usize> {
        let end = |part: &Component| part.offset + part.scalar.size() as i64;
        let parts = &self.layout.parts;
        let first = parts.partition_point(|part| end(part) <= wanted.offset);
        let within = parts[first..]
            .iter()
            .take_while(|part| part.offset < end(&wanted));
        first..first + within.count()
    }

    fn get(&self, wanted: Component) -> Column {
        let (parts, found) = (&self.layout.parts, self.overlapping(wanted));
        if parts.get(found.start) == Some(&wanted) {
            return self.columns[found.start].clone();
        }
        let columns = found.map(|at| (parts[at].offset, &self.columns[at]));
        reinterpreted(columns, wanted.offset, wanted.scalar)
    }

    /// `store` is given each column that changes, and what it becomes.
    pub fn set(&mut self, offset: i64, new: &Column, store: impl Fn(&mut Column, &Column)) {
        let scalar = new.scalar;
        for at in self.overlapping(Component { offset, scalar }) {
            let own = self.layout.parts[at];
            if own == (Component { offset, scalar }) {
                store(&mut self.columns[at], new);
                continue;
            }
            let is_new = |byte: i64| (offset..offset + scalar.size() as i64).contains(&byte);
            let old = [(own.offset, &self.columns[at])];
            let kept = (own.offset..own.offset + own.scalar.size() as i64).filter(|&b| !is_new(b));
            let kept = kept.map(|byte| (byte, reinterpreted(old.into_iter(), byte, Scalar::UChar)));
            let kept = Vec::from_iter(kept);
            let all = kept.iter().map(|(byte, column)| (*byte, column));
            let merged = reinterpreted(all.chain([(offset, new)]), own.offset, own.scalar);
            store(&mut self.columns[at], &merged);
        }
    }
}

/// Memory that an expression names.
#[derive(Clone)]
pub struct Location {
    pub address: Column,
    pub layout: Rc<Layout>,
    /// The token that a fault is laid on.
    pub at: usize,
    pub is_atomic: bool,
}

impl Location {
    pub fn new(address: Column, layout: Rc<Layout>, at: usize) -> Self {
        let is_atomic = false;
        Location {
            address,
            layout,
            at,
            is_atomic,
        }
    }
}

/// The part of an access that goes to one object.
struct Turn<'t> {
    place: &'t Location,
    items: &'t [u32],
    is_write: bool,
}

impl Stage<'_> {
    pub(super) fn load(&mut self, place: &Location) -> Value {
        let mut value = Private::zeroed(place.layout.clone(), 0).columns;
        self.access(place, &mut value, false);
        value
    }

    /// `value` has the types of the place's parts.
    pub(super) fn store(&mut self, place: &Location, mut value: Value) {
        value.iter_mut().for_each(|part| part.from |= self.control);
        self.access(place, &mut value, true);
    }

    /// Takes the work-items in turns, of those that name one object, and one place if it is private.
    fn access(&mut self, place: &Location, value: &mut Value, is_write: bool) {
        let (active, address) = (self.active.clone(), &place.address);
        let mut left = active.to_vec();
        self.notes.uses.addressing |= address.from;
        while let Some(&first) = left.first() {
            let object = object_of(address.at(first));
            let found = object.and_then(|object| self.objects.get(&object));
            let is_private = matches!(found, Some(Object::Private(_)));
            let is_alike = |item: &u32| match is_private {
                true => address.at(*item) == address.at(first),
                false => object_of(address.at(*item)) == object,
            };
            let (items, rest) = match address.is_same() || left.iter().all(is_alike) {
                true => (left, Vec::new()),
                false => left.into_iter().partition(is_alike),
            };
            self.work += if address.is_same() {
                0
            } else {
                2 * (items.len() + rest.len()) as u64
            };
            left = rest;
            let turn = Turn {
                place,
                items: &items,
                is_write,
            };
            match object.filter(|_| found.is_some()) {
                Some(object) if self.has_no_room(object, items.len(), value.len(), is_write) => {
                    self.is_overfull = true;
                    let from = address.from | self.loops | Knobs::GRID;
                    return self.notes.fault(place.at, FaultKind::TooLarge, from);
                }
                Some(object) if is_private => self.access_private(object, turn, value),
                Some(object) => self.access_shared(object, turn, value),
                None => self.notes.fault(place.at, FaultKind::Outside, address.from),
            }
        }
    }

    /// Whether it would take too much memory for so many `items` to access so many `scalars` each.
    fn has_no_room(&self, object: usize, items: usize, scalars: usize, is_write: bool) -> bool {
        match &self.objects[&object] {
            Object::Private(private) => is_write && private.columns.len() * self.count > MAX_CELLS,
            Object::Shared { memory, .. } => {
                scalars * self.count > MAX_CELLS
                    || (memory.is_watched && memory.watched_count() + items * scalars > MAX_WATCHED)
            }
        }
    }

    fn access_private(&mut self, object: usize, turn: Turn, value: &mut Value) {
        let (place, items, is_write) = (turn.place, turn.items, turn.is_write);
        let (from, count, is_survey) = (place.address.from, self.count, self.is_survey());
        self.steer(from);
        let Some(Object::Private(private)) = self.objects.get_mut(&object) else {
            return;
        };
        let start = offset_of(place.address.at(items[0]));
        if start < 0 || start + place.layout.size > private.layout.size {
            return self.notes.fault(place.at, FaultKind::Outside, from);
        }
        let is_whole = match is_write {
            true => items.len() == private.owners && !is_survey,
            false => items.len() == self.active.len(),
        };
        let store = |old: &mut Column, new: &Column| match is_whole {
            true => *old = new.clone(),
            false => old.blend(new, items, count),
        };
        for (part, column) in place.layout.parts.iter().zip(value) {
            let offset = start + part.offset;
            match is_write {
                true => private.set(offset, column, store),
                false => store(
                    column,
                    &private.get(Component { offset, ..*part }).with(from),
                ),
            }
            self.work += 10
                + if is_whole {
                    0
                } else {
                    items.len().max(count / 8) as u64
                };
        }
    }

    fn access_shared(&mut self, object: usize, turn: Turn, value: &mut Value) {
        let (place, items, is_write) = (turn.place, turn.items, turn.is_write);
        let (address, layout) = (&place.address, &*place.layout);
        let shares_sub_group =
            (self.setup.survey).is_some_and(|s| s.notes.uses.has_sub_group_barrier);
        let (group_size, sub_group_size) = (self.group_size, self.sub_group_size);
        let Some(Object::Shared { memory, size }) = self.objects.get_mut(&object) else {
            return;
        };
        let is_local = memory.data.is_none();
        let limit = size.unwrap_or(if is_local { MAX_LOCAL_BYTES } else { i64::MAX });
        let floor = if address.from.meets(Knobs::OVERFLOWN) {
            -(1 << CLUSTER_BITS)
        } else {
            i64::MIN
        };
        let (mut low, mut high) = memory.usage.reach.unwrap_or((i64::MAX, 0));
        let (mut cluster, mut faults) = (None, Vec::new());
        let mut read = vec![vec![0; if is_write { 0 } else { self.count }]; value.len()];
        for &item in items {
            let start = offset_of(address.at(item));
            if (floor..0).contains(&start) || start + layout.size > limit {
                faults.push(FaultKind::Outside);
                continue;
            } else if start & (layout.align - 1) != 0 {
                faults.push(FaultKind::Misaligned);
            }
            (low, high) = (low.min(start), high.max(start + layout.size));
            let near = Some(((start >> (CLUSTER_BITS - 1)) + 1) >> 1);
            if self.setup.purpose == Purpose::Probe && std::mem::replace(&mut cluster, near) != near
            {
                memory.usage.clusters.extend(near);
            }
            let mut by = Accessor::default();
            if memory.is_watched {
                let group = item / group_size;
                let within = if shares_sub_group {
                    item % group_size % sub_group_size
                } else {
                    0
                };
                by.item = if place.is_atomic {
                    0
                } else {
                    (item - within) as u16 + 1
                };
                (by.group, by.barriers) = (group as u16, self.barriers[group as usize]);
            }
            for (at, part) in layout.parts.iter().enumerate() {
                let fault = if is_write {
                    memory.write(start + part.offset, &value[at], item, by)
                } else {
                    let (cell, fault) = memory.read(start + part.offset, part.scalar, by);
                    read[at][item as usize] = cell;
                    fault
                };
                faults.extend(fault);
            }
        }
        let cost = if memory.is_watched {
            WORK_OF_WATCHED
        } else {
            WORK_OF_UNWATCHED
        };
        self.work += cost * (items.len() * value.len()) as u64;
        let usage = &mut memory.usage;
        usage.reach = (low < high).then_some((low, high));
        usage.granule = lcm(usage.granule.max(1), layout.align);
        usage.placed_by |= address.from;
        let scalars = if is_write {
            &mut usage.written_as
        } else {
            &mut usage.read_as
        };
        for part in &layout.parts {
            if !scalars.contains(&part.scalar) {
                scalars.push(part.scalar);
            }
        }
        if is_write {
            usage.stored_from |= knobs_of(value);
        } else {
            let data = memory.data.map_or(Knobs::NONE, |(knob, _)| Knobs::of(knob));
            for (column, cells) in value.iter_mut().zip(read) {
                let new = Column::each(column.scalar, cells, data | usage.stored_from);
                match column.cells {
                    Cells::Same(_) => *column = new,
                    Cells::Each(_) => column.blend(&new, items, self.count),
                }
            }
        }
        for kind in faults {
            // Work-items race on one address because it does not depend on their ids.
            let is_of_grid = matches!(kind, FaultKind::Race | FaultKind::Unwritten);
            let grid = if is_of_grid { Knobs::GRID } else { Knobs::NONE };
            self.notes.fault(place.at, kind, address.from | grid);
        }
        if is_local {
            self.steer(address.from);
        } else if is_write {
            self.note_writers(items);
        }
        if is_write {
            self.effects += 1;
            self.steer(knobs_of(value));
        }
    }

    fn note_writers(&mut self, items: &[u32]) {
        let mut before = 1;
        for (knob, &length) in self.setup.candidate.0[..GRID_KNOBS].iter().enumerate() {
            let is_later = |item: &u32| i64::from(*item) / before % length > 0;
            if length > 1 && !self.writers.has(knob) && items.iter().rev().any(is_later) {
                self.writers |= Knobs::of(knob);
            }
            before *= length;
        }
    }
}
