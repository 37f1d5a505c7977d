//! Simpler values.

use super::{Changes, Owner, memories};
use crate::common::model::transcript::Passed;
use crate::parent::tools::reduce::specimen::Specimen;
use kernlit_parser::{Layout, Scalar, Type};
use kernlit_reducer::halvings;
use std::ops::Range;

/// Data with more components is only tried in so many parts.
const MAX_PARTS: usize = 16;

/// What some components are set to. The simplest comes first.
#[derive(Clone, Copy, Hash)]
enum Simple {
    Zero,
    One,
    Index,
}

impl Simple {
    fn bits(self, scalar: Scalar, index: usize) -> u64 {
        let value = match self {
            Simple::Zero => 0,
            Simple::One => 1,
            Simple::Index => index as i128,
        };
        scalar.bits_of_integer(value)
    }
}

pub fn add(specimen: &Specimen, all: &mut Changes) {
    for (owner, memory) in memories(specimen) {
        if let Some(bytes) = &memory.contents {
            add_for_values(&owner, &memory.ty, bytes, all);
        }
    }
    for launch in &specimen.launches {
        for argument in &launch.arguments {
            let owner = Owner::Argument(launch.number, argument.name().into());
            if let Passed::Plain { ty, bytes } = &argument.given.value {
                add_for_values(&owner, ty, bytes, all);
            }
            if let Passed::Local(bytes @ 2..) = argument.given.value {
                let owner = owner.clone();
                all.edit(("local", owner.clone(), bytes), move |specimen| {
                    (owner.argument(specimen).into_iter())
                        .for_each(|own| own.given.value = Passed::Local(bytes / 2));
                });
            }
            if argument.given.flag.is_some() {
                all.edit(("flag", owner.clone()), move |specimen| {
                    (owner.argument(specimen).into_iter()).for_each(|own| own.given.flag = None);
                });
            }
        }
    }
}

fn add_for_values(owner: &Owner, ty: &Type, bytes: &[u8], all: &mut Changes) {
    let layout = Layout::new(ty);
    let count = bytes.len() / layout.size * layout.width();
    let holds = |simple: Simple, mut range: Range<usize>| {
        range.all(|index| {
            layout.place(index).bits_in(bytes) == simple.bits(layout.scalar(index), index)
        })
    };
    let mut offer = |simple: Simple, range: Range<usize>| {
        let (owner, layout) = (owner.clone(), layout.clone());
        all.edit(
            ("data", owner.clone(), simple, range.clone()),
            move |specimen| {
                let Some(bytes) = bytes_of(specimen, &owner) else {
                    return;
                };
                for (index, place) in range.clone().map(|index| (index, layout.place(index))) {
                    place.store(simple.bits(place.scalar, index), bytes);
                }
            },
        );
    };
    for simple in [Simple::Zero, Simple::One, Simple::Index] {
        if holds(simple, 0..count) {
            return;
        }
        offer(simple, 0..count);
    }
    let starts = Vec::from_iter((0..count).step_by(count.div_ceil(MAX_PARTS)));
    for run in halvings(&starts) {
        let range = run[0]..count.min(run[run.len() - 1] + count.div_ceil(MAX_PARTS));
        if !holds(Simple::Zero, range.clone()) {
            offer(Simple::Zero, range);
        }
    }
}

fn bytes_of<'s>(specimen: &'s mut Specimen, owner: &Owner) -> Option<&'s mut Vec<u8>> {
    let memory = match owner {
        Owner::Named(_) => owner.memory(specimen)?,
        Owner::Argument(..) => match &mut owner.argument(specimen)?.given.value {
            Passed::Plain { bytes, .. } => return Some(bytes),
            Passed::Own(memory) => memory,
            _ => return None,
        },
    };
    memory.contents.as_deref_mut()
}
