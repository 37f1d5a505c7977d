//! Runs a case once for each pass that has instrumented its programs, before its plain rounds.
//!
//! Such a run can fail a case, but never pass it: instrumenting may hide a compiler's bug.

use super::runs::DeviceRuns;
use super::{CaseRunner, source_checks};
use crate::common::model::protocol::Phase;
use crate::common::model::{
    CaseTimes, Finding, Health, NotSanitized, Outcome, PassChoice, Warning, health_after,
};
use crate::worker::launch::check::Blessing;
use crate::worker::launch::resolve::{CaseContext, CasePlan};
use kernlit_parser::{Check, Checks};
use kernlit_reports::coverage::Coverage;

/// What came of the instrumented runs.
#[derive(Default)]
pub struct InstrumentedRuns {
    /// If there are any, the plain kernel must not run.
    pub findings: Vec<Finding>,
    warnings: Vec<Warning>,
    /// What holds only if the plain run has no finding.
    obstacle: Option<NotSanitized>,
    doubt: Option<Warning>,
    coverage: Option<Coverage>,
    /// The checks that have seen all of a run, and no fault in it.
    pub cleared: Checks,
    has_faulted: bool,
}

impl InstrumentedRuns {
    /// Adds to the outcome of the plain run.
    pub fn add_to(self, outcome: &mut Outcome) {
        outcome.warnings.extend(self.warnings);
        outcome.coverage = self.coverage;
        outcome.cleared = self.cleared;
        outcome.has_instrumented_fault = self.has_faulted;
        if outcome.findings.is_empty() {
            outcome.warnings.extend(self.doubt);
            outcome
                .findings
                .extend(self.obstacle.map(Finding::NotSanitized));
        }
    }
}

/// Runs the passes in turn, up to the first that has a finding, and adds what `portable` finds.
pub fn run<'a>(
    runner: &CaseRunner<'a>,
    context: CaseContext<'a>,
    plan: &CasePlan<'a>,
    blessing: Option<&Blessing<'a>>,
    times: &mut CaseTimes,
) -> InstrumentedRuns {
    let (mut all, case) = (InstrumentedRuns::default(), runner.case);
    for (pass, (choice, _)) in runner.programs[0].instrumented.iter().enumerate() {
        if context.point.is_untrusted && all.obstacle.is_some() {
            break;
        }
        let only_counts = *choice == PassChoice::Count;
        let of_pass = runner
            .programs
            .iter()
            .map(|program| program.instrumented[pass].1.as_ref());
        let programs: Vec<_> = match of_pass.collect() {
            Ok(programs) => programs,
            Err(_) if only_counts => continue,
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
        if let (PassChoice::Sanitize(checks), Ok(_)) = (choice, &ran)
            && !sighting.has_accepted_fault
        {
            let has_gap = |check: &Check| sighting.gaps.iter().any(|it| it.reason.concerns(*check));
            all.cleared = checks.iter().filter(|check| !has_gap(check)).collect();
        }
        all.warnings.extend(sighting.warnings);
        let gaps = sighting.gaps.into_iter();
        all.warnings
            .extend(gaps.map(|gap| Warning::Gap(gap.into())));
        let must_agree = !sighting.has_accepted_fault && blessing.is_none();
        match ran {
            _ if !sighting.findings.is_empty() => all.findings = sighting.findings,
            Ok(_) if only_counts => all.coverage = sighting.coverage,
            Ok(checks) if must_agree && checks.has_failed(case) => {
                all.doubt = Some(Warning::InstrumentedDiffers(case.span));
            }
            Ok(_) => {}
            Err(Finding::NotSanitized(reason)) => all.obstacle = Some(reason),
            // The worker is in no state for the plain run.
            Err(finding) if health_after(&finding) > Health::Sound => {
                all.has_faulted = health_after(&finding) == Health::Faulted;
                all.findings.push(finding);
            }
            Err(_) if only_counts => {}
            Err(finding) => all.obstacle = Some(NotSanitized::Stopped(finding.into())),
        }
        if !all.findings.is_empty() {
            break;
        }
    }
    match source_checks::unportable_code(runner) {
        Ok(findings) => all.findings.extend(findings),
        Err(obstacle) => all.obstacle = all.obstacle.or(Some(obstacle)),
    }
    let obstacle = all.obstacle.take_if(|_| context.point.is_untrusted);
    all.findings.extend(obstacle.map(Finding::NotSanitized));
    all
}
