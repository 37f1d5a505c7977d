//! Gets an answer for one task from a worker, and replaces the worker when it must.
//!
//! A fault lands only on the case that caused it: one that shows in a worker which has run other
//! cases is tried again in a fresh worker, and fails the case only if it shows there too.

use super::answer::{Answer, Fact};
use super::device_run::{DeviceRun, Halt};
use super::printed;
use super::task::Task;
use super::timings::Timings;
use crate::common::model::protocol::{Reply, Request};
use crate::common::model::{DeviceKind, Finding, Health, Outcome, ProgramChoice, Warning};
use crate::common::quirks::nvidia::WarningMode;
use crate::common::quirks::oclgrind;
use crate::parent::client::{Fault, MAX_OUTSIDE_KILLS, Printed, WorkerHandle};
use crate::parent::judge::{self, Observation};
use kernlit_reports::text;
use std::convert::Infallible;
use std::time::{Duration, Instant};

/// After this many failures in a row to open the device, a supervisor gives up.
const MAX_FAILED_STARTS: u32 = 3;
/// A GPU may need a moment to recover from the fault that ended the last worker.
const PAUSE_AFTER_FAILED_START: Duration = Duration::from_millis(250);
const MAX_LOG_BYTES: usize = 16 << 10;

/// A place for one worker at a time.
pub struct WorkerSlot<'a> {
    run: &'a DeviceRun<'a>,
    worker: Option<ActiveWorker>,
    /// The fault that a used worker had with this case, until an observation takes it as a warning.
    /// It outlasts a question about the case, since the answer to that has no warnings.
    unconfirmed: Option<Finding>,
    pub timings: Timings,
}

/// A worker, and what its parent remembers of it.
pub struct ActiveWorker {
    handle: WorkerHandle,
    /// `None` until its first build.
    last_build: Option<LastBuild>,
    /// Whether the simulator in it has given up on a kernel. That uses up reports which later cases
    /// need, and leaves its checks half done.
    has_given_up: bool,
}

struct LastBuild {
    /// `None` if the build was in an earlier run, since the file may have changed.
    file_number: Option<usize>,
    /// `None` if the build failed.
    program: Option<ProgramChoice>,
    warning_mode: WarningMode,
    log: String,
    warning: Option<Warning>,
}

/// A request that got no reply, with what the worker printed before that.
struct Unanswered {
    fault: Fault,
    printed: Printed,
    is_build: bool,
}

impl<'a> WorkerSlot<'a> {
    pub fn new(run: &'a DeviceRun<'a>, worker: Option<ActiveWorker>) -> Self {
        let timings = Timings {
            workers: usize::from(worker.is_some()),
            ..Default::default()
        };
        let worker = worker.map(|worker| ActiveWorker {
            handle: worker.handle.obeying(run.stop),
            ..worker
        });
        WorkerSlot {
            run,
            worker,
            unconfirmed: None,
            timings,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.worker.is_none()
    }

    /// Starts a worker now, and not at the first task.
    pub fn fill(&mut self) -> Result<(), Halt> {
        self.worker = Some(self.start_worker()?);
        Ok(())
    }

    /// Keeps the last case's fault from the next case.
    pub fn begin_case(&mut self) {
        self.unconfirmed = None;
    }

    /// The next task gets a fresh worker.
    pub fn end_worker(&mut self) {
        self.worker = None;
    }

    /// Ends the worker when no other is to follow it. A GPU's driver takes a good part of a second
    /// to clear a killed worker away, and nothing needs to wait for that.
    pub fn dismiss_worker(&mut self) {
        if let Some(worker) = self.worker.take()
            && self.run.device.facts.kind == DeviceKind::Gpu
        {
            worker.handle.dismiss();
        }
    }

    /// Gives up the worker for use in another run.
    pub fn hand_back_worker(&mut self) -> Option<ActiveWorker> {
        let mut worker = self.worker.take()?;
        if let Some(last) = &mut worker.last_build {
            last.file_number = None;
        }
        Some(worker)
    }

    /// For a task that runs its case.
    pub fn observe(&mut self, task: Task) -> Result<Observation, Halt> {
        let Answer::Observed(observation) = self.ask::<Infallible>(task)?;
        Ok(*observation)
    }

    pub fn ask<T: Fact>(&mut self, task: Task) -> Result<Answer<T>, Halt> {
        let mode = task.active.job.warning_mode;
        self.worker.take_if(|worker| !worker.can_build_in(mode));
        let mut outside_kills = 0;
        loop {
            let mut worker = match self.worker.take() {
                Some(worker) => worker,
                None => self.start_worker()?,
            };
            let was_fresh = worker.last_build.is_none();
            let mut observation = match self.ask_once(&mut worker, task) {
                Ok(Answer::Observed(observation)) => observation,
                Ok(told) => {
                    self.keep_unless_grown(worker);
                    return Ok(told);
                }
                Err(it) if it.fault.is_from_outside() && outside_kills < MAX_OUTSIDE_KILLS => {
                    outside_kills += 1;
                    continue;
                }
                Err(unanswered) => unanswered.into_observation()?.into(),
            };
            let outcome = &mut observation.outcome;
            let health = outcome.health();
            if health == Health::Faulted && !was_fresh && !task.is_hasty() {
                self.unconfirmed = judge::leading_finding(outcome).cloned();
                continue;
            }
            let unconfirmed = self.unconfirmed.take();
            if health != Health::Faulted {
                outcome
                    .warnings
                    .extend(unconfirmed.map(Warning::NotRepeated));
            }
            if health == Health::Sound && !worker.has_given_up {
                self.keep_unless_grown(worker);
            }
            return Ok(Answer::Observed(observation));
        }
    }

    /// Drivers leak, so a worker is kept only until its memory has grown by the limit.
    fn keep_unless_grown(&mut self, worker: ActiveWorker) {
        if worker.handle.memory_growth() <= self.run.settings.worker_memory {
            self.worker = Some(worker);
        }
    }

    fn start_worker(&mut self) -> Result<ActiveWorker, Halt> {
        let start = Instant::now();
        let mut failures = 0;
        loop {
            let fault = match self.run.device.open_worker(None, self.run.stop) {
                Ok(handle) => {
                    self.timings.workers += 1;
                    self.timings.starting += start.elapsed();
                    return Ok(ActiveWorker::new(handle));
                }
                Err(Fault::Stopped) => return Err(Halt::Stopped),
                Err(fault) => fault,
            };
            failures += 1;
            if failures == MAX_FAILED_STARTS {
                return Err(Halt::NoWorker(fault.to_string()));
            }
            std::thread::sleep(PAUSE_AFTER_FAILED_START * failures);
        }
    }

    fn ask_once<T: Fact>(
        &mut self,
        worker: &mut ActiveWorker,
        task: Task,
    ) -> Result<Answer<T>, Box<Unanswered>> {
        let built = self.build(worker, task)?;
        if built.whole_file {
            return Ok(built.into());
        }
        let Some(request) = task.request() else {
            return Ok(built.into());
        };
        let reply = worker.handle.ask(&request, task.timeout());
        let printed = worker.handle.take_printed();
        match reply {
            Ok(Reply::Ran(mut outcome)) => {
                outcome.warnings.extend(built.outcome.warnings);
                self.timings.add_case(&outcome.times);
                // Workers take turns on a GPU, so their waits for it only grow with their number.
                if self.run.device.facts.kind == DeviceKind::Gpu {
                    self.run.queue.discount(outcome.times.launching);
                }
                let mut observation = Observation {
                    build_log: built.build_log,
                    ..with_excerpts(*outcome, &printed)
                };
                if oclgrind::simulates(&task.run.device.facts) {
                    worker.has_given_up = add_simulator_findings(&mut observation, &printed, task);
                }
                add_missing_line(&mut observation.outcome, &printed, task);
                Ok(observation.into())
            }
            other => {
                let fact = other.and_then(|it| T::of(it).ok_or_else(Fault::senseless_reply));
                fact.map(Answer::Told).map_err(|fault| {
                    Box::new(Unanswered {
                        fault,
                        printed,
                        is_build: false,
                    })
                })
            }
        }
    }

    /// Has the worker build the task's program, unless it holds that already.
    fn build(
        &mut self,
        worker: &mut ActiveWorker,
        task: Task,
    ) -> Result<Observation, Box<Unanswered>> {
        let (job, program) = (task.active.job, task.program());
        let last = worker.last_build.as_ref();
        let of_this_file = last.filter(|last| last.file_number == Some(job.file_number));
        if let Some(last) = of_this_file
            && last.program == Some(program)
        {
            return Ok(successful_build(last.log.clone(), last.warning.clone()));
        }

        let test = of_this_file.is_none().then(|| job.test.clone());
        let request = Request::Build {
            test,
            program,
            instrumenting: task.instrumenting(),
        };
        let start = Instant::now();
        let reply = worker.handle.ask(&request, task.build_timeout());
        self.timings.building += start.elapsed();
        let printed = worker.handle.take_printed();
        let Ok(Reply::Built(report)) = reply else {
            return Err(Box::new(Unanswered {
                fault: reply.err().unwrap_or_else(Fault::senseless_reply),
                printed,
                is_build: true,
            }));
        };
        task.active.note_built();
        let log = whole_log(&report.log, &printed);
        worker.last_build = Some(LastBuild {
            file_number: Some(job.file_number),
            program: report.finding.is_none().then_some(program),
            warning_mode: job.warning_mode,
            log: log.clone(),
            warning: report.warning.clone(),
        });
        let Some(finding) = report.finding else {
            return Ok(successful_build(log, report.warning));
        };
        // Compilers repeat their log on standard error, so that matters only if there is no log.
        let mut failed = if report.log.is_empty() {
            with_excerpts(finding.into(), &printed)
        } else {
            Observation::from(finding)
        };
        failed.whole_file = true;
        Ok(failed)
    }
}

impl ActiveWorker {
    pub fn new(handle: WorkerHandle) -> Self {
        ActiveWorker {
            handle,
            last_build: None,
            has_given_up: false,
        }
    }

    pub fn into_handle(self) -> WorkerHandle {
        self.handle
    }

    fn can_build_in(&self, mode: WarningMode) -> bool {
        let last = self.last_build.as_ref();
        last.is_none_or(|last| last.warning_mode == mode)
    }
}

impl Unanswered {
    fn into_observation(self) -> Result<Observation, Halt> {
        let Fault::Worker(failure) = self.fault else {
            return Err(Halt::Stopped);
        };
        Ok(Observation {
            whole_file: self.is_build,
            ..with_excerpts(Finding::WorkerFailed(failure).into(), &self.printed)
        })
    }
}

fn successful_build(build_log: String, warning: Option<Warning>) -> Observation {
    let mut observation = Observation {
        build_log,
        ..Default::default()
    };
    observation.outcome.warnings.extend(warning);
    observation
}

/// The build log, and whatever the compiler printed beside it.
fn whole_log(log: &str, printed: &Printed) -> String {
    let mut parts = vec![
        text::capped(log, MAX_LOG_BYTES).into_owned(),
        printed.stdout.excerpt(),
        printed.stderr.excerpt(),
    ];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn with_excerpts(outcome: Outcome, printed: &Printed) -> Observation {
    Observation {
        outcome,
        stdout: printed.stdout.excerpt(),
        stderr: printed.stderr.excerpt(),
        ..Default::default()
    }
}

/// Adds the findings that the simulator printed, and says whether it gave up on the kernel.
fn add_simulator_findings(observation: &mut Observation, printed: &Printed, task: Task) -> bool {
    let (outcome, said) = (&mut observation.outcome, printed.stderr.text());
    // It sets up a program's variables during the build, and can give up there too.
    let reason = oclgrind::reason_for_giving_up(&observation.build_log)
        .or_else(|| oclgrind::reason_for_giving_up(&said));
    let has_given_up = reason.is_some();
    if let Some(reason) = reason {
        // The kernel did not run to its end, so its outputs say nothing about it.
        outcome.findings = vec![Finding::Skipped(reason)];
        outcome.proposals.clear();
    }
    if let Some(report) = oclgrind::read_report(&said, &task.active.job.test.name) {
        // It is the likeliest cause of wrong values, and such values are not to be blessed.
        outcome.findings.insert(0, Finding::Simulator(report));
        outcome.proposals.clear();
    }
    observation.stderr.clear();
    has_given_up
}

/// Checks `expect_stdout`, unless something else is wrong already.
fn add_missing_line(outcome: &mut Outcome, printed: &Printed, task: Task) {
    let is_about_sanitizer = |it: &Finding| matches!(it, Finding::NotSanitized(_));
    if outcome.findings.iter().all(is_about_sanitizer)
        && task.run.settings.terms.goal.comparison().is_none()
    {
        let expected = &task.case.settings.expect_stdout;
        let missing = printed::missing_line(expected, &printed.stdout.text());
        outcome.findings.extend(missing);
    }
}
