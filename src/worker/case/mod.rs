//! Runs one case: its launches in turn, in as many rounds as it takes to be sure.
//!
//! This is the only code that takes a trial through all three steps, and the only code that chooses
//! rounds.

mod reference;
mod round;

use super::program::{BuiltProgram, LoadedTest};
use super::trial::check::{self, Blessing, RoundChecks};
use super::trial::resolve::{self, CaseContext, CasePlan};
use crate::common::model::protocol::Phase;
use crate::common::model::{CaseTimes, Change, Finding, Goal, Outcome, Point, Proposal, SweptSize};
use crate::common::sys;
use kernlit_parser::{Case, Direction};
use round::RoundRunner;
use std::cell::RefCell;
use std::time::Instant;

/// A case runs again only while its poison leaves a doubt, and at most this many times in all.
const MAX_ROUNDS: usize = 2;

/// One case at one point.
pub struct CaseRunner<'a> {
    test: &'a LoadedTest,
    program: &'a BuiltProgram,
    case: &'a Case,
    point: &'a Point,
    announce: &'a dyn Fn(Phase),
}

impl<'a> CaseRunner<'a> {
    pub fn new(
        test: &'a LoadedTest,
        program: &'a BuiltProgram,
        case: &'a Case,
        point: &'a Point,
        announce: &'a dyn Fn(Phase),
    ) -> Self {
        CaseRunner {
            test,
            program,
            case,
            point,
            announce,
        }
    }

    fn context(&self, goal: Goal) -> CaseContext<'a> {
        CaseContext {
            case: self.case,
            point: self.point,
            goal,
            device: &self.program.device.facts,
            program: self.program,
            folder: self.test.source.folder(),
        }
    }

    /// The local sizes of the case's sweep.
    pub fn sweep_sizes(&self) -> Result<Vec<SweptSize>, Finding> {
        resolve::sweep_sizes(self.context(Goal::Check))
    }

    pub fn run(&self, goal: Goal) -> Outcome {
        let start = Instant::now();
        let times = RefCell::new(CaseTimes::default());
        let mut outcome = match self.run_rounds(goal, &times) {
            Ok(outcome) => outcome,
            Err(finding) => self.stopped_by(finding, goal),
        };
        let times = times.into_inner();
        outcome.times = CaseTimes {
            preparing: start
                .elapsed()
                .saturating_sub(times.launching + times.comparing),
            ..times
        };
        outcome
    }

    /// The error is a finding that ends the case before all of its outputs are compared.
    fn run_rounds(&self, goal: Goal, times: &RefCell<CaseTimes>) -> Result<Outcome, Finding> {
        let context = self.context(goal);
        let plan = CasePlan::new(context)?;
        if goal == Goal::FindSkips {
            return Err(Finding::NotLaunched);
        }
        let blessing = Blessing {
            file: &self.test.parsed.file,
            folder: context.folder,
        };
        let is_blessed = goal == Goal::Bless && !self.case.settings.expect_test_fail;
        let runner = RoundRunner {
            context,
            plan: &plan,
            program: self.program,
            blessing: is_blessed.then_some(&blessing),
            announce: self.announce,
            times,
        };

        let mut round = self.point.round;
        let mut earlier: Vec<RoundChecks> = Vec::new();
        let mut last = runner.run(round, None, MAX_ROUNDS > 1)?;
        while earlier.len() + 1 < MAX_ROUNDS && last.all().any(|check| check.is_in_doubt) {
            earlier.push(last);
            round = round.next();
            let may_repeat = earlier.len() + 1 < MAX_ROUNDS;
            (self.announce)(Phase::Preparing);
            // What a kernel prints counts once.
            last = sys::without_stdout(|| runner.run(round, earlier.last(), may_repeat))?;
        }

        let mut outcome = check::conclude(self.case, earlier, last);
        outcome.rounded_up = plan.rounded_up;
        outcome.warnings.splice(..0, plan.warnings);
        Ok(outcome)
    }

    fn stopped_by(&self, finding: Finding, goal: Goal) -> Outcome {
        let mut outcome = Outcome::from(finding);
        if goal == Goal::Bless {
            for contents in self.case.contents(Direction::Out) {
                let proposal = Proposal::new(contents, || Change::NoOutput);
                outcome.proposals.extend(proposal);
            }
        }
        outcome
    }
}
