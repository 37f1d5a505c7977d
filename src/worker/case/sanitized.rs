//! Runs a case once with its instrumented program, before its plain rounds.
//!
//! That run can fail a case, but never pass it: instrumenting may hide a compiler's bug.

use super::CaseRunner;
use super::runs::{DeviceRuns, InstrumentedRun};
use crate::common::model::protocol::Phase;
use crate::common::model::{
    CaseTimes, Finding, Health, NotSanitized, Outcome, SanitizerFault, Warning,
};
use crate::worker::launch::check::Blessing;
use crate::worker::launch::resolve::{CaseContext, CasePlan};
use crate::worker::launch::run::{Ending, Seen};
use kernlit_sanitizer::Fault;
use std::cell::RefCell;

/// One mistake can make a great many places faulty.
const MAX_PLACES: usize = 20;

/// What came of the instrumented run.
#[derive(Default)]
pub struct Sanitized {
    /// If there are any, the plain kernel must not run.
    pub findings: Vec<Finding>,
    warnings: Vec<Warning>,
    /// What holds only if the plain run has no finding.
    obstacle: Option<NotSanitized>,
    doubt: Option<Warning>,
}

impl Sanitized {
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

/// It does nothing unless the sanitizer is on.
pub fn run<'a>(
    runner: &CaseRunner<'a>,
    context: CaseContext<'a>,
    plan: &CasePlan<'a>,
    blessing: Option<&Blessing<'a>>,
    times: &mut CaseTimes,
) -> Sanitized {
    let mut sanitized = Sanitized::default();
    let mut programs = Vec::new();
    for program in &runner.programs {
        match &program.instrumented {
            Some(Ok(program)) => programs.push(program),
            Some(Err(reason)) => {
                sanitized.obstacle = Some(reason.clone());
                return sanitized;
            }
            None => return sanitized,
        }
    }
    let case = runner.case;
    let (ran, seen) = loop {
        let run = InstrumentedRun {
            programs: &programs,
            allowed: case.settings.allowed_checks,
            seen: RefCell::default(),
        };
        let ran = DeviceRuns::new(runner, context, plan, blessing, times).run_instrumented(&run);
        let seen = run.seen.into_inner();
        if !matches!(seen.ending, Some(Ending::Again)) {
            break (ran, seen);
        }
    };
    (runner.announce)(Phase::NextRound);
    let Seen {
        ending,
        gaps,
        has_accepted_fault,
    } = seen;
    sanitized.warnings = gaps
        .into_iter()
        .map(|gap| Warning::Gap(gap.into()))
        .collect();
    match (ending, ran) {
        (
            Some(Ending::Faults {
                kernel,
                launch,
                faults,
            }),
            _,
        ) => {
            let launch = (case.launches.len() > 1).then_some(launch + 1);
            sanitized.findings = findings(&kernel, launch, faults);
        }
        (_, Ok(checks)) if checks.has_failed(case) && !has_accepted_fault && blessing.is_none() => {
            sanitized.doubt = Some(Warning::InstrumentedDiffers(case.span));
        }
        (_, Ok(_)) => {}
        (_, Err(Finding::NotSanitized(reason))) => sanitized.obstacle = Some(reason),
        // The worker is in no state for the plain run.
        (_, Err(finding)) if Outcome::from(finding.clone()).health() > Health::Sound => {
            sanitized.findings.push(finding);
        }
        (_, Err(finding)) => sanitized.obstacle = Some(NotSanitized::Stopped(finding.into())),
    }
    sanitized
}

fn findings(kernel: &str, launch: Option<usize>, faults: Vec<Fault>) -> Vec<Finding> {
    let left_out = faults.len().saturating_sub(MAX_PLACES);
    let mut findings = Vec::new();
    for (number, fault) in (1..=MAX_PLACES).zip(faults) {
        findings.push(Finding::Sanitizer(Box::new(SanitizerFault {
            kernel: kernel.into(),
            launch,
            fault,
            places_left_out: if number == MAX_PLACES { left_out } else { 0 },
        })));
    }
    findings
}
