//! What the supervisors of one device share.
//!
//! Only the queue, the clock, the binaries, the journal and the collector change during a run, and
//! each guards itself.

use super::coverage::Collector;
use super::evidence::KeptBinaries;
use super::explore_clock::ExploreClock;
use super::journal::{Entry, Journal};
use super::queue::Queue;
use crate::common::digest::Digest;
use crate::parent::client::{Client, Device, NoReply, StopFlag};
use crate::parent::judge::expectations::DeviceExpectations;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use std::time::Duration;

/// The part of a run that takes place on one device.
pub struct DeviceRun<'a> {
    /// The device's place among those of the session.
    pub index: usize,
    pub device: &'a Device,
    pub queue: Queue<'a>,
    pub explore_clock: ExploreClock,
    pub binaries: KeptBinaries,
    /// What runs trials for the other side, if this is the reported side of a comparison.
    pub other_side: Option<&'a DeviceRun<'a>>,
    pub expectations: DeviceExpectations<'a>,
    pub suite: &'a Suite,
    pub settings: &'a Settings,
    /// Of the device and the options.
    pub fingerprint: Digest,
    pub journal: Option<&'a Journal>,
    /// `None` unless the run measures coverage.
    pub collector: Option<&'a Collector>,
    /// It stops the run on all devices.
    pub stop: &'a StopFlag,
    pub max_workers: usize,
    /// Whether another run is to follow, so that workers are handed back and not ended.
    pub keeps_workers: bool,
    /// Whether the run is to say at which points its cases passed.
    pub keeps_points: bool,
    /// How long it takes to start one more worker.
    pub start_cost: Duration,
}

impl DeviceRun<'_> {
    pub fn new_client(&self) -> Client {
        Client::new(self.device, self.settings.worker_memory, self.stop)
    }

    /// An override of the largest group changes what is tested, and no result says so.
    pub fn note_on_limited_groups(&self) -> Option<String> {
        let mut cases = self.suite.cases();
        let is_limited = cases.any(|case| self.expectations.max_local_size(&case.id).is_some());
        let device = &self.device.report.name;
        is_limited.then(|| format!("an override of max_local_size on {device}"))
    }

    /// Adds a line to the journal, and stops the run if that fails. `entry` is called only if there
    /// is a journal.
    pub fn record(&self, entry: impl FnOnce() -> Entry) -> Result<(), NoReply> {
        if self.journal.is_some_and(|open| !open.append(&entry())) {
            self.stop.raise();
            return Err(NoReply::Stopped);
        }
        Ok(())
    }
}
