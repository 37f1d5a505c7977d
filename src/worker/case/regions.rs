//! The regions of memory that a case's launches have, in which the search for a cause can look.

use crate::common::model::{Guards, StrayRead};
use crate::worker::launch::fills::{Holder, Region};
use crate::worker::launch::types::{Resolved, Value};
use kernlit_parser::{Case, MemoryFlag};
use std::collections::HashSet;

#[derive(Default)]
pub struct Regions {
    /// In the order in which they were met, each with what a read of it would be.
    pub all: Vec<(Region, StrayRead)>,
    known: HashSet<Region>,
}

impl Regions {
    pub fn add_those_of(&mut self, resolved: &Resolved, case: &Case) {
        let mut add = |region, read| {
            if self.known.insert(region) {
                self.all.push((region, read));
            }
        };
        for (index, argument) in resolved.arguments.iter().enumerate() {
            let holder = resolved.holder(index);
            let (name, is_blank) = match (&argument.value, holder) {
                (_, Holder::Named(buffer)) => {
                    let buffer = &case.buffers[buffer];
                    let name = format!("@{}", buffer.name.value);
                    (name, buffer.contents.is_none())
                }
                (Value::New(new), _) => {
                    let name = resolved.parameter(index).short_name();
                    (name, new.contents.is_none())
                }
                _ => continue,
            };
            if is_blank {
                // Another launch may be given a named buffer with another flag.
                let holds_for_all = match holder {
                    Holder::Named(buffer) => case.buffers[buffer].flag.is_some(),
                    Holder::Argument { .. } => true,
                };
                let read = match argument.flag {
                    Some(MemoryFlag::WriteOnly) if holds_for_all => StrayRead::WriteOnly,
                    _ => StrayRead::Unwritten,
                };
                add(Region::Contents(holder), read(name.clone()));
            }
            if resolved.guards == Guards::On && resolved.image(index).is_none() {
                add(Region::GuardAfter(holder), StrayRead::PastEnd(name.clone()));
                add(Region::GuardBefore(holder), StrayRead::BeforeStart(name));
            }
        }
        if resolved.local_memory() > 0 {
            add(Region::Local, StrayRead::LocalMemory);
        }
    }
}
