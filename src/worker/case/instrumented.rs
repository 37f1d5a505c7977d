//! Runs a case once for each pass that has instrumented its programs, before its plain rounds.
//!
//! Such a run can fail a case, but never pass it: instrumenting may hide a compiler's bug.

use super::CaseRunner;
use super::runs::DeviceRuns;
use crate::common::model::protocol::Phase;
use crate::common::model::{CaseTimes, Finding, Health, NotSanitized, Outcome, Warning};
use crate::worker::launch::check::Blessing;
use crate::worker::launch::resolve::{CaseContext, CasePlan};

/// What came of the instrumented runs.
#[derive(Default)]
pub struct InstrumentedRuns {
    /// If there are any, the plain kernel must not run.
    pub findings: Vec<Finding>,
    warnings: Vec<Warning>,
    /// What holds only if the plain run has no finding.
    obstacle: Option<NotSanitized>,
    doubt: Option<Warning>,
}

impl InstrumentedRuns {
    /// Adds to the outcome of the plain run.
    pub fn add_to(self, outcome: &mut Outcome) {
        outcome.warnings.extend(self.warnings);
        if outcome.findings.is_empty() {
            outcome.warnings.extend(self.doubt);
            outcome
                .findings
                .extend(self.obstacle.map(Finding::NotSanitized));
        }
    }
}

/// Runs the passes in turn, up to the first that has a finding.
pub fn run<'a>(
    runner: &CaseRunner<'a>,
    context: CaseContext<'a>,
    plan: &CasePlan<'a>,
    blessing: Option<&Blessing<'a>>,
    times: &mut CaseTimes,
) -> InstrumentedRuns {
    let (mut all, case) = (InstrumentedRuns::default(), runner.case);
    for pass in 0..runner.programs[0].instrumented.len() {
        let of_pass = runner
            .programs
            .iter()
            .map(|program| program.instrumented[pass].as_ref());
        let programs: Vec<_> = match of_pass.collect() {
            Ok(programs) => programs,
            Err(reason) => {
                all.obstacle = Some(NotSanitized::clone(reason));
                continue;
            }
        };
        let (ran, sighting) = loop {
            let runs = DeviceRuns::new(runner, context, plan, blessing, times);
            match runs.run_instrumented(&programs) {
                (Err(Finding::NotSanitized(NotSanitized::MustRepeat)), _) => {}
                done => break done,
            }
        };
        (runner.announce)(Phase::NextRound);
        let gaps = sighting.gaps.into_iter();
        all.warnings
            .extend(gaps.map(|gap| Warning::Gap(gap.into())));
        let must_agree = !sighting.has_accepted_fault && blessing.is_none();
        match ran {
            _ if !sighting.findings.is_empty() => all.findings = sighting.findings,
            Ok(checks) if must_agree && checks.has_failed(case) => {
                all.doubt = Some(Warning::InstrumentedDiffers(case.span));
            }
            Ok(_) => {}
            Err(Finding::NotSanitized(reason)) => all.obstacle = Some(reason),
            // The worker is in no state for the plain run.
            Err(finding) if Outcome::from(finding.clone()).health() > Health::Sound => {
                all.findings.push(finding);
            }
            Err(finding) => all.obstacle = Some(NotSanitized::Stopped(finding.into())),
        }
        if !all.findings.is_empty() {
            break;
        }
    }
    all
}
