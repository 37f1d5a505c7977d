//! Tells what the named buffers hold at each point of a case.
//!
//! The header says much of that. The launches so far wait, and run only when it does not.

use crate::common::model::transcript::Premise;
use crate::common::model::{Fill, Finding, Operation, SkipReason};
use crate::common::sys;
use crate::worker::case::CaseRunner;
use crate::worker::launch::fills::{Fills, Holder};
use crate::worker::launch::resolve::CasePlan;
use crate::worker::launch::run::{self, Allocator, Memory, RunKind, Venue};
use crate::worker::launch::types::Resolved;
use crate::worker::opencl::Program;
use kernlit_parser::Data;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

pub struct NamedContents<'r, 'a> {
    runner: Option<&'r CaseRunner<'r>>,
    plan: &'r CasePlan<'a>,
    fills: Fills,
    known: Vec<Knowledge>,
    waiting: Vec<Waiting<'a>>,
    /// It is empty until something runs.
    memories: Vec<Rc<Memory>>,
    /// By the program's number.
    instances: HashMap<usize, Rc<Program>>,
    /// Those of the reads since they were last taken.
    pub premises: Vec<Premise>,
    /// Whether any premise has come from the device.
    pub has_read_device: bool,
}

#[derive(Clone)]
enum Knowledge {
    /// The test has put this there, and no kernel may have changed it.
    Given(Vec<u8>),
    /// An `arg_out` has expected just this.
    Expected(Vec<u8>),
    None,
}

/// Launches that are to run so many times, each time after these swaps.
struct Waiting<'a> {
    launches: Vec<Resolved<'a>>,
    swaps: Vec<[usize; 2]>,
    repeats: u64,
}

impl<'r, 'a> NamedContents<'r, 'a> {
    /// `initial` has what each buffer holds at first, unless that is the `fill`.
    pub fn new(
        runner: Option<&'r CaseRunner<'r>>,
        plan: &'r CasePlan<'a>,
        fill: Fill,
        initial: impl Iterator<Item = Option<Vec<u8>>>,
    ) -> Self {
        let known = initial.map(|bytes| bytes.map_or(Knowledge::None, Knowledge::Given));
        NamedContents {
            runner,
            plan,
            fills: Fills::everywhere(fill),
            known: known.collect(),
            waiting: Vec::new(),
            memories: Vec::new(),
            instances: HashMap::new(),
            premises: Vec::new(),
            has_read_device: false,
        }
    }

    pub fn has_device(&self) -> bool {
        self.runner.is_some()
    }

    /// What a formula is to take the buffer to hold.
    pub fn read(&mut self, buffer: usize) -> Result<Vec<u8>, Finding> {
        let bytes = match self.known[buffer].clone() {
            Knowledge::Given(bytes) => return Ok(bytes),
            Knowledge::Expected(bytes) => bytes,
            Knowledge::None => {
                self.has_read_device = true;
                self.read_device(buffer)?
            }
        };
        if self.premises.iter().all(|known| known.buffer != buffer) {
            self.premises.push(Premise {
                buffer,
                bytes: bytes.clone().into(),
                marks: Default::default(),
            });
        }
        Ok(bytes)
    }

    /// Notes that one launch has run. It `is_compared` if its outputs are sure to count.
    pub fn add_launch(&mut self, resolved: Resolved<'a>, is_compared: bool) {
        for (buffer, known) in self.known.iter_mut().enumerate() {
            if let Some(now) = knowledge_after(&resolved, buffer, is_compared) {
                *known = now;
            }
        }
        self.wait(vec![resolved], &[], 1);
    }

    pub fn add_swaps(&mut self, swaps: &[[usize; 2]]) {
        for &[first, second] in swaps {
            self.known.swap(first, second);
        }
        self.wait(Vec::new(), swaps, 1);
    }

    /// Notes that the launches that have just run do so `repeats` more times, after the swaps.
    pub fn add_repeats(&mut self, launches: &[Resolved<'a>], swaps: &[[usize; 2]], repeats: u64) {
        if repeats > 0 {
            for &buffer in swaps.iter().flatten() {
                self.known[buffer] = Knowledge::None;
            }
            self.wait(launches.to_vec(), swaps, repeats);
        }
    }

    fn wait(&mut self, launches: Vec<Resolved<'a>>, swaps: &[[usize; 2]], repeats: u64) {
        let swaps = swaps.to_vec();
        self.waiting.push(Waiting {
            launches,
            swaps,
            repeats,
        });
    }

    /// Runs all that waits, and gives what the buffer then holds.
    pub fn read_device(&mut self, buffer: usize) -> Result<Vec<u8>, Finding> {
        let Some(runner) = self.runner else {
            let reason = "a formula or an `until` depends on what a launch leaves";
            return Err(SkipReason(reason.into()).into());
        };
        let allocator = Allocator {
            device: runner.device,
            guards: runner.point.guards,
            fills: &self.fills,
        };
        for index in self.memories.len()..self.known.len() {
            let (new, span) = (self.plan.named_buffer(index)?, runner.case.span);
            self.memories.push(allocator.named(index, &new, span)?);
        }
        for waiting in std::mem::take(&mut self.waiting) {
            for _ in 0..waiting.repeats {
                for &[first, second] in &waiting.swaps {
                    self.memories.swap(first, second);
                }
                for resolved in &waiting.launches {
                    self.run(runner, resolved)?;
                }
            }
        }
        self.memories[buffer].read(&runner.device.context)
    }

    fn run(&mut self, runner: &CaseRunner, resolved: &Resolved) -> Result<(), Finding> {
        let ready = runner.programs[resolved.launch];
        if let Entry::Vacant(place) = self.instances.entry(ready.number) {
            let failed = |failure| Finding::driver(resolved.span, Operation::Rebuild, failure);
            place.insert(ready.built.next_instance().map_err(failed)?);
        }
        let venue = Venue {
            device: runner.device,
            program: &self.instances[&ready.number],
            named: &self.memories,
            announce: runner.announce,
            kind: RunKind::First,
            instrumentation: None,
        };
        sys::without_stdout(|| run::run(resolved, &self.fills, &venue)).map(drop)
    }
}

/// It is `None` if the launch leaves the buffer as it was.
fn knowledge_after(resolved: &Resolved, buffer: usize, is_compared: bool) -> Option<Knowledge> {
    let indices = 0..resolved.arguments.len();
    let users = Vec::from_iter(indices.filter(|&it| resolved.holder(it) == Holder::Named(buffer)));
    let is_whole = |index: usize| resolved.part(index).is_none();
    let mut outputs = users.iter().filter_map(|&index| resolved.output_for(index));
    let exact = outputs.find_map(|output| {
        let expected = output.expectation.as_ref()?;
        let is_exact = is_compared
            && is_whole(output.index)
            && output.written.data != Data::Unchanged
            && !output.written.ftz
            && expected.is_one_array();
        is_exact.then(|| expected.array.bytes.clone())
    });
    if users.iter().all(|&it| resolved.parameter(it).is_read_only) {
        let (_, data) = resolved.data_for(buffer).last()?;
        return Some(match users.into_iter().all(is_whole) {
            true => Knowledge::Given(data.bytes.clone()),
            false => Knowledge::None,
        });
    }
    Some(exact.map_or(Knowledge::None, Knowledge::Expected))
}
