//! A device, with all that it takes to start a worker on it.

use super::{Fault, StopFlag, WorkerHandle};
use crate::common::model::DeviceFacts;
use crate::common::sys::Environment;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Device {
    pub facts: Arc<DeviceFacts>,
    /// What a worker needs set to find the device.
    pub environment: Environment,
    /// As reports show it, with the lists' verdict and a name that is unique.
    pub report: kernlit_reports::Device,
}

impl Device {
    /// A worker with a context on this device. It is `spare`, if that fits and still lives.
    pub fn open_worker(
        &self,
        spare: Option<WorkerHandle>,
        stop: &StopFlag,
    ) -> Result<WorkerHandle, Fault> {
        WorkerHandle::open(&self.facts, &self.environment, spare, stop)
    }
}
