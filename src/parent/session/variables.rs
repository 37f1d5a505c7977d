//! Gives a session's devices further variables, for the two sides of a comparison.

use super::Session;
use crate::common::sys::Environment;
use crate::parent::client::{Device, StopFlag, Worker, WorkerHandle};
use crate::parent::error::Error;
use itertools::Itertools;

impl Session {
    /// Starts its workers again with the variables `added`.
    pub fn add_variables(&mut self, added: &Environment, stop: &StopFlag) -> Result<(), Error> {
        for (device, worker) in self.devices.iter_mut().zip(&mut self.workers) {
            *worker = None;
            device.environment.extend_from_slice(added);
            let spare = find_again(device, stop)?;
            *worker = Some(Worker::open(device, Some(spare), stop));
        }
        Ok(())
    }
}

/// A variable may change a device's limits, its place among the others, and even its name.
fn find_again(device: &mut Device, stop: &StopFlag) -> Result<WorkerHandle, Error> {
    let (worker, inventory) = WorkerHandle::list(&device.environment, stop)?;
    let old = &device.facts;
    let mut candidates = inventory.devices;
    candidates.retain(|new| new.platform == old.platform);
    if candidates.len() > 1 {
        candidates.retain(|new| new.name == old.name);
    }
    if candidates.len() > 1 {
        candidates.retain(|new| new.driver_version == old.driver_version);
    }
    if candidates.len() > 1 {
        candidates.retain(|new| new.address == old.address);
    }
    let Ok(facts) = candidates.into_iter().exactly_one() else {
        let name = &device.report.name;
        let message = format!("with the variables of --against-env, {name} is not found");
        return Err(Error::no_device(message));
    };
    if facts.name != old.name {
        device.report.name.clone_from(&facts.name);
    }
    (device.report.driver_version).clone_from(&facts.driver_version);
    device.facts = facts.into();
    Ok(worker)
}
