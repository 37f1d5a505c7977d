//! Gets one answer from a worker, and sees that a fault lands on the case that caused it.

use super::lane::Post;
use super::printed::{add_printed, judge_oclgrind, judge_stdout};
use super::queue::Work;
use super::{Halt, Timings};
use crate::common::model::{Reply, Request};
use crate::parent::session::{Fault, MAX_OUTSIDE_KILLS, Printed, Worker};
use crate::parent::suite::{CaseOutline, Warnings};
use crate::worker::execute::{BuildChoice, Health, Outcome, SweptSize};
use kernlit_reports::{Status, text};
use std::time::{Duration, Instant};

/// After this many failures in a row to open the device, a lane gives up.
const MAX_FAILED_STARTS: u32 = 3;

#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub outcome: Outcome,
    /// Whether the file as a whole was skipped or failed, before the case could start.
    pub whole_file: bool,
    pub build_log: String,
}

impl From<Outcome> for Observation {
    fn from(outcome: Outcome) -> Self {
        Observation {
            outcome,
            ..Default::default()
        }
    }
}

pub enum Answer {
    Sizes(Vec<SweptSize>),
    Observed(Box<Observation>),
}

pub struct Question<'a> {
    pub work: &'a Work<'a>,
    pub case: &'a CaseOutline,
    /// `None` asks only for the build.
    pub request: Option<Request>,
    pub timeout: Duration,
    pub build_timeout: Duration,
}

/// The program that a worker holds.
struct Held {
    file_number: usize,
    /// `None` after a build that failed.
    choice: Option<BuildChoice>,
    log: String,
}

struct Hired {
    worker: Worker,
    held: Option<Held>,
    /// How warnings counted in all that it has built.
    warnings: Option<Warnings>,
}

/// A place for one worker at a time.
pub struct Seat<'a> {
    post: &'a Post<'a>,
    hired: Option<Hired>,
    pub timings: Timings,
}

/// A fault, with what the worker printed before it.
struct Trouble {
    fault: Fault,
    printed: Printed,
    is_in_build: bool,
}

impl<'a> Seat<'a> {
    pub fn new(post: &'a Post<'a>, worker: Option<Worker>) -> Self {
        let timings = Timings {
            workers: usize::from(worker.is_some()),
            ..Default::default()
        };
        Seat {
            post,
            hired: worker.map(|worker| Hired {
                worker: worker.obeying(post.stop),
                held: None,
                warnings: None,
            }),
            timings,
        }
    }

    pub fn dismiss(&mut self) {
        self.hired = None;
    }

    pub fn hire(&mut self) -> Result<(), Halt> {
        let (start, mut failures) = (Instant::now(), 0);
        while self.hired.is_none() {
            match Worker::open(self.post.device, None, self.post.stop) {
                Ok(worker) => {
                    self.hired = Some(Hired {
                        worker,
                        held: None,
                        warnings: None,
                    })
                }
                Err(Fault::Stopped) => return Err(Halt::Stopped),
                Err(fault) if failures + 1 == MAX_FAILED_STARTS => {
                    return Err(Halt::NoWorker(fault.to_string()));
                }
                Err(_) => {
                    failures += 1;
                    // A GPU may need a moment to recover from the fault that ended the last worker.
                    std::thread::sleep(Duration::from_millis(250) * failures);
                    continue;
                }
            }
            self.timings += Timings {
                workers: 1,
                starting: start.elapsed(),
                ..Default::default()
            };
        }
        Ok(())
    }

    pub fn ask(&mut self, question: &Question) -> Result<Answer, Halt> {
        let (mut outside_kills, mut unconfirmed) = (0, None);
        // On NVIDIA one build's `-w` or `-Werror` lasts for the whole process.
        self.hired.take_if(|hired| {
            hired
                .warnings
                .is_some_and(|it| it != question.work.job.warnings)
        });
        loop {
            self.hire()?;
            let Some(mut hired) = self.hired.take() else {
                continue;
            };
            let was_fresh = hired.held.is_none();
            let mut answer = match self.ask_once(&mut hired, question) {
                Ok(answer) => answer,
                Err(trouble) if matches!(trouble.fault, Fault::Stopped) => {
                    return Err(Halt::Stopped);
                }
                Err(trouble)
                    if trouble.fault.is_from_outside() && outside_kills < MAX_OUTSIDE_KILLS =>
                {
                    outside_kills += 1;
                    continue;
                }
                Err(trouble) => Answer::Observed(trouble.observation().into()),
            };
            let outcome = if let Answer::Observed(observation) = &mut answer {
                Some(&mut observation.outcome)
            } else {
                None
            };
            let health = outcome
                .as_ref()
                .map_or(Health::Sound, |outcome| outcome.health);
            if health == Health::Sound
                && hired.worker.memory_growth() <= self.post.settings.worker_memory
            {
                self.hired = Some(hired);
            }
            match (outcome, health) {
                (Some(outcome), Health::Faulted) if !was_fresh => {
                    unconfirmed = Some(std::mem::take(&mut outcome.message))
                }
                (Some(outcome), Health::Sound | Health::Tainted) if unconfirmed.is_some() => {
                    let warning = |fault| {
                        format!(
                            "{}: in a worker that had run other cases, {fault}; a fresh worker did not repeat that",
                            question.case.id
                        )
                    };
                    outcome.warnings.extend(unconfirmed.map(warning));
                    return Ok(answer);
                }
                _ => return Ok(answer),
            }
        }
    }

    fn ask_once(&mut self, hired: &mut Hired, question: &Question) -> Result<Answer, Box<Trouble>> {
        let built = self.build(hired, question)?;
        let Some(request) = question
            .request
            .as_ref()
            .filter(|_| built.outcome.status == Status::Pass)
        else {
            return Ok(Answer::Observed(built.into()));
        };
        let reply = hired.worker.ask(request, question.timeout);
        let printed = hired.worker.take_printed();
        match reply {
            Ok(Reply::Sizes(sizes)) => Ok(Answer::Sizes(sizes)),
            Ok(Reply::Ran(mut outcome)) => {
                self.timings.add_case(&outcome.times);
                if self.post.device.facts.is_oclgrind() {
                    judge_oclgrind(&mut outcome, &printed, &question.work.job.test.name);
                }
                judge_stdout(&mut outcome, &printed, question.case);
                add_printed(
                    &mut outcome,
                    &printed,
                    !self.post.device.facts.is_oclgrind(),
                );
                Ok(Answer::Observed(
                    Observation {
                        outcome: *outcome,
                        whole_file: false,
                        build_log: built.build_log,
                    }
                    .into(),
                ))
            }
            other => Err(Trouble {
                fault: other.err().unwrap_or_else(Fault::out_of_turn),
                printed,
                is_in_build: false,
            }
            .into()),
        }
    }

    fn build(
        &mut self,
        hired: &mut Hired,
        question: &Question,
    ) -> Result<Observation, Box<Trouble>> {
        let job = question.work.job;
        let choice = BuildChoice {
            variant: job.variant,
            non_uniform: question.case.non_uniform.is_some(),
        };
        let held = hired
            .held
            .as_ref()
            .filter(|held| held.file_number == job.file_number);
        if let Some(held) = held.filter(|held| held.choice == Some(choice)) {
            return Ok(Observation {
                build_log: held.log.clone(),
                ..Outcome::pass().into()
            });
        }
        let start = Instant::now();
        let reply = hired.worker.ask(
            &Request::Build {
                test: held.is_none().then(|| job.test.clone()),
                choice,
            },
            question.build_timeout,
        );
        self.timings.building += start.elapsed();
        let printed = hired.worker.take_printed();
        let Ok(Reply::Built(report)) = reply else {
            return Err(Trouble {
                fault: reply.err().unwrap_or_else(Fault::out_of_turn),
                printed,
                is_in_build: true,
            }
            .into());
        };
        question.work.note_built();
        hired.warnings = Some(job.warnings);
        let mut outcome = report.outcome;
        let is_built = outcome.status == Status::Pass;
        let said = [
            text::capped(&report.log, 16 << 10).into_owned(),
            printed.stdout.excerpt(),
            printed.stderr.excerpt(),
        ];
        let log = said
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n");
        if !is_built && report.log.is_empty() {
            add_printed(&mut outcome, &printed, true);
        }
        outcome.detail = text::capped(&outcome.detail, 32 << 10).into();
        hired.held = Some(Held {
            file_number: job.file_number,
            choice: is_built.then_some(choice),
            log: log.clone(),
        });
        Ok(Observation {
            outcome,
            whole_file: !is_built,
            build_log: if is_built { log } else { String::new() },
        })
    }
}

impl Trouble {
    fn observation(&self) -> Observation {
        let status = if matches!(self.fault, Fault::TimedOut { .. }) {
            Status::Timeout
        } else {
            Status::Crash
        };
        let mut outcome = Outcome {
            health: Health::Faulted,
            ..Outcome::new(status, &self.fault)
        };
        add_printed(&mut outcome, &self.printed, true);
        Observation {
            whole_file: self.is_in_build,
            ..outcome.into()
        }
    }
}
