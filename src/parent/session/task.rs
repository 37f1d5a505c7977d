//! One result that is to be got: what to ask a worker for it, and how to write it down.
//!
//! Nothing here waits for a worker.

use super::device_run::DeviceRun;
use super::journal::Key;
use super::queue::ActiveJob;
use super::sweep_clock::SweepClock;
use super::{repeat, sides};
use crate::common::model::protocol::Request;
use crate::common::model::{
    self, Finding, Instrumenting, Language, Outcome, Point, ProgramChoice, SizeOverrides,
    SkipReason, SweptSize, Trial, Warning, items,
};
use crate::common::quirks::oclgrind;
use crate::parent::config::AllowedWarning;
use crate::parent::explore::Care;
use crate::parent::judge::warnings::WordedWarning;
use crate::parent::judge::{self, Observation, Verdict};
use crate::parent::suite::{CaseOutline, Contents};
use kernlit_reports::{Status, TestId, TestResult, text};
use std::path::PathBuf;
use std::time::Duration;

/// What all cases of a job have in common, such as its build log, is given in full once. The other
/// results have this much of it.
const MAX_REPEATED_BYTES: usize = 500;

/// A *task* is one case on one device, at one size if it is swept. A swept case first has a task
/// without a size, which finds its sizes.
#[derive(Clone, Copy)]
pub struct Task<'a, 'run> {
    pub run: &'a DeviceRun<'run>,
    pub active: &'a ActiveJob<'a>,
    pub case: &'a CaseOutline,
    pub size: Option<&'a SweptSize>,
    /// The case's id, with the size if there is one.
    pub id: &'a TestId,
    pub part: Part<'a>,
}

/// What a worker is asked for. A case with trials takes many requests to get one result.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Whole,
    Survey,
    Trial(&'a Trial, Care),
    RandomInputs(&'a Trial),
}

impl Task<'_, '_> {
    pub fn journal_key(&self) -> Key {
        Key::new(self.id, &self.run.device.report.name)
    }

    /// `None` unless the run stores its results for later.
    pub fn contents(&self) -> Option<&Contents> {
        self.run.suite.contents.get(&self.active.job.file_number)
    }

    /// The work-items in a group of the swept size, unless the driver chooses.
    pub fn group_items(&self) -> Option<u128> {
        self.size?.shape.map(items)
    }

    pub fn timeout(&self) -> Duration {
        let timeout = self.timeout_given(self.case.settings.timeout);
        match self.part {
            Part::Trial(_, Care::Hasty(limit)) => timeout.min(limit),
            _ => timeout,
        }
    }

    /// Whether a crash or a hang counts without being seen in a fresh worker.
    pub fn is_hasty(&self) -> bool {
        matches!(self.part, Part::Trial(_, Care::Hasty(_)))
    }

    /// Whether it finds the sizes of a sweep, and so has no result of its own.
    pub fn is_for_sizes(&self) -> bool {
        self.case.is_swept() && self.size.is_none()
    }

    pub fn build_timeout(&self) -> Duration {
        self.timeout_given(self.active.job.defaults.timeout)
    }

    /// An override wins over the header, and the header over the run's own timeout.
    fn timeout_given(&self, written: Option<Duration>) -> Duration {
        let overridden = self.run.expectations.timeout(self.id);
        overridden
            .or(written)
            .unwrap_or(self.run.settings.terms.timeout)
    }

    pub fn program(&self) -> ProgramChoice {
        let (job, case) = (self.active.job, self.case);
        let is_later = |options: &String| {
            let facts = &self.run.device.facts;
            Language::is_later_for(facts, &job.needs, options, &case.settings, case.non_uniform)
        };
        ProgramChoice {
            variant: job.variant,
            later_language: job.options_for(case).iter().any(is_later),
            options_of_case: case.added_options.as_ref().map(|it| it.first_case),
        }
    }

    /// A build test runs nothing, so it is instrumented only to be looked at.
    pub fn instrumenting(&self) -> Option<Instrumenting> {
        let settings = self.run.settings;
        let folder = settings.keep_source.as_ref();
        let kept_source = folder.map(|folder| folder.join(self.kept_name()).into());
        let is_wanted = self.case.number > 0 || kept_source.is_some();
        (is_wanted && !settings.terms.sanitize.is_empty()).then_some(Instrumenting {
            checks: settings.terms.sanitize,
            kept_source,
        })
    }

    /// A relative path that no other program of the run has, and that is no test's.
    fn kept_name(&self) -> PathBuf {
        let (program, test) = (self.program(), &self.active.job.test.name);
        let mut name = test.trim_start_matches('/').replace("../", "_/");
        if program.variant > 0 {
            name += &format!(".variant-{}", program.variant + 1);
        }
        if let Some(case) = program.options_of_case {
            name += &format!(".case-{}", case + 1);
        }
        if program.later_language {
            name += ".later";
        }
        if self.run.index > 0 {
            name += &format!(".device-{}", self.run.index + 1);
        }
        (name + ".sanitized").into()
    }

    /// What to ask a worker that has built the program. A build test asks nothing more.
    pub fn request(&self) -> Option<Request> {
        let case = (self.case.number as usize).checked_sub(1)?;
        let (run, settings) = (self.run, self.run.settings);
        let (expected, outputs) = sides::expected_and_use(*self);
        let point = Point {
            program: self.program(),
            sizes: SizeOverrides {
                max_local: run.expectations.max_local_size(&self.case.id),
                ..settings.terms.sizes.clone()
            },
            swept: self.size.cloned(),
            trial: match self.part {
                Part::Trial(trial, _) | Part::RandomInputs(trial) => Some(trial.clone()),
                Part::Whole | Part::Survey => None,
            },
            guards: oclgrind::guards_on(&run.device.facts, settings.terms.guards),
            rounds: settings.terms.rounds,
            expected,
            outputs,
        };
        Some(match self.part {
            _ if self.is_for_sizes() => Request::SweepSizes { case, point },
            Part::Whole | Part::Trial(..) => Request::Run { case, point },
            Part::Survey => Request::Survey { case, point },
            Part::RandomInputs(_) => Request::RandomInputs { case, point },
        })
    }

    /// What the task comes to, if that is known without a worker.
    pub fn known_beforehand(&self, clock: &SweepClock) -> Option<Observation> {
        let (job, case, facts) = (self.active.job, self.case, &self.run.device.facts);
        let of_whole_file = |finding: Finding| Observation {
            whole_file: true,
            ..finding.into()
        };
        if let Some(reason) = self.run.expectations.reason_to_skip(self.id) {
            return Some(Finding::Skipped(SkipReason(reason)).into());
        }
        if let Some(broken) = &job.broken {
            return Some(of_whole_file(Finding::BrokenFile(broken.clone())));
        }
        if let Err(reason) = model::check_file(facts, &job.needs, job.is_spirv) {
            return Some(of_whole_file(reason.into()));
        }
        let check_case = |settings, non_uniform| {
            let check = |options: &String| {
                model::check_case(facts, &job.needs, options, settings, non_uniform)
            };
            job.options_for(case).iter().try_for_each(check)
        };
        if let Err(reason) = check_case(&case.settings, case.non_uniform) {
            let by_config_alone = check_case(&job.defaults, None);
            return Some(Observation {
                whole_file: by_config_alone.as_ref() == Err(&reason),
                ..Finding::Skipped(reason).into()
            });
        }
        if let Some(obstacle) = sides::obstacle(*self) {
            return Some(obstacle.into());
        }
        if let Some(items) = self.group_items()
            && let Err(reason) = clock.check(items, self.timeout())
        {
            return Some(Finding::Skipped(reason).into());
        }
        let failed_build = self.active.failed_build(self.program())?;
        Some(Observation {
            is_repeat: true,
            ..failed_build
        })
    }

    pub fn verdict(&self, observation: &Observation) -> Verdict {
        let mut verdict = judge::verdict(observation, &self.active.text);
        // The other side of a comparison only has to give its outputs, and the fresh worker did.
        if verdict.status == Status::Pass
            && !self.run.settings.terms.goal.is_saving()
            && let Some(fault) = unrepeated_fault(&observation.outcome)
        {
            let status = judge::status(&fault.clone().into());
            verdict.status = Status::Flaky;
            verdict.words = judge::words(fault, &self.active.text);
            let first = &verdict.words.message;
            verdict.words.message = format!("passed in a fresh worker, after a {status}: {first}");
        }
        verdict
    }

    /// The result as it was observed, before any baseline or list is applied.
    pub fn result(&self, observation: Observation, verdict: Verdict, time: Duration) -> TestResult {
        let (job, case) = (self.active.job, self.case);
        let mut result = TestResult::default();
        result.id = self.id.to_string();
        result.file.clone_from(&job.test.name);
        result.case = case.number;
        result.name = format!("{}{}", case.name, self.id.labels());
        result.swept_size = self.size.map(|size| size.name.clone());
        result.device.clone_from(&self.run.device.report.name);
        result.seconds = time.as_micros() as f64 / 1e6;
        result.status = verdict.status;
        result.message = verdict.words.message;
        result.detail = verdict.words.detail;
        if let Some(note) = sides::note_on_values(*self, &observation.outcome.findings) {
            // The detail of a trial ends with a test to paste, which the note must not join.
            result.detail = match verdict.trials {
                Some(_) => format!("{note}\n{}", result.detail),
                None => format!("{}\n{note}", result.detail),
            };
        }
        result.line = verdict.words.line.unwrap_or(case.line);
        let allowed = &self.run.settings.terms.allowed;
        let of_run = (observation.outcome.warnings.iter())
            .filter(|warning| !AllowedWarning::covers(allowed, &case.settings, warning.kind()))
            .map(|warning| WordedWarning::of_run(warning, &case.id, &self.active.text));
        for warning in case.warnings.iter().cloned().chain(of_run) {
            result.add_warning(warning.kind.name(), warning.text);
        }
        result.mismatches = verdict.mismatches;
        result.picture_guides = verdict.picture_guides;
        result.values_digest = verdict.values_digest;
        result.trials = verdict.trials;
        result.whole_file = observation.whole_file;
        result.rounded_up = observation.outcome.rounded_up;
        let went_wrong = result.status >= Status::Flaky;
        let excerpt = |text: &str| text::capped(text, MAX_REPEATED_BYTES).into_owned();
        if self.is_first_of_job() {
            result.build_log = observation.build_log;
        } else if went_wrong {
            result.build_log = excerpt(&observation.build_log);
        }
        if observation.is_repeat {
            result.message = excerpt(&result.message).replace('\n', " ");
            result.detail = excerpt(&result.detail);
        }
        if went_wrong {
            result.repeat = repeat::command(*self, observation.explored.as_deref());
        }
        result
    }

    fn is_first_of_job(&self) -> bool {
        self.case.number == self.active.job.cases[0].number
            && (self.size.is_none() || self.group_items() == Some(1))
    }
}

/// The crash, hang or device error that a used worker had, and a fresh one did not.
fn unrepeated_fault(outcome: &Outcome) -> Option<&Finding> {
    outcome.warnings.iter().find_map(|warning| match warning {
        Warning::NotRepeated(fault) => Some(fault),
        _ => None,
    })
}
