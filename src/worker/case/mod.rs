//! Runs one case: its launches in turn, once for each round.
//!
//! This is the only code that takes a launch through all three steps, and the only code that chooses
//! fills.

mod cause;
mod counting;
mod given;
mod inspecting;
mod instrumented;
mod lone_items;
mod loops;
mod mutant;
mod named;
mod probing;
mod reference;
mod regions;
mod rounds;
mod runs;
mod saving;
mod snapshot;
mod source_checks;
#[cfg(test)]
mod tests;
mod write_only;

pub use write_only::suspects as write_only_suspects;

use super::launch::check::{self, Blessing};
use super::launch::resolve::{self, CaseContext, CasePlan, ProgramFacts};
use super::launch::run::OpenDevice;
use super::program::{LoadedTest, ReadyProgram};
use crate::common::model::protocol::Phase;
use crate::common::model::{
    CaseTimes, Change, Emptiness, Expected, Finding, Outcome, OutputUse, Point, RandomInput,
    SkipReason, Space, SweptSize, Warning,
};
use crate::common::quirks::intel;
use kernlit_parser::{Case, Check};
use rounds::Runs;
use runs::DeviceRuns;
use std::time::Instant;

const VARIED: &str = "its case has `vary` or `trials`, so the outputs may differ from one trial \
    to the next; expect a formula or a reference, or bless a case without those keys";

/// One case at one point.
pub struct CaseRunner<'a> {
    pub test: &'a LoadedTest,
    pub device: &'a OpenDevice,
    /// The program of each launch.
    pub programs: Vec<&'a ReadyProgram>,
    pub case: &'a Case,
    pub point: &'a Point,
    pub announce: &'a dyn Fn(Phase),
}

impl<'a> CaseRunner<'a> {
    pub fn program_facts(&self) -> Vec<&'a dyn ProgramFacts> {
        self.programs.iter().map(|it| &it.built as _).collect()
    }

    pub fn context<'c>(&'c self, programs: &'c [&dyn ProgramFacts]) -> CaseContext<'c> {
        CaseContext {
            case: self.case,
            point: self.point,
            device: &self.device.facts,
            programs,
            folder: self.test.source.folder(),
        }
    }

    fn is_proposing(&self) -> bool {
        self.point.outputs == OutputUse::Proposed
    }

    /// The local sizes of the case's sweep.
    pub fn sweep_sizes(&self) -> Result<Vec<SweptSize>, Finding> {
        resolve::sweep_sizes(self.context(&self.program_facts()))
    }

    /// What the case's trials can be chosen from.
    pub fn survey(&self) -> Result<Space, Finding> {
        resolve::survey(self.context(&self.program_facts()))
    }

    pub fn random_inputs(&self) -> Result<Vec<RandomInput>, Finding> {
        Ok(CasePlan::new(self.context(&self.program_facts()))?.random_inputs())
    }

    pub fn run(&self) -> Outcome {
        if self.is_proposing() && self.case.exploration.has_trials() {
            return self.run_without_blessing();
        }
        let start = Instant::now();
        let mut times = CaseTimes::default();
        let ran = self.run_rounds(&mut times);
        let mut outcome = ran.unwrap_or_else(|finding| self.stopped_by(vec![finding]));
        for finding in &mut outcome.findings {
            if let Finding::Pending(output) = finding {
                output.is_of_one_trial = self.case.exploration.has_trials();
            }
        }
        for warning in self
            .programs
            .iter()
            .flat_map(|program| &program.built.undefined)
        {
            // Several launches may have one program, or programs from one source.
            if !outcome.warnings.iter().any(|known| known.is_like(warning)) {
                outcome.warnings.push(warning.clone());
            }
        }
        let measured = times.launching + times.comparing;
        times.preparing = start.elapsed().saturating_sub(measured);
        outcome.times = times;
        outcome
    }

    /// One trial's outputs are not the next one's, so none of them may become the expectation.
    fn run_without_blessing(&self) -> Outcome {
        let point = &Point {
            expected: Expected::Header,
            outputs: OutputUse::Checked,
            ..self.point.clone()
        };
        let programs = self.programs.clone();
        let mut outcome = CaseRunner {
            point,
            programs,
            ..*self
        }
        .run();
        let change = match outcome.findings.first() {
            None => Change::None,
            Some(Finding::Skipped(_) | Finding::Refused(_)) => Change::NoOutput,
            Some(_) => Change::Refused(VARIED.into()),
        };
        outcome.proposals = check::proposals_for(self.case, change);
        outcome
    }

    /// The error is a finding that ends the case before all of its outputs are compared.
    fn run_rounds(&self, times: &mut CaseTimes) -> Result<Outcome, Finding> {
        let programs = self.program_facts();
        let context = self.context(&programs);
        source_checks::require_accepted_names(self)?;
        let plan = CasePlan::new(context)?;
        if self.point.outputs == OutputUse::NotMade {
            return Err(Finding::NotLaunched);
        }
        if self.point.mutant.is_some() {
            return mutant::run(self, context, &plan, times);
        }
        if self.point.outputs == OutputUse::Probed {
            return probing::probe(self, context, &plan, times);
        }
        let blessing = Blessing {
            folder: context.folder,
            case: self.case,
            given: &[],
        };
        let is_blessed = self.is_proposing() && !self.case.settings.expect_test_fail;
        let blessing = is_blessed.then_some(&blessing);
        let mut instrumented = instrumented::run(self, context, &plan, blessing, times);
        if !instrumented.findings.is_empty() || self.point.outputs == OutputUse::OnlyWatched {
            let mut outcome = self.stopped_by(std::mem::take(&mut instrumented.findings));
            instrumented.add_to(&mut outcome);
            return Ok(outcome);
        }
        let mut runs = DeviceRuns::new(self, context, &plan, blessing, times);
        let count = self.point.rounds.count();
        let ran = if is_blessed {
            rounds::bless(&mut runs, self.case, count)
        } else if let OutputUse::Saved(file) = &self.point.outputs {
            saving::save(&mut runs, context, file.as_ref())
        } else if self.point.dump.is_some() {
            rounds::check_without_search(&mut runs, self.case, count)
        } else {
            rounds::check(&mut runs, self.case, count)
        };
        let mut outcome = match ran {
            Ok(outcome) => outcome,
            Err(skip @ Finding::Skipped(_)) => return Err(skip),
            Err(finding) => {
                let findings = [finding].into_iter().chain(runs.unfinished_loop());
                return Ok(Outcome {
                    cleared: instrumented.cleared,
                    ..self.stopped_by(findings.collect())
                });
            }
        };
        if !is_blessed {
            runs.add_inputs_read(&mut outcome.findings);
        }
        // They come last and end no run, so that it is known what else the case must mend.
        let broken_flags = runs.take_broken_flags();
        if is_blessed && !broken_flags.is_empty() {
            return Ok(self.stopped_by(broken_flags));
        }
        outcome.findings.extend(broken_flags);
        if let Some(Finding::WrongValues(_) | Finding::CheckFailed(_)) = outcome.findings.first()
            && runs.uses_local_memory()
            && !instrumented.cleared.contains(Check::Uninit)
            && intel::loses_local_fill(context.device)
        {
            outcome.findings.push(Finding::LocalMemoryInDoubt);
        }
        if runs.uses_local_memory()
            && let Some(failure) = self.device.local_fill_failure()
        {
            let warning = Warning::NoLocalFill(self.case.span, failure.clone());
            outcome.warnings.push(warning);
        }
        if self.point.expected.is_saved() {
            require_something_compared(&outcome, runs.has_changed_an_output)?;
        }
        if is_blessed && !runs.has_changed_an_output && self.case.settings.expect_stdout.is_empty()
        {
            outcome.weakness.emptiness = Some(Emptiness::AsGiven);
        }
        outcome.warnings.append(&mut runs.warnings);
        outcome.rounded_up = plan.rounded_up;
        outcome.warnings.splice(..0, plan.warnings);
        instrumented.add_to(&mut outcome);
        Ok(outcome)
    }

    fn stopped_by(&self, findings: Vec<Finding>) -> Outcome {
        let mut outcome = Outcome {
            findings,
            ..Default::default()
        };
        if self.is_proposing() {
            outcome.proposals = match outcome.findings.first() {
                Some(Finding::Overwritten(found)) => check::refusals_for(self.case, found),
                _ => check::proposals_for(self.case, Change::NoOutput),
            };
        }
        outcome
    }
}

/// Skips a comparison in which the two sides agree only because they could not differ.
fn require_something_compared(outcome: &Outcome, has_changed: bool) -> Result<(), SkipReason> {
    let mut warnings = outcome.warnings.iter();
    let reason = if warnings.any(|warning| matches!(warning, Warning::ChecksNothing(_))) {
        "any values would agree"
    } else if outcome.findings.is_empty() && !has_changed {
        "neither side changed any output"
    } else {
        return Ok(());
    };
    Err(SkipReason(format!(
        "{reason}, so there is nothing to compare"
    )))
}
