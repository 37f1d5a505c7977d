//! Joins the shards of a run, or runs on different devices, into one run.
//!
//! Parts that are incomplete, overlap or tested different things never make a run that passes,
//! because a test may then have failed or never run.

mod shards;

use crate::coverage::{LeftOut, RunCoverage};
use crate::{Run, compare_files};
use std::collections::HashMap;

/// One of the runs to merge.
pub struct NamedRun {
    /// What a message calls this part, such as the path of its report.
    pub name: String,
    pub run: Run,
}

/// Why some parts do not make one whole run.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum MergeError {
    #[error("shard {index}/{count} is missing for {devices}")]
    MissingShard {
        /// The first shard that is missing, counted from 1.
        index: u32,
        count: u32,
        /// The names of the devices that the other shards ran on.
        devices: String,
    },
    #[error("shard {index}/{count} is repeated: it is in {first} and in {second}")]
    RepeatedShard {
        /// The shard, counted from 1.
        index: u32,
        count: u32,
        first: String,
        second: String,
    },
    /// A part's shard number is not between 1 and the number of shards.
    #[error("{name} calls itself shard {index}/{count}, which cannot be")]
    ImpossibleShard {
        name: String,
        index: u32,
        count: u32,
    },
    #[error("`{id}` on {device} is repeated: it has a result in {first} and in {second}")]
    RepeatedResult {
        id: String,
        device: String,
        first: String,
        second: String,
    },
    /// Two parts ran on the same devices, but they are shards of different runs.
    #[error(
        "{first} and {second} are shards of different runs: \
         their tests, their options or their number of shards differ"
    )]
    OtherTests {
        /// The name of a part of the run that lacks a shard.
        first: String,
        /// The name of a part of the other run.
        second: String,
    },
    /// Two shards have the same ids, but something else that decides a verdict differs.
    #[error("{first} and {second} differ in {what}, so one is out of date; run it again")]
    OutOfDate {
        first: String,
        second: String,
        what: String,
    },
}

/// A run that was joined from the parts that there are.
pub struct Merged {
    /// It has an error for each sharded run that lacks a shard.
    pub run: Run,
    /// The first missing shard of each sharded run.
    pub missing: Vec<MergeError>,
}

/// The one run that `parts` make up together. A missing shard is an error of that run, which keeps
/// the others' results.
pub fn merge(mut parts: Vec<NamedRun>) -> Result<Merged, MergeError> {
    let review = shards::review(&parts)?;
    check_results(&parts)?;
    check_counted_texts(&parts)?;

    parts.sort_by_key(|part| part.run.shard.as_ref().map(|shard| shard.index));
    let mut whole = Run {
        options: options_of_all(&parts),
        warnings: review.warnings,
        coverage: (parts.iter().any(|part| part.run.coverage.is_some())).then(RunCoverage::default),
        ..Default::default()
    };
    for part in parts {
        append(&mut whole, part);
    }
    let device_order = |name: &str| whole.devices.iter().position(|device| device.name == name);
    whole.results.sort_by(|a, b| {
        compare_files(&a.file, &b.file)
            .then_with(|| device_order(&a.device).cmp(&device_order(&b.device)))
    });
    let missing = review.missing;
    whole.errors.extend(missing.iter().map(ToString::to_string));
    Ok(Merged {
        run: whole,
        missing,
    })
}

fn append(whole: &mut Run, NamedRun { name, run: part }: NamedRun) {
    for device in part.devices {
        if !whole.devices.iter().any(|known| known.name == device.name) {
            whole.devices.push(device);
        }
    }
    for warning in part.warnings {
        add_once(&mut whole.warnings, warning);
    }
    for error in part.errors {
        whole.errors.push(format!("{name}: {error}"));
    }
    match (&mut whole.coverage, part.coverage) {
        (Some(sum), Some(coverage)) => sum.add(coverage),
        (Some(sum), None) if !part.results.is_empty() => {
            sum.left_out.insert(LeftOut {
                file: name,
                reason: "it was run without --coverage".into(),
                is_unread: true,
            });
        }
        _ => {}
    }
    whole.results.extend(part.results);
    whole.interrupted |= part.interrupted;
    whole.not_run = whole.not_run.saturating_add(part.not_run);
    whole.not_run_cases.extend(part.not_run_cases);
    // Every shard counts the files of the whole run, so a sum would be too large.
    whole.not_tests = whole.not_tests.max(part.not_tests);
}

/// The options of every part. One that only some of them had says where it held.
fn options_of_all(parts: &[NamedRun]) -> Vec<String> {
    let started = || parts.iter().filter(|part| !part.run.devices.is_empty());
    let mut all = Vec::new();
    for part in started() {
        for option in &part.run.options {
            if started().all(|other| other.run.options.contains(option)) {
                add_once(&mut all, option.clone());
            } else {
                all.push(format!("{option} in {}", part.name));
            }
        }
    }
    all
}

fn add_once(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}

/// The counts of two versions of a file do not add up.
fn check_counted_texts(parts: &[NamedRun]) -> Result<(), MergeError> {
    let mut seen = HashMap::new();
    for NamedRun { name, run } in parts {
        for (file, text) in run.coverage.iter().flat_map(|coverage| &coverage.texts) {
            let (first, first_text) = *seen.entry(file).or_insert((name, text));
            if first_text != text {
                return Err(MergeError::OutOfDate {
                    first: first.clone(),
                    second: name.clone(),
                    what: format!("the text of {file}, whose coverage both have"),
                });
            }
        }
    }
    Ok(())
}

/// Checks that no test has two results on one device.
fn check_results(parts: &[NamedRun]) -> Result<(), MergeError> {
    let mut seen = HashMap::new();
    for NamedRun { name, run } in parts {
        for result in &run.results {
            if let Some(first) = seen.insert((result.key(), &result.device), name) {
                return Err(MergeError::RepeatedResult {
                    id: result.id.clone(),
                    device: result.device.clone(),
                    first: first.clone(),
                    second: name.clone(),
                });
            }
        }
    }
    Ok(())
}
