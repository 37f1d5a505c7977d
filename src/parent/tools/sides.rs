//! The other ways to run a case: without optimisation, and on the machine's other devices.

use crate::parent::client::{Device, StopFlag};
use crate::parent::devices::Machine;
use crate::parent::settings::Settings;
use crate::parent::suite::Job;
use std::sync::Arc;

const NO_OPTIMISATION: &str = "-cl-opt-disable";

/// A *side* is one way to run a case: a device, with or without its optimiser.
#[derive(Clone)]
pub struct Side {
    pub device: Device,
    pub is_optimised: bool,
}

impl Side {
    /// The device as a run uses it.
    pub fn on(device: &Device) -> Self {
        Side {
            device: device.clone(),
            is_optimised: true,
        }
    }

    pub fn without_optimisation(device: &Device) -> Self {
        Side {
            is_optimised: false,
            ..Side::on(device)
        }
    }

    /// The sides of a case that ran on `device`: that one without optimisation, and then each other
    /// one of `all`, which [`allowed_devices`] gives.
    pub fn all_but(device: &Device, all: &[Device]) -> Vec<Side> {
        let mut sides = vec![Side::without_optimisation(device)];
        let is_other = |other: &&Device| other.report.name != device.report.name;
        sides.extend(all.iter().filter(is_other).map(Side::on));
        sides
    }

    /// Such as `without optimisation` or `on NAME`, for a case that ran on `own`.
    pub fn name(&self, own: &Device) -> String {
        let name = &self.device.report.name;
        match (self.is_optimised, *name == own.report.name) {
            (true, _) => format!("on {name}"),
            (false, true) => "without optimisation".into(),
            (false, false) => format!("on {name} without optimisation"),
        }
    }

    /// `job` as this side builds it. Keep the result for all of its orders, since a worker takes
    /// each new one for another program.
    pub fn job(&self, job: &Job) -> Job {
        let mut job = job.clone();
        if !self.is_optimised {
            let options = &mut Arc::make_mut(&mut job.test).last_options;
            *options = clc::options::joined(options, NO_OPTIMISATION);
        }
        job
    }
}

/// Every device that the lists allow, whichever the run has chosen. It loads all drivers again.
pub fn allowed_devices(settings: &Settings, stop: &StopFlag) -> Vec<Device> {
    let mut devices = Machine::survey(&settings.lists, stop).devices;
    devices.retain(|device| device.report.allowed);
    devices
}
