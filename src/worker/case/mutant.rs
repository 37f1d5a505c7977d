//! Runs a case with a program that has mutants, in place of the plain one.
//!
//! It has the case's own rounds and checks, so that it fails only if the user's run would.

use super::CaseRunner;
use super::rounds::{self, Runs};
use super::runs::DeviceRuns;
use crate::common::model::{CaseTimes, Finding, NotSanitized, Outcome, StrayRead};
use crate::worker::launch::check::{self, RunChecks};
use crate::worker::launch::fills::{Fills, Region};
use crate::worker::launch::resolve::{CaseContext, CasePlan};
use crate::worker::program::{InstrumentedProgram, ReadyProgram};

/// Ends a case at its first failure, since nobody will read why a mutant fails.
struct UntilFailure<'r, 'a>(DeviceRuns<'r, 'a>);

impl Runs for UntilFailure<'_, '_> {
    fn run(&mut self, fills: &Fills) -> Result<RunChecks, Finding> {
        let (checks, case) = (self.0.run(fills)?, self.0.runner.case);
        if !checks.has_failed(case) {
            return Ok(checks);
        }
        let mut findings = check::conclude(case, checks).findings.into_iter();
        Err(findings.next().unwrap_or(Finding::NotLaunched))
    }

    fn regions(&self) -> Vec<(Region, StrayRead)> {
        self.0.regions()
    }
}

pub fn run<'a>(
    runner: &CaseRunner<'a>,
    context: CaseContext<'a>,
    plan: &CasePlan<'a>,
    times: &mut CaseTimes,
) -> Result<Outcome, Finding> {
    let programs = runner.programs.iter().map(|own| with_mutants(own));
    let programs: Vec<_> = programs.collect::<Result<_, _>>()?;
    loop {
        let runs = DeviceRuns::new(runner, context, plan, None, times);
        let mut runs = UntilFailure(runs.instrumented_by(&programs));
        let ran = rounds::check(&mut runs, runner.case, context.point.rounds.count());
        let broken_flags = runs.0.take_broken_flags();
        let sighting = runs.0.into_sighting();
        let mut outcome = match ran {
            Err(Finding::NotSanitized(NotSanitized::MustRepeat)) => continue,
            Err(_) if !sighting.findings.is_empty() => Outcome {
                findings: sighting.findings,
                ..Default::default()
            },
            Err(finding) => finding.into(),
            Ok(outcome) => outcome,
        };
        outcome.findings.extend(broken_flags);
        for finding in &mut outcome.findings {
            // No write has gone beyond the guards, so the worker is sound.
            if let Finding::OutOfBounds(overrun) = finding {
                overrun.damage.is_far = false;
            }
        }
        outcome.reach = sighting.reach;
        return Ok(outcome);
    }
}

fn with_mutants(program: &ReadyProgram) -> Result<&InstrumentedProgram, Finding> {
    let (_, built) = program.instrumented.first().ok_or(Finding::NotLaunched)?;
    let refused = |reason: &NotSanitized| Finding::NotSanitized(reason.clone());
    built.as_ref().map_err(refused)
}
