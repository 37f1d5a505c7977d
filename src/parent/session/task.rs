//! One result that is to be got: what to ask a worker for it, and how to write it down.
//!
//! Nothing here waits for a worker.

use super::coverage::TaskCounts;
use super::device_run::DeviceRun;
use super::journal::Key;
use super::queue::ActiveJob;
use super::sweep_clock::SweepClock;
use super::{repeat, sides};
use crate::common::model::{
    Finding, Outcome, ProgramChoice, SkipReason, SweptSize, Warning, items,
};
use crate::parent::client::{Care, Order};
use crate::parent::config::AllowedWarning;
use crate::parent::judge::warnings::WordedWarning;
use crate::parent::judge::{self, Observation, Verdict};
use crate::parent::suite::{CaseOutline, FileDigest};
use kernlit_reports::{Status, TestId, TestResult, text};
use std::path::Path;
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
    /// A retry has [`Care::FreshWorker`].
    pub care: Care,
    /// The folder for its arrays, if it runs again for those.
    pub dump: Option<&'a Path>,
}

impl<'a> Task<'a, '_> {
    pub fn journal_key(&self) -> Key {
        Key::new(self.id, &self.run.device.report.name)
    }

    pub fn add_counts(&self, counted: Option<TaskCounts>) {
        if let Some((collector, counted)) = self.run.collector.zip(counted) {
            collector.add(*self, counted);
        }
    }

    /// `None` unless the run stores its results for later.
    pub fn contents(&self) -> Option<&FileDigest> {
        self.run.suite.contents.get(&self.active.job.file_number)
    }

    /// The work-items in a group of the swept size, unless the driver chooses.
    pub fn group_items(&self) -> Option<u128> {
        self.size?.shape.map(items)
    }

    /// Whether it finds the sizes of a sweep, and so has no result of its own.
    pub fn is_for_sizes(&self) -> bool {
        self.case.is_swept() && self.size.is_none()
    }

    /// What a client is to run. A case with trials gives it many times, each with one trial.
    pub fn order(&self) -> Order<'a> {
        let (run, settings) = (self.run, self.run.settings);
        let mut order = Order::new(self.active.job, self.case, run.device, &settings.terms);
        order.point.sizes.max_local = run.expectations.max_local_size(&self.case.id);
        order.point.swept = self.size.cloned();
        (order.point.expected, order.point.outputs) = sides::expected_and_use(*self);
        order.point.dump = self.dump.map(Into::into);
        // An override wins over the header.
        if let Some(timeout) = run.expectations.timeout(self.id) {
            (order.timeout, order.build_timeout) = (timeout, timeout);
        }
        if let Some(folder) = &settings.keep_source {
            // Even a build test is instrumented, to be looked at.
            order.instrumenting.passes = settings.terms.passes();
            let kept = folder.join(self.kept_name(order.point.program));
            order.instrumenting.kept_source = Some(kept.into());
        }
        (order.care, order.built_at) = (self.care, Some(&self.active.built_at));
        order
    }

    /// A relative path that no other program of the run has. Each pass adds its own ending.
    pub fn kept_name(&self, program: ProgramChoice) -> String {
        let test = &self.active.job.test.name;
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
        name
    }

    /// What the task comes to, if that is known without a worker.
    pub fn known_beforehand(&self, clock: &SweepClock) -> Option<Observation> {
        if let Some(reason) = self.run.expectations.reason_to_skip(self.id) {
            return Some(Finding::Skipped(SkipReason(reason)).into());
        }
        let order = self.order();
        if let Some(obstacle) = order.obstacle(&self.run.device.facts) {
            return Some(obstacle);
        }
        if let Some(obstacle) = sides::obstacle(*self) {
            return Some(obstacle.into());
        }
        if let Some(items) = self.group_items()
            && let Err(reason) = clock.check(items, order.timeout)
        {
            return Some(Finding::Skipped(reason).into());
        }
        let failed_build = self.active.failed_build(order.point.program)?;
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
            add_note(&mut result, &note, verdict.trials.is_some());
        }
        result.line = verdict.words.line.unwrap_or(case.line);
        let allowed = &self.run.settings.terms.allowed;
        let shown = (observation.outcome.warnings.iter())
            .filter(|warning| !AllowedWarning::covers(allowed, &case.settings, warning.kind()));
        result.sanitizer_findings = verdict.sanitizer_findings;
        (result.sanitizer_findings).extend(shown.clone().filter_map(judge::warning_as_data));
        let of_run =
            shown.map(|warning| WordedWarning::of_run(warning, &case.id, &self.active.text));
        for warning in case.warnings.iter().cloned().chain(of_run) {
            result.add_warning(warning.kind.name(), warning.text);
        }
        result.mismatches = verdict.mismatches;
        result.picture_guides = verdict.picture_guides;
        result.values_digest = verdict.values_digest;
        result.trials = verdict.trials;
        result.whole_file = observation.whole_file;
        result.rounded_up = observation.outcome.rounded_up;
        result.largest_error = observation.outcome.largest_error;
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

/// If the result `has_trials`, its detail ends with a test to paste, which the note must not join.
pub fn add_note(result: &mut TestResult, note: &str, has_trials: bool) {
    result.detail = match has_trials {
        _ if result.detail.is_empty() => note.into(),
        true => format!("{note}\n{}", result.detail),
        false => format!("{}\n{note}", result.detail),
    };
}

/// The crash, hang or device error that a used worker had, and a fresh one did not.
fn unrepeated_fault(outcome: &Outcome) -> Option<&Finding> {
    outcome.warnings.iter().find_map(|warning| match warning {
        Warning::NotRepeated(fault) => Some(fault),
        _ => None,
    })
}
