//! Sorts shards into the runs that they are parts of, and checks that each run's shards agree.

use super::{MergeError, NamedRun};
use crate::{Device, Run, text};
use itertools::Itertools;
use std::collections::BTreeMap;

/// What is amiss with shards that can be joined all the same.
#[derive(Default)]
pub(super) struct Review {
    /// The first missing shard of each run.
    pub missing: Vec<MergeError>,
    pub warnings: Vec<String>,
}

/// What all shards of one run have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ShardedRun<'a> {
    devices: Vec<&'a str>,
    /// The digest of the ids in all shards.
    tests: &'a str,
    count: u32,
}

/// The part that holds each shard of one run, by the shard's index.
type Shards<'a> = BTreeMap<u32, &'a NamedRun>;

pub(super) fn review(parts: &[NamedRun]) -> Result<Review, MergeError> {
    // The machines of a test farm may name their devices differently, so shards from one platform
    // make one run. If that repeats a shard, each device must have a run of its own.
    let runs = group(parts, |it| &it.platform).or_else(|_| group(parts, |it| &it.name))?;
    let mut review = Review::default();
    for (run, shards) in &runs {
        require_alike(shards)?;
        review.warnings.extend(unchecked(shards));
        let Some(index) = (1..=run.count).find(|index| !shards.contains_key(index)) else {
            continue;
        };
        // If another run used the same devices, the two were probably meant to be one.
        for (other, other_shards) in &runs {
            if other != run && other.devices == run.devices {
                let (first, second) = (first_name(shards), first_name(other_shards));
                return Err(MergeError::OtherTests { first, second });
            }
        }
        review.missing.push(MergeError::MissingShard {
            index,
            count: run.count,
            devices: device_names(shards),
        });
    }
    Ok(review)
}

/// Refuses an impossible or repeated shard. Two devices count as the same if `identity` gives the
/// same text for both.
fn group(
    parts: &[NamedRun],
    identity: fn(&Device) -> &str,
) -> Result<BTreeMap<ShardedRun<'_>, Shards<'_>>, MergeError> {
    let mut runs: BTreeMap<ShardedRun, Shards> = BTreeMap::new();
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
        let run = ShardedRun {
            devices: part.run.devices.iter().map(identity).collect(),
            tests: &shard.tests,
            count: shard.count,
        };
        if let Some(first) = runs.entry(run).or_default().insert(shard.index, part) {
            return Err(MergeError::RepeatedShard {
                index: shard.index,
                count: shard.count,
                first: first.name.clone(),
                second: part.name.clone(),
            });
        }
    }
    Ok(runs)
}

fn require_alike(shards: &Shards) -> Result<(), MergeError> {
    let mut parts = shards.values().filter(|it| it.run.fingerprint.is_some());
    let Some(first) = parts.next() else {
        return Ok(());
    };
    for second in parts {
        if let Some(what) = difference(&first.run, &second.run) {
            return Err(MergeError::OutOfDate {
                first: first.name.clone(),
                second: second.name.clone(),
                what,
            });
        }
    }
    Ok(())
}

/// The first thing that could give one test another verdict in `a` than in `b`.
fn difference(a: &Run, b: &Run) -> Option<String> {
    let (of_a, of_b) = (a.fingerprint.as_ref()?, b.fingerprint.as_ref()?);
    if of_a.files != of_b.files {
        return Some("the test files, or the sources and data that they use".into());
    }
    if of_a.options != of_b.options {
        let listed = |run: &Run| text::first_few(&run.options, usize::MAX);
        let (of_a, of_b) = (listed(a), listed(b));
        if of_a == of_b {
            return Some(format!("a value that their options do not show ({of_a})"));
        }
        return Some(format!("their options ({of_a}; against {of_b})"));
    }
    if of_a.lists != of_b.lists {
        let what = "the baseline, the lists, the overrides, --deny-warnings or --fail-on-skip";
        return Some(what.into());
    }
    let devices = a.devices.iter().zip(&b.devices);
    let mut drivers = devices.map(|(a, b)| (&a.driver_version, &b.driver_version));
    let (of_a, of_b) = drivers.find(|(a, b)| a != b)?;
    Some(format!("the driver's version ({of_a} against {of_b})"))
}

/// The warning for a shard without a fingerprint among shards that have one.
fn unchecked(shards: &Shards) -> Option<String> {
    let has_one = |part: &&NamedRun| part.run.fingerprint.is_some();
    let old = shards.values().copied().find(|part| !has_one(part))?;
    shards.values().any(has_one).then(|| {
        format!(
            "an older kernlit wrote {}, so nothing shows that it is of the same files and options \
             as the other shards",
            old.name
        )
    })
}

fn first_name(shards: &Shards) -> String {
    let first = shards.values().next();
    first.map(|part| part.name.clone()).unwrap_or_default()
}

fn device_names(shards: &Shards) -> String {
    let devices = shards.values().flat_map(|part| &part.run.devices);
    devices
        .map(|device| &device.name)
        .sorted()
        .dedup()
        .join(", ")
}
