//! Runs one candidate on the host, with all of its work-items in step.
//!
//! Each value knows the knobs on which it depends, so a fault or a missed goal says what to change.

mod access;
mod built_ins;
mod column;
mod expressions;
mod goals;
mod groups;
mod images;
mod initializers;
mod math;
mod memory;
mod notes;
mod operators;
mod places;
mod statements;
mod subject;

pub use column::{JITTER, bits_of, real, rounded, wrapped};
pub use images::pixel_offset;
pub use memory::{CLUSTER_BITS, Shared, Usage};
pub use notes::{Blame, FaultKind, Notes, Spot, goal};
pub use subject::{Parameter, Role, Subject};

use crate::knobs::{Candidate, GRID_KNOBS, Knob, Knobs, STEPS_IN_ONE};
use access::{Object, Private};
use clc::Scalar;
use column::{Column, Value};
use rustc_hash::FxHashMap;
use statements::Exits;
use std::rc::Rc;

pub const MAX_ITEMS: i64 = 4096;
/// One unit of work is about one operation of one work-item.
const MAX_WORK: u64 = 400_000_000;
const MAX_HASTY_WORK: u64 = 60_000_000;
/// What it costs to visit a node of the tree, in those units.
const WORK_OF_NODE: u64 = 60;
/// For a kernel that does not say.
const USUAL_SUB_GROUP: i64 = 16;

/// Why a kernel cannot be rehearsed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unsupported {
    #[error("its definition is not found")]
    NoKernel,
    #[error("it has a `goto`")]
    Goto,
    #[error("it has inline assembly")]
    Assembly,
    #[error("it gives a pointer to the unknown function `{0}`")]
    Function(String),
    #[error("it is too large, or calls itself")]
    TooLarge,
}

/// Why a rehearsal ends early.
enum Halt {
    TooLong,
    /// Its fault has been noted.
    Overfull,
    Unsupported(Unsupported),
}

type Flow<T> = Result<T, Halt>;

/// The work-items that run the present statement, in their order.
type Items = Rc<[u32]>;

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub candidate: &'a Candidate,
    /// Without one, this is the *survey*: one work-item takes every branch, and each loop twice.
    pub survey: Option<&'a Rehearsal>,
    /// The knobs whose values are huge, so that what they place cannot overlap.
    pub spread: Knobs,
    pub purpose: Purpose,
}

/// What a rehearsal is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To choose among candidates whose strides are spread. It may cut long computations short, and
    /// so not learn all that they read.
    Compare,
    /// To learn all that a candidate touches.
    Measure,
    /// To learn what one stride moves, from the clusters of the accesses.
    Probe,
    /// To learn how far errors of rounding move the outputs. Each float that is worked out gets one
    /// of up to [`JITTER`].
    Jitter,
    /// To learn all that a value could depend on, which includes the conditions that it is stored
    /// under.
    FollowControl,
    /// To learn whether a group waits for another. Each ends before the next one starts, as it may on
    /// a device.
    TakeTurns { is_backwards: bool },
}

pub struct Rehearsal {
    pub notes: Notes,
    /// For each parameter that is a buffer, an image or local memory.
    pub memories: Vec<Option<Shared>>,
    /// The sides and the counts along which a work-item other than the first has written an output.
    pub writers: Knobs,
    pub work: u64,
}

impl Rehearsal {
    pub fn usage(&self, parameter: usize) -> Option<&Usage> {
        Some(&self.memories[parameter].as_ref()?.usage)
    }
}

struct Stage<'a> {
    subject: &'a Subject<'a>,
    setup: Setup<'a>,
    /// How many work-items there are. Those of one group follow each other.
    count: usize,
    group_size: u32,
    sub_group_size: u32,
    active: Items,
    /// By their variables. What a parameter points to comes after those, and then each literal.
    objects: FxHashMap<usize, Object>,
    /// How many barriers each group has passed.
    barriers: Vec<u32>,
    exits: Exits,
    depth: usize,
    /// The knobs on which the ends of the present loops depend.
    loops: Knobs,
    is_in_loop: bool,
    /// The knobs of the conditions since the start of the present loop, if those are followed.
    control: Knobs,
    /// Whether an access has been left out for its size, which ends the rehearsal.
    is_overfull: bool,
    /// How often shared memory has been written.
    effects: u64,
    notes: Notes,
    writers: Knobs,
    work: u64,
}

pub fn rehearse<'a>(subject: &'a Subject<'a>, setup: Setup<'a>) -> Result<Rehearsal, Unsupported> {
    let count = setup.candidate.0[..GRID_KNOBS].iter().product::<i64>() as usize;
    let group_size = setup.candidate.group_size() as u32;
    let mut stage = Stage {
        subject,
        setup,
        count,
        group_size,
        sub_group_size: subject.required_sub_group.unwrap_or(USUAL_SUB_GROUP) as u32,
        active: (0..count as u32).collect(),
        objects: FxHashMap::default(),
        barriers: vec![0; count / group_size as usize],
        exits: Exits::default(),
        depth: 0,
        loops: Knobs::NONE,
        is_in_loop: false,
        control: Knobs::NONE,
        is_overfull: false,
        effects: 0,
        notes: Notes::default(),
        writers: Knobs::NONE,
        work: 0,
    };
    let indices = 0..subject.parameters.len();
    match stage.launch() {
        Err(Halt::Unsupported(reason)) => return Err(reason),
        Err(_) if stage.is_survey() => return Err(Unsupported::TooLarge),
        Ok(_) | Err(Halt::Overfull) => {}
        Err(Halt::TooLong) => (stage.notes).fault(0, FaultKind::TooLong, stage.loops | Knobs::GRID),
    }
    let memory = |index| match stage
        .objects
        .remove(&(subject.unit.variables.len() + index))?
    {
        Object::Shared { memory, .. } => Some(*memory),
        Object::Private(_) => None,
    };
    Ok(Rehearsal {
        memories: indices.map(memory).collect(),
        notes: stage.notes,
        writers: stage.writers,
        work: stage.work,
    })
}

impl Stage<'_> {
    fn launch(&mut self) -> Flow<()> {
        let indices = 0..self.subject.parameters.len();
        let arguments = Vec::from_iter(indices.map(|index| self.argument(index)));
        let mut turns = vec![self.active.clone()];
        if let Purpose::TakeTurns { is_backwards } = self.setup.purpose {
            turns = self
                .active
                .chunks(self.group_size as usize)
                .map(Items::from)
                .collect();
            if is_backwards {
                turns.reverse();
            }
        }
        for items in turns {
            self.active = items;
            self.call_function(self.subject.kernel, arguments.clone())?;
        }
        Ok(())
    }

    fn is_survey(&self) -> bool {
        self.setup.survey.is_none()
    }

    fn text(&self, token: usize) -> &str {
        &self.subject.unit.tokens[token].text
    }

    fn visit(&mut self) -> Flow<()> {
        self.work += WORK_OF_NODE;
        let most = match self.setup.purpose {
            Purpose::Compare => MAX_HASTY_WORK,
            _ => MAX_WORK,
        };
        if self.is_overfull {
            Err(Halt::Overfull)
        } else if self.work > most {
            Err(Halt::TooLong)
        } else {
            Ok(())
        }
    }

    /// Gives a float that has just been worked out its error, if this rehearsal is for that.
    fn rounded_off(&self, result: Column) -> Column {
        match self.setup.purpose == Purpose::Jitter
            && result.scalar.is_float()
            && result.from != Knobs::NONE
        {
            true => result.jittered(),
            false => result,
        }
    }

    /// Counts the work of having made `column`, at this `cost` for each work-item.
    fn spend(&mut self, column: &Column, cost: u64) {
        self.work += cost
            * if column.is_same() {
                1
            } else {
                self.count as u64
            };
    }

    fn steer(&mut self, knobs: Knobs) {
        self.notes.uses.steering |= knobs;
    }

    /// The active work-items, or only one of them if the `columns` are the same for all.
    fn telling_items(&self, columns: &[&Column]) -> impl Iterator<Item = u32> + use<> {
        let is_same = columns.iter().all(|column| column.is_same());
        let (active, most) = (self.active.clone(), if is_same { 1 } else { usize::MAX });
        (0..active.len().min(most)).map(move |at| active[at])
    }

    fn argument(&mut self, index: usize) -> Value {
        let parameter = &self.subject.parameters[index];
        let first = parameter.knobs.start;
        let data = match parameter.role {
            Role::Sampler => return vec![Column::same(Scalar::ULong, images::CLAMP_TO_EDGE)],
            Role::Value => {
                let mut value = Private::zeroed(self.subject.layouts.of(parameter.ty), 0).columns;
                for (column, knob) in value.iter_mut().zip(parameter.knobs.clone()) {
                    *column = self.knob(knob);
                }
                return value;
            }
            Role::Local => None,
            Role::Buffer | Role::Image => Some((first, self.setup.candidate.filling(first))),
        };
        let surveyed = self.setup.survey.and_then(|survey| survey.usage(index));
        let memory = Shared::new(data, surveyed.is_none_or(Usage::is_written)).into();
        let object = self.subject.unit.variables.len() + index;
        self.objects
            .insert(object, Object::Shared { memory, size: None });
        vec![Column::same(Scalar::ULong, memory::start_of(object))]
    }

    fn knob(&self, knob: usize) -> Column {
        let value = self.setup.candidate.0[knob];
        let column = match self.subject.knobs[knob] {
            Knob::Number(ty) if ty.is_float() => Column::float(ty, value as f64 / STEPS_IN_ONE),
            Knob::Number(ty) => Column::same(ty, value),
            Knob::ImageSide => Column::same(Scalar::Int, value),
            _ => Column::same(Scalar::ULong, value),
        };
        match self.setup.spread.has(knob) {
            true => column.with(Knobs::of(knob) | Knobs::SPREAD),
            false => column.with(Knobs::of(knob)),
        }
    }
}
