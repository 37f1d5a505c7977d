//! Runs a case's launches on the device, as often as it is asked to.
//!
//! No run sees anything of an earlier one. Each launch is resolved only after the one before it has
//! run, since its formulas may read what that one left in a named buffer.

use super::given::GivenOutputs;
use super::named::{NamedBuffers, NamedHistory};
use super::rounds::Runs;
use super::{CaseRunner, reference};
use crate::common::model::protocol::Phase;
use crate::common::model::{CaseTimes, Fill, Finding, Guards, Operation, StrayRead};
use crate::common::sys;
use crate::worker::program::{Instance, InstrumentedProgram};
use crate::worker::trial::check::{self, Blessing, ExpectedDigest, OutputCheck, RunChecks};
use crate::worker::trial::fills::{Fills, Holder, Region};
use crate::worker::trial::resolve::{self, CaseContext, CasePlan};
use crate::worker::trial::run::{self, Allocator, Launched, Memory, RunKind, Target, Watch};
use crate::worker::trial::types::{Observed, Trial, Value};
use crate::worker::values::compare::Unwritten;
use kernlit_parser::{Data, Direction};
use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Instant;

/// A trial with more bytes than this that it changes in place is resolved again for each run.
/// Keeping them would need a third copy on the host, beside the expected and the actual values.
const MAX_KEPT_IN_PLACE_BYTES: u128 = 16 << 20;

/// At most this many rounds are launched together.
const MAX_ROUNDS_AT_ONCE: u32 = 4;

/// All that the runs of one case share.
pub struct DeviceRuns<'r, 'a> {
    runner: &'r CaseRunner<'a>,
    context: CaseContext<'a>,
    plan: &'r CasePlan<'a>,
    blessing: Option<&'r Blessing<'a>>,
    times: &'r mut CaseTimes,
    /// One for each launch.
    launches: Vec<LaunchHistory<'a>>,
    /// In the order in which they were met.
    regions: Vec<(Region, StrayRead)>,
    known_regions: HashSet<Region>,
    /// A reference gets an instance of its own, so that it leaves nothing for the tested kernel.
    /// If the program has variables, that instance must first see the launches that came before.
    must_replay: bool,
    /// That of the next run.
    kind: RunKind,
    /// Later rounds of the only launch, which ran together with the first.
    ahead: Vec<(Fills, Launched)>,
    /// What runs in place of the plain program, if anything does.
    instrumented: Option<(&'a InstrumentedProgram, &'r Watch<'r>)>,
}

/// What is remembered of one launch from run to run.
#[derive(Default)]
struct LaunchHistory<'a> {
    /// Its trial, if that is the same in every run.
    trial: Option<Trial<'a>>,
    /// For each output, what no run has written.
    unwritten: Vec<Unwritten>,
    named: Rc<NamedHistory>,
    has_run: bool,
}

/// What lasts from one launch of a run to the next.
struct RunState<'a> {
    instance: Instance<'a>,
    named: NamedBuffers,
    /// The launches so far, if a reference needs them to set the program's variables.
    to_replay: Vec<Trial<'a>>,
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
        self.regions.clone()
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
        let must_replay = runner.instances.has_variables
            && expected.any(|contents| matches!(contents.data, Data::Reference(_)));
        DeviceRuns {
            runner,
            context,
            plan,
            blessing,
            times,
            launches: launches.map(|_| LaunchHistory::default()).collect(),
            regions: Vec::new(),
            known_regions: HashSet::new(),
            must_replay,
            kind: RunKind::First,
            ahead: Vec::new(),
            instrumented: None,
        }
    }

    /// One run of the instrumented `program`. What it prints does not count.
    pub fn run_instrumented(
        mut self,
        program: &'a InstrumentedProgram,
        watch: &'r Watch<'r>,
    ) -> Result<RunChecks, Finding> {
        self.instrumented = Some((program, watch));
        self.kind = RunKind::LaterRound;
        self.run(&Fills::everywhere(Fill::of_round(0)))
    }

    /// A fault that is accepted may leave wrong values, and the later launches must still be
    /// checked.
    fn may_go_wrong(&self) -> bool {
        let has_accepted = |(_, watch): (_, &Watch)| watch.seen.borrow().has_accepted_fault;
        self.context.case.settings.expect_test_fail || self.instrumented.is_some_and(has_accepted)
    }

    fn run_launches(&mut self, fills: &Fills) -> Result<RunChecks, Finding> {
        let case = self.context.case;
        let mut state = RunState {
            instance: self.new_instance()?,
            named: self.make_named_buffers(fills)?,
            to_replay: Vec::new(),
        };
        let mut found = RunChecks::default();
        for number in 0..case.launches.len() {
            if number > 0 {
                (self.runner.announce)(Phase::Preparing);
            }
            self.run_launch(number, fills, &mut state, &mut found)?;
            // Later launches would work on bad data, and a crash there would bury the cause.
            let outputs = &found.launches[number].outputs;
            if !self.may_go_wrong() && outputs.iter().any(has_failed) {
                break;
            }
        }
        Ok(found)
    }

    fn run_launch(
        &mut self,
        number: usize,
        fills: &Fills,
        state: &mut RunState<'a>,
        found: &mut RunChecks,
    ) -> Result<(), Finding> {
        let device = &self.runner.program.device;
        let reads_named = Cell::new(false);
        let seen = self.launches[number].named.clone();
        let read = |buffer: usize| {
            reads_named.set(true);
            seen.read(&state.named, buffer, &device.context)
        };
        let mut trial = match self.launches[number].trial.take() {
            Some(kept) => kept,
            None => self.resolve(number, &read, &state.to_replay)?,
        };
        let mut is_kept = !reads_named.get();
        if reads_named.get() {
            found.expected.extend(digests_of_expected(&trial));
        }
        if self.must_replay {
            state.to_replay.push(resolve::on_copies(&trial, &read)?);
        }
        if !std::mem::replace(&mut self.launches[number].has_run, true) {
            self.note_regions(&trial);
        }

        let given = self.blessing.map(|_| GivenOutputs::of(&trial, self.plan));
        let launched = self.launch_tested(&trial, fills, state)?;
        is_kept &= !drop_large_in_place_inputs(&mut trial);
        let observed = self.observe(launched)?;
        if let Some(given) = given {
            found.has_changed_an_output |= given?.differ_from(&trial, &observed);
        }
        let start = Instant::now();
        let history = &mut self.launches[number];
        let checked = check::check(
            &trial,
            fills,
            observed,
            &mut history.unwritten,
            self.blessing,
        );
        found.launches.push(checked?);
        history.trial = is_kept.then_some(trial);
        self.times.comparing += start.elapsed();
        Ok(())
    }

    fn new_instance(&self) -> Result<Instance<'a>, Finding> {
        let made = match self.instrumented {
            Some((program, _)) => program.instances.next(&program.built),
            None => self.runner.instances.next(self.runner.program),
        };
        made.map_err(|failure| Finding::driver(self.context.case.span, Operation::Rebuild, failure))
    }

    fn make_named_buffers(&self, fills: &Fills) -> Result<NamedBuffers, Finding> {
        let allocator = Allocator {
            device: &self.runner.program.device,
            guards: self.context.point.guards,
            fills,
        };
        let mut named = NamedBuffers::default();
        for (index, buffer) in self.context.case.buffers.iter().enumerate() {
            let new = self.plan.named_buffer(index)?;
            named
                .memories
                .push(allocator.named(index, &new, buffer.name.span)?);
            let fill = fills.of(Region::Contents(Holder::Named(index)));
            named
                .blanks
                .push(new.contents.is_none().then_some((new.extent.layout, fill)));
        }
        Ok(named)
    }

    /// The trial of launch `number`, with the expectations that its reference kernels supply.
    fn resolve(
        &mut self,
        number: usize,
        read: resolve::ReadNamed,
        to_replay: &[Trial],
    ) -> Result<Trial<'a>, Finding> {
        let context = self.context;
        let mut trial = self.plan.resolve(number, read)?;
        while let Some(name) = reference::next_needed(&trial) {
            let supplier = resolve::reference_trial(context, &trial, name, read)?;
            reference::supply(context, &mut trial, &supplier, name, |fills| {
                let instance = self.new_instance()?;
                let target = self.target(&instance, &[]);
                for earlier in to_replay {
                    run::run(earlier, fills, &target)?;
                }
                let launched = run::run(&supplier, fills, &target)?;
                self.observe(launched)
            })?;
            (self.runner.announce)(Phase::Preparing);
        }
        Ok(trial)
    }

    /// The first run of a small case launches the following rounds too, which is much faster.
    fn launch_tested(
        &mut self,
        trial: &Trial,
        fills: &Fills,
        state: &RunState,
    ) -> Result<Launched, Finding> {
        if let Some(at) = self.ahead.iter().position(|(theirs, _)| theirs == fills) {
            return Ok(self.ahead.swap_remove(at).1);
        }
        let (instances, rounds) = (self.runner.instances, self.context.point.rounds.count());
        let mut all_fills = vec![*fills];
        if self.kind == RunKind::First
            && self.launches.len() == 1
            && !instances.has_variables
            && !self.runner.program.may_print()
            && run::is_small(trial)
        {
            let later = (1..rounds.min(MAX_ROUNDS_AT_ONCE)).map(Fill::of_round);
            all_fills.extend(later.map(Fills::everywhere));
        }
        let target = self.target(&state.instance, &state.named.memories);
        let launched = run::run_each(trial, &all_fills, &target)?;
        self.ahead = all_fills.into_iter().zip(launched).collect();
        Ok(self.ahead.remove(0).1)
    }

    fn target<'t>(&'t self, instance: &'t Instance, named: &'t [Rc<Memory>]) -> Target<'t> {
        Target {
            device: &self.runner.program.device,
            program: instance.program(),
            named,
            announce: self.runner.announce,
            kind: self.kind,
            watch: self.instrumented.map(|(_, watch)| watch),
        }
    }

    fn observe(&mut self, launched: Launched) -> Result<Observed, Finding> {
        let observed = launched.observe(&self.runner.program.device)?;
        if let Observed::Finished { times, .. } = &observed {
            self.times.launching += times.whole;
            self.times.on_device += times.on_device;
        }
        Ok(observed)
    }

    fn note_regions(&mut self, trial: &Trial) {
        let mut add = |region, read| {
            if self.known_regions.insert(region) {
                self.regions.push((region, read));
            }
        };
        for (index, argument) in trial.arguments.iter().enumerate() {
            let holder = trial.holder(index);
            let (name, is_blank, is_image) = match (&argument.value, holder) {
                (_, Holder::Named(buffer)) => {
                    let buffer = &self.context.case.buffers[buffer];
                    let name = format!("@{}", buffer.name.value);
                    (name, buffer.contents.is_none(), false)
                }
                (Value::New(new), _) => {
                    let name = trial.parameter(index).short_name();
                    (name, new.contents.is_none(), new.image.is_some())
                }
                _ => continue,
            };
            if is_blank {
                add(Region::Contents(holder), StrayRead::Unwritten(name.clone()));
            }
            if trial.guards == Guards::On && !is_image {
                add(Region::GuardAfter(holder), StrayRead::PastEnd(name.clone()));
                add(Region::GuardBefore(holder), StrayRead::BeforeStart(name));
            }
        }
        if trial.local_memory() > 0 {
            add(Region::Local, StrayRead::LocalMemory);
        }
    }
}

/// An output that is about to be blessed has not failed.
fn has_failed(check: &OutputCheck) -> bool {
    let proposed = check.proposed.as_ref();
    check.is_surely_wrong && proposed.is_none_or(|it| it.proposal.is_refused())
}

fn digests_of_expected(trial: &Trial) -> Vec<ExpectedDigest> {
    let mut digests = Vec::new();
    for output in &trial.outputs {
        let Some(expectation) = &output.expectation else {
            continue;
        };
        let (span, digest) = (output.span, expectation.array.digest());
        digests.push(ExpectedDigest { span, digest });
    }
    digests
}

/// Says whether it dropped any. The trial cannot run again then.
fn drop_large_in_place_inputs(trial: &mut Trial) -> bool {
    let mut has_dropped = false;
    for output in &trial.outputs {
        if let Value::New(new) = &mut trial.arguments[output.index].value
            && new.extent.bytes() > MAX_KEPT_IN_PLACE_BYTES
        {
            has_dropped |= new.contents.take().is_some();
        }
    }
    has_dropped
}
