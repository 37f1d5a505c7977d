//! The command that runs one result again.
//!
//! It works when pasted into a shell in the same folder, and selects nothing else.

use super::task::Task;
use crate::common::model::{SweptSize, UnsetLocalSize};
use crate::common::sys::{self, files};
use crate::parent::config::{DeviceChoice, FixedData, FixedValue};
use crate::parent::judge::Explored;
use crate::parent::settings::Settings;
use crate::parent::suite::{CaseOutline, Job, Swept};
use itertools::Itertools;
use kernlit_parser::Span;
use std::num::NonZeroUsize;

pub fn command(task: Task, explored: Option<&Explored>) -> String {
    let (settings, device) = (task.run.settings, task.run.device);
    let (job, case, size) = (task.active.job, task.case, task.size);
    let mut words = vec!["kernlit".to_owned()];
    match &settings.own_command {
        Some(command) => words.extend_from_slice(command),
        None if settings.terms.goal.comparison().is_some() => {
            words.extend(["compare".into(), path_of(job, settings)])
        }
        None => words.extend(["run".into(), path_of(job, settings)]),
    }
    // `--lws` is the plainer way to name a size, but it would change launches that are not swept.
    let size_in_flag = size.filter(|_| case.swept == Swept::All);
    let size_in_filter = size.filter(|_| case.swept != Swept::All);
    if case.number > 0 {
        words.extend(["--filter".into(), filter(settings, case, size_in_filter)]);
    }
    let sizes = &settings.terms.sizes;
    let given_local = sizes.local.as_ref().map(|given| &given.text);
    let local = size_in_flag.map(|size| &size.name).or(given_local);
    if let Some(local) = local {
        words.extend(["--lws".into(), local.clone()]);
    }
    if let Some(global) = &sizes.global {
        words.extend(["--gws".into(), global.text.clone()]);
    }
    if settings.devices != DeviceChoice::Usual {
        words.extend(["--device".into(), device.report.name.clone()]);
    }
    if sizes.unset_local == UnsetLocalSize::Sweep && local.is_none() {
        words.push("--sweep".into());
    }
    words.extend(explored.and_then(one_trial).unwrap_or_default());
    words.extend_from_slice(&settings.repeat_flags);
    words.iter().map(|word| sys::shell_quoted(word)).join(" ")
}

/// The flags that run only the trial that failed.
fn one_trial(explored: &Explored) -> Option<Vec<String>> {
    let (space, trial) = (&explored.space, &explored.failure.as_ref()?.trial);
    let mut words = Vec::new();
    for (axis, &value) in space.axes.iter().zip(&trial.values) {
        let name = axis.name.clone();
        words.extend(["--at".into(), FixedValue { name, value }.to_string()]);
    }
    // The random data of the seed may pass at a point that only simpler data made fail.
    for simplified in &trial.simplified {
        let is_its_place = |span: &Span| *span == simplified.span;
        let index = space.seeded.iter().position(is_its_place)?;
        let data = FixedData {
            input: NonZeroUsize::MIN.saturating_add(index),
            rest: simplified.rest,
            exceptions: simplified.exceptions.clone(),
        };
        words.extend(["--data".into(), data.to_string()]);
    }
    if !space.seeded.is_empty() {
        words.extend(["--seed".into(), trial.seed.to_string()]);
        words.extend(["--trials".into(), "1".into()]);
    }
    Some(words)
}

/// The test's path, spelt so that it cannot be taken for a flag.
fn path_of(job: &Job, settings: &Settings) -> String {
    let path = files::relative(job.test.path(), &settings.working_folder);
    files::as_argument(&files::with_slashes(&path.to_string_lossy()))
}

/// A pattern for the case's id. Where the command names the file, the rest of the id is enough.
fn filter(settings: &Settings, case: &CaseOutline, size: Option<&SweptSize>) -> String {
    let id = match size {
        Some(size) => case.id.at_size(&size.name),
        None => case.id.clone(),
    };
    match settings.own_command {
        Some(_) => format!("^{}$", literally(&id.to_string())),
        None => format!("::{}{}$", literally(&case.name), literally(&id.labels())),
    }
}

/// `regex::escape` also escapes what is special only in a class, which makes ids hard to read.
fn literally(text: &str) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        if r"\.+*?()|[]{}^$".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}
