//! Scores the allowed devices against the host, and keeps the scores in the user's cache.
//!
//! The cache only saves time: one that cannot be read or written never stops a run.

use super::Machine;
use crate::common::model::protocol::Request;
use crate::common::model::workload::{self, Measurement};
use crate::common::sys::{self, files};
use crate::parent::client::{Device, NoReply, StopFlag, WorkerHandle};
use kernlit_reports::Score;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::Path;
use std::time::Duration;

const CACHE_VERSION: u32 = 1;
/// For the build and the measurement together.
const TIMEOUT: Duration = Duration::from_secs(20);

/// All that a score depends on.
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

impl Key {
    fn new(platform: &str, device: &str, driver_version: &str) -> Self {
        Key {
            platform: platform.into(),
            device: device.into(),
            driver_version: driver_version.into(),
            workload: workload::VERSION,
        }
    }
}

impl Cache {
    /// A cache that is missing or corrupt reads as empty.
    fn read(path: Option<&Path>) -> Self {
        let bytes = path.and_then(|path| files::read(path).ok());
        match serde_json::from_slice::<Cache>(&bytes.unwrap_or_default()) {
            Ok(cache) if cache.is_sound() => cache,
            _ => Cache {
                version: CACHE_VERSION,
                scores: Vec::new(),
                is_changed: false,
            },
        }
    }

    fn is_sound(&self) -> bool {
        self.version == CACHE_VERSION && self.scores.iter().all(|it| it.measurement.seconds > 0.0)
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        files::write(path, &serde_json::to_vec_pretty(self)?)
    }

    /// The stored measurement, or else a new one. A failure is not stored, since it may pass.
    fn get(
        &mut self,
        key: Key,
        afresh: bool,
        measure: impl FnOnce() -> Result<Measurement, NoReply>,
    ) -> Result<Measurement, NoReply> {
        if !afresh && let Some(entry) = self.scores.iter().find(|entry| entry.key == key) {
            return Ok(entry.measurement);
        }
        self.is_changed = true;
        self.scores.retain(|entry| entry.key != key);
        let measurement = measure()?;
        self.scores.push(Entry { key, measurement });
        Ok(measurement)
    }
}

impl Machine {
    /// Gives each allowed device its score, or the reason why it has none.
    pub fn score(&mut self, afresh: bool, stop: &StopFlag) {
        let path = sys::cache_folder().map(|folder| folder.join("scores.json"));
        let mut cache = Cache::read(path.as_deref());
        let host = Key::new("host", &sys::system().host, "");
        let Ok(host) = cache.get(host, afresh, || Ok(workload::measure_host())) else {
            return;
        };
        for device in self.devices.iter_mut().filter(|it| it.report.allowed) {
            let report = &device.report;
            let key = Key::new(&report.platform, &report.name, &report.driver_version);
            match cache.get(key, afresh, || measure(device, stop)) {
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
        if cache.is_changed
            && let Some(path) = path
            && let Err(error) = cache.write(&path)
        {
            let warning = format!("cannot keep the scores in {}: {error}", path.display());
            self.warnings.push(warning);
        }
    }
}

fn measure(device: &Device, stop: &StopFlag) -> Result<Measurement, NoReply> {
    WorkerHandle::open(device, None, stop)?.ask(&Request::Score, TIMEOUT)
}

/// A warning, if even the best device loses to plain code.
pub fn slower_than_host(devices: &[Device]) -> Option<String> {
    let reports = devices.iter().map(|device| &device.report);
    let speeds = reports.filter_map(|it| Some((&it.name, it.score?.speed_relative_to_host)));
    let (name, speed) = speeds.max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    (speed < 1.0).then(|| {
        format!(
            "the best device, {name}, is slower than one core of the host: \
             {speed:.2} times its speed"
        )
    })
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
        let unmeasured = || Err(NoReply::Stopped);
        assert_eq!(
            cache.get(key.clone(), false, unmeasured).unwrap(),
            Measurement {
                seconds: 2.5,
                estimated: true
            }
        );
        let upgraded = Key {
            driver_version: "1.3".into(),
            ..key
        };
        assert!(cache.get(upgraded, false, unmeasured).is_err());
    }
}
