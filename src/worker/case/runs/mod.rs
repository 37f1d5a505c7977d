//! Runs a case's launches on the device, as often as it is asked to.
//!
//! No run sees anything of an earlier one. Each launch is resolved only after the one before it has
//! run, since its formulas may read what that one left in a named buffer.

mod dump;
mod flags;
mod inputs_read;

use super::given::{GivenBuffer, GivenOutputs};
use super::named::{NamedBuffers, NamedHistory};
use super::regions::Regions;
use super::rounds::Runs;
use super::snapshot::Snapshot;
use super::{CaseRunner, lone_items, reference, saving, write_only};
use crate::common::model::protocol::Phase;
use crate::common::model::{
    BrokenFlag, CaseTimes, Fill, Finding, Operation, OutputUse, SavedOutputs, StrayRead, Warning,
};
use crate::common::sys;
use crate::worker::launch::check::{
    self, Blessing, ExpectedDigest, LaunchCheck, OutputCheck, RunChecks,
};
use crate::worker::launch::fills::{Fills, Holder, Region};
use crate::worker::launch::resolve::{self, CaseContext, CasePlan};
use crate::worker::launch::run::{self, Allocator, Launched, Memory, RunKind, Sighting, Venue};
use crate::worker::launch::types::{Observed, Output, Resolved, Turn, Value};
use crate::worker::opencl::Program;
use crate::worker::program::InstrumentedProgram;
use crate::worker::values::compare::Unwritten;
use kernlit_parser::{Data, Direction, Span};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::time::Instant;

/// A launch with more bytes than this that it changes in place is resolved again for each run.
/// Keeping them would need a third copy on the host, beside the expected and the actual values.
const MAX_KEPT_IN_PLACE_BYTES: u128 = 16 << 20;

/// At most this many rounds are launched together.
const MAX_ROUNDS_AT_ONCE: u32 = 4;

/// All that the runs of one case share.
pub struct DeviceRuns<'r, 'a> {
    pub(super) runner: &'r CaseRunner<'a>,
    context: CaseContext<'a>,
    pub(super) plan: &'r CasePlan<'a>,
    blessing: Option<&'r Blessing<'a>>,
    times: &'r mut CaseTimes,
    /// One for each launch.
    launches: Vec<LaunchHistory<'a>>,
    regions: Regions,
    /// A reference gets an instance of its own, so that it leaves nothing for the tested kernel.
    /// If the program has variables, that instance must first see the launches that came before.
    must_replay: bool,
    /// That of the next run.
    kind: RunKind,
    /// Later rounds of the only launch, which ran together with the first.
    ahead: Vec<(Fills, Launched)>,
    /// What runs in place of each launch's plain program. It is empty unless the run is a pass's.
    instrumented: &'r [&'a InstrumentedProgram],
    /// What that pass has seen so far.
    sighting: Sighting,
    /// The place and the iteration of the loop that is under way.
    pub(super) in_loop: Option<(Span, u64)>,
    /// The outputs so far, if they are to be saved.
    pub(super) saved: SavedOutputs,
    /// The outputs so far, if the case is being probed.
    snapshot: Option<Snapshot>,
    /// Those about the launches that have run.
    pub(super) warnings: Vec<Warning>,
    /// Each once, in the order in which they were found.
    broken_flags: Vec<BrokenFlag>,
    /// Whether an output has differed from what the test gave it. Only blessing and comparing find
    /// this out.
    pub(super) has_changed_an_output: bool,
    /// What no run has written of a buffer that an `until` reads, by the loop and the buffer.
    pub(super) unwritten_at_end: RefCell<HashMap<(Span, usize), Unwritten>>,
}

/// What is remembered of one launch from run to run.
#[derive(Default)]
struct LaunchHistory<'a> {
    /// The launch as resolved for an unchecked turn and for a checked one, if it is always the same.
    resolved: [Option<Resolved<'a>>; 2],
    /// For each output and each final, what no run has written.
    unwritten: Vec<Unwritten>,
    named: Rc<NamedHistory>,
    has_run: bool,
    last_checked: Option<Turn>,
    /// What that turn read of the named buffers. Only a case that has failed keeps it.
    named_in_search: HashMap<usize, Vec<u8>>,
}

/// What lasts from one launch of a run to the next.
pub(super) struct RunState<'a> {
    fills: Fills,
    /// That of each program that has been launched, by the program's number.
    instances: HashMap<usize, Rc<Program>>,
    pub named: NamedBuffers,
    /// The launches so far, if a reference needs them to set a program's variables.
    to_replay: Vec<Resolved<'a>>,
    pub found: RunChecks,
}

/// A launch that has run, and whose outputs have not been compared yet.
pub(super) struct Ran<'a> {
    pub resolved: Resolved<'a>,
    pub observed: Observed,
    /// Its turn, if the launch can serve for that again.
    pub kept_for: Option<Turn>,
    /// Whether its expectations may follow what earlier launches left.
    reads_named: bool,
    given: Option<GivenOutputs>,
}

impl Runs for DeviceRuns<'_, '_> {
    fn run(&mut self, fills: &Fills) -> Result<RunChecks, Finding> {
        self.times.runs += 1;
        let has_run = self.ahead.iter().any(|(theirs, _)| theirs == fills);
        let found = if self.kind == RunKind::First || has_run {
            self.run_launches(fills)?
        } else {
            (self.runner.announce)(Phase::NextRound);
            // What a kernel prints counts once.
            sys::without_stdout(|| self.run_launches(fills))?
        };
        if found.has_failed(self.context.case) {
            self.kind = RunKind::Search;
            self.ahead.clear();
        } else if self.kind == RunKind::First {
            self.kind = RunKind::LaterRound;
        }
        Ok(found)
    }

    fn regions(&self) -> Vec<(Region, StrayRead)> {
        self.regions.all.clone()
    }
}

impl<'r, 'a> DeviceRuns<'r, 'a> {
    pub fn new(
        runner: &'r CaseRunner<'a>,
        context: CaseContext<'a>,
        plan: &'r CasePlan<'a>,
        blessing: Option<&'r Blessing<'a>>,
        times: &'r mut CaseTimes,
    ) -> Self {
        let launches = context.case.launches.iter();
        let mut expected = context.case.contents(Direction::Out);
        let must_replay = runner.programs.iter().any(|it| it.built.has_variables)
            && expected.any(|contents| matches!(contents.data, Data::Reference(_)));
        DeviceRuns {
            runner,
            context,
            plan,
            blessing,
            times,
            launches: launches.map(|_| LaunchHistory::default()).collect(),
            regions: Regions::default(),
            must_replay,
            kind: RunKind::First,
            ahead: Vec::new(),
            instrumented: &[],
            sighting: Sighting::default(),
            in_loop: None,
            saved: SavedOutputs::default(),
            snapshot: None,
            warnings: Vec::new(),
            broken_flags: Vec::new(),
            has_changed_an_output: false,
            unwritten_at_end: RefCell::default(),
        }
    }

    /// One run with these `programs`, one for each launch. What it prints does not count.
    pub fn run_instrumented(
        mut self,
        programs: &'r [&'a InstrumentedProgram],
    ) -> (Result<RunChecks, Finding>, Sighting) {
        self.instrumented = programs;
        self.kind = RunKind::LaterRound;
        let ran = self.run(&Fills::everywhere(Fill::of_round(0)));
        (ran, self.sighting)
    }

    /// Has all runs launch these `programs`, one for each launch.
    pub fn instrumented_by(mut self, programs: &'r [&'a InstrumentedProgram]) -> Self {
        self.instrumented = programs;
        self
    }

    pub fn into_sighting(self) -> Sighting {
        self.sighting
    }

    pub fn take_broken_flags(&mut self) -> Vec<Finding> {
        let all = self.broken_flags.drain(..).map(Box::new);
        all.map(Finding::BrokenFlag).collect()
    }

    /// One run, whose outputs are kept and not checked. What it prints does not count.
    pub fn run_for_snapshot(mut self) -> Result<Snapshot, Finding> {
        self.snapshot = Some(Snapshot::default());
        self.kind = RunKind::LaterRound;
        self.run(&Fills::everywhere(Fill::of_round(0)))?;
        Ok(self.snapshot.unwrap_or_default())
    }

    /// A fault that is accepted may leave wrong values, and the later launches must still be
    /// checked.
    fn may_go_wrong(&self) -> bool {
        self.context.case.settings.expect_test_fail || self.sighting.has_accepted_fault
    }

    fn run_launches(&mut self, fills: &Fills) -> Result<RunChecks, Finding> {
        self.clear_dump()?;
        let case = self.context.case;
        let mut state = RunState {
            fills: *fills,
            instances: HashMap::new(),
            named: self.make_named_buffers(fills)?,
            to_replay: Vec::new(),
            found: RunChecks::default(),
        };
        let mut loops = case.loops.iter().peekable();
        while state.found.launches.len() < case.launches.len() {
            let next = state.found.launches.len();
            match loops.next_if(|repeated| repeated.launches.start == next) {
                Some(repeated) => self.run_loop(repeated, &mut state)?,
                None => {
                    let ran = self.launch(Turn::only(next), &mut state)?;
                    self.check(ran, &mut state)?;
                }
            }
            // Later launches would work on bad data, and a crash there would bury the cause.
            let mut outputs = state.found.launches[next..]
                .iter()
                .flat_map(|launch| &launch.outputs);
            if !self.may_go_wrong() && outputs.any(has_failed) {
                break;
            }
        }
        Ok(state.found)
    }

    pub(super) fn launch(
        &mut self,
        turn: Turn,
        state: &mut RunState<'a>,
    ) -> Result<Ran<'a>, Finding> {
        let number = turn.launch;
        if number > 0 || turn.iteration > 0 {
            (self.runner.announce)(Phase::Preparing);
        }
        let program = self.runner.programs[number].number;
        if let Entry::Vacant(place) = state.instances.entry(program) {
            place.insert(self.new_instance(number)?);
        }
        let (context, reads_named) = (&self.runner.device.context, Cell::new(false));
        let seen = self.launches[number].named.clone();
        let (keeps_named, kept_named) = (self.kind == RunKind::Search, RefCell::default());
        let read = |buffer: usize| {
            reads_named.set(true);
            let bytes = seen.read(&state.named, buffer, context)?;
            if keeps_named {
                HashMap::insert(&mut kept_named.borrow_mut(), buffer, bytes.clone());
            }
            Ok(bytes)
        };
        let mut resolved = match self.launches[number].resolved[usize::from(turn.is_checked)].take()
        {
            Some(kept) => kept,
            None => self.resolve(turn, &read, &state.to_replay)?,
        };
        let reads_named = reads_named.get();
        if turn.is_checked {
            let history = &mut self.launches[number];
            (history.last_checked, history.named_in_search) = (Some(turn), kept_named.take());
        }
        state
            .named
            .supply_earlier_values(&mut resolved, &self.context.point.expected, context)?;
        if self.must_replay {
            state.to_replay.push(resolve::on_copies(&resolved, &read)?);
        }
        let (mut suspects, mut copy) = (Vec::new(), None);
        if !std::mem::replace(&mut self.launches[number].has_run, true) {
            if self.can_try_other_data(number) {
                suspects = write_only::suspects(&resolved);
            }
            if !suspects.is_empty() {
                copy = Some(resolve::on_copies(&resolved, &read)?);
            }
            self.regions.add_those_of(&resolved, self.context.case);
            self.warnings
                .extend(lone_items::warning(self.runner, &resolved));
        }
        let asks_for_changes = self.blessing.is_some()
            || self.snapshot.is_some()
            || (self.context.point.expected.is_saved() && !self.has_changed_an_output);
        if asks_for_changes {
            GivenBuffer::note_launch(&mut state.named.given, &resolved);
        }
        if let Some(snapshot) = &mut self.snapshot {
            snapshot.count_launch(&resolved);
        }
        let given = (asks_for_changes && turn.is_checked)
            .then(|| GivenOutputs::of(&resolved, &state.named.given, self.plan));
        self.dump_before(turn, &resolved, state)?;
        let launched = self.launch_tested(&resolved, state)?;
        let is_used_up = drop_large_in_place_inputs(&mut resolved);
        let is_kept = !reads_named && !is_used_up && !self.plan.follows_iteration(number);
        let observed = self.observe(launched)?;
        self.dump_after(turn, &resolved, &observed)?;
        self.note_flags(check::broken_flags(&resolved, &observed));
        if let Some(copy) = copy
            && check::require_within_bounds(&resolved, &observed).is_ok()
        {
            let launch = |copy: &Resolved, kind| self.launch_aside(copy, kind);
            let broken = write_only::broken_flags(&resolved, copy, &suspects, launch)?;
            self.note_flags(broken);
        }
        Ok(Ran {
            observed,
            resolved,
            kept_for: is_kept.then_some(turn),
            reads_named,
            given: given.transpose()?,
        })
    }

    /// Compares the outputs of a turn that is checked, and adds what it finds to the run.
    pub(super) fn check(&mut self, ran: Ran<'a>, state: &mut RunState) -> Result<(), Finding> {
        let (resolved, found, start) = (ran.resolved, &mut state.found, Instant::now());
        if ran.reads_named {
            let digests = resolved.outputs.iter().filter_map(digest_of_expected);
            found.expected.extend(digests);
        }
        if let Some(given) = &ran.given {
            self.has_changed_an_output |=
                given.are_changed(&resolved, &ran.observed, &self.context.point.expected);
        }
        let (unwritten, fills) = (&mut self.launches[resolved.launch].unwritten, &state.fills);
        let checked = if let OutputUse::Saved(_) = self.context.point.outputs {
            saving::add(&mut self.saved, &resolved, fills, ran.observed, unwritten)?;
            LaunchCheck::default()
        } else if let (Some(snapshot), Some(given)) = (&mut self.snapshot, &ran.given) {
            check::require_sound(&resolved, &ran.observed)?;
            snapshot.add(self.context.case, &resolved, ran.observed, given);
            LaunchCheck::default()
        } else {
            let given = ran.given.as_ref().map_or(&[][..], |given| &given.0);
            let blessing = self.blessing.map(|case| Blessing { given, ..*case });
            check::check(&resolved, fills, ran.observed, unwritten, blessing.as_ref())?
        };
        found.launches.push(checked);
        self.keep(resolved, ran.kept_for);
        self.times.comparing += start.elapsed();
        Ok(())
    }

    /// Keeps a launch that has run, if it can serve for a turn again.
    pub(super) fn keep(&mut self, resolved: Resolved<'a>, turn: Option<Turn>) {
        if let Some(turn) = turn {
            self.launches[turn.launch].resolved[usize::from(turn.is_checked)] = Some(resolved);
        }
    }

    /// An instance of the program of launch `number`.
    fn new_instance(&self, number: usize) -> Result<Rc<Program>, Finding> {
        let made = match self.instrumented.get(number) {
            Some(program) => program.built.next_instance(),
            None => self.runner.programs[number].built.next_instance(),
        };
        made.map_err(|failure| Finding::driver(self.context.case.span, Operation::Rebuild, failure))
    }

    fn make_named_buffers(&self, fills: &Fills) -> Result<NamedBuffers, Finding> {
        let allocator = Allocator {
            device: self.runner.device,
            guards: self.context.point.guards,
            fills,
        };
        let mut named = NamedBuffers::default();
        for (index, buffer) in self.context.case.buffers.iter().enumerate() {
            let new = self.plan.named_buffer(index)?;
            let memory = allocator.named(index, &new, buffer.name.span)?;
            let fill = fills.of(Region::Contents(Holder::Named(index)));
            let blank = new.contents.is_none().then_some((new.extent.layout, fill));
            named.memories.push(memory);
            named.blanks.push(blank);
            named.given.push(GivenBuffer::as_declared(index));
        }
        Ok(named)
    }

    /// The launch of this turn, with the expectations that its reference kernels supply.
    fn resolve(
        &mut self,
        turn: Turn,
        read: resolve::ReadNamed,
        to_replay: &[Resolved],
    ) -> Result<Resolved<'a>, Finding> {
        let (context, programs) = (self.context, &self.runner.programs);
        let mut resolved = self.plan.resolve(turn, read)?;
        let has_same_program =
            |other: &&Resolved| programs[other.launch].number == programs[turn.launch].number;
        let needs_references = turn.is_checked && context.point.expected.follows_header();
        // A reference is a part of the test, so what it runs is not covered.
        let coverage = self.sighting.coverage.take();
        while let Some(name) = reference::next_needed(&resolved).filter(|_| needs_references) {
            let supplier = resolve::reference_launch(context, &resolved, name, read)?;
            reference::supply(context, &mut resolved, &supplier, name, |fills| {
                let instance = self.new_instance(turn.launch)?;
                for earlier in to_replay.iter().filter(has_same_program) {
                    self.run_once(earlier, fills, &instance, &[])?;
                }
                let launched = self.run_once(&supplier, fills, &instance, &[])?;
                self.observe(launched)
            })?;
            (self.runner.announce)(Phase::Preparing);
        }
        self.sighting.coverage = coverage;
        Ok(resolved)
    }

    /// The first run of a small case launches the following rounds too, which is much faster.
    fn launch_tested(
        &mut self,
        resolved: &Resolved,
        state: &RunState,
    ) -> Result<Launched, Finding> {
        let fills = &state.fills;
        if let Some(at) = self.ahead.iter().position(|(theirs, _)| theirs == fills) {
            return Ok(self.ahead.swap_remove(at).1);
        }
        let program = self.runner.programs[resolved.launch];
        let rounds = self.context.point.rounds.count();
        let (instance, named) = (&state.instances[&program.number], &state.named.memories);
        let may_run_ahead = self.kind == RunKind::First
            && self.instrumented.is_empty()
            && self.context.point.dump.is_none()
            && self.launches.len() == 1
            && self.context.case.loops.is_empty()
            && self.context.case.buffers.is_empty()
            && !program.built.has_variables
            && !program.built.may_print()
            && run::is_small(resolved);
        if !may_run_ahead {
            return self.run_once(resolved, fills, instance, named);
        }
        let later = (1..rounds.min(MAX_ROUNDS_AT_ONCE)).map(Fill::of_round);
        let mut all_fills = vec![*fills];
        all_fills.extend(later.map(Fills::everywhere));
        let launched = run::run_each(resolved, &all_fills, &self.venue(instance, named))?;
        self.ahead = all_fills.into_iter().zip(launched).collect();
        Ok(self.ahead.remove(0).1)
    }

    /// A pass's first finding ends the run, so that no later launch works on what was left undone.
    fn run_once(
        &mut self,
        resolved: &Resolved,
        fills: &Fills,
        instance: &Program,
        named: &[Rc<Memory>],
    ) -> Result<Launched, Finding> {
        let (venue, case) = (self.venue(instance, named), self.context.case);
        let Some(program) = self.instrumented.get(resolved.launch) else {
            return run::run(resolved, fills, &venue);
        };
        let (point, pass) = (self.context.point, &*program.pass);
        let (launched, sighting) = run::run_watched(resolved, fills, &venue, case, point, pass)?;
        self.sighting.add(sighting);
        match self.sighting.findings.first() {
            Some(finding) => {
                self.times.on_device += launched.time_on_device();
                Err(finding.clone())
            }
            None => Ok(launched),
        }
    }

    fn venue<'t>(&'t self, program: &'t Program, named: &'t [Rc<Memory>]) -> Venue<'t> {
        Venue {
            device: self.runner.device,
            program,
            named,
            announce: self.runner.announce,
            kind: self.kind,
            instrumentation: None,
        }
    }

    fn observe(&mut self, launched: Launched) -> Result<Observed, Finding> {
        let observed = launched.observe(self.runner.device)?;
        self.times.launching += observed.times.whole;
        self.times.on_device += observed.times.on_device;
        Ok(observed)
    }
}

/// An output that is about to be blessed has not failed.
fn has_failed(check: &OutputCheck) -> bool {
    let proposed = check.proposed.as_ref();
    check.is_surely_wrong && proposed.is_none_or(|proposed| proposed.proposal.is_refused())
}

fn digest_of_expected(output: &Output) -> Option<ExpectedDigest> {
    let (span, digest) = (output.span, output.expectation.as_ref()?.array.digest());
    Some(ExpectedDigest { span, digest })
}

/// Says whether it dropped any. The launch cannot run again then.
fn drop_large_in_place_inputs(resolved: &mut Resolved) -> bool {
    let mut has_dropped = false;
    for output in &resolved.outputs {
        if let Value::New(new) = &mut resolved.arguments[output.index].value
            && new.extent.bytes() > MAX_KEPT_IN_PLACE_BYTES
        {
            has_dropped |= new.contents.take().is_some();
        }
    }
    has_dropped
}
