//! One program on one device, with the points at which its cases have passed.

use crate::common::model::{
    Finding, MutantChoice, MutantForm, MutantList, MutantLists, MutantProgram, Outcome, PassChoice,
    Reach, Rounds,
};
use crate::parent::client::{Answer, Client, Device, NoReply, Order};
use crate::parent::config::AllowedWarning;
use crate::parent::judge::expectations::DeviceExpectations;
use crate::parent::judge::warnings::WordedWarning;
use crate::parent::judge::{self, Observation, TestText};
use crate::parent::session::{CaseSlot, PassedPoint};
use crate::parent::settings::Settings;
use crate::parent::suite::{CaseOutline, Job, Suite};
use itertools::Itertools;
use kernlit_reports::mutation::{Catch, Fate};
use kernlit_reports::{Status, TestResult};
use kernlit_sanitizer::Budget;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A program with mutants takes much longer to build than the test's own timeout allows for, and
/// some drivers build at the first launch.
const EXTRA_TIME: Duration = Duration::from_secs(120);
/// A mutant's loops start with this many times what the original has spent, or else the least. That
/// grows at least once.
const HEADROOM: u32 = 2;
const LEAST_BUDGET: Budget = Budget {
    item: 16,
    launch: 1 << 10,
};
/// A budget that is too small grows by this factor.
const GROWTH: u32 = 8;
/// A mutant's budget grows until it has had the device for this long, and for this many times as
/// long as the original. So a loop that is only long is not taken for an endless one.
const LEAST_TIME: Duration = Duration::from_millis(10);
const LEAST_SLOWDOWN: u32 = 4;

pub struct Subject<'a> {
    pub job: &'a Job,
    pub settings: &'a Settings,
    /// Its index among the run's.
    device: usize,
    expectations: DeviceExpectations<'a>,
    /// One of the cases that have this program. It may be a build test.
    any_case: &'a CaseOutline,
    /// There is none if all of its cases were skipped, or fail as they are expected to.
    pub witnesses: Vec<Witness<'a>>,
}

/// A *witness* is one case at one point where it has passed, so that it may catch mutants.
#[derive(Clone, Copy)]
pub struct Witness<'a> {
    pub case: &'a CaseOutline,
    passed: &'a PassedPoint,
}

impl PartialEq for Witness<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.passed, other.passed)
    }
}

impl Witness<'_> {
    /// Its place among the cases of its variant.
    pub fn case_index(self) -> usize {
        self.case.number as usize - 1
    }
}

/// What the original does at a witness, in a program with mutants.
pub struct Original {
    pub reach: Reach,
    pub allowance: Allowance,
}

/// How long a mutant may run at one witness.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// What it gets at first.
    budget: Budget,
    /// Once it has used up a budget that took this long on the device, it gets no larger one.
    time: Duration,
}

impl<'a> Subject<'a> {
    pub fn all(
        suite: &'a Suite,
        passed: &'a [PassedPoint],
        devices: &[Device],
        settings: &'a Settings,
    ) -> Vec<Self> {
        let by_slot: HashMap<_, _> = passed.iter().into_group_map_by(|point| point.slot);
        let mut all = Vec::new();
        for (job, (index, device)) in suite
            .jobs
            .iter()
            .cartesian_product(devices.iter().enumerate())
        {
            let program_of = |case| Order::new(job, case, device, &settings.terms).point.program;
            let cases = job.cases.iter().filter(|case| case.number > 0);
            for any_case in job.cases.iter().unique_by(|case| program_of(*case)) {
                let mut witnesses = Vec::new();
                for case in cases
                    .clone()
                    .filter(|case| program_of(case) == program_of(any_case))
                {
                    let slot = CaseSlot::of(job, case, index);
                    let points = by_slot.get(&slot).into_iter().flatten();
                    witnesses.extend(points.map(|passed| Witness { case, passed }));
                }
                all.push(Subject {
                    job,
                    settings,
                    device: index,
                    expectations: settings.expectations.on(&device.facts),
                    any_case,
                    witnesses,
                });
            }
        }
        all
    }

    /// Whether the user's run has checks built into its kernels, so that those may catch a mutant.
    pub fn is_sanitized(&self) -> bool {
        !self.settings.terms.passes().is_empty()
    }

    pub fn mutants(&self, clients: &mut [Client]) -> Result<Listed, NoReply> {
        let client = &mut clients[self.device];
        let (job, terms) = (self.job, &self.settings.terms);
        let mut order = Order::new(job, self.any_case, &client.device, terms);
        order.build_timeout += EXTRA_TIME;
        Ok(match client.ask(&order)? {
            Answer::Told(MutantLists(Ok(lists))) => Listed::Mutants(lists),
            Answer::Told(MutantLists(Err(why))) => Listed::Unread(self.obstacle(&why.into())),
            Answer::Observed(observation) => Listed::Unread(self.obstacle(&observation)),
        })
    }

    /// The program in this `form` that has the kernels of `witnesses`.
    pub fn program(
        form: MutantForm,
        witnesses: impl IntoIterator<Item = Witness<'a>>,
    ) -> MutantProgram {
        let cases = witnesses
            .into_iter()
            .map(Witness::case_index)
            .dedup()
            .collect();
        MutantProgram { form, cases }
    }

    fn observe(
        &self,
        clients: &mut [Client],
        program: &MutantProgram,
        witness: Witness,
        choice: MutantChoice,
    ) -> Result<Observation, NoReply> {
        let client = &mut clients[self.device];
        let mut order = Order::new(self.job, witness.case, &client.device, &self.settings.terms);
        order.point = witness.passed.point.clone();
        order.point.mutant = Some(choice);
        if matches!(program.form, MutantForm::Sanitized(..)) {
            order.point.rounds = Rounds::ONE;
        }
        order.instrumenting = PassChoice::Mutate(program.clone()).into();
        order.timeout = witness.passed.timeout + EXTRA_TIME;
        order.build_timeout += EXTRA_TIME;
        client.run(&order)
    }

    /// Runs `program` with no mutant on, and with ever larger budgets until one is enough. The inner
    /// error is what was observed if the case does not pass so.
    pub fn original(
        &self,
        clients: &mut [Client],
        program: &MutantProgram,
        witness: Witness,
    ) -> Result<Result<Original, Box<Observation>>, NoReply> {
        let start = Instant::now();
        let mut choice = MutantChoice {
            number: 0,
            budget: LEAST_BUDGET.times(GROWTH),
        };
        loop {
            let observation = self.observe(clients, program, witness, choice)?;
            match observation.outcome.findings.first() {
                None if self.catch(witness, &observation).is_none() => {
                    let Outcome { reach, times, .. } = observation.outcome;
                    let allowance = Allowance {
                        budget: reach.spent.times(HEADROOM).max(LEAST_BUDGET),
                        time: LEAST_TIME + times.on_device * LEAST_SLOWDOWN / times.runs.max(1),
                    };
                    return Ok(Ok(Original { reach, allowance }));
                }
                Some(Finding::RanAway) if start.elapsed() < witness.passed.timeout => {
                    choice.budget = choice.budget.times(GROWTH);
                }
                _ => return Ok(Err(observation.into())),
            }
        }
    }

    /// Runs one mutant, and gives its fate if the user's run would fail for it.
    pub fn try_mutant(
        &self,
        clients: &mut [Client],
        program: &MutantProgram,
        witness: Witness,
        number: u32,
        allowance: Allowance,
    ) -> Result<Trying, NoReply> {
        let mut trying = Trying::Passed;
        for _ in 0..=self.settings.terms.retries {
            let observation =
                self.observe_to_its_end(clients, program, witness, number, allowance)?;
            // A pasted mutant has no run without it that would show whether the compiler can
            // cope, and some compilers first get to work at the launch.
            let is_pasted = matches!(program.form, MutantForm::Pasted(_) | MutantForm::Unpaced(_));
            let hinders = |finding: &Finding| match finding {
                Finding::WorkerFailed(_) => is_pasted,
                other => matches!(other, Finding::NotSanitized(_)),
            };
            if observation.whole_file || observation.outcome.findings.iter().any(hinders) {
                return Ok(Trying::Hindered(observation.into()));
            }
            match self.catch(witness, &observation) {
                Some(fate) => trying = Trying::Failed(fate),
                None => return Ok(Trying::Passed),
            }
        }
        Ok(trying)
    }

    /// Runs one mutant with ever larger budgets, until one is enough or its time is up. The budget
    /// before must bear that out, so that one stall of a busy machine decides nothing.
    pub fn observe_to_its_end(
        &self,
        clients: &mut [Client],
        program: &MutantProgram,
        witness: Witness,
        number: u32,
        Allowance { mut budget, time }: Allowance,
    ) -> Result<Observation, NoReply> {
        let mut earlier = Duration::ZERO;
        loop {
            let observation =
                self.observe(clients, program, witness, MutantChoice { number, budget })?;
            let (outcome, larger) = (&observation.outcome, budget.times(GROWTH));
            let taken = outcome.times.on_device;
            // The last budget should have taken its share of this one's time. Half of that will do.
            let is_time_up = taken >= time && earlier * GROWTH * 2 >= time;
            let has_run_away = matches!(outcome.findings[..], [Finding::RanAway]);
            if !has_run_away || is_time_up || larger.item == budget.item {
                return Ok(observation);
            }
            (budget, earlier) = (larger, taken);
        }
    }

    /// The fate of a mutant that came to `observation`, if that fails a run with the user's lists and
    /// options.
    pub fn catch(&self, witness: Witness, observation: &Observation) -> Option<Fate> {
        let (id, text) = (&witness.passed.id, TestText::new(&self.job.test));
        let verdict = judge::verdict(observation, &text);
        let mut result = TestResult::default();
        (result.status, result.message) = (verdict.status, verdict.words.message);
        let (allowed, settings) = (&self.settings.terms.allowed, &witness.case.settings);
        for warning in &observation.outcome.warnings {
            if !AllowedWarning::covers(allowed, settings, warning.kind()) {
                let worded = WordedWarning::of_run(warning, &witness.case.id, &text);
                result.add_warning(worded.kind.name(), worded.text);
            }
        }
        self.expectations.apply(id, &mut result);
        let catch = Catch {
            file: self.job.test.name.clone(),
            id: id.to_string(),
            message: result.message,
        };
        match result.status {
            Status::Timeout => Some(Fate::RanAway(catch)),
            status => status.is_failure().then_some(Fate::Caught(catch)),
        }
    }

    /// Why a program with mutants is of no use, which came to `observation` although none was on.
    pub fn obstacle(&self, observation: &Observation) -> String {
        let text = TestText::new(&self.job.test);
        match judge::leading_finding(&observation.outcome) {
            Some(Finding::NotSanitized(reason)) => judge::why_not_instrumented(reason, &text),
            _ => judge::verdict(observation, &text).words.message,
        }
    }
}

pub enum Listed {
    /// One list for each program that the cases need.
    Mutants(Vec<MutantList>),
    Unread(String),
}

/// What one mutant did at one witness.
pub enum Trying {
    Passed,
    Failed(Fate),
    /// It did not run, which is no doing of the case's.
    Hindered(Box<Observation>),
}
