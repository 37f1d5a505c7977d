//! The ways to make a specimen's header smaller. Few of them need a new build.

mod data;
mod launches;
mod sizes;

pub use launches::{prefix_of, with_state};

use super::blemishes::FINITE_ONLY;
use super::specimen::{Argument, Specimen};
use crate::common::model::items;
use crate::common::model::transcript::{Passed, TranscribedMemory};
use clc::options::Options;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A test with more work-items or bytes than these makes each step slow.
const MANY_ITEMS: u128 = 4096;
const MANY_BYTES: usize = 64 << 10;

/// When the changes are made.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// Before the source is reduced. Sizes and data stay varied if they can, since a failure that
    /// needs a rare value then survives more edits.
    Early,
    Late,
}

pub struct Change {
    /// It names the change in any version of the specimen.
    pub key: u64,
    pub action: Action,
}

pub enum Action {
    Edit(Box<dyn Fn(&mut Specimen)>),
    /// So many launches go, and what they leave becomes the data of the others.
    Fold(usize),
}

#[derive(Default)]
struct Changes(Vec<Change>);

impl Changes {
    fn add(&mut self, key: impl Hash, action: Action) {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let key = hasher.finish();
        self.0.push(Change { key, action });
    }

    fn edit(&mut self, key: impl Hash, edit: impl Fn(&mut Specimen) + 'static) {
        self.add(key, Action::Edit(Box::new(edit)));
    }
}

/// The most promising come first.
pub fn of(specimen: &Specimen, stage: Stage, compares_values: bool) -> Vec<Change> {
    let mut all = Changes::default();
    let bytes = memories(specimen).map(|(_, own)| own.length() as usize * own.ty.size());
    let is_large = bytes.sum::<usize>() > MANY_BYTES
        || (specimen.launches.iter()).any(|own| items(own.range.global) > MANY_ITEMS);
    if stage == Stage::Early && is_large {
        sizes::add(specimen, stage, &mut all);
    }
    launches::add(specimen, compares_values, &mut all);
    if stage == Stage::Early && compares_values {
        add_against_rounding(specimen, &mut all);
    }
    if stage == Stage::Late {
        sizes::add(specimen, stage, &mut all);
        data::add(specimen, &mut all);
        add_for_options(specimen, &mut all);
    }
    all.0
}

/// The named buffers, and then those that arguments have to themselves.
fn memories(specimen: &Specimen) -> impl Iterator<Item = (Owner, &TranscribedMemory)> {
    let named = specimen
        .buffers
        .iter()
        .map(|own| (Owner::Named(own.name.clone()), &own.memory));
    let own = specimen.launches.iter().flat_map(|launch| {
        launch
            .arguments
            .iter()
            .filter_map(|argument| match &argument.given.value {
                Passed::Own(memory) => Some((
                    Owner::Argument(launch.number, argument.name().into()),
                    memory,
                )),
                _ => None,
            })
    });
    named.chain(own)
}

/// Names a buffer or an argument in any version of a specimen.
#[derive(Clone, Hash)]
enum Owner {
    Named(String),
    /// With the number of its launch.
    Argument(usize, String),
}

impl Owner {
    fn argument<'s>(&self, specimen: &'s mut Specimen) -> Option<&'s mut Argument> {
        let Owner::Argument(number, name) = self else {
            return None;
        };
        let launch = specimen
            .launches
            .iter_mut()
            .find(|own| own.number == *number)?;
        launch.arguments.iter_mut().find(|own| own.name() == name)
    }

    fn memory<'s>(&self, specimen: &'s mut Specimen) -> Option<&'s mut TranscribedMemory> {
        match self {
            Owner::Named(name) => {
                let buffer = specimen.buffers.iter_mut().find(|own| own.name == *name)?;
                Some(&mut buffer.memory)
            }
            Owner::Argument(..) => self.argument(specimen)?.own_memory(),
        }
    }
}

/// Two right sides may round floats differently, and an edit may make much of that difference. If
/// the failure does not need that, it is ruled out.
fn add_against_rounding(specimen: &Specimen, all: &mut Changes) {
    let allows_liberties =
        |flag: &str| FINITE_ONLY.contains(&flag) || flag == "-cl-unsafe-math-optimizations";
    add_for_flags(specimen, allows_liberties, all);
    all.edit("lenient", |specimen| specimen.is_lenient = true);
    let has_floats = |text: String| {
        ["float", "double", "half"]
            .iter()
            .any(|name| text.contains(name))
    };
    if specimen
        .programs
        .iter()
        .any(|own| has_floats(own.code.text()))
    {
        all.edit("unfused", |specimen| specimen.forbids_fusing = true);
    }
}

/// Removes each flag for which `is_meant` holds.
fn add_for_flags(specimen: &Specimen, is_meant: impl Fn(&str) -> bool, all: &mut Changes) {
    for (index, program) in specimen.programs.iter().enumerate() {
        for flag in Options::new(&program.options)
            .flags()
            .filter(|own| is_meant(own))
            .map(String::from)
        {
            all.edit(("option", index, flag.clone()), move |specimen| {
                let options = &mut specimen.programs[index].options;
                *options = Options::new(options).without_flag(&flag);
            });
        }
    }
}

fn add_for_options(specimen: &Specimen, all: &mut Changes) {
    // Without this one, a division or a root may be less exact.
    add_for_flags(
        specimen,
        |flag| flag != "-cl-fp32-correctly-rounded-divide-sqrt",
        all,
    );
    for index in 0..specimen.programs.len() {
        all.edit(("folders", index), move |specimen| {
            specimen.programs[index].folders.clear()
        });
    }
    for accepted in specimen.acceptances.iter().cloned() {
        all.edit(accepted.clone(), move |specimen| {
            specimen.acceptances.retain(|own| *own != accepted)
        });
    }
}
