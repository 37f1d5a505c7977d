//! Each kernel's arguments, and which of its launches are worth a claim.
//!
//! Every launch and every argument comes through here, so nothing here touches the disk or the
//! driver.

use super::programs::KnownProgram;
use super::{ALL, Enqueue, Kind, Recorder, lock};
use crate::quota::{self, KernelFilter, Wishes};
use crate::spool;
use opencl_sys::{cl_kernel, cl_program};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;

/// How often a kernel gets another chance after a launch that could not be recorded.
const MAX_SETBACKS: u32 = 16;

/// What an argument was last set to.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Unset,
    Bytes(Vec<u8>),
    Size(usize),
    SharedMemory,
}

impl Value {
    /// It keeps the room that it has, since some applications set every argument for every launch.
    pub fn set_bytes(&mut self, new: &[u8]) {
        match self {
            Value::Bytes(bytes) => new.clone_into(bytes),
            _ => *self = Value::Bytes(new.into()),
        }
    }
}

pub struct Kernels {
    filter: KernelFilter,
    /// By the handle. A new kernel replaces the one that had its address.
    objects: FxHashMap<usize, KernelObject>,
    names: Vec<Name>,
    by_name: FxHashMap<String, usize>,
}

#[derive(Clone)]
struct KernelObject {
    /// An index into `names`.
    name: usize,
    program: Arc<KnownProgram>,
    arguments: Vec<Value>,
}

/// What all kernels with one name share.
struct Name {
    text: String,
    digest: u64,
    is_wanted: bool,
    launches: u64,
    setbacks: u32,
    /// By the program's digest, the range of each launch that this process has claimed.
    claimed: FxHashMap<u64, Vec<u64>>,
}

/// A launch that is worth a claim.
pub struct Candidate {
    pub kernel: String,
    pub number: u64,
    pub program: Arc<KnownProgram>,
    pub arguments: Vec<Value>,
    pub range_digest: u64,
}

/// What comes of counting a launch.
#[derive(Default)]
pub struct Counted {
    /// The kernel's name, if it is launched for the first time.
    pub new_name: Option<String>,
    pub candidate: Option<Candidate>,
}

impl Kernels {
    pub fn new(patterns: &[String]) -> Self {
        Kernels {
            filter: KernelFilter::new(patterns),
            objects: FxHashMap::default(),
            names: Vec::new(),
            by_name: FxHashMap::default(),
        }
    }

    fn index_of(&mut self, name: &str) -> usize {
        if let Some(&index) = self.by_name.get(name) {
            return index;
        }
        self.by_name.insert(name.into(), self.names.len());
        self.names.push(Name {
            text: name.into(),
            digest: spool::digest(name),
            is_wanted: self.filter.takes(name),
            launches: 0,
            setbacks: 0,
            claimed: FxHashMap::default(),
        });
        self.names.len() - 1
    }
}

impl Name {
    /// Whether the launch that was just counted is worth a claim. If so, it counts as claimed.
    fn takes(&mut self, program: u64, range: u64, wishes: &Wishes) -> bool {
        if !wishes.launches.is_empty() {
            return wishes.launches.contains(&self.launches);
        }
        let claimed = self.claimed.entry(program).or_default();
        let is_taken = quota::is_wanted(claimed, range, wishes.keep);
        claimed.extend(is_taken.then_some(range));
        is_taken
    }
}

impl Recorder {
    pub fn made_kernel(&self, handle: cl_kernel, program: cl_program, name: &str) {
        let (program, mut kernels) = (self.programs.get(program), lock(&self.kernels));
        let object = KernelObject {
            name: kernels.index_of(name),
            program,
            arguments: Vec::new(),
        };
        kernels.objects.insert(handle as usize, object);
    }

    pub fn cloned_kernel(&self, handle: cl_kernel, original: cl_kernel) {
        let objects = &mut lock(&self.kernels).objects;
        if let Some(object) = objects.get(&(original as usize)).cloned() {
            objects.insert(handle as usize, object);
        }
    }

    pub fn change_argument(
        &self,
        handle: cl_kernel,
        index: usize,
        change: impl FnOnce(&mut Value),
    ) {
        if let Some(object) = lock(&self.kernels).objects.get_mut(&(handle as usize)) {
            let count = object.arguments.len().max(index + 1);
            object.arguments.resize(count, Value::Unset);
            change(&mut object.arguments[index]);
        }
    }

    /// Notes that a launch may have written to each buffer and image that the kernel has.
    pub(super) fn note_writes_of(&self, kernel: cl_kernel) {
        let kernels = lock(&self.kernels);
        let Some(object) = kernels.objects.get(&(kernel as usize)) else {
            return;
        };
        for argument in &object.arguments {
            if let Value::Bytes(bytes) = argument
                && let Some((_, Kind::Memory(contents))) = self.objects.named_by(bytes)
            {
                contents.note_write(ALL);
            }
        }
    }

    /// Lets a later launch take the place of one that could not be recorded.
    pub(super) fn give_back(&self, candidate: &Candidate) {
        let mut kernels = lock(&self.kernels);
        let index = kernels.index_of(&candidate.kernel);
        let name = &mut kernels.names[index];
        name.setbacks += 1;
        if name.setbacks <= MAX_SETBACKS {
            let claimed = name.claimed.entry(candidate.program.digest).or_default();
            quota::remove_one(claimed, candidate.range_digest);
        }
    }

    pub(super) fn count(&self, call: &Enqueue) -> Counted {
        let Kernels { objects, names, .. } = &mut *lock(&self.kernels);
        let Some(object) = objects.get(&(call.kernel as usize)) else {
            return Counted::default();
        };
        let name = &mut names[object.name];
        name.launches += 1;
        self.tally.add(name.digest, name.launches);
        let range_digest = FxBuildHasher.hash_one((call.global, call.local));
        let is_taken =
            name.is_wanted && name.takes(object.program.digest, range_digest, &self.request.wishes);
        Counted {
            new_name: (name.launches == 1).then(|| name.text.clone()),
            candidate: is_taken.then(|| Candidate {
                kernel: name.text.clone(),
                number: name.launches,
                program: object.program.clone(),
                arguments: object.arguments.clone(),
                range_digest,
            }),
        }
    }
}
