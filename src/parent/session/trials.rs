//! Gets the result of a case that has trials, by having workers run the trials that `explore`
//! chooses.
//!
//! In a comparison, the other side runs each trial just before this side does. So both have the
//! same ones, also while a failure is shrunk, and only one trial's outputs are ever stored.

use super::explore_clock::Share;
use super::queue::ActiveJob;
use super::sides;
use super::task::Task;
use crate::common::digest::Digest;
use crate::common::model::{
    AxisValues, Broken, Finding, RandomInput, SimplifiedInput, Space, Trial,
};
use crate::parent::client::{Answer, Care, Client, NoReply, Order};
use crate::parent::config::{FixedData, Goal};
use crate::parent::explore::{self, SearchPlan, TrialRunner};
use crate::parent::judge::{self, Observation, Shrinking};
use kernlit_reports::Status;
use kernlit_reports::text::counted;

/// What the results of one case have in common. It has several if it is swept.
pub struct CaseTrials<'a> {
    time: Share<'a>,
    /// How many sizes the case has, selected or not.
    size_count: usize,
    /// How many of the selected ones have not ended.
    sizes_left: usize,
    /// The status of each failure that has been shrunk. A report explains only the first.
    shrunk: Vec<Status>,
    /// Those that have passed since the last result, if the run has a use for them.
    pub passed: Vec<Trial>,
}

/// The clients of one supervisor.
pub struct Clients {
    pub own: Client,
    /// `None` unless the run is the reported side of a comparison.
    pub other_side: Option<Client>,
}

impl<'a> CaseTrials<'a> {
    pub fn new(time: Share<'a>) -> Self {
        CaseTrials {
            time,
            size_count: 1,
            sizes_left: 1,
            shrunk: Vec::new(),
            passed: Vec::new(),
        }
    }

    pub fn set_sizes(&mut self, count: usize, left: usize) {
        (self.size_count, self.sizes_left) = (count, left);
    }

    /// For a retry, `earlier` is the observation that failed. A retry shrinks nothing.
    pub fn observe(
        &mut self,
        clients: &mut Clients,
        task: Task,
        earlier: Option<&Observation>,
    ) -> Result<Observation, NoReply> {
        let settings = task.run.settings;
        let mut space = match clients.own.ask::<Space>(&task.order())? {
            Answer::Told(space) => space,
            Answer::Observed(obstacle) => return Ok(*obstacle),
        };
        // The other side of a comparison runs its trials later, each just before this side's.
        if settings.terms.goal.is_saving() {
            return Ok(Observation::default());
        }
        for fixed in &settings.terms.exploring.fixed {
            if let Some(axis) = space.axes.iter_mut().find(|axis| axis.name == fixed.name) {
                axis.values = AxisValues::List(vec![fixed.value]);
            }
        }
        let is_reported =
            matches!(settings.terms.goal, Goal::Check | Goal::Compare(_)) && earlier.is_none();
        let mut plan = self.plan(task, &space);
        plan.data = match given_data(&settings.terms.exploring.data, &space) {
            Ok(data) => data,
            Err(mistake) => return Ok(Finding::BrokenFile(mistake).into()),
        };
        plan.deadline = is_reported.then(|| self.time.deadline(self.sizes_left));

        let mut trials = OnWorkers {
            clients,
            task,
            passed: &mut self.passed,
        };
        // `--explore` may have found the failure far beyond the trials that a retry runs.
        if let Some(failure) = earlier.and_then(|first| first.explored.as_ref()?.failure.as_ref()) {
            for trial in [&failure.trial, &failure.found] {
                let again = trials.run(trial, Care::Usual)?;
                if judge::status(&again.outcome) != Status::Pass {
                    return Ok(again);
                }
            }
        }
        let searched = explore::search(&mut trials, task.case.number, &space, &plan)?;
        let status = judge::status(&searched.observation.outcome);
        let time = settings.terms.exploring.shrinking_time;
        let is_wanted = is_reported
            && !time.is_zero()
            && plan.data.is_empty()
            && !task.run.expectations.foresees(task.id, status);
        let is_first = !self.shrunk.contains(&status);
        let mut observation = if status.is_failure() && is_wanted && is_first {
            self.shrunk.push(status);
            explore::shrink(&mut trials, searched, time)
        } else {
            searched.observation
        };
        if let Some(explored) = &mut observation.explored
            && let Some(failure) = &mut explored.failure
        {
            failure.swept_size = task.size.map(|size| size.name.clone());
            if !plan.data.is_empty() {
                failure.inputs = trials.random_inputs(&failure.trial)?;
            }
            if !is_first {
                failure.shrinking = Shrinking::LeftToEarlierSize;
            }
        }
        Ok(observation)
    }

    fn plan(&self, task: Task, space: &Space) -> SearchPlan {
        let (exploring, job) = (&task.run.settings.terms.exploring, task.active.job);
        let seed = exploring.seed.unwrap_or(space.seed);
        let salt = Digest::default()
            .with(seed.to_le_bytes())
            .with((job.variant as u64).to_le_bytes())
            .with(task.size.map_or("", |size| &size.name));
        let results = job.variant_count * self.size_count;
        SearchPlan {
            trials: explore::trials_for(space, exploring.trials, results),
            deadline: None,
            seed,
            salt: salt.value(),
            data: Vec::new(),
            timeout: task.order().timeout,
        }
    }
}

/// What `--data` puts in place of the case's `random` inputs.
fn given_data(given: &[FixedData], space: &Space) -> Result<Vec<SimplifiedInput>, Broken> {
    let mut all: Vec<SimplifiedInput> = Vec::new();
    for data in given {
        let Some(&span) = space.seeded.get(data.input.get() - 1) else {
            let inputs = counted(space.seeded.len(), "`random` input");
            return Err(Broken::new(format!(
                "--data {data}: this case has only {inputs} whose data follows --seed"
            )));
        };
        all.retain(|earlier| earlier.span != span);
        all.push(SimplifiedInput {
            span,
            kept: Vec::new(),
            exceptions: data.exceptions.clone(),
            rest: data.rest,
        });
    }
    Ok(all)
}

/// Runs one trial by itself.
pub fn run_one(
    clients: &mut Clients,
    task: Task,
    trial: &Trial,
    care: Care,
) -> Result<Observation, NoReply> {
    let passed = &mut Vec::new();
    OnWorkers {
        clients,
        task,
        passed,
    }
    .run(trial, care)
}

/// Runs one task's trials.
struct OnWorkers<'c, 'a, 'run> {
    clients: &'c mut Clients,
    task: Task<'a, 'run>,
    passed: &'c mut Vec<Trial>,
}

impl OnWorkers<'_, '_, '_> {
    /// Has the other side save its outputs, if there is one. A finding says why it has none.
    fn run_other_side(&mut self, trial: &Trial, care: Care) -> Result<Option<Finding>, NoReply> {
        let (task, settings) = (self.task, self.task.run.settings);
        let (Some(client), Some(run), Some(comparison)) = (
            &mut self.clients.other_side,
            task.run.other_side,
            settings.terms.goal.comparison(),
        ) else {
            return Ok(None);
        };
        let active = &ActiveJob::new(run.suite.counterpart(task.active.job));
        let theirs = Task {
            run,
            active,
            dump: None,
            ..task
        };
        let observation = client.run(&order_for(theirs, trial, care))?;
        if let [refused @ Finding::Refused(_)] = observation.outcome.findings.as_slice() {
            return Ok(Some(refused.clone()));
        }
        let verdict = theirs.verdict(&observation);
        let (side, words) = (&comparison.other_side, &verdict.words);
        Ok(sides::finding_from(
            side,
            verdict.status,
            &words.message,
            &words.detail,
        ))
    }
}

fn order_for<'a>(task: Task<'a, '_>, trial: &Trial, care: Care) -> Order<'a> {
    let mut order = Task { care, ..task }.order();
    order.point.trial = Some(trial.clone());
    order
}

impl TrialRunner for OnWorkers<'_, '_, '_> {
    type Halt = NoReply;

    fn run(&mut self, trial: &Trial, care: Care) -> Result<Observation, NoReply> {
        if self.task.run.stop.is_raised() {
            return Err(NoReply::Stopped);
        }
        if let Some(obstacle) = self.run_other_side(trial, care)? {
            return Ok(obstacle.into());
        }
        let observation = self.clients.own.run(&order_for(self.task, trial, care))?;
        let is_wanted = self.task.run.collector.is_some() || self.task.run.keeps_points;
        if is_wanted && observation.outcome.findings.is_empty() {
            self.passed.push(trial.clone());
        }
        Ok(observation)
    }

    fn random_inputs(&mut self, trial: &Trial) -> Result<Vec<RandomInput>, NoReply> {
        let order = order_for(self.task, trial, Care::Usual);
        let text = &self.task.active.text;
        let mut inputs: Vec<RandomInput> = match self.clients.own.ask(&order)? {
            Answer::Told(inputs) => inputs,
            Answer::Observed(_) => Vec::new(),
        };
        // Data that a `${NAME}` brings in has no text of its own which a pasted test could change.
        inputs.retain(|input| !text.at(input.span).starts_with("${"));
        Ok(inputs)
    }
}
