//! One thread that keeps one worker busy: it takes cases, sweeps, retries and records them.
//!
//! It speaks to the dispatcher only through events. The journal knows of a case before the worker
//! does, so that a case which takes the machine down is found on resuming.

use super::coverage::TaskCounts;
use super::device_run::DeviceRun;
use super::gathered::{CaseReport, CaseSlot, FailedPoint, PassedPoint, Proposed};
use super::journal::{CaseSizes, Earlier, Entry, PackedCounts, Stamped, StoredResult};
use super::queue::{ActiveJob, Seniority};
use super::sweep_clock::SweepClock;
use super::task::{self, Task};
use super::trials::{CaseTrials, Clients};
use super::{evidence, fingerprint, resume};
use crate::common::model::{Change, DeviceKind, Finding, Outcome, Proposal, SweptSize, Trial};
use crate::parent::client::{self, Care, NoReply, Timings, Worker};
use crate::parent::judge::{self, Observation, Verdict};
use crate::parent::suite::CaseOutline;
use kernlit_reports::{Status, TestId, TestResult};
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
    Ended(Box<End>),
}

/// A supervisor has nothing more to do, or cannot go on.
pub struct End {
    pub device: usize,
    pub timings: Timings,
    /// Why it stopped before its work was done, if it did.
    pub halt: Option<NoReply>,
    /// Its worker, if the next run is to have that.
    pub spare: Option<Worker>,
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
    clients: Clients,
    reporter: Reporter,
}

/// One case while it runs, with what it has come to so far.
struct RunningCase<'a> {
    clients: &'a mut Clients,
    report: CaseReport,
    clock: SweepClock,
    /// `None` unless the case has trials.
    trials: Option<CaseTrials<'a>>,
}

/// What a task comes to. If it is told sizes, each of them is a task of its own.
type Answer = client::Answer<Vec<SweptSize>>;

/// The dispatcher would wait for ever for a supervisor that ended by a panic.
impl Drop for Supervisor<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.run.stop.raise();
            self.report_end(Some(NoReply::Stopped));
        }
    }
}

impl<'a> Supervisor<'a> {
    /// Runs cases until there are no more. Without `worker`, it first starts one.
    pub fn serve(run: &'a DeviceRun<'a>, worker: Option<Worker>, reporter: Reporter) {
        let mut clients = Clients {
            own: run.new_client(),
            other_side: run.other_side.map(DeviceRun::new_client),
        };
        let mut seniority = Seniority::Added;
        if let Some(worker) = worker {
            clients.own.adopt(worker);
            seniority = Seniority::First;
        }
        let mut supervisor = Supervisor {
            run,
            clients,
            reporter,
        };
        let halt = supervisor.run_jobs(seniority).err();
        if !run.keeps_workers {
            supervisor.clients.own.dismiss_worker();
        }
        supervisor.report_end(halt);
    }

    fn report_end(&mut self, halt: Option<NoReply>) {
        self.reporter.send(Event::Ended(Box::new(End {
            device: self.run.index,
            timings: self.clients.own.timings,
            halt,
            spare: self.clients.own.hand_back_worker(),
        })));
    }

    fn run_jobs(&mut self, seniority: Seniority) -> Result<(), NoReply> {
        let run = self.run;
        if seniority == Seniority::Added {
            self.clients.own.start()?;
            self.reporter.send(Event::Ready { device: run.index });
        }
        while let Some(job) = run.queue.next_job(seniority, run.stop) {
            let done = self.run_job(&job);
            run.queue.leave_job();
            done?;
        }
        Ok(())
    }

    fn run_job(&mut self, active: &ActiveJob) -> Result<(), NoReply> {
        while let Some(case) = active.claim() {
            self.run_case(active, case)?;
        }
        Ok(())
    }

    /// Reports the case's results, even if it is stopped part way.
    fn run_case(&mut self, active: &ActiveJob, case: &CaseOutline) -> Result<(), NoReply> {
        let (run, job) = (self.run, active.job);
        let mut running = RunningCase {
            clients: &mut self.clients,
            report: CaseReport {
                place: CaseSlot::of(job, case, run.index),
                // Most cases have one result, and a run keeps thousands of these lists.
                results: Vec::with_capacity(1),
                ..Default::default()
            },
            clock: SweepClock::default(),
            trials: case
                .has_trials()
                .then(|| CaseTrials::new(run.explore_clock.begin_case())),
        };
        let task = Task {
            run,
            active,
            case,
            size: None,
            id: &case.id,
            care: Care::Usual,
            dump: None,
        };
        let done = (running.add_outline(task)).and_then(|()| running.run_at_each_size(task));
        let mut report = running.report;
        report.is_whole = done.is_ok();
        if run.settings.fail_fast && report.results.iter().any(|it| it.status.is_failure()) {
            run.stop.raise();
        }
        self.reporter.send(Event::Case(report));
        done
    }
}

impl RunningCase<'_> {
    fn add_outline(&mut self, task: Task) -> Result<(), NoReply> {
        match task.run.collector {
            Some(collector) => collector.add_outline(&mut self.clients.own, task),
            None => Ok(()),
        }
    }

    /// It is `None` unless the run measures coverage, and the task has passed.
    fn count(
        &mut self,
        task: Task,
        status: Status,
        passed: Vec<Option<Trial>>,
    ) -> Result<Option<TaskCounts>, NoReply> {
        let Some(collector) = task.run.collector.filter(|_| status == Status::Pass) else {
            return Ok(None);
        };
        let counted = collector.count(&mut self.clients.own, task, passed);
        if counted.is_err() {
            (task.run).record(|| Entry::Abandoned(task.journal_key()))?;
        }
        counted.map(Some)
    }

    /// `trials` has one `None` for a case without any.
    fn keep_points(&mut self, task: Task, trials: &[Option<Trial>]) {
        for trial in trials {
            let mut order = task.order();
            order.point.trial.clone_from(trial);
            self.report.passed.push(PassedPoint {
                slot: self.report.place,
                id: task.id.clone(),
                point: order.point,
                timeout: order.timeout,
            });
        }
    }

    fn keep_failed_point(&mut self, task: Task, observation: &Observation) {
        let failure = (observation.explored.as_ref()).and_then(|all| all.failure.as_ref());
        let mut order = task.order();
        order.point.trial = failure.map(|failure| failure.trial.clone());
        self.report.failed.push(FailedPoint {
            slot: self.report.place,
            id: task.id.clone(),
            point: order.point,
            timeout: order.timeout,
            build_timeout: order.build_timeout,
            outcome: (!observation.is_repeat).then(|| observation.outcome.clone()),
        });
    }

    fn run_at_each_size(&mut self, task: Task) -> Result<(), NoReply> {
        let settings = task.run.settings;
        let naming = &task.active.job.naming;
        let takes = |id: &TestId| naming.takes_size(id) && settings.terms.selection.takes_size(id);
        self.report.is_selected = takes(task.id);
        let mut sizes = self.run_task(task)?;
        let size_count = sizes.len();
        let is_selected = |size: &SweptSize| takes(&task.id.at_size(&size.name));
        self.report.is_selected |= sizes.iter().any(is_selected);
        // All sizes share the case's expectations, so blessing needs the outputs of them all.
        sizes.retain(|size| settings.terms.goal.is_blessing() || is_selected(size));
        for (done, size) in sizes.iter().enumerate() {
            if let Some(trials) = &mut self.trials {
                trials.set_sizes(size_count, sizes.len() - done);
            }
            let at_size = Task {
                size: Some(size),
                id: &task.id.at_size(&size.name),
                ..task
            };
            self.run_task(at_size)?;
        }
        for result in &mut self.report.results {
            result.partial_sweep = sizes.len() < size_count;
        }
        Ok(())
    }

    /// Adds the task's result to the report, or else returns the sizes of its sweep.
    fn run_task(&mut self, task: Task) -> Result<Vec<SweptSize>, NoReply> {
        let run = task.run;
        if run.stop.is_raised() {
            return Err(NoReply::Stopped);
        }
        let start = Instant::now();
        let mut has_run = false;
        let answer = match resume::recall(task, &mut self.report) {
            Some(Earlier::Finished(mut result, counted)) => {
                task.add_counts(counted);
                run.expectations.apply(task.id, &mut result);
                self.report.results.push(*result);
                self.report.resumed += 1;
                return Ok(Vec::new());
            }
            Some(Earlier::Sweep(sizes)) => Answer::Told(sizes),
            Some(Earlier::InFlight) => Observation::from(Finding::InFlight).into(),
            None => match task.known_beforehand(&self.clock) {
                Some(observation) => observation.into(),
                None => {
                    has_run = true;
                    self.ask_and_record(task)?
                }
            },
        };
        let mut observation = match answer {
            Answer::Told(sizes) => return Ok(sizes),
            Answer::Observed(observation) => *observation,
        };

        let verdict = task.verdict(&observation);
        for proposal in observation.outcome.proposals.drain(..) {
            if let Some(proposal) = explained(proposal, &verdict) {
                self.report.proposals.push(Proposed {
                    test: task.active.job.test.clone(),
                    place: self.report.place,
                    point: task.order().point,
                    is_selected: self.report.is_selected,
                    proposal,
                    weakness: observation.outcome.weakness.clone(),
                });
            }
        }
        if verdict.status.is_failure() {
            self.keep_failed_point(task, &observation);
        }
        let time = start.elapsed();
        // A run that is stopped meanwhile still has this result.
        let saved = has_run.then(|| self.save_evidence(task, &observation));
        let mut result = task.result(observation, verdict, time);
        if let Some(Ok(Some(note))) = saved {
            task::add_note(&mut result, &note, task.case.has_trials());
        }
        let passed = match &mut self.trials {
            Some(trials) => trials.passed.drain(..).map(Some).collect(),
            None => vec![None],
        };
        if run.keeps_points && result.status == Status::Pass {
            self.keep_points(task, &passed);
        }
        let counted = self.count(task, result.status, passed)?;
        // The journal holds what was observed, so that a resumed run judges by its own lists.
        let recorded = record_result(task, &result, counted.as_ref());
        task.add_counts(counted);
        run.expectations.apply(task.id, &mut result);
        self.report.results.push(result);
        recorded?;
        Ok(Vec::new())
    }

    /// Gives a line for the result, if it has written the task's arrays.
    fn save_evidence(&mut self, task: Task, seen: &Observation) -> Result<Option<String>, NoReply> {
        task.run.binaries.keep(&mut self.clients.own, task, seen)?;
        evidence::dump(self.clients, task, seen)
    }

    /// Asks a worker, and tells the journal all but the result.
    fn ask_and_record(&mut self, task: Task) -> Result<Answer, NoReply> {
        let run = task.run;
        run.record(|| {
            Entry::Started(Stamped::new(task.journal_key(), fingerprint::of_task(task)))
        })?;
        let answer = self.ask_with_retries(task);
        match &answer {
            Ok(Answer::Observed(_)) => {}
            Ok(Answer::Told(sizes)) => run.record(|| {
                let (case, sizes) = (task.journal_key(), sizes.clone());
                Entry::Sweep(Stamped::new(
                    CaseSizes { case, sizes },
                    fingerprint::of_task(task),
                ))
            })?,
            Err(_) => run.record(|| Entry::Abandoned(task.journal_key()))?,
        }
        answer
    }

    /// The answer is the first one, since that shows the failure. Each retry gets a fresh worker.
    fn ask_with_retries(&mut self, task: Task) -> Result<Answer, NoReply> {
        let mut first = match self.ask(task, None)? {
            Answer::Observed(observation) => observation,
            sizes => return Ok(sizes),
        };
        let status = judge::status(&first.outcome);
        if let Some(items) = task.group_items() {
            note_time(&mut self.clock, items, status, &first.outcome);
        }
        // A mistake in the test is there every time, and an expected failure needs no proof.
        let is_worth_retrying = status.is_failure()
            && status != Status::Error
            && !task.run.expectations.foresees(task.id, status);
        if is_worth_retrying {
            for retry in 1..=task.run.settings.terms.retries {
                let (care, earlier) = (Care::FreshWorker, Some(&*first));
                let again = match self.ask(Task { care, ..task }, earlier)? {
                    Answer::Observed(observation) => observation,
                    sizes => return Ok(sizes),
                };
                if judge::status(&again.outcome) == Status::Pass {
                    first.passed_on_retry = Some(retry);
                    first.whole_file = false;
                    break;
                }
            }
        }
        if first.whole_file {
            task.active
                .note_failed_build(task.order().point.program, &first);
        }
        Ok(Answer::Observed(first))
    }

    /// For a retry, `earlier` is the observation that failed.
    fn ask(&mut self, task: Task, earlier: Option<&Observation>) -> Result<Answer, NoReply> {
        let launching_before = self.clients.own.timings.cases.launching;
        let answer = match &mut self.trials {
            _ if task.is_for_sizes() => self.clients.own.ask(&task.order())?,
            Some(trials) => trials.observe(self.clients, task, earlier)?.into(),
            None => self.clients.own.run(&task.order())?.into(),
        };
        // Workers take turns on a GPU, so their waits for it only grow with their number.
        if task.run.device.facts.kind == DeviceKind::Gpu {
            let launching = self.clients.own.timings.cases.launching - launching_before;
            task.run.queue.discount(launching);
        }
        Ok(answer)
    }
}

fn record_result(
    task: Task,
    result: &TestResult,
    counted: Option<&TaskCounts>,
) -> Result<(), NoReply> {
    let mut counts = None;
    if let Some(counted) = counted.filter(|_| task.run.journal.is_some()) {
        let (packed, shape) = PackedCounts::of(counted);
        task.run.record(|| Entry::Shape(shape))?;
        counts = Some(packed);
    }
    task.run.record(|| {
        let fingerprint = fingerprint::of_new_result(task, result);
        let result = result.clone().into();
        Entry::Result(Stamped::new(StoredResult { result, counts }, fingerprint))
    })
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
