//! One thread that keeps one worker busy: it takes cases, sweeps, retries and records them.
//!
//! It speaks to the dispatcher only through events. The journal knows of a case before the worker
//! does, so that a case which takes the machine down is found on resuming.

use super::device_run::{DeviceRun, Halt};
use super::fingerprint;
use super::gathered::{CaseReport, Place};
use super::journal::{Earlier, Entry, Stamped, Sweep};
use super::queue::{ActiveJob, Seniority};
use super::resume::{self, Recalled};
use super::slot::{ActiveWorker, Answer, WorkerSlot};
use super::sweep_clock::SweepClock;
use super::task::Task;
use super::timings::Timings;
use crate::common::model::{Change, Finding, Goal, Outcome, Proposal, SweptSize};
use crate::parent::suite::CaseOutline;
use crate::parent::verdict::{self, Observation, Verdict};
use kernlit_reports::{Status, TestId};
use std::sync::mpsc::Sender;
use std::thread::Thread;
use std::time::Instant;

/// What a supervisor tells the dispatcher. `device` is the index of its device.
pub enum Event {
    /// A supervisor that began without a worker has one now.
    Ready {
        device: usize,
    },
    Case(CaseReport),
    /// A supervisor has no more use for its worker, which the next run may have.
    Spare {
        device: usize,
        worker: Box<ActiveWorker>,
    },
    /// A supervisor has nothing more to do, or cannot go on.
    Ended {
        device: usize,
        timings: Timings,
        halt: Option<Halt>,
    },
}

/// The way to the dispatcher.
pub struct Reporter {
    events: Sender<Event>,
    dispatcher: Thread,
}

impl Reporter {
    pub fn to_this_thread(events: Sender<Event>) -> Self {
        let dispatcher = std::thread::current();
        Reporter { events, dispatcher }
    }

    /// A case can wait for the dispatcher's next tick. Any other event wakes it.
    fn send(&self, event: Event) {
        let is_urgent = !matches!(event, Event::Case(_));
        // The dispatcher listens until every supervisor has ended.
        let _ = self.events.send(event);
        if is_urgent {
            self.dispatcher.unpark();
        }
    }
}

pub struct Supervisor<'a> {
    run: &'a DeviceRun<'a>,
    slot: WorkerSlot<'a>,
    reporter: Reporter,
}

/// What a case has come to so far.
struct CaseProgress {
    report: CaseReport,
    clock: SweepClock,
}

/// The dispatcher would wait for ever for a supervisor that ended by a panic.
impl Drop for Supervisor<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.run.stop.raise();
            self.report_end(Some(Halt::Stopped));
        }
    }
}

impl<'a> Supervisor<'a> {
    /// Runs cases until there are no more. Without `worker`, it first starts one.
    pub fn serve(run: &'a DeviceRun<'a>, worker: Option<ActiveWorker>, reporter: Reporter) {
        let slot = WorkerSlot::new(run, worker);
        let mut supervisor = Supervisor {
            run,
            slot,
            reporter,
        };
        let halt = supervisor.run_jobs().err();
        if !run.keeps_workers {
            supervisor.slot.dismiss_worker();
        } else if let Some(worker) = supervisor.slot.hand_back_worker() {
            let (device, worker) = (run.index, worker.into());
            supervisor.reporter.send(Event::Spare { device, worker });
        }
        supervisor.report_end(halt);
    }

    fn report_end(&self, halt: Option<Halt>) {
        self.reporter.send(Event::Ended {
            device: self.run.index,
            timings: self.slot.timings,
            halt,
        });
    }

    fn run_jobs(&mut self) -> Result<(), Halt> {
        let run = self.run;
        let mut seniority = Seniority::First;
        if self.slot.is_empty() {
            seniority = Seniority::Added;
            self.slot.fill()?;
            self.reporter.send(Event::Ready { device: run.index });
        }
        while let Some(job) = run.queue.next_job(seniority, run.stop) {
            let done = self.run_job(&job);
            run.queue.leave_job();
            done?;
        }
        Ok(())
    }

    fn run_job(&mut self, active: &ActiveJob) -> Result<(), Halt> {
        while let Some(case) = active.claim() {
            self.run_case(active, case)?;
        }
        Ok(())
    }

    /// Reports the case's results, even if it is stopped part way.
    fn run_case(&mut self, active: &ActiveJob, case: &CaseOutline) -> Result<(), Halt> {
        let (run, job) = (self.run, active.job);
        let place = Place::of(job, case, run.index);
        let mut progress = CaseProgress {
            report: CaseReport::new(place, job.test.clone()),
            clock: SweepClock::default(),
        };
        let task = Task {
            run,
            active,
            case,
            size: None,
            id: &case.id,
        };
        let done = self.run_at_each_size(task, &mut progress);
        let mut report = progress.report;
        report.is_whole = done.is_ok();
        if run.settings.fail_fast && report.results.iter().any(|it| it.status.is_failure()) {
            run.stop.raise();
        }
        self.reporter.send(Event::Case(report));
        done
    }

    fn run_at_each_size(&mut self, task: Task, progress: &mut CaseProgress) -> Result<(), Halt> {
        let settings = self.run.settings;
        let naming = &task.active.job.naming;
        let takes = |id: &TestId| naming.takes_size(id) && settings.selection.takes_size(id);
        progress.report.is_selected = takes(task.id);
        for size in self.run_task(task, progress)? {
            let id = task.id.at_size(&size.name);
            let is_selected = takes(&id);
            progress.report.is_selected |= is_selected;
            // All sizes share the case's expectations, so blessing needs the outputs of them all.
            if is_selected || settings.goal == Goal::Bless {
                let at_size = Task {
                    size: Some(&size),
                    id: &id,
                    ..task
                };
                self.run_task(at_size, progress)?;
            }
        }
        Ok(())
    }

    /// Adds the task's result to the report, or else returns the sizes of its sweep.
    fn run_task(
        &mut self,
        task: Task,
        progress: &mut CaseProgress,
    ) -> Result<Vec<SweptSize>, Halt> {
        let run = self.run;
        if run.stop.is_raised() {
            return Err(Halt::Stopped);
        }
        let start = Instant::now();
        let earlier = match resume::recall(task) {
            Recalled::Valid(earlier) => Some(earlier),
            Recalled::Nothing => None,
            Recalled::OutOfDate => {
                progress.report.out_of_date += 1;
                None
            }
        };
        let answer = match earlier {
            Some(Earlier::Finished(mut result)) => {
                run.judge.judge(task.id, &mut result);
                progress.report.results.push(*result);
                progress.report.resumed += 1;
                return Ok(Vec::new());
            }
            Some(Earlier::Sweep(sizes)) => Answer::Sizes(sizes),
            Some(Earlier::InFlight) => Observation::from(Finding::InFlight).into(),
            None => match task.known_beforehand(&progress.clock) {
                Some(observation) => observation.into(),
                None => self.ask_and_record(task, &mut progress.clock)?,
            },
        };
        let mut observation = match answer {
            Answer::Sizes(sizes) => return Ok(sizes),
            Answer::Observed(observation) => *observation,
        };

        let verdict = task.verdict(&observation);
        for proposal in observation.outcome.proposals.drain(..) {
            let explained = explained(proposal, &verdict);
            progress.report.proposals.extend(explained);
        }
        let mut result = task.result(observation, verdict, start.elapsed());
        // The journal holds what was observed, so that a resumed run judges by its own lists.
        let recorded = run.record(|| {
            let fingerprint = fingerprint::of_new_result(task, &result);
            Entry::Result(Stamped::new(result.clone().into(), fingerprint))
        });
        run.judge.judge(task.id, &mut result);
        progress.report.results.push(result);
        recorded?;
        Ok(Vec::new())
    }

    /// Asks a worker, and tells the journal all but the result.
    fn ask_and_record(&mut self, task: Task, clock: &mut SweepClock) -> Result<Answer, Halt> {
        let run = self.run;
        run.record(|| {
            Entry::Started(Stamped::new(task.journal_key(), fingerprint::of_task(task)))
        })?;
        let answer = self.ask_with_retries(task, clock);
        match &answer {
            Ok(Answer::Observed(_)) => {}
            Ok(Answer::Sizes(sizes)) => run.record(|| {
                let (case, sizes) = (task.journal_key(), sizes.clone());
                Entry::Sweep(Stamped::new(
                    Sweep { case, sizes },
                    fingerprint::of_task(task),
                ))
            })?,
            Err(_) => run.record(|| Entry::Abandoned(task.journal_key()))?,
        }
        answer
    }

    /// The answer is the first one, since that shows the failure. Each retry gets a fresh worker.
    fn ask_with_retries(&mut self, task: Task, clock: &mut SweepClock) -> Result<Answer, Halt> {
        let mut first = match self.slot.ask(task)? {
            Answer::Observed(observation) => observation,
            sizes => return Ok(sizes),
        };
        let status = verdict::status(&first.outcome);
        if let Some(items) = task.group_items() {
            note_time(clock, items, status, &first.outcome);
        }
        // A mistake in the test is there every time, and an expected failure needs no proof.
        let is_worth_retrying = status.is_failure()
            && status != Status::Error
            && !self.run.judge.foresees(task.id, status);
        if is_worth_retrying {
            for retry in 1..=self.run.settings.retries {
                self.slot.end_worker();
                let again = match self.slot.ask(task)? {
                    Answer::Observed(observation) => observation,
                    sizes => return Ok(sizes),
                };
                if verdict::status(&again.outcome) == Status::Pass {
                    first.passed_on_retry = Some(retry);
                    first.whole_file = false;
                    break;
                }
            }
        }
        if first.whole_file {
            task.active.note_failed_build(task.program(), &first);
        }
        Ok(Answer::Observed(first))
    }
}

/// Tells the clock how long a size took, without what the driver compiled at launch.
fn note_time(clock: &mut SweepClock, items: u128, status: Status, outcome: &Outcome) {
    let times = outcome.times;
    match status {
        Status::Timeout => clock.record_timeout(),
        Status::Pass | Status::Fail => {
            // The timeout holds for each run.
            let all_runs = times.preparing + times.on_device + times.comparing;
            clock.record(items, all_runs / times.runs.max(1))
        }
        _ => {}
    }
}

/// An output that was never read cannot be blessed, and the case's failure says why. A case that
/// was skipped has no say.
fn explained(mut proposal: Proposal, verdict: &Verdict) -> Option<Proposal> {
    if proposal.change == Change::NoOutput {
        if !matches!(verdict.status, Status::Fail | Status::Flaky) {
            return None;
        }
        proposal.change = Change::Refused(verdict.words.message.clone());
    }
    Some(proposal)
}
