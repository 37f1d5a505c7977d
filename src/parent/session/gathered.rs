//! Puts what the supervisors reported into one run.
//!
//! The order of the results depends only on the tests and the devices, and a case that lacks any of
//! its results counts as not run.

use super::fingerprint;
use crate::common::model::{Outcome, Point, Proposal, TestSource, Weakness};
use crate::parent::client::{Device, Timings, Worker};
use crate::parent::error::Error;
use crate::parent::judge::expectations::{Extent, KnownCase};
use crate::parent::settings::Settings;
use crate::parent::suite::{self, CaseOutline, Job, Suite};
use kernlit_reports::{NotRun, Run, Shard, TestId, TestResult};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

/// Where a case's results stand in the reports.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CaseSlot {
    pub file: usize,
    pub device: usize,
    pub case: u32,
    pub variant: usize,
}

impl CaseSlot {
    pub fn of(job: &Job, case: &CaseOutline, device: usize) -> Self {
        CaseSlot {
            file: job.file_number,
            device,
            case: case.number,
            variant: job.variant,
        }
    }
}

/// All that one case gave on one device.
#[derive(Default)]
pub struct CaseReport {
    pub place: CaseSlot,
    pub results: Vec<TestResult>,
    pub proposals: Vec<Proposed>,
    pub passed: Vec<PassedPoint>,
    pub failed: Vec<FailedPoint>,
    /// False for a sweep that was stopped part way.
    pub is_whole: bool,
    /// Whether the filters take any of its results. Blessing runs others too, to compare them.
    pub is_selected: bool,
    /// How many of `results` come from the journal.
    pub resumed: usize,
    /// How many of its results in the journal no longer held.
    pub out_of_date: usize,
}

/// A proposal for `--bless`, with the file and the case that it is for.
pub struct Proposed {
    pub test: Arc<TestSource>,
    pub place: CaseSlot,
    /// That of the run which made it.
    pub point: Point,
    /// If not, it can stand in the way of a change, but cannot ask for one.
    pub is_selected: bool,
    pub proposal: Proposal,
    pub weakness: Weakness,
}

/// One size or one trial at which a case has passed, or else the case's only point.
pub struct PassedPoint {
    pub slot: CaseSlot,
    /// That of its result.
    pub id: TestId,
    pub point: Point,
    pub timeout: Duration,
}

/// The point of a result that has failed. Its trial is the shrunk one.
pub struct FailedPoint {
    pub slot: CaseSlot,
    pub id: TestId,
    pub point: Point,
    pub timeout: Duration,
    pub build_timeout: Duration,
    /// `None` if it only repeats the failure of an earlier case's build.
    pub outcome: Option<Outcome>,
}

/// All that came of a run.
pub struct Finished {
    pub run: Run,
    /// It is empty unless the session keeps points.
    pub passed: Vec<PassedPoint>,
    /// No baseline or list applies to it, and it lacks the results from the journal.
    pub failed: Vec<FailedPoint>,
    pub proposals: Vec<Proposed>,
    pub timings: Timings,
    /// How many results come from the journal.
    pub resumed: usize,
    /// How many results in the journal no longer held.
    pub out_of_date: usize,
    /// Whether the run stopped because the journal could not be written.
    pub has_lost_journal: bool,
}

/// What has been reported so far, in the order in which it came.
#[derive(Default)]
pub struct Gathered {
    pub cases: Vec<CaseReport>,
    pub timings: Timings,
    pub warnings: Vec<String>,
    pub error: Option<Error>,
    /// By the device's index, a worker that is left for the next run.
    pub kept_workers: HashMap<usize, Worker>,
}

impl Gathered {
    pub fn finish(mut self, suite: &Suite, devices: &[Device], settings: &Settings) -> Finished {
        let mut run = Run::default();
        run.devices = devices.iter().map(|device| device.report.clone()).collect();
        run.not_run_cases = self.not_run(suite, devices);
        run.not_run = run.not_run_cases.len();
        run.not_tests = suite.not_tests;
        run.shard = settings.terms.selection.shard.map(|shard| Shard {
            index: shard.index,
            count: shard.count,
            tests: suite.ids.to_string(),
        });
        if run.shard.is_some() {
            run.fingerprint = Some(fingerprint::of_shards(suite, devices, settings));
        }
        run.options.clone_from(&settings.changes);
        run.warnings = self.warnings;
        let flags = settings.terms.exploring.flags();
        if !flags.is_empty() && !suite.cases().any(|case| case.has_trials()) {
            let flags = flags.join(" ");
            let warning = format!("{flags} did nothing, since no case has `vary` or `trials`");
            run.warnings.push(warning);
        }
        run.errors.extend(self.error.as_ref().map(Error::to_string));
        for text in &suite.passed_over {
            if settings.expectations.deny_warnings {
                run.errors.push(format!("{text} (--deny-warnings)"));
            } else {
                run.warnings.push(text.clone());
            }
        }

        self.cases.sort_by_key(|case| case.place);
        let count = self.cases.iter().map(|case| case.results.len()).sum();
        run.results.reserve_exact(count);
        let (mut proposals, mut passed, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut resumed, mut out_of_date) = (0, 0);
        for report in self.cases {
            run.results.extend(report.results);
            resumed += report.resumed;
            out_of_date += report.out_of_date;
            proposals.extend(report.proposals);
            passed.extend(report.passed);
            failed.extend(report.failed);
        }
        if run.not_run == 0 && !settings.terms.goal.is_blessing() {
            run.errors.extend(sizes_never_met(&run, suite));
        }
        review_expectations(&mut run, suite, devices, settings);
        Finished {
            run,
            passed,
            failed,
            proposals,
            timings: self.timings,
            resumed,
            out_of_date,
            has_lost_journal: self.error.is_some(),
        }
    }

    fn not_run(&self, suite: &Suite, devices: &[Device]) -> Vec<NotRun> {
        let whole = self.cases.iter().filter(|report| report.is_whole);
        let whole: HashSet<CaseSlot> = whole.map(|report| report.place).collect();
        let mut missing = Vec::new();
        for (index, device) in devices.iter().enumerate() {
            for (job, case) in suite.cases_with_jobs() {
                if !whole.contains(&CaseSlot::of(job, case, index)) {
                    missing.push(NotRun {
                        id: case.id.to_string(),
                        file: job.test.name.clone(),
                        name: format!("{}{}", case.name, case.id.labels()),
                        device: device.report.name.clone(),
                    });
                }
            }
        }
        missing
    }
}

/// An error for each given id with a size that its sweep turned out not to have. A sweep that was
/// skipped or failed as a whole has one result, which stands for all sizes.
fn sizes_never_met(run: &Run, suite: &Suite) -> Vec<String> {
    let mut errors = Vec::new();
    for job in &suite.jobs {
        for named in &job.naming.ids {
            let mut swept = job.cases.iter().filter(|case| case.is_swept());
            let Some(case) = swept.find(|case| named.is_a_size_of(&case.id)) else {
                continue;
            };
            let either = [named.within(&job.test.name), case.id.to_string()];
            if !run.results.iter().any(|result| either.contains(&result.id)) {
                errors.push(format!(
                    "the sweep has no size with the id `{}`",
                    named.given
                ));
            }
        }
    }
    errors
}

/// Holds the baseline, the lists and the overrides against the run as a whole.
fn review_expectations(run: &mut Run, suite: &Suite, devices: &[Device], settings: &Settings) {
    let expectations = &settings.expectations;
    if expectations.has_no_entries() {
        return;
    }
    let cases = Vec::from_iter(suite.cases().map(|case| KnownCase {
        id: &case.id,
        is_swept: case.is_swept(),
    }));
    // A shard holds whole files.
    let mut selection = settings.terms.selection.clone();
    selection.shard = None;
    let extent = if run.not_run > 0 || !selection.is_everything() || settings.own_command.is_some()
    {
        Extent::SomeCases
    } else if !suite.is_narrowed && run.shard.is_none() && suite::has_all_files(settings) {
        Extent::Everything
    } else {
        Extent::WholeFiles
    };
    let on_devices = Vec::from_iter(devices.iter().map(|device| expectations.on(&device.facts)));
    expectations.review(run, &cases, &on_devices, extent);
}
