//! Runs a case on a worker. Every command and every tool does that through a [`Client`].
//!
//! A fault lands only on the case that caused it: one that shows in a worker which has run other
//! cases is tried again in a fresh worker, and fails the case only if it shows there too.

mod alone;
mod answer;
mod capture;
mod crash_site;
mod device;
mod handle;
mod order;
mod plain_run;
mod printed;
mod probing;
mod stop;
mod timings;
mod worker;

pub use alone::transcribe_alone;
pub use answer::{Answer, Fact};
pub use device::Device;
pub use handle::{NoReply, WorkerHandle};
pub use order::{Care, Order};
pub use stop::{STOP_CHECK, StopFlag};
pub use timings::Timings;
pub use worker::Worker;

use crate::common::model::{Broken, DeviceKind, Finding, Health, Warning};
use crate::parent::judge::{self, Observation};
use handle::MAX_OUTSIDE_KILLS;
use kernlit_reports::TestId;
use log::debug;
use plain_run::CrashedBuild;
use std::convert::Infallible;
use std::time::{Duration, Instant};

/// After this many failures in a row to open the device, a client gives up.
const MAX_FAILED_STARTS: u32 = 3;
/// A GPU may need a moment to recover from the fault that ended the last worker.
const PAUSE_AFTER_FAILED_START: Duration = Duration::from_millis(250);

/// A *client* keeps one worker on one device, and replaces it when it must.
pub struct Client {
    pub device: Device,
    stop: StopFlag,
    /// Drivers leak, so a worker is kept only until its memory has grown by this many bytes.
    max_growth: u64,
    worker: Option<Worker>,
    /// The fault that a used worker had with a case, until an observation takes it as a warning.
    /// It outlasts a question about the case, since the answer to that has no warnings.
    unconfirmed: Option<Unconfirmed>,
    /// The last instrumented program whose build cost a worker. Its other cases need not try it.
    crashed_build: Option<CrashedBuild>,
    pub timings: Timings,
}

struct Unconfirmed {
    case: TestId,
    fault: Finding,
}

impl Client {
    /// Its worker starts with the first order.
    pub fn new(device: &Device, max_growth: u64, stop: &StopFlag) -> Self {
        Client {
            device: device.clone(),
            stop: stop.clone(),
            max_growth,
            worker: None,
            unconfirmed: None,
            crashed_build: None,
            timings: Timings::default(),
        }
    }

    /// Gives it a worker that has opened its device, and that may have served another client.
    pub fn adopt(&mut self, mut worker: Worker) {
        worker.handle.obey(&self.stop);
        self.timings.workers += 1;
        self.worker = Some(worker);
    }

    /// Gives up the worker for use in another run.
    pub fn hand_back_worker(&mut self) -> Option<Worker> {
        let mut worker = self.worker.take()?;
        worker.forget_program();
        Some(worker)
    }

    /// Starts a worker now, and not at the first order.
    pub fn start(&mut self) -> Result<(), NoReply> {
        self.worker = Some(self.start_worker()?);
        Ok(())
    }

    /// Ends the worker when no other is to follow it. A GPU's driver takes a good part of a second
    /// to clear a killed worker away, and nothing needs to wait for that.
    pub fn dismiss_worker(&mut self) {
        if let Some(worker) = self.worker.take()
            && self.device.facts.kind == DeviceKind::Gpu
        {
            worker.handle.dismiss();
        }
    }

    /// Builds the order's program, unless the worker holds it, and runs the case. A crash or a hang
    /// is a finding. The error means that the run was stopped, or that no worker can start.
    pub fn run(&mut self, order: &Order) -> Result<Observation, NoReply> {
        let (case, point) = (order.case, &order.point);
        // One size or one trial must not stand for them all by mistake.
        if (case.is_swept() && point.swept.is_none())
            || (case.has_trials() && point.trial.is_none())
        {
            let mistake = Broken::new("this command has chosen no size or no trial for the case");
            return Ok(Finding::BrokenFile(mistake).into());
        }
        let Answer::Observed(mut observation) = self.ask::<Infallible>(order)?;
        self.probe(order, &mut observation.outcome)?;
        Ok(*observation)
    }

    /// Like [`Self::run`], but it asks a question about the case in place of running it.
    pub fn ask<T: Fact>(&mut self, order: &Order) -> Result<Answer<T>, NoReply> {
        if let Some(obstacle) = order
            .obstacle(&self.device.facts)
            .filter(|_| T::NEEDS_BUILD)
        {
            return Ok(obstacle.into());
        }
        let mut answer = self.ask_despite_sanitizer(order)?;
        if let Answer::Observed(observation) = &mut answer {
            observation.checks = order.instrumenting.checks;
        }
        Ok(answer)
    }

    /// A fault counts only once a fresh worker has shown it, unless the order is hasty.
    fn ask_until_sure<T: Fact>(&mut self, order: &Order) -> Result<Answer<T>, NoReply> {
        self.worker.take_if(|worker| !worker.suits(order));
        let mut outside_kills = 0;
        loop {
            let mut worker = match self.worker.take() {
                Some(worker) => worker,
                None => self.start_worker()?,
            };
            // What the user has watched in a debugger is not tried again unseen.
            let was_fresh = worker.is_fresh() || worker.handle.is_debugged;
            let mut observation = match worker.ask(order, &self.device, &mut self.timings) {
                Ok(Answer::Observed(observation)) => observation,
                Ok(told) => {
                    self.keep_unless_grown(worker);
                    return Ok(told);
                }
                Err(lost) if lost.is_from_outside() && outside_kills < MAX_OUTSIDE_KILLS => {
                    outside_kills += 1;
                    continue;
                }
                Err(NoReply::Worker(failure)) => worker.lost_to(failure).into(),
                Err(stopped) => return Err(stopped),
            };
            let outcome = &mut observation.outcome;
            let health = outcome.health();
            if health == Health::Faulted && !was_fresh && !matches!(order.care, Care::Hasty(_)) {
                debug!(
                    "{}: had run other cases, so a fresh worker tries this one",
                    worker.handle
                );
                self.unconfirmed = judge::leading_finding(outcome).map(|fault| Unconfirmed {
                    case: order.case.id.clone(),
                    fault: fault.clone(),
                });
                continue;
            }
            if let Some(Unconfirmed { case, fault }) = self.unconfirmed.take()
                && case == order.case.id
                && health != Health::Faulted
            {
                outcome.warnings.push(Warning::NotRepeated(fault));
            }
            if health == Health::Sound && !worker.has_given_up {
                self.keep_unless_grown(worker);
            } else {
                debug!("{}: cannot be trusted after this case", worker.handle);
            }
            return Ok(Answer::Observed(observation));
        }
    }

    fn keep_unless_grown(&mut self, worker: Worker) {
        match worker.handle.memory_growth() {
            growth if growth <= self.max_growth => self.worker = Some(worker),
            growth => debug!("{}: has grown by {} MiB", worker.handle, growth >> 20),
        }
    }

    fn start_worker(&mut self) -> Result<Worker, NoReply> {
        let start = Instant::now();
        let mut failures = 0;
        loop {
            match Worker::open(&self.device, None, &self.stop) {
                Ok(worker) => {
                    self.timings.workers += 1;
                    self.timings.starting += start.elapsed();
                    return Ok(worker);
                }
                Err(NoReply::Worker(_)) if failures + 1 < MAX_FAILED_STARTS => failures += 1,
                Err(last) => return Err(last),
            }
            std::thread::sleep(PAUSE_AFTER_FAILED_START * failures);
        }
    }
}
