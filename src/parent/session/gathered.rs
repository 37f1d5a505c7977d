//! Puts what the lanes reported into one run, in an order that does not depend on the lanes.

use super::Timings;
use crate::common::model::TestSource;
use crate::parent::config::Settings;
use crate::parent::config::expectations::KnownCase;
use crate::parent::error::Error;
use crate::parent::session::Device;
use crate::parent::suite::{self, Suite};
use crate::worker::execute::Proposal;
use kernlit_reports::{Run, Shard, TestResult};
use std::sync::Arc;

/// Where a case's results stand in the reports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: usize,
    pub device: usize,
    pub case: u32,
    pub variant: usize,
}

/// All that one case gave on one device.
pub struct CaseReport {
    pub place: Place,
    pub test: Arc<TestSource>,
    pub results: Vec<TestResult>,
    pub proposals: Vec<Proposal>,
    /// False for a sweep that was stopped part way.
    pub is_whole: bool,
    /// How many of `results` come from the journal.
    pub resumed: usize,
}

/// What `--bless` could write into one test file and its data files.
pub struct Proposed {
    pub test: Arc<TestSource>,
    pub case: u32,
    pub proposal: Proposal,
}

pub struct Finished {
    pub run: Run,
    pub proposals: Vec<Proposed>,
    pub timings: Timings,
    /// How many results come from the journal.
    pub resumed: usize,
    /// Why the run stopped early, if that was no test's doing and no signal.
    pub error: Option<Error>,
}

#[derive(Default)]
pub struct Gathered {
    pub cases: Vec<CaseReport>,
    pub timings: Timings,
    pub error: Option<Error>,
}

impl Gathered {
    pub fn finish(
        self,
        suite: &Suite,
        devices: &[Device],
        settings: &Settings,
        warnings: Vec<String>,
        was_signalled: bool,
    ) -> Finished {
        let Gathered {
            mut cases,
            timings,
            error,
        } = self;
        let mut run = Run::default();
        run.devices = devices.iter().map(|device| device.report.clone()).collect();
        run.not_run = suite.cases().count() * devices.len()
            - cases.iter().filter(|case| case.is_whole).count();
        run.interrupted = was_signalled && run.not_run > 0;
        run.not_tests = suite.not_tests;
        run.shard = settings.selection.shard.map(|it| Shard {
            index: it.index,
            count: it.count,
            tests: suite.ids.to_string(),
        });
        run.warnings = warnings;

        cases.sort_by_key(|case| case.place);
        let (mut proposals, resumed) = (Vec::new(), cases.iter().map(|case| case.resumed).sum());
        run.results
            .reserve_exact(cases.iter().map(|case| case.results.len()).sum());
        for CaseReport {
            place,
            test,
            results,
            proposals: of_case,
            ..
        } in cases
        {
            run.results.extend(results);
            proposals.extend(of_case.into_iter().map(|proposal| Proposed {
                test: test.clone(),
                case: place.case,
                proposal,
            }));
        }
        let cases: Vec<_> = suite
            .cases()
            .map(|case| KnownCase {
                id: &case.id,
                is_swept: case.is_swept(),
            })
            .collect();
        let unused = settings.expectations.unused(&cases, &run);
        if !unused.is_empty() && run.not_run == 0 && suite::is_everything(settings) {
            run.warnings.extend(unused);
        }
        Finished {
            run,
            proposals,
            timings,
            resumed,
            error,
        }
    }
}
