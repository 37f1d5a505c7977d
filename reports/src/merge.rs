//! Joins the shards of a run, or runs on different devices, into one run.
//!
//! It refuses parts that are incomplete or that overlap, because the merged run could then pass
//! although a test failed or never ran.

use crate::{Device, Run, compare_files};
use std::collections::{BTreeMap, HashMap};

/// One of the runs to merge.
pub struct Part {
    /// What a message calls this part, such as the path of its report.
    pub name: String,
    /// The run that the part holds.
    pub run: Run,
}

/// Why some parts do not make one whole run.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum MergeError {
    /// No part holds one of the shards.
    #[error("shard {index}/{count} is missing for {devices}")]
    MissingShard {
        /// The first shard that is missing, counted from 1.
        index: u32,
        /// How many shards the run has.
        count: u32,
        /// The names of the devices that the other shards ran on.
        devices: String,
    },
    /// Two parts hold the same shard.
    #[error("shard {index}/{count} is repeated: it is in {first} and in {second}")]
    RepeatedShard {
        /// The shard, counted from 1.
        index: u32,
        /// How many shards the run has.
        count: u32,
        /// The name of the earlier part.
        first: String,
        /// The name of the later part.
        second: String,
    },
    /// A part's shard number is not between 1 and the number of shards.
    #[error("{name} calls itself shard {index}/{count}, which cannot be")]
    ImpossibleShard {
        /// The name of the part.
        name: String,
        /// The shard that the part claims to be.
        index: u32,
        /// How many shards the part claims that the run has.
        count: u32,
    },
    /// One test has two results on one device.
    #[error("`{id}` on {device} is repeated: it has a result in {first} and in {second}")]
    RepeatedResult {
        /// The test's printed id.
        id: String,
        /// The name of the device.
        device: String,
        /// The name of the part with the earlier result.
        first: String,
        /// The name of the part with the later result.
        second: String,
    },
    /// Two parts ran on the same devices, but they are shards of different runs.
    #[error(
        "{first} and {second} are shards of different runs: \
         their tests or their number of shards differ"
    )]
    OtherTests {
        /// The name of a part of the run that lacks a shard.
        first: String,
        /// The name of a part of the other run.
        second: String,
    },
}

/// The one run that `parts` make up together.
pub fn merge(mut parts: Vec<Part>) -> Result<Run, MergeError> {
    // The machines of a test farm may name their devices differently, so shards from one platform
    // make a complete set. If they do not, each device must have a complete set of its own.
    if check_shards(&parts, |device| &device.platform).is_err() {
        check_shards(&parts, |device| &device.name)?;
    }
    check_results(&parts)?;

    parts.sort_by_key(|part| part.run.shard.as_ref().map(|shard| shard.index));
    let mut whole = Run::default();
    for part in parts {
        append(&mut whole, part.run);
    }
    let device_order = |name: &str| whole.devices.iter().position(|device| device.name == name);
    whole.results.sort_by(|a, b| {
        compare_files(&a.file, &b.file)
            .then_with(|| device_order(&a.device).cmp(&device_order(&b.device)))
    });
    Ok(whole)
}

fn append(whole: &mut Run, part: Run) {
    for device in part.devices {
        if !whole.devices.iter().any(|known| known.name == device.name) {
            whole.devices.push(device);
        }
    }
    for warning in part.warnings {
        if !whole.warnings.contains(&warning) {
            whole.warnings.push(warning);
        }
    }
    whole.results.extend(part.results);
    whole.interrupted |= part.interrupted;
    whole.not_run = whole.not_run.saturating_add(part.not_run);
    // Every shard counts the files of the whole run, so a sum would be too large.
    whole.not_tests = whole.not_tests.max(part.not_tests);
}

/// What all shards of one run have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ShardedRun<'a> {
    devices: String,
    /// The digest of the tests in all shards.
    tests: &'a str,
    count: u32,
}

/// The name of the part that holds each shard of one run, by the shard's index.
type PartNames<'a> = BTreeMap<u32, &'a str>;

/// Checks that each sharded run has each of its shards once. Two devices count as the same if
/// `identity` gives the same text for both.
fn check_shards(parts: &[Part], identity: fn(&Device) -> &str) -> Result<(), MergeError> {
    let runs = group_shards(parts, identity)?;
    for (run, names) in &runs {
        let Some(missing) = (1..=run.count).find(|index| !names.contains_key(index)) else {
            continue;
        };
        // If another run used the same devices, the two were probably meant to be one.
        for (other, other_names) in &runs {
            if other != run && other.devices == run.devices {
                return Err(MergeError::OtherTests {
                    first: first_name(names),
                    second: first_name(other_names),
                });
            }
        }
        return Err(MergeError::MissingShard {
            index: missing,
            count: run.count,
            devices: run.devices.clone(),
        });
    }
    Ok(())
}

/// Sorts the parts that are shards into their runs, and refuses an impossible or repeated shard.
fn group_shards(
    parts: &[Part],
    identity: fn(&Device) -> &str,
) -> Result<BTreeMap<ShardedRun<'_>, PartNames<'_>>, MergeError> {
    let mut runs: BTreeMap<ShardedRun, PartNames> = BTreeMap::new();
    for part in parts {
        let Some(shard) = &part.run.shard else {
            continue;
        };
        if !(1..=shard.count).contains(&shard.index) {
            return Err(MergeError::ImpossibleShard {
                name: part.name.clone(),
                index: shard.index,
                count: shard.count,
            });
        }
        let devices: Vec<&str> = part.run.devices.iter().map(identity).collect();
        let run = ShardedRun {
            devices: devices.join(", "),
            tests: &shard.tests,
            count: shard.count,
        };
        let names = runs.entry(run).or_default();
        if let Some(first) = names.insert(shard.index, &part.name) {
            return Err(MergeError::RepeatedShard {
                index: shard.index,
                count: shard.count,
                first: first.into(),
                second: part.name.clone(),
            });
        }
    }
    Ok(runs)
}

fn first_name(names: &PartNames) -> String {
    names.values().next().copied().unwrap_or_default().into()
}

/// Checks that no test has two results on one device.
fn check_results(parts: &[Part]) -> Result<(), MergeError> {
    let mut seen = HashMap::new();
    for Part { name, run } in parts {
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
