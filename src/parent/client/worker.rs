//! One worker with the program that it holds, and one attempt at an order.

use super::printed::{self, with_excerpts};
use super::{Answer, Care, Device, Fact, NoReply, Order, StopFlag, Timings, WorkerHandle};
use crate::common::model::protocol::{BuildReport, Reply, Request};
use crate::common::model::{
    Finding, Instrumenting, ProgramChoice, SkipReason, TestSource, Trial, WorkerFailure,
};
use crate::common::quirks::nvidia::WarningMode;
use crate::common::quirks::oclgrind;
use crate::common::sys::WorkerProcess;
use crate::parent::judge::Observation;
use log::debug;
use std::sync::Arc;
use std::time::Instant;

/// A worker that has opened its device, and what its parent remembers of it.
pub struct Worker {
    pub(super) handle: WorkerHandle,
    /// That of its builds. It is `None` until the first.
    warning_mode: Option<WarningMode>,
    /// The test that it has parsed.
    test: Option<Arc<TestSource>>,
    /// The program of that test which it holds.
    held: Option<HeldProgram>,
    /// Whether the simulator in it has given up on a kernel. That uses up reports which later cases
    /// need, and leaves its checks half done.
    pub(super) has_given_up: bool,
}

struct HeldProgram {
    choice: ProgramChoice,
    instrumenting: Instrumenting,
    /// The build's log and its warning.
    build: Observation,
    may_print: bool,
}

impl Worker {
    /// It is `spare`, if that fits the device and still lives.
    pub fn open(
        device: &Device,
        spare: Option<WorkerHandle>,
        stop: &StopFlag,
    ) -> Result<Self, NoReply> {
        Ok(Worker {
            handle: WorkerHandle::open(device, spare, stop)?,
            warning_mode: None,
            test: None,
            held: None,
            has_given_up: false,
        })
    }

    /// One that a debugger has started with the device's variables.
    pub fn under_debugger(
        process: WorkerProcess,
        device: &Device,
        stop: &StopFlag,
    ) -> Result<Self, NoReply> {
        let mut handle = WorkerHandle::new(process, &device.environment, stop);
        handle.is_debugged = true;
        Worker::open(device, Some(handle), stop)
    }

    pub(super) fn is_fresh(&self) -> bool {
        self.warning_mode.is_none()
    }

    pub(super) fn suits(&self, order: &Order) -> bool {
        let has_same_mode = self.warning_mode == Some(order.job.warning_mode);
        self.is_fresh() || (has_same_mode && order.care != Care::FreshWorker)
    }

    /// The files of the test may change before the next order.
    pub(super) fn forget_program(&mut self) {
        (self.test, self.held) = (None, None);
    }

    pub(super) fn ask<T: Fact>(
        &mut self,
        order: &Order,
        device: &Device,
        timings: &mut Timings,
    ) -> Result<Answer<T>, NoReply> {
        if !T::NEEDS_BUILD {
            return self.ask_of_source(order).map(Answer::Told);
        }
        let built = self.build(order, timings)?;
        // A build test has the number 0, and asks nothing more.
        if built.whole_file || (order.case.number == 0 && T::NEEDS_CASE) {
            return Ok(built.into());
        }
        debug!("{}: takes {}", self.handle, order.case.id);
        if let Some(Trial { values, seed, .. }) = &order.point.trial {
            debug!(
                "{}: has the varied values {values:?} and the seed {seed}",
                self.handle
            );
        }
        let index = order.case.number.saturating_sub(1) as usize;
        let request = T::request(index, order.point.clone());
        let timeout = match order.care {
            Care::Hasty(limit) => order.timeout.min(limit),
            Care::Usual | Care::FreshWorker => order.timeout,
        };
        let reply: Reply = self.handle.ask(&request, timeout)?;
        let printed = self.handle.take_printed();
        let Reply::Ran(mut outcome) = reply else {
            let fact = T::try_from(reply).map_err(|_| NoReply::senseless_reply())?;
            return Ok(Answer::Told(fact));
        };
        outcome.warnings.extend(built.outcome.warnings);
        timings.cases += outcome.times;
        let mut observation = Observation {
            build_log: built.build_log,
            ..with_excerpts(*outcome, &printed, self.may_print())
        };
        let expected = &order.case.settings.expect_stdout;
        if self.handle.is_debugged && (!expected.is_empty() || oclgrind::simulates(&device.facts)) {
            let reason = "what it prints is not checked under a debugger";
            (observation.outcome.findings).push(SkipReason(reason.into()).into());
            return Ok(observation.into());
        }
        if oclgrind::simulates(&device.facts) {
            let file = &order.job.test.name;
            self.has_given_up = printed::add_simulator_findings(&mut observation, &printed, file);
        }
        if order.point.expected.follows_header() {
            printed::add_missing_line(&mut observation.outcome, &printed, expected);
        }
        Ok(observation.into())
    }

    fn ask_of_source<T: Fact>(&mut self, order: &Order) -> Result<T, NoReply> {
        let (job, limit) = (order.job, order.build_timeout);
        if !self.has_test_of(order) {
            self.forget_program();
            (self.handle).ask::<()>(&Request::Load(job.test.clone()), limit)?;
            self.test = Some(job.test.clone());
        }
        // The driver is asked for its macros by a build with the test's options. The usual mode
        // leaves nothing behind, so a fresh worker stays fresh.
        if job.warning_mode != WarningMode::default() {
            self.warning_mode = Some(job.warning_mode);
        }
        let fact = (self.handle).ask(&T::request(0, order.point.clone()), limit)?;
        self.handle.take_printed();
        Ok(fact)
    }

    fn may_print(&self) -> bool {
        self.held.as_ref().is_some_and(|held| held.may_print)
    }

    fn has_test_of(&self, order: &Order) -> bool {
        matches!(&self.test, Some(test) if Arc::ptr_eq(test, &order.job.test))
    }

    /// Has the worker build the order's program, unless it holds that already.
    fn build(&mut self, order: &Order, timings: &mut Timings) -> Result<Observation, NoReply> {
        let (job, choice) = (order.job, order.point.program);
        let has_test = self.has_test_of(order);
        if let Some(held) = self.held.as_ref().filter(|_| has_test)
            && held.choice == choice
            && held.instrumenting == order.instrumenting
        {
            return Ok(held.build.clone());
        }
        debug!(
            "{}: builds {}, variant {}",
            self.handle,
            job.test.name,
            job.variant + 1
        );
        let request = Request::Build {
            test: (!has_test).then(|| job.test.clone()),
            program: choice,
            instrumenting: order.instrumenting.clone(),
        };
        self.held = None;
        let start = Instant::now();
        let reply = self.handle.ask(&request, order.build_timeout);
        timings.building += start.elapsed();
        let report: Box<BuildReport> = reply?;
        let printed = self.handle.take_printed();
        if let Some(built_at) = order.built_at {
            built_at.get_or_init(Instant::now);
        }
        self.warning_mode = Some(job.warning_mode);
        self.test = Some(job.test.clone());
        if let Some(finding) = report.finding {
            // Compilers repeat their log on standard error, so that matters only if there is no log.
            let mut failed = match report.log.is_empty() {
                true => with_excerpts(finding.into(), &printed, false),
                false => Observation::from(finding),
            };
            failed.whole_file = true;
            return Ok(failed);
        }
        let mut build = Observation {
            build_log: printed::whole_log(&report.log, &printed),
            ..Default::default()
        };
        build.outcome.warnings.extend(report.warning);
        self.held = Some(HeldProgram {
            choice,
            instrumenting: order.instrumenting.clone(),
            build: build.clone(),
            may_print: report.may_print,
        });
        Ok(build)
    }

    /// What an order comes to that got no reply, with what the worker printed before that.
    pub(super) fn lost_to(&mut self, mut failure: WorkerFailure) -> Observation {
        // The user may have ended it, and only the debugger knows.
        if let WorkerFailure::Died {
            is_from_outside, ..
        } = &mut failure
        {
            *is_from_outside |= self.handle.is_debugged;
        }
        let printed = self.handle.take_printed();
        Observation {
            // It holds no program while it builds one.
            whole_file: self.held.is_none(),
            ..with_excerpts(
                Finding::WorkerFailed(failure).into(),
                &printed,
                self.may_print(),
            )
        }
    }
}
