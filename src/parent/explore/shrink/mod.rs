//! Looks for the simplest trial that fails as the one that was found does.
//!
//! The varied values come first, and then the data, which may in turn let the values go lower.
//! Whenever shrinking stops, what it reports is a trial that was seen to fail, with the findings
//! of that very run.

mod data;
mod numbers;
mod values;

use super::failure_kind::FailureKind;
use super::search::{Searched, is_about_weakness};
use super::{Care, TrialRunner};
use crate::common::model::{Finding, Health, Space, Trial};
use crate::parent::judge::{self, Observation, Shrinking};
use kernlit_reports::Status;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const MAX_TRIALS: u32 = 5000;
/// A trial may take this many times as long as the slowest one of the search.
const PATIENCE: u32 = 20;
/// And it may take this long. A hang is waited for again and again, so it gets less.
const LEAST_WAIT: Duration = Duration::from_secs(5);
const LEAST_WAIT_FOR_HANG: Duration = Duration::from_secs(1);

/// An error says why shrinking ends early.
type Step<T = ()> = Result<T, Shrinking>;

/// What a trial came to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Came {
    Pass,
    SameFailure,
    /// It was skipped, or it failed in another way.
    Other,
}

struct Shrinker<'a, T> {
    trials: &'a mut T,
    space: &'a Space,
    kind: FailureKind,
    best: Trial,
    /// That of `best`, unless it is still the trial that was found.
    observation: Option<Observation>,
    /// What each point has come to with the seed and the simplified data of `best`.
    known: BTreeMap<Vec<i64>, Came>,
    /// Whether the failure that was found came with a warning that the case checks little.
    was_weak: bool,
    wait: Duration,
    count: u32,
    start: Instant,
    time_limit: Duration,
}

/// The failure of a search, as simple as it can be made in the time.
pub fn shrink<T: TrialRunner>(
    trials: &mut T,
    searched: Searched,
    time_limit: Duration,
) -> Observation {
    let mut found = searched.observation;
    let kind = FailureKind::of(&found.outcome);
    let (Some(kind), Some(mut explored)) = (kind, found.explored.clone()) else {
        return found;
    };
    let Some(failure) = explored.failure.as_mut() else {
        return found;
    };
    let least_wait = match kind {
        FailureKind::Timeout => LEAST_WAIT_FOR_HANG,
        _ => LEAST_WAIT,
    };
    let mut shrinker = Shrinker {
        trials,
        space: &explored.space,
        kind,
        best: failure.trial.clone(),
        observation: None,
        known: BTreeMap::new(),
        was_weak: is_weak(&found),
        wait: least_wait.max(searched.slowest * PATIENCE),
        count: 0,
        start: Instant::now(),
        time_limit,
    };
    let ended = shrinker.run(&found);
    let trials = shrinker.count;
    failure.shrinking = ended.err().unwrap_or(Shrinking::Finished { trials });
    match shrinker.confirmed() {
        Ok(smaller) => {
            failure.trial = shrinker.best.clone();
            failure.passes_at = shrinker.passing_neighbours().unwrap_or_default();
            failure.inputs = shrinker.inputs_of(&failure.trial).unwrap_or_default();
            found = smaller.unwrap_or(found);
        }
        Err(why) => failure.shrinking = why,
    }
    found.explored = Some(explored);
    found
}

fn is_weak(observation: &Observation) -> bool {
    observation.outcome.warnings.iter().any(is_about_weakness)
}

impl<T: TrialRunner> Shrinker<'_, T> {
    fn run(&mut self, found: &Observation) -> Step {
        self.shrink_values()?;
        // What is wrong with the test itself shows best in the data that it asks for.
        let is_about_test = judge::status(&found.outcome) == Status::Error
            || matches!(found.outcome.findings[0], Finding::Pending(_));
        if is_about_test {
            return Ok(());
        }
        loop {
            self.shrink_data()?;
            let before = self.best.values.clone();
            self.shrink_values()?;
            if self.best.values == before {
                return Ok(());
            }
        }
    }

    /// Runs `trial`, and makes it the best one if it fails in the same way.
    fn attempt(&mut self, trial: Trial) -> Step<Came> {
        let (came, observation) = self.observe(&trial)?;
        if came == Came::SameFailure {
            if trial.seed != self.best.seed || trial.simplified != self.best.simplified {
                self.known.clear();
            }
            (self.best, self.observation) = (trial, Some(observation));
        }
        Ok(came)
    }

    fn observe(&mut self, trial: &Trial) -> Step<(Came, Observation)> {
        if self.count == MAX_TRIALS {
            return Err(Shrinking::OutOfTrials(MAX_TRIALS));
        }
        if self.start.elapsed() >= self.time_limit {
            return Err(Shrinking::OutOfTime(self.time_limit));
        }
        self.count += 1;
        self.run_with(trial, Care::Hasty(self.wait))
    }

    fn run_with(&mut self, trial: &Trial, care: Care) -> Step<(Came, Observation)> {
        let ran = self.trials.run(trial, care);
        let observation = ran.map_err(|_| Shrinking::Interrupted)?;
        // Data can be so simple that a test made of it would check little.
        let is_too_simple = !trial.simplified.is_empty() && is_weak(&observation) && !self.was_weak;
        let came = match FailureKind::of(&observation.outcome) {
            Some(_) if is_too_simple => Came::Other,
            Some(kind) if kind == self.kind && !observation.whole_file => Came::SameFailure,
            _ if observation.outcome.findings.is_empty() => Came::Pass,
            _ => Came::Other,
        };
        Ok((came, observation))
    }

    /// The observation of the best trial, if that is not the one that was found. A crash or a
    /// hang was taken on trust so far, and must now show as that of any case must.
    fn confirmed(&mut self) -> Step<Option<Observation>> {
        match self.observation.take() {
            Some(hasty) if hasty.outcome.health() == Health::Faulted => {
                match self.run_with(&self.best.clone(), Care::FreshWorker)? {
                    (Came::SameFailure, observation) => Ok(Some(observation)),
                    _ => Err(Shrinking::NotRepeated),
                }
            }
            other => Ok(other),
        }
    }
}
