//! Scores the allowed devices against the host, and keeps the scores in the user's cache.

use super::{Device, Machine};
use crate::common::model::workload::{self, Measurement};
use crate::common::model::{Reply, Request};
use crate::common::sys::{self, files};
use crate::parent::session::{Fault, StopFlag, Worker};
use kernlit_reports::Score;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::Duration;

const CACHE_VERSION: u32 = 1;
/// For the build and the measurement together.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Key {
    platform: String,
    device: String,
    driver_version: String,
    workload: u32,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    #[serde(flatten)]
    measurement: Measurement,
}

#[derive(Debug, Serialize, Deserialize)]
struct Cache {
    version: u32,
    scores: Vec<Entry>,
    #[serde(skip)]
    is_changed: bool,
}

impl Cache {
    /// A cache that is missing or corrupt reads as empty.
    fn read(path: Option<&Path>) -> Self {
        let stored =
            path.and_then(|path| serde_json::from_slice::<Cache>(&files::read(path).ok()?).ok());
        let is_sound = |cache: &Cache| {
            cache.version == CACHE_VERSION
                && cache.scores.iter().all(|it| it.measurement.seconds > 0.0)
        };
        stored.filter(is_sound).unwrap_or(Cache {
            version: CACHE_VERSION,
            scores: Vec::new(),
            is_changed: false,
        })
    }

    /// A failure is not kept, since it may be the moment's.
    fn get(
        &mut self,
        key: Key,
        afresh: bool,
        measure: impl FnOnce() -> Result<Measurement, Fault>,
    ) -> Result<Measurement, Fault> {
        if let Some(entry) = self.scores.iter().find(|entry| entry.key == key && !afresh) {
            return Ok(entry.measurement);
        }
        self.is_changed = true;
        self.scores.retain(|entry| entry.key != key);
        measure().inspect(|&measurement| self.scores.push(Entry { key, measurement }))
    }
}

/// Gives each allowed device its score, or the reason why it has none.
pub fn score(machine: &mut Machine, afresh: bool, stop: &StopFlag) {
    let path = sys::cache_folder().map(|folder| folder.join("scores.json"));
    let mut cache = Cache::read(path.as_deref());
    let key = |platform: &str, device: &str, driver_version: &str| Key {
        platform: platform.into(),
        device: device.into(),
        driver_version: driver_version.into(),
        workload: workload::VERSION,
    };
    let Ok(host) = cache.get(key("host", &sys::system().host, ""), afresh, || {
        Ok(workload::measure_host())
    }) else {
        return;
    };
    for device in machine
        .devices
        .iter_mut()
        .filter(|device| device.report.allowed)
    {
        let report = &device.report;
        match cache.get(
            key(&report.platform, &report.name, &report.driver_version),
            afresh,
            || measure(device, stop),
        ) {
            Ok(Measurement { seconds, estimated }) => {
                device.report.score = Some(Score {
                    seconds,
                    estimated,
                    speed_relative_to_host: host.seconds / seconds,
                })
            }
            Err(fault) => device.report.no_score = Some(fault.to_string()),
        }
    }
    if let Some(path) = path.filter(|_| cache.is_changed)
        && let Err(error) = serde_json::to_vec_pretty(&cache)
            .map_err(Into::into)
            .and_then(|bytes| files::write(&path, &bytes))
    {
        machine.warnings.push(format!(
            "cannot keep the scores in {}: {error}",
            path.display()
        ));
    }
}

fn measure(device: &Device, stop: &StopFlag) -> Result<Measurement, Fault> {
    match Worker::open(device, None, stop)?.ask(&Request::Score, TIMEOUT)? {
        Reply::Scored(measurement) => Ok(measurement),
        _ => Err(Fault::out_of_turn()),
    }
}

/// A warning, if even the best device loses to plain code.
pub fn slower_than_host(devices: &[Device]) -> Option<String> {
    let speeds = devices.iter().filter_map(|device| {
        Some((
            &device.report.name,
            device.report.score?.speed_relative_to_host,
        ))
    });
    let (name, speed) = speeds
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .filter(|best| best.1 < 1.0)?;
    Some(format!(
        "the best device, {name}, is slower than one core of the host: {speed:.2} times its speed"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_of_version_1_still_opens() {
        let mut cache = Cache::read(Some(Path::new("tests/fixtures/scores-v1.json")));
        let key = Key {
            platform: "Example".into(),
            device: "Card".into(),
            driver_version: "1.2".into(),
            workload: 1,
        };
        let unmeasured = || Err(Fault::Stopped);
        assert_eq!(
            cache.get(key.clone(), false, unmeasured).unwrap(),
            Measurement {
                seconds: 2.5,
                estimated: true
            }
        );
        assert!(
            cache
                .get(
                    Key {
                        driver_version: "1.3".into(),
                        ..key
                    },
                    false,
                    unmeasured
                )
                .is_err()
        );
    }
}
