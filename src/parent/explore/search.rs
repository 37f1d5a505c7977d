//! Runs a case's trials, up to the first that fails.
//!
//! The case passes only if a trial ran and none failed. A point that cannot run uses up no trial,
//! and may come again with other data, since an `assume` may be about the data. The timeout limits
//! the search for a point that can run, as it limits a trial.

use super::points::{Dice, Points};
use super::{Care, TrialRunner};
use crate::common::model::protocol::Phase;
use crate::common::model::{
    AxisValues, Finding, SimplifiedInput, Space, Trial, Warning, WorkerFailure,
};
use crate::parent::judge::{self, Explored, FailedTrial, Observation, Shrinking, SkippedPoint};
use kernlit_parser::WarningKind;
use kernlit_reports::Status;
use std::time::{Duration, Instant};

const USUAL_TRIALS: u64 = 100;
/// However many results share a case's trials, each gets this many.
const LEAST_SHARE: u64 = 20;
/// A search ends once so many points for each wanted trial have been refused or skipped.
const REFUSALS_FOR_EACH_TRIAL: u64 = 100;
const SKIPS_FOR_EACH_TRIAL: u64 = 10;
/// So many refused or skipped points for each other one draw a warning.
const TOO_MANY_LEFT_OUT: u64 = 9;

/// How much one search is to try.
pub struct SearchPlan {
    pub trials: u64,
    /// It goes on with more trials until then.
    pub deadline: Option<Instant>,
    /// The seed of the first trial's data.
    pub seed: u64,
    /// Chooses the points and the later seeds. It differs among the results of one case.
    pub salt: u64,
    /// What every trial has in place of some of its random data.
    pub data: Vec<SimplifiedInput>,
    /// How long points may be refused or skipped in a row.
    pub timeout: Duration,
}

/// What a search came to.
pub struct Searched {
    /// Of the trial that failed, if one did.
    pub observation: Observation,
    /// The longest that a trial took which did not hang.
    pub slowest: Duration,
}

/// How many trials one result gets, if `results` share them: a case's variants and swept sizes.
pub fn trials_for(space: &Space, given: Option<u32>, results: usize) -> u64 {
    let wanted = given.or(space.trials).map_or(USUAL_TRIALS, u64::from);
    let share = wanted.div_ceil(results as u64).max(wanted.min(LEAST_SHARE));
    // A value that was listed by name is meant to be tried.
    let listed = space.axes.iter().map(|axis| match &axis.values {
        AxisValues::List(list) => list.len() as u64,
        AxisValues::Range { .. } => 0,
    });
    listed.fold(share, u64::max)
}

pub fn search<T: TrialRunner>(
    trials: &mut T,
    case: u32,
    space: &Space,
    plan: &SearchPlan,
) -> Result<Searched, T::Halt> {
    let mut points = Points::new(space, Dice(plan.salt));
    let mut seeds = Seeds::new(plan);
    let mut tally = Tally::default();
    (tally.explored.case, tally.explored.space) = (case, space.clone());
    let mut slowest = Duration::ZERO;
    let observation = loop {
        if !tally.wants_more(plan) {
            break tally.without_failure();
        }
        if points.is_exhausted() && !space.seeded.is_empty() {
            points.start_over();
            seeds.start_over();
        }
        let Some(values) = points.next() else {
            break tally.without_failure();
        };
        if tally.is_short(plan) && tally.has_waited(plan.timeout) {
            break tally.out_of_time(plan.timeout);
        }
        let trial = Trial {
            values,
            seed: seeds.next(),
            simplified: plan.data.clone(),
        };
        let start = Instant::now();
        let observation = trials.run(&trial, Care::Usual)?;
        let status = judge::status(&observation.outcome);
        if status != Status::Timeout {
            slowest = slowest.max(start.elapsed());
        }
        match status {
            Status::Pass => tally.add_pass(observation),
            Status::Skip => tally.add_skip(observation, &trial.values),
            _ => break tally.with_failure(observation, trial),
        }
    };
    Ok(Searched {
        observation,
        slowest,
    })
}

/// Chooses the seed of each trial's data. Its lowest three bits pick the pattern of `edges`.
struct Seeds {
    first: Option<u64>,
    dice: Dice,
    /// How often the points have started over, and how many have come since.
    laps: u64,
    place_in_lap: u64,
}

impl Seeds {
    fn new(plan: &SearchPlan) -> Self {
        Seeds {
            first: Some(plan.seed),
            dice: Dice(!plan.salt),
            laps: 0,
            place_in_lap: 0,
        }
    }

    /// The pattern changes from one point to the next, and for one point from lap to lap.
    fn next(&mut self) -> u64 {
        let pattern = (self.laps + self.place_in_lap) % 8;
        self.place_in_lap += 1;
        let drawn = || (self.dice.below(1 << 24) as u64) << 3 | pattern;
        self.first.take().unwrap_or_else(drawn)
    }

    fn start_over(&mut self) {
        self.laps += 1;
        self.place_in_lap = 0;
    }
}

/// What the trials so far have come to.
#[derive(Default)]
struct Tally {
    explored: Explored,
    /// The first of each kind. A trial that was not sanitized comes before any other skip.
    passed: Option<Observation>,
    skipped: Option<Observation>,
    refused: Option<Observation>,
    /// How many skipped trials ran all the same, though the sanitizer could not check them.
    unsanitized: u64,
    /// When the first point was left out since the last trial that ran.
    waiting_since: Option<Instant>,
    warnings: Vec<Warning>,
    rounded_up: bool,
}

impl Tally {
    fn wants_more(&self, plan: &SearchPlan) -> bool {
        let has_time_left = plan.deadline.is_some_and(|end| Instant::now() < end);
        self.is_short(plan) || (self.explored.ran > 0 && has_time_left)
    }

    /// Whether planned trials are left, and the search has not given up on them.
    fn is_short(&self, plan: &SearchPlan) -> bool {
        let (explored, scale) = (&self.explored, plan.trials.max(USUAL_TRIALS));
        explored.ran + self.unsanitized < plan.trials
            && explored.refused < scale * REFUSALS_FOR_EACH_TRIAL
            && explored.skipped < scale * SKIPS_FOR_EACH_TRIAL
    }

    fn has_waited(&self, limit: Duration) -> bool {
        self.waiting_since
            .is_some_and(|start| start.elapsed() >= limit)
    }

    fn add_pass(&mut self, mut observation: Observation) {
        let is_first = self.explored.ran == 0;
        let theirs = std::mem::take(&mut observation.outcome.warnings);
        // One trial may check little, as one of zeros does. That matters only if they all do.
        self.warnings
            .retain(|own| !is_about_weakness(own) || theirs.iter().any(|their| their.is_like(own)));
        for warning in theirs {
            let is_known = self.warnings.iter().any(|own| own.is_like(&warning));
            if !is_known && (is_first || !is_about_weakness(&warning)) {
                self.warnings.push(warning);
            }
        }
        self.explored.ran += 1;
        self.waiting_since = None;
        self.rounded_up |= observation.outcome.rounded_up;
        let error = observation.outcome.largest_error.take();
        (self.passed.get_or_insert(observation).outcome).add_error(error);
    }

    fn add_skip(&mut self, observation: Observation, values: &[i64]) {
        let finding = &observation.outcome.findings[0];
        let is_unsanitized = matches!(finding, Finding::NotSanitized(_));
        if is_unsanitized {
            self.unsanitized += 1;
            self.waiting_since = None;
        } else {
            self.waiting_since.get_or_insert_with(Instant::now);
        }
        if let Finding::Refused(_) = finding {
            self.explored.refused += 1;
            self.refused.get_or_insert(observation);
            return;
        }
        self.explored.skipped += 1;
        if self.skipped.is_none() || (is_unsanitized && self.unsanitized == 1) {
            self.explored.first_skip = Some(SkippedPoint {
                values: values.to_vec(),
                reason: finding.clone(),
            });
            self.skipped = Some(observation);
        }
    }

    fn with_failure(mut self, mut observation: Observation, trial: Trial) -> Observation {
        // A new worker may fail to build the program, which is no trial's doing.
        if !observation.whole_file {
            self.explored.ran += 1;
            self.explored.failure = Some(FailedTrial {
                found: trial.clone(),
                trial,
                inputs: Vec::new(),
                passes_at: Vec::new(),
                shrinking: Shrinking::NotWanted,
                swept_size: None,
            });
            observation.explored = Some(self.explored.into());
        }
        observation
    }

    /// Neither a pass nor a skip may depend on the speed of the machine, so this is a timeout.
    fn out_of_time(mut self, limit: Duration) -> Observation {
        let phase = Phase::Preparing;
        let failure = WorkerFailure::TimedOut { limit, phase };
        let mut observation = Observation::from(Finding::WorkerFailed(failure));
        self.explored.out_of_time = Some(limit);
        observation.explored = Some(self.explored.into());
        observation
    }

    fn without_failure(mut self) -> Observation {
        self.warnings.extend(self.warning_of_refusals());
        self.warnings.extend(self.warning_of_skips());
        // A point that can run was not checked, so the case is a skip however many others pass.
        let passed = self.passed.filter(|_| self.unsanitized == 0);
        let first = passed.or(self.skipped).or(self.refused);
        let mut observation = first.expect("a search tries at least one point");
        observation.outcome.warnings.extend(self.warnings);
        observation.outcome.rounded_up |= self.rounded_up;
        observation.explored = Some(self.explored.into());
        observation
    }

    fn warning_of_refusals(&self) -> Option<Warning> {
        let Finding::Refused(span) = self.refused.as_ref()?.outcome.findings[0] else {
            return None;
        };
        let refused = self.explored.refused;
        let others = self.explored.ran + self.explored.skipped;
        let points = refused + others;
        (refused >= others * TOO_MANY_LEFT_OUT).then_some(Warning::MostlyRefused {
            span,
            refused,
            points,
        })
    }

    /// A case that is a skip itself needs no warning.
    fn warning_of_skips(&self) -> Option<Warning> {
        let Explored { ran, skipped, .. } = self.explored;
        let points = ran + skipped;
        (ran > 0 && self.unsanitized == 0 && skipped >= ran * TOO_MANY_LEFT_OUT)
            .then_some(Warning::MostlySkipped { skipped, points })
    }
}

pub(super) fn is_about_weakness(warning: &Warning) -> bool {
    matches!(
        warning.kind(),
        WarningKind::ChecksNothing | WarningKind::ZerosWouldPass
    )
}
