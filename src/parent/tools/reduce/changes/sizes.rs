//! Fewer work-items, and shorter buffers.

use super::{Changes, Owner, Stage, memories};
use crate::common::model::transcript::{Passed, TranscribedMemory};
use crate::common::model::{Range, Shape, items};
use crate::parent::tools::reduce::specimen::Specimen;
use itertools::Itertools;
use kernlit_parser::{Layout, Type};
use std::ops;

/// A size of at most this is also tried with one less.
const FEW: u64 = 8;

/// A large size is first tried at this, since each step with much data is slow.
const HANDY: u64 = 64;

/// The part of one axis that stays.
#[derive(Clone, Hash)]
struct Window {
    axis: usize,
    kept: ops::Range<u64>,
}

fn smaller_than(size: u64, stage: Stage) -> impl Iterator<Item = u64> {
    let is_late = stage == Stage::Late;
    let all = [
        Some(if is_late { 1 } else { HANDY }),
        Some(size.div_ceil(2)),
        (is_late && size <= FEW).then(|| size - 1),
    ];
    all.into_iter()
        .flatten()
        .filter(move |own| (1..size).contains(own))
        .dedup()
}

pub fn add(specimen: &Specimen, stage: Stage, all: &mut Changes) {
    // Launches of one shape mostly share their buffers, so they change together.
    let mut ranges = Vec::new();
    for launch in &specimen.launches {
        if !ranges.contains(&launch.range) {
            ranges.push(launch.range);
            add_for_range(launch.number, launch.range, stage, all);
        }
    }
    for (owner, memory) in memories(specimen) {
        for (axis, size) in memory.along.into_iter().enumerate() {
            for length in smaller_than(size, stage) {
                let (owner, window) = (
                    owner.clone(),
                    Window {
                        axis,
                        kept: 0..length,
                    },
                );
                all.edit(("length", owner.clone(), window.clone()), move |specimen| {
                    crop(specimen, &owner, &|memory| {
                        Some((memory.along, window.clone()))
                    });
                });
            }
        }
    }
}

/// `first` is the number of the first launch that has `range`.
fn add_for_range(first: usize, range: Range, stage: Stage, all: &mut Changes) {
    let each = move |specimen: &mut Specimen, change: &dyn Fn(&mut Range)| {
        let alike = specimen
            .launches
            .iter_mut()
            .filter(|own| own.range == range);
        alike.for_each(|own| change(&mut own.range));
    };
    for axis in (0..range.dimensions).rev() {
        let (size, group) = (
            range.global[axis],
            range.local.map_or(1, |local| local[axis]),
        );
        for count in smaller_than(size, stage) {
            let count = if count > group {
                count / group * group
            } else {
                count
            };
            let shrink = move |own: &mut Range| {
                own.global[axis] = count;
                own.local
                    .iter_mut()
                    .for_each(|local| local[axis] = group.min(count));
            };
            // The wrong item may be in either half, and takes its data along.
            for kept in [0..count, size - count..size] {
                let window = Window { axis, kept };
                all.edit(("window", first, size, window.clone()), move |specimen| {
                    follow_items(specimen, range, &window);
                    each(specimen, &shrink);
                });
            }
            all.edit(("items", first, axis, size, count), move |specimen| {
                each(specimen, &shrink)
            });
        }
        for count in smaller_than(group, stage)
            .filter(|own| stage == Stage::Late && size.is_multiple_of(*own))
        {
            all.edit(("group", first, axis, count), move |specimen| {
                each(specimen, &|own| {
                    own.local.iter_mut().for_each(|local| local[axis] = count)
                });
            });
        }
    }
    if range.offset.is_some() {
        all.edit(("offset", first), move |specimen| {
            each(specimen, &|own| own.offset = None)
        });
    }
    if range.dimensions > 1 && range.global[range.dimensions - 1] == 1 {
        all.edit(("axes", first, range.dimensions), move |specimen| {
            each(specimen, &|own| own.dimensions -= 1)
        });
    }
}

/// Keeps the data of the items in `window`, of all memory that has as much for each item. A number
/// that equals the old size becomes the new one.
fn follow_items(specimen: &mut Specimen, range: Range, window: &Window) {
    let (global, Window { axis, kept }) = (range.global, window);
    let count = items(global) as u64;
    let shape_of = |memory: &TranscribedMemory| match memory.image {
        Some(_) => (memory.along[*axis] == global[*axis]).then(|| (memory.along, window.clone())),
        None => memory.length().is_multiple_of(count).then(|| {
            let each = memory.length() / count;
            let scale = if *axis == 0 { each } else { 1 };
            let kept = kept.start * scale..kept.end * scale;
            (
                [global[0] * each, global[1], global[2]],
                Window { axis: *axis, kept },
            )
        }),
    };
    for owner in Vec::from_iter(memories(specimen).map(|(owner, _)| owner)) {
        crop(specimen, &owner, &shape_of);
    }
    for argument in specimen
        .launches
        .iter_mut()
        .flat_map(|own| &mut own.arguments)
    {
        if let Passed::Plain {
            ty: ty @ Type::Vector { width: 1, .. },
            bytes,
        } = &mut argument.given.value
        {
            let (place, new) = (Layout::new(ty).place(0), kept.end - kept.start);
            match place.bits_in(bytes) {
                _ if place.scalar.is_float() => {}
                old if old == global[*axis] => place.store(new, bytes),
                old if old == count => place.store(count / global[*axis] * new, bytes),
                _ => {}
            }
        }
    }
}

/// `choose` gives the shape that the elements are taken to have, and what stays of that.
fn crop(
    specimen: &mut Specimen,
    owner: &Owner,
    choose: &dyn Fn(&TranscribedMemory) -> Option<(Shape, Window)>,
) {
    let Some(memory) = owner.memory(specimen) else {
        return;
    };
    let Some((shape, window)) = choose(memory) else {
        return;
    };
    let length = window.kept.end - window.kept.start;
    match memory.image {
        Some(_) => memory.along[window.axis] = length,
        None => memory.along[0] = memory.along[0] / shape[window.axis] * length,
    }
    memory
        .contents
        .iter_mut()
        .for_each(|bytes| window.keep(bytes, shape));
    let mut buffers = specimen.buffers.iter();
    let named = buffers.position(|own| matches!(owner, Owner::Named(name) if *name == own.name));
    if let Some(compared) = owner
        .argument(specimen)
        .and_then(|own| own.compared.as_mut())
    {
        window.keep(&mut compared.is_open, shape);
    }
    for argument in specimen
        .launches
        .iter_mut()
        .flat_map(|own| &mut own.arguments)
    {
        if let Passed::Named {
            buffer,
            part: None,
            contents,
        } = &mut argument.given.value
            && named == Some(*buffer)
        {
            contents
                .iter_mut()
                .for_each(|bytes| window.keep(bytes, shape));
            (argument.compared.iter_mut()).for_each(|own| window.keep(&mut own.is_open, shape));
        }
    }
}

impl Window {
    /// `values` has as many for each element of `shape`.
    fn keep<T>(&self, values: &mut Vec<T>, shape: Shape) {
        let each = (values.len() as u128 / items(shape)).max(1) as u64;
        let stride = each * shape[..self.axis].iter().product::<u64>();
        let mut places = (0..).map(|index| index / stride % shape[self.axis]);
        values.retain(|_| {
            places
                .next()
                .is_some_and(|place| self.kept.contains(&place))
        });
    }
}
