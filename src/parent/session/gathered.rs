//! Puts what the supervisors reported into one run.
//!
//! The order of the results depends only on the tests and the devices, and a case that lacks any of
//! its results counts as not run.

use super::timings::Timings;
use crate::common::model::{Proposal, TestSource};
use crate::parent::config::Settings;
use crate::parent::config::expectations::{Extent, KnownCase};
use crate::parent::devices::Device;
use crate::parent::error::Error;
use crate::parent::suite::{self, CaseOutline, Job, Suite};
use kernlit_reports::{Run, Shard, TestId, TestResult};
use std::collections::HashSet;
use std::sync::Arc;

/// Where a case's results stand in the reports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: usize,
    pub device: usize,
    pub case: u32,
    pub variant: usize,
}

impl Place {
    pub fn of(job: &Job, case: &CaseOutline, device: usize) -> Self {
        Place {
            file: job.file_number,
            device,
            case: case.number,
            variant: job.variant,
        }
    }
}

/// All that one case gave on one device.
pub struct CaseReport {
    pub place: Place,
    pub test: Arc<TestSource>,
    pub results: Vec<TestResult>,
    pub proposals: Vec<Proposal>,
    /// False for a sweep that was stopped part way.
    pub is_whole: bool,
    /// Whether the filters take any of its results. Blessing runs others too, to compare them.
    pub is_selected: bool,
    /// How many of `results` come from the journal.
    pub resumed: usize,
}

impl CaseReport {
    pub fn new(place: Place, test: Arc<TestSource>) -> Self {
        CaseReport {
            place,
            test,
            // Most cases have one result, and a run keeps thousands of these lists.
            results: Vec::with_capacity(1),
            proposals: Vec::new(),
            is_whole: false,
            is_selected: false,
            resumed: 0,
        }
    }
}

/// A proposal for `--bless`, with the file and the case that it is for.
pub struct Proposed {
    pub test: Arc<TestSource>,
    pub case: u32,
    /// If not, it can stand in the way of a change, but cannot ask for one.
    pub is_selected: bool,
    pub proposal: Proposal,
}

/// All that came of a run.
pub struct Finished {
    pub run: Run,
    /// The cases that lack results, once for each device on which they do.
    pub not_run: Vec<TestId>,
    pub proposals: Vec<Proposed>,
    pub timings: Timings,
    /// How many results come from the journal.
    pub resumed: usize,
    /// Why the run stopped early, if that was no test's doing and no signal.
    pub error: Option<Error>,
}

/// What has been reported so far, in the order in which it came.
#[derive(Default)]
pub struct Gathered {
    pub cases: Vec<CaseReport>,
    pub timings: Timings,
    pub warnings: Vec<String>,
    pub error: Option<Error>,
}

impl Gathered {
    pub fn finish(mut self, suite: &Suite, devices: &[Device], settings: &Settings) -> Finished {
        let not_run = self.not_run(suite, devices.len());
        let mut run = Run::default();
        run.devices = devices.iter().map(|device| device.report.clone()).collect();
        run.not_run = not_run.len();
        run.not_tests = suite.not_tests;
        run.shard = settings.selection.shard.map(|it| Shard {
            index: it.index,
            count: it.count,
            tests: suite.ids.to_string(),
        });
        run.warnings = self.warnings;

        self.cases.sort_by_key(|case| case.place);
        let count = self.cases.iter().map(|case| case.results.len()).sum();
        run.results.reserve_exact(count);
        let mut proposals = Vec::new();
        let mut resumed = 0;
        for report in self.cases {
            run.results.extend(report.results);
            resumed += report.resumed;
            for proposal in report.proposals {
                proposals.push(Proposed {
                    test: report.test.clone(),
                    case: report.place.case,
                    is_selected: report.is_selected,
                    proposal,
                });
            }
        }
        review_expectations(&mut run, suite, devices, settings);
        Finished {
            run,
            not_run,
            proposals,
            timings: self.timings,
            resumed,
            error: self.error,
        }
    }

    fn not_run(&self, suite: &Suite, devices: usize) -> Vec<TestId> {
        let whole = self.cases.iter().filter(|report| report.is_whole);
        let whole: HashSet<Place> = whole.map(|report| report.place).collect();
        let mut ids = Vec::new();
        for device in 0..devices {
            for job in &suite.jobs {
                let is_missing =
                    |case: &&CaseOutline| !whole.contains(&Place::of(job, case, device));
                ids.extend(job.cases.iter().filter(is_missing).map(|it| it.id.clone()));
            }
        }
        ids
    }
}

/// Holds the baseline, the lists and the overrides against the run as a whole.
fn review_expectations(run: &mut Run, suite: &Suite, devices: &[Device], settings: &Settings) {
    let expectations = &settings.expectations;
    if expectations.has_no_entries() {
        return;
    }
    let mut cases = Vec::new();
    for case in suite.cases() {
        cases.push(KnownCase {
            id: &case.id,
            is_swept: case.is_swept(),
        });
    }
    // A shard holds whole files.
    let mut selection = settings.selection.clone();
    selection.shard = None;
    let extent = if run.not_run > 0 || !selection.is_everything() || settings.own_command.is_some()
    {
        Extent::SomeCases
    } else if suite::is_everything(settings) {
        Extent::Everything
    } else {
        Extent::WholeFiles
    };
    let judges: Vec<_> = devices
        .iter()
        .map(|it| expectations.on(&it.facts))
        .collect();
    expectations.review(run, &cases, &judges, extent);
}
