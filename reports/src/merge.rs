//! Joins runs into one, and refuses to when that would hide a part.

use crate::{Device, Run, Shard, compare_files};
use std::collections::{BTreeMap, HashMap};

/// A run, and what to call it in a message.
pub struct Part {
    pub name: String,
    pub run: Run,
}

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum MergeError {
    #[error("shard {index}/{count} is missing for {devices}")]
    MissingShard {
        index: u32,
        count: u32,
        devices: String,
    },
    #[error("shard {index}/{count} is repeated: it is in {first} and in {second}")]
    RepeatedShard {
        index: u32,
        count: u32,
        first: String,
        second: String,
    },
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
    #[error(
        "{first} and {second} are shards of different runs: their tests or their number of shards differ"
    )]
    OtherTests { first: String, second: String },
}

pub fn merge(mut parts: Vec<Part>) -> Result<Run, MergeError> {
    // A farm's machines may name their devices differently, so one platform is enough for a complete set.
    check_shards(&parts, |device| &device.platform)
        .or_else(|_| check_shards(&parts, |device| &device.name))?;
    check_results(&parts)?;
    parts.sort_by_key(|part| part.run.shard.as_ref().map(|shard| shard.index));
    let mut whole = Run::default();
    for Part { run, .. } in parts {
        for device in run.devices {
            if !whole.devices.iter().any(|known| known.name == device.name) {
                whole.devices.push(device);
            }
        }
        for warning in run.warnings {
            if !whole.warnings.contains(&warning) {
                whole.warnings.push(warning);
            }
        }
        whole.results.extend(run.results);
        whole.interrupted |= run.interrupted;
        whole.not_run = whole.not_run.saturating_add(run.not_run);
        // Every shard counts the files of the whole run.
        whole.not_tests = whole.not_tests.max(run.not_tests);
    }
    let device_order = |name: &str| whole.devices.iter().position(|device| device.name == name);
    whole.results.sort_by(|a, b| {
        compare_files(&a.file, &b.file)
            .then_with(|| device_order(&a.device).cmp(&device_order(&b.device)))
    });
    Ok(whole)
}

fn check_shards(parts: &[Part], identity: fn(&Device) -> &str) -> Result<(), MergeError> {
    let mut sets: BTreeMap<(String, &str, u32), BTreeMap<u32, &str>> = BTreeMap::new();
    for Part { name, run } in parts {
        let Some(Shard {
            index,
            count,
            ref tests,
        }) = run.shard
        else {
            continue;
        };
        if !(1..=count).contains(&index) {
            return Err(MergeError::ImpossibleShard {
                name: name.clone(),
                index,
                count,
            });
        }
        let devices = run
            .devices
            .iter()
            .map(identity)
            .collect::<Vec<_>>()
            .join(", ");
        if let Some(first) = sets
            .entry((devices, tests, count))
            .or_default()
            .insert(index, name)
        {
            return Err(MergeError::RepeatedShard {
                index,
                count,
                first: first.into(),
                second: name.clone(),
            });
        }
    }
    let first_name =
        |set: &BTreeMap<u32, &str>| set.values().next().copied().unwrap_or_default().to_owned();
    for (key @ (devices, _, count), set) in &sets {
        let Some(index) = (1..=*count).find(|index| !set.contains_key(index)) else {
            continue;
        };
        return Err(
            match sets
                .iter()
                .find(|(other, _)| other.0 == *devices && *other != key)
            {
                Some((_, other)) => MergeError::OtherTests {
                    first: first_name(set),
                    second: first_name(other),
                },
                None => MergeError::MissingShard {
                    index,
                    count: *count,
                    devices: devices.clone(),
                },
            },
        );
    }
    Ok(())
}

fn check_results(parts: &[Part]) -> Result<(), MergeError> {
    let mut seen = HashMap::new();
    for Part { name, run } in parts {
        for result in &run.results {
            if let Some(first) = seen.insert((result.key(), &result.device), name) {
                let (id, device) = (result.id.clone(), result.device.clone());
                return Err(MergeError::RepeatedResult {
                    id,
                    device,
                    first: first.clone(),
                    second: name.clone(),
                });
            }
        }
    }
    Ok(())
}
