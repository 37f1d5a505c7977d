//! Runs a suite on the chosen devices.
//!
//! Whatever a driver does, each case ends with a result or is counted as not run, and the order of
//! results does not depend on which worker ran what.
//!
//! The *dispatcher* is the thread that calls [`Session::run`]. It starts *supervisors*: threads
//! that each keep one worker busy with cases from their device's queue.

mod coverage;
mod device_run;
mod dispatcher;
mod evidence;
mod explore_clock;
mod fingerprint;
mod gathered;
pub mod journal;
mod pool;
mod queue;
mod repeat;
mod resume;
mod sides;
mod supervisor;
mod sweep_clock;
mod task;
mod trials;
mod variables;

pub use gathered::{CaseSlot, FailedPoint, Finished, PassedPoint, Proposed};

use super::client::{Client, Device, NoReply, StopFlag, Worker};
use super::config::Goal;
use super::devices::{Machine, NoDevice};
use super::error::Error;
use super::settings::Settings;
use super::suite::Suite;
use crate::common::quirks;
use coverage::Collector;
use device_run::DeviceRun;
use explore_clock::ExploreClock;
use journal::{Header, Journal};
use kernlit_reports::{Ending, TestResult};
use queue::{JobOrder, Queue};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A *session* is the chosen devices, each with its first worker.
pub struct Session {
    /// At least one.
    pub devices: Vec<Device>,
    /// For each device, its worker or why none could start. It is `None` once a run has used it up.
    workers: Vec<Option<Result<Worker, NoReply>>>,
    keeps_workers: bool,
    keeps_points: bool,
    /// How long it takes to start one more worker.
    start_cost: Duration,
    warnings: Vec<String>,
    /// `None` unless this is the reported side of a comparison.
    pub other_side: Option<OtherSide>,
}

/// What it takes to run the trials of a comparison on its other side.
pub struct OtherSide {
    pub device: Device,
    pub suite: Suite,
    pub settings: Settings,
}

impl Session {
    /// Starts on the devices that `settings` choose.
    pub fn start(settings: &Settings, stop: &StopFlag) -> Result<Self, NoDevice> {
        let start = Instant::now();
        let mut machine = match settings.terms.oclgrind {
            Some(checks) => Machine::of_oclgrind(checks, &settings.lists, stop)?,
            None => Machine::survey(&settings.lists, stop),
        };
        let loading = start.elapsed();
        machine.choose(&settings.devices, settings.rescore, stop)?;
        let mut session = Session::on(machine, stop)?;
        // The first worker had loaded its driver before it was asked to open a device.
        session.start_cost += loading;
        Ok(session)
    }

    /// Starts, and reads the tests while the driver loads.
    pub fn with_suite(settings: &Settings, stop: &StopFlag) -> Result<(Session, Suite), Error> {
        let stop = stop.inner();
        std::thread::scope(|scope| {
            let starting = scope.spawn(|| Session::start(settings, &stop));
            let suite = Suite::load(settings).inspect_err(|_| stop.raise())?;
            match starting.join() {
                Ok(session) => Ok((session?, suite)),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        })
    }

    /// Starts on all devices that `machine` has left, of which there is at least one.
    pub fn on(mut machine: Machine, stop: &StopFlag) -> Result<Self, NoDevice> {
        let start = Instant::now();
        let mut workers = Vec::new();
        for device in &machine.devices {
            workers.push(Worker::open(device, machine.spare.take(), stop));
        }
        if let Err(reason) = &workers[0]
            && workers.iter().all(Result::is_err)
        {
            return Err(NoDevice::Unusable {
                name: machine.devices[0].report.name.clone(),
                reason: reason.to_string(),
            });
        }
        Ok(Session {
            start_cost: start.elapsed() / machine.devices.len() as u32,
            devices: machine.devices,
            workers: workers.into_iter().map(Some).collect(),
            keeps_workers: false,
            keeps_points: false,
            warnings: machine.warnings,
            other_side: None,
        })
    }

    /// A client on the first device, for a tool that runs cases by itself.
    pub fn into_client(self, settings: &Settings, stop: &StopFlag) -> Client {
        self.into_clients(settings, stop).swap_remove(0)
    }

    /// One for each device.
    pub fn into_clients(self, settings: &Settings, stop: &StopFlag) -> Vec<Client> {
        let mut clients = Vec::new();
        for (device, worker) in self.devices.iter().zip(self.workers) {
            let mut client = Client::new(device, settings.worker_memory, stop);
            if let Some(Ok(worker)) = worker {
                client.adopt(worker);
            }
            clients.push(client);
        }
        clients
    }

    /// Makes each run leave one worker on each device for the next.
    pub fn keep_workers(&mut self) {
        self.keeps_workers = true;
    }

    /// Makes each run say at which points its cases passed.
    pub fn keep_points(&mut self) {
        self.keeps_points = true;
    }

    /// Has the next run start with this worker on the first device.
    pub fn replace_worker(&mut self, worker: Worker) {
        self.workers[0] = Some(Ok(worker));
    }

    /// Adds a warning to each run, unless it has that.
    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Starts a worker on each device whose last one is gone.
    pub fn warm_up(&mut self, stop: &StopFlag) {
        for (device, worker) in self.devices.iter().zip(&mut self.workers) {
            worker.get_or_insert_with(|| Worker::open(device, None, stop));
        }
    }

    /// Runs every case on every device. `observe` gets each case's results as they come.
    pub fn run(
        &mut self,
        suite: &Suite,
        settings: &Settings,
        interrupt: &StopFlag,
        observe: &mut dyn FnMut(&[TestResult]),
    ) -> Result<Finished, Error> {
        evidence::check_folders(settings)?;
        self.warm_up(interrupt);
        let mut journal = None;
        if let Some(path) = &settings.journal {
            let header = Header::of_run(suite, &self.devices, settings);
            journal = Some(Journal::open(path, &header, settings.resume)?);
        }
        // `--fail-fast` raises this one, which is no interruption.
        let stop = interrupt.inner();
        let max_workers = (settings.jobs / self.devices.len()).max(1);
        let order = if max_workers > 1 && !settings.fail_fast {
            JobOrder::LongestFirst
        } else {
            JobOrder::AsGiven
        };
        let with_trials = suite.cases().filter(|case| case.has_trials()).count();
        let is_counted = settings.terms.coverage && matches!(settings.terms.goal, Goal::Check);
        let collector = is_counted.then(|| Collector::new(&settings.root));
        let run_on = |index, device, suite, settings| {
            let (device, suite, settings): (&Device, &Suite, &Settings) = (device, suite, settings);
            DeviceRun {
                index,
                device,
                queue: Queue::new(&suite.jobs, order),
                explore_clock: ExploreClock::new(settings.terms.exploring.time, with_trials),
                binaries: Default::default(),
                other_side: None,
                expectations: settings.expectations.on(&device.facts),
                suite,
                settings,
                fingerprint: fingerprint::of_device(device, settings),
                journal: journal.as_ref(),
                collector: collector.as_ref(),
                stop: &stop,
                max_workers,
                keeps_workers: self.keeps_workers,
                keeps_points: self.keeps_points,
                start_cost: self.start_cost,
            }
        };
        let mut other_sides = Vec::new();
        if let Some(side) = &self.other_side {
            let run_for = |index| run_on(index, &side.device, &side.suite, &side.settings);
            other_sides.extend((0..self.devices.len()).map(run_for));
        }
        let mut runs = Vec::new();
        for (index, device) in self.devices.iter().enumerate() {
            runs.push(DeviceRun {
                other_side: other_sides.get(index),
                ..run_on(index, device, suite, settings)
            });
        }

        let first_workers = self.workers.iter_mut().filter_map(Option::take).collect();
        let mut gathered = dispatcher::dispatch(&runs, first_workers, observe);
        for (device, worker) in gathered.kept_workers.drain() {
            self.workers[device] = Some(Ok(worker));
        }
        gathered.error = journal.as_ref().and_then(Journal::failure);
        gathered.timings.starting += self.start_cost;
        gathered.timings.parsing = suite.time;
        gathered.warnings.splice(..0, self.warnings.clone());
        let of_binaries = runs.iter().flat_map(|run| run.binaries.take_warnings());
        gathered.warnings.extend(of_binaries);
        let mut finished = gathered.finish(suite, &self.devices, settings);
        finished.run.coverage = collector.as_ref().map(Collector::finish);
        let options = &mut finished.run.options;
        let other_device = self.other_side.iter().map(|side| &side.device);
        options.extend(variables_of(self.devices.iter().chain(other_device)));
        options.extend(runs.iter().filter_map(DeviceRun::note_on_limited_groups));
        finished.run.interrupted = interrupt.is_raised() && finished.run.not_run > 0;
        // Only a shard may be empty, since the other shards hold the tests. A suite without jobs
        // is such a shard, or one from which the harness's own filters took everything.
        if finished.run.ending() == Ending::NothingToRun
            && finished.run.shard.is_none()
            && !suite.jobs.is_empty()
        {
            return Err(Error::no_tests(
                "no test is selected: no size of a sweep passes the filters",
            ));
        }
        Ok(finished)
    }
}

/// The variables that the drivers of these devices obey, as reports give them.
fn variables_of<'a>(devices: impl Iterator<Item = &'a Device>) -> BTreeSet<String> {
    let variables =
        devices.flat_map(|device| quirks::driver_variables(&device.facts, &device.environment));
    variables.map(|variable| variable.shown()).collect()
}
