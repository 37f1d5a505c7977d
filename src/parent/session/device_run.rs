//! What the supervisors of one device share.
//!
//! Only the queue and the journal change during a run, and each has its own lock.

use super::journal::{Entry, Journal};
use super::queue::Queue;
use crate::parent::config::Settings;
use crate::parent::config::expectations::Judge;
use crate::parent::devices::Device;
use crate::parent::error::Error;
use crate::parent::handle::StopFlag;
use std::time::Duration;

/// The part of a run that takes place on one device.
pub struct DeviceRun<'a> {
    /// The device's place among those of the session.
    pub index: usize,
    pub device: &'a Device,
    pub queue: Queue<'a>,
    pub judge: Judge<'a>,
    pub settings: &'a Settings,
    pub journal: Option<&'a Journal>,
    /// It stops the run on all devices.
    pub stop: &'a StopFlag,
    pub max_workers: usize,
    /// How long it takes to start one more worker.
    pub start_cost: Duration,
}

/// Why a supervisor stops before its work is done.
#[derive(Debug)]
pub enum Halt {
    Stopped,
    /// No worker could open the device, for this reason.
    NoWorker(String),
    /// The journal cannot be written.
    Journal(Error),
}

impl DeviceRun<'_> {
    /// Adds a line to the journal. `entry` is called only if there is a journal.
    pub fn record(&self, entry: impl FnOnce() -> Entry) -> Result<(), Halt> {
        match self.journal {
            Some(journal) => journal.append(&entry()).map_err(Halt::Journal),
            None => Ok(()),
        }
    }
}
