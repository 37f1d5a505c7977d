//! One thread with one worker: it takes cases, sweeps and retries them, and has them judged and recorded.

use super::gathered::{CaseReport, Place};
use super::observe::{Answer, Observation, Question, Seat};
use super::queue::{Queue, Work};
use super::{Event, Halt, repeat};
use crate::common::model::{self, Request, items};
use crate::parent::config::Settings;
use crate::parent::config::expectations::Judge;
use crate::parent::session::journal::{Earlier, Entry, Journal, Key};
use crate::parent::session::sweep_clock::SweepClock;
use crate::parent::session::{Device, StopFlag, Worker};
use crate::parent::suite::{CaseOutline, Job, Swept};
use crate::worker::execute::{CaseOptions, Outcome, SweptSize};
use kernlit_reports::{Status, TestId, TestResult};
use std::sync::mpsc::Sender;
use std::thread::Thread;
use std::time::{Duration, Instant};

const IN_FLIGHT: &str = "the run was killed, or the machine went down, while this case was in flight; it was not run again";

/// What the lanes of one device share.
pub struct Post<'a> {
    pub index: usize,
    pub device: &'a Device,
    pub queue: Queue<'a>,
    pub judge: Judge<'a>,
    pub settings: &'a Settings,
    pub journal: Option<&'a Journal>,
    pub stop: &'a StopFlag,
    pub dispatcher: &'a Thread,
}

pub struct Lane<'a> {
    post: &'a Post<'a>,
    seat: Seat<'a>,
    events: Sender<Event>,
}

/// One result to be got, or the sizes of a sweep.
#[derive(Clone, Copy)]
struct Task<'a> {
    work: &'a Work<'a>,
    case: &'a CaseOutline,
    size: Option<&'a SweptSize>,
    id: &'a TestId,
}

/// Tells the dispatcher that a lane has ended, even if that was by a panic.
impl Drop for Lane<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.post.stop.raise();
            self.end(Err(Halt::Stopped));
        }
    }
}

impl<'a> Lane<'a> {
    pub fn serve(post: &'a Post<'a>, worker: Option<Worker>, events: Sender<Event>) {
        let is_first = worker.is_some();
        let mut lane = Lane {
            post,
            seat: Seat::new(post, worker),
            events,
        };
        let ending = if is_first {
            lane.drain()
        } else {
            lane.start().and_then(|()| lane.drain())
        };
        lane.end(ending);
    }

    fn tell(&self, event: Event) {
        let is_urgent = !matches!(event, Event::Case(_));
        let _ = self.events.send(event);
        if is_urgent {
            self.post.dispatcher.unpark();
        }
    }

    fn end(&self, ending: Result<(), Halt>) {
        self.tell(Event::Ended {
            device: self.post.index,
            timings: self.seat.timings,
            ending,
        });
    }

    fn start(&mut self) -> Result<(), Halt> {
        self.seat.hire().map(|()| {
            self.tell(Event::Ready {
                device: self.post.index,
            })
        })
    }

    fn drain(&mut self) -> Result<(), Halt> {
        let post = self.post;
        let mut finish = |work: &Work| {
            std::iter::from_fn(|| work.claim()).try_for_each(|case| self.run_case(work, case))
        };
        std::iter::from_fn(|| post.queue.with_next(post.stop, &mut finish)).collect()
    }

    fn run_case(&mut self, work: &Work, case: &CaseOutline) -> Result<(), Halt> {
        let job = work.job;
        let place = Place {
            file: job.file_number,
            device: self.post.index,
            case: case.number,
            variant: job.variant,
        };
        let mut report = CaseReport {
            place,
            test: job.test.clone(),
            results: Vec::with_capacity(1),
            proposals: Vec::new(),
            is_whole: false,
            resumed: 0,
        };
        let ending = self.fill_report(
            Task {
                work,
                case,
                size: None,
                id: &case.id,
            },
            &mut report,
        );
        report.is_whole = ending.is_ok();
        if self.post.settings.fail_fast
            && report
                .results
                .iter()
                .any(|result| result.status.is_failure())
        {
            self.post.stop.raise();
        }
        self.tell(Event::Case(report));
        ending
    }

    fn fill_report(&mut self, task: Task, report: &mut CaseReport) -> Result<(), Halt> {
        let mut clock = SweepClock::default();
        for size in self.settle(task, &mut clock, report)? {
            let id = task.id.at_size(&size.name);
            if self.post.settings.case.bless || self.post.settings.selection.takes_size(&id) {
                self.settle(
                    Task {
                        size: Some(&size),
                        id: &id,
                        ..task
                    },
                    &mut clock,
                    report,
                )?;
            }
        }
        Ok(())
    }

    /// Adds the task's result to `report`, or else gives the sizes of its sweep.
    fn settle(
        &mut self,
        task: Task,
        clock: &mut SweepClock,
        report: &mut CaseReport,
    ) -> Result<Vec<SweptSize>, Halt> {
        let post = self.post;
        if post.stop.is_raised() {
            return Err(Halt::Stopped);
        }
        let key = || Key::new(task.id, &post.device.report.name);
        let record = |entry: &dyn Fn() -> Entry| {
            post.journal.map_or(Ok(()), |journal| {
                journal.append(&entry()).map_err(Halt::Journal)
            })
        };
        let start = Instant::now();
        let mut observation = match post
            .journal
            .and_then(|journal| journal.take_earlier(&key()))
        {
            Some(Earlier::Sweep(sizes)) => return Ok(sizes),
            Some(Earlier::Finished(mut result)) => {
                post.judge.judge(task.id, &mut result);
                report.results.push(*result);
                report.resumed += 1;
                return Ok(Vec::new());
            }
            Some(Earlier::InFlight) => Outcome::new(Status::Crash, IN_FLIGHT).into(),
            None => match self.foregone(task, clock) {
                Some(observation) => observation,
                None => {
                    record(&|| Entry::Started(key()))?;
                    match self
                        .observe(task, clock)
                        .or_else(|halt| record(&|| Entry::Abandoned(key())).and(Err(halt)))?
                    {
                        Answer::Observed(observation) => *observation,
                        Answer::Sizes(sizes) => {
                            return record(&|| Entry::Sweep {
                                case: key(),
                                sizes: sizes.clone(),
                            })
                            .map(|()| sizes);
                        }
                    }
                }
            },
        };
        report.proposals.append(&mut observation.outcome.proposals);
        let mut result = self.result(task, observation, start.elapsed());
        let recorded = record(&|| Entry::Result(result.clone().into()));
        // The journal holds what was observed, so that a resumed run judges by its own expectations.
        post.judge.judge(task.id, &mut result);
        report.results.push(result);
        recorded.map(|()| Vec::new())
    }

    fn timeout(&self, id: &TestId, written: Option<Duration>) -> Duration {
        self.post
            .judge
            .timeout(id)
            .or(written)
            .unwrap_or(self.post.settings.timeout)
    }

    /// The outcome, if it is known without a worker.
    fn foregone(&self, task: Task, clock: &SweepClock) -> Option<Observation> {
        let (
            Task {
                work,
                case,
                size,
                id,
            },
            facts,
        ) = (task, &self.post.device.facts);
        let Job {
            needs,
            is_spirv,
            defaults,
            broken,
            ..
        } = work.job;
        let skip = |reason: String, whole_file| Observation {
            whole_file,
            ..Outcome::new(Status::Skip, reason).into()
        };
        if let Some(reason) = self.post.judge.reason_to_skip(id) {
            return Some(skip(reason, false));
        }
        if let Some(broken) = broken {
            let outcome = Outcome {
                detail: broken.detail.clone(),
                line: broken.line,
                ..Outcome::new(Status::Error, &broken.message)
            };
            return Some(Observation {
                whole_file: true,
                ..outcome.into()
            });
        }
        if let Err(reason) = model::check_file(facts, needs, *is_spirv) {
            return Some(skip(reason.0, true));
        }
        if let Err(reason) = model::check_case(facts, needs, &case.settings, case.non_uniform) {
            let whole_file =
                model::check_case(facts, needs, defaults, None).as_ref() == Err(&reason);
            return Some(skip(reason.0, whole_file));
        }
        match size
            .and_then(|size| size.shape)
            .map(|shape| clock.check(items(shape), self.timeout(id, case.settings.timeout)))
        {
            Some(Err(reason)) => Some(skip(reason.0, false)),
            _ => work.failed_builds[usize::from(case.non_uniform.is_some())]
                .get()
                .cloned(),
        }
    }

    fn question<'t>(&self, task: Task<'t>) -> Question<'t> {
        let Task {
            work,
            case,
            size,
            id,
        } = task;
        let options = CaseOptions {
            max_local_size: self.post.judge.max_local_size(&case.id),
            ..self.post.settings.case.clone()
        };
        let request = (case.number as usize)
            .checked_sub(1)
            .map(|index| match (case.swept, size) {
                (Swept::Some | Swept::All, None) => Request::SweepSizes {
                    case: index,
                    options,
                },
                _ => Request::Run {
                    case: index,
                    size: size.cloned(),
                    options,
                },
            });
        Question {
            work,
            case,
            request,
            timeout: self.timeout(id, case.settings.timeout),
            build_timeout: self.timeout(id, work.job.defaults.timeout),
        }
    }

    /// Asks a worker, and a fresh one for each retry.
    fn observe(&mut self, task: Task, clock: &mut SweepClock) -> Result<Answer, Halt> {
        let question = self.question(task);
        let mut first = match self.seat.ask(&question)? {
            Answer::Observed(observation) => observation,
            sizes => return Ok(sizes),
        };
        let Outcome { status, times, .. } = first.outcome;
        match (task.size.and_then(|size| size.shape), status) {
            (Some(_), Status::Timeout) => clock.record_timeout(),
            (Some(shape), Status::Pass | Status::Fail) => clock.record(
                items(shape),
                times.preparing + times.on_device + times.comparing,
            ),
            _ => {}
        }
        let is_retried = status.is_failure()
            && status != Status::Error
            && !self.post.judge.foresees(task.id, status);
        for retry in (1..=self.post.settings.retries).take_while(|_| is_retried) {
            self.seat.dismiss();
            match self.seat.ask(&question)? {
                Answer::Observed(again) if again.outcome.status != Status::Pass => continue,
                Answer::Observed(_) => {}
                sizes => return Ok(sizes),
            }
            first.outcome.message = format!(
                "passed on retry {retry}, after a {status}: {}",
                first.outcome.message
            );
            (first.outcome.status, first.whole_file) = (Status::Flaky, false);
            break;
        }
        if first.whole_file {
            task.work.failed_builds[usize::from(task.case.non_uniform.is_some())]
                .get_or_init(|| (*first).clone());
        }
        Ok(Answer::Observed(first))
    }

    fn result(&self, task: Task, observation: Observation, time: Duration) -> TestResult {
        let (
            Task {
                work,
                case,
                size,
                id,
            },
            Observation {
                outcome,
                whole_file,
                build_log,
            },
        ) = (task, observation);
        let mut result = TestResult::default();
        result.id = id.to_string();
        result.file.clone_from(&work.job.test.name);
        result.case = case.number;
        result.name = format!("{}{}", case.name, id.labels());
        result.device.clone_from(&self.post.device.report.name);
        result.seconds = time.as_micros() as f64 / 1e6;
        result.line = if outcome.line == 0 {
            case.line
        } else {
            outcome.line
        };
        result.warnings = [case.warnings.clone(), outcome.warnings].concat();
        result.swept_size = size.map(|size| size.name.clone());
        (result.status, result.message, result.detail) =
            (outcome.status, outcome.message, outcome.detail);
        (result.whole_file, result.rounded_up, result.mismatches) =
            (whole_file, outcome.rounded_up, outcome.mismatches);
        let went_wrong = result.status >= Status::Flaky;
        // The log is the same for all cases of a file, so only the first and the failures carry it.
        if went_wrong
            || (std::ptr::eq(case, &work.job.cases[0])
                && size.is_none_or(|size| size.shape == Some([1; 3])))
        {
            result.build_log = build_log;
        }
        if went_wrong && work.job.broken.is_none() {
            result.repeat =
                repeat::command(self.post.settings, self.post.device, work.job, case, size);
        }
        result
    }
}
