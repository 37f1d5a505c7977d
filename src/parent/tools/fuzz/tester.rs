//! Runs generated programs on one worker.

use super::Fuzzing;
use crate::common::model::{
    Expected, Finding, Instrumenting, OutputUse, PassChoice, Rounds, TestSource,
};
use crate::parent::client::{Care, Client, Device, NoReply, Order};
use crate::parent::config::Terms;
use crate::parent::judge::{self, Observation, TestText, Verdict};
use crate::parent::suite::{self, Job};
use crate::parent::tools::sides::Side;
use crate::parent::tools::symptom::Symptom;
use kernlit_generator::{Frame, Place, Program, Written};
use kernlit_parser::{Check, Checks};
use kernlit_reports::Status;
use std::path::PathBuf;
use std::time::Duration;

/// What messages call a program that is in no file.
const NAME: &str = "generated.cl";

/// The kernels need microseconds, but some drivers compile at a launch. A kernel with one exercise
/// mostly does that quickly, so it is taken to hang once it has used this part of the timeout.
const PARTS_OF_TIMEOUT: u32 = 6;

/// How carefully a program is run, and how long each of its kernels may take.
#[derive(Clone, Copy)]
pub enum Manner {
    /// In one round. A crash counts at once.
    Hasty(Duration),
    /// In a fresh worker, and in all rounds, as `kernlit run` would.
    Careful(Duration),
}

/// What became of one kernel.
pub enum CaseEnd {
    Passed,
    Skipped,
    Failed(Box<Failure>),
    /// kernlit would not run it, for a reason that is not the driver's.
    Mistaken(String),
}

pub struct Failure {
    pub symptom: Symptom,
    /// `None` if the program did not build.
    pub kernel: Option<usize>,
    /// The exercises whose outputs are wrong.
    pub suspects: Vec<Place>,
    pub verdict: Verdict,
    /// Where its findings are in the text.
    offsets: Vec<usize>,
}

/// What the sanitizer says of a program.
pub enum Scrutinised {
    Clean,
    /// It could not check the program, for this reason.
    Unchecked(String),
    Faulty(String),
}

pub struct Tester {
    client: Client,
    /// No file is there, so no program finds one of the user's.
    path: PathBuf,
    pub frame: Frame,
    /// The run's, for a build or a kernel.
    pub timeout: Duration,
    /// What its worker has built last.
    built: String,
}

impl Tester {
    pub fn new(client: Client, fuzzing: &Fuzzing) -> Self {
        let terms = &fuzzing.settings.terms;
        Tester {
            client,
            path: fuzzing.scratch.join(NAME),
            frame: Frame {
                build_options: terms.build_options(),
                ..Default::default()
            },
            timeout: terms.timeout,
            built: String::new(),
        }
    }

    pub fn device(&self) -> &Device {
        &self.client.device
    }

    /// How long a small kernel may take.
    pub fn patience(&self) -> Duration {
        self.timeout / PARTS_OF_TIMEOUT
    }

    /// How long each kernel of this program may take.
    pub fn patience_with(&self, program: &Program) -> Duration {
        match program.shares_kernels() {
            true => self.timeout,
            false => self.patience(),
        }
    }

    /// Gives an end for each kernel, but none after a build that fails or a hang.
    pub fn run(&mut self, program: &Program, manner: Manner) -> Result<Vec<CaseEnd>, NoReply> {
        match program.write(&self.frame) {
            Ok(written) => self.run_written(NAME, &written, manner),
            Err(error) => Ok(vec![CaseEnd::Mistaken(error.to_string())]),
        }
    }

    /// `name` is what messages call it.
    pub fn run_written(
        &mut self,
        name: &str,
        written: &Written,
        manner: Manner,
    ) -> Result<Vec<CaseEnd>, NoReply> {
        let mut test = TestSource::of_text(name, &self.path, written.text.as_str());
        test.keeps_program = written.program == self.built;
        let mut ends = match suite::jobs_of(test, &Terms::default()) {
            Ok(jobs) => self.run_job(&jobs[0], manner)?,
            Err(broken) => return Ok(vec![CaseEnd::Mistaken(broken.message)]),
        };
        for end in &mut ends {
            if let CaseEnd::Failed(failure) = end {
                let places = failure
                    .offsets
                    .iter()
                    .filter_map(|at| written.place_at(*at));
                failure.suspects = places.collect();
                failure.suspects.sort();
                failure.suspects.dedup();
            }
        }
        // A skipped case may never reach the worker, which then holds an older program.
        if matches!(ends[0], CaseEnd::Passed | CaseEnd::Failed(_)) {
            self.built.clone_from(&written.program);
        }
        Ok(ends)
    }

    pub fn run_job(&mut self, job: &Job, manner: Manner) -> Result<Vec<CaseEnd>, NoReply> {
        self.built.clear();
        let mut ends = Vec::new();
        for kernel in 0..job.cases.len() {
            let observation = self.client.run(&self.order(job, kernel, manner))?;
            ends.push(end_of(&observation, job, kernel));
            if observation.whole_file || judge::status(&observation.outcome) == Status::Timeout {
                break;
            }
        }
        Ok(ends)
    }

    /// Why even an empty kernel does not build with the run's options, if it has any.
    pub fn objection_to_options(&mut self) -> Result<Option<String>, NoReply> {
        let test = TestSource {
            run_options: self.frame.build_options.clone(),
            ..TestSource::of_text(NAME, &self.path, "kernel void empty(global int *out) {}\n")
        };
        if test.run_options.is_empty() {
            return Ok(None);
        }
        Ok(match suite::jobs_of(test, &Terms::default()) {
            Ok(jobs) => first_failure(self.run_job(&jobs[0], Manner::Hasty(self.timeout))?)
                .map(|failure| failure.verdict.words.message),
            Err(broken) => Some(broken.message),
        })
    }

    /// A driver that miscompiles the program may miscompile its checks too, so it is clean if they
    /// find nothing with the optimiser, or nothing without it.
    pub fn scrutinise(&mut self, written: &Written) -> Result<Scrutinised, NoReply> {
        self.built.clear();
        let test = TestSource::of_text(NAME, &self.path, written.text.as_str());
        let job = match suite::jobs_of(test, &Terms::default()) {
            Ok(mut jobs) => jobs.swap_remove(0),
            Err(broken) => return Ok(Scrutinised::Unchecked(broken.message)),
        };
        let optimised = self.scrutinise_job(&job)?;
        if matches!(optimised, Scrutinised::Clean) {
            return Ok(optimised);
        }
        let job = Side::without_optimisation(self.device()).job(&job);
        Ok(match self.scrutinise_job(&job)? {
            Scrutinised::Unchecked(_) => optimised,
            decided => decided,
        })
    }

    fn scrutinise_job(&mut self, job: &Job) -> Result<Scrutinised, NoReply> {
        let checks = Checks::all().without(Check::Portable);
        for kernel in 0..job.cases.len() {
            let mut order = self.order(job, kernel, Manner::Hasty(self.patience()));
            order.instrumenting = Instrumenting {
                checks,
                ..PassChoice::Sanitize(checks).into()
            };
            (order.point.expected, order.point.outputs) =
                (Expected::Nothing, OutputUse::OnlyWatched);
            order.point.is_untrusted = true;
            let findings = self.client.run(&order)?.outcome.findings;
            let text = TestText::new(&job.test);
            let words = |finding: &Finding| match finding {
                Finding::NotSanitized(obstacle) => judge::why_not_instrumented(obstacle, &text),
                other => judge::words(other, &text).message,
            };
            let mut all = findings.iter();
            if let Some(fault) = all.find(|own| matches!(own, Finding::Sanitizer(_))) {
                return Ok(Scrutinised::Faulty(words(fault)));
            }
            if let Some(obstacle) = findings.first() {
                return Ok(Scrutinised::Unchecked(words(obstacle)));
            }
        }
        Ok(Scrutinised::Clean)
    }

    fn order<'a>(&self, job: &'a Job, kernel: usize, manner: Manner) -> Order<'a> {
        let mut order = Order::new(job, &job.cases[kernel], self.device(), &Terms::default());
        order.build_timeout = self.timeout;
        (order.timeout, order.care, order.point.rounds) = match manner {
            Manner::Hasty(limit) => (limit, Care::Hasty(limit), Rounds::ONE),
            Manner::Careful(limit) => (limit, Care::FreshWorker, Rounds::default()),
        };
        order
    }
}

impl Drop for Tester {
    fn drop(&mut self) {
        self.client.dismiss_worker();
    }
}

fn end_of(observation: &Observation, job: &Job, kernel: usize) -> CaseEnd {
    let verdict = judge::verdict(observation, &TestText::new(&job.test));
    let offset_of = |finding: &Finding| match finding {
        Finding::WrongValues(wrong) => Some(wrong.span.start as usize),
        Finding::CheckFailed(unmet) => Some(unmet.span.start as usize),
        Finding::OutOfBounds(overrun) => Some(overrun.span.start as usize),
        _ => None,
    };
    let findings = &observation.outcome.findings;
    match (verdict.status, Symptom::of(&observation.outcome)) {
        (Status::Pass, _) => CaseEnd::Passed,
        (Status::Skip, _) => CaseEnd::Skipped,
        (_, None) => CaseEnd::Mistaken(verdict.words.message),
        (_, Some(symptom)) => CaseEnd::Failed(Box::new(Failure {
            symptom,
            kernel: (!observation.whole_file).then_some(kernel),
            suspects: Vec::new(),
            offsets: findings.iter().filter_map(offset_of).collect(),
            verdict,
        })),
    }
}

/// The first of the `ends` that is a failure.
pub fn first_failure(ends: Vec<CaseEnd>) -> Option<Box<Failure>> {
    ends.into_iter().find_map(|end| match end {
        CaseEnd::Failed(failure) => Some(failure),
        _ => None,
    })
}
