//! Lists this machine's devices through workers, so that one bad driver hides no other.

use super::NoDevice;
use crate::common::model::{DeviceFacts, Inventory};
use crate::common::sys::{self, Environment};
use crate::parent::config::DeviceLists;
use crate::parent::session::{Fault, StopFlag, Worker};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Device {
    pub facts: Arc<DeviceFacts>,
    /// What a worker needs set to find the device.
    pub environment: Environment,
    /// As reports show it, with the lists' verdict and a name that is unique.
    pub report: kernlit_reports::Device,
}

pub struct Machine {
    pub devices: Vec<Device>,
    /// Why a driver or a platform has no device here.
    pub notes: Vec<String>,
    /// Drivers that failed.
    pub warnings: Vec<String>,
    /// The worker that listed the devices. Starting another would cost as much again.
    pub spare: Option<Worker>,
}

impl Machine {
    pub fn survey(
        lists: &DeviceLists,
        on_oclgrind: bool,
        stop: &StopFlag,
    ) -> Result<Self, NoDevice> {
        let mut machine = Machine {
            devices: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
            spare: None,
        };
        let environment = if on_oclgrind {
            oclgrind_environment()?
        } else {
            Environment::new()
        };
        match Worker::list(&environment, stop) {
            Ok((worker, mut inventory)) => {
                inventory
                    .devices
                    .retain(|facts| facts.is_oclgrind() || !on_oclgrind);
                let unloaded = std::mem::take(&mut inventory.unloaded);
                machine.add(inventory, &environment, lists);
                machine.spare = Some(worker);
                // Two drivers may need different versions of one library, so that only the first of them loads.
                machine.add_each_alone(
                    if on_oclgrind { Vec::new() } else { unloaded },
                    lists,
                    stop,
                );
            }
            Err(fault @ (Fault::Died { .. } | Fault::TimedOut { .. })) if !on_oclgrind => {
                machine.add_each_alone(sys::driver_libraries(), lists, stop);
                if machine.warnings.is_empty() {
                    machine
                        .warnings
                        .push(format!("with all drivers loaded together, {fault}"));
                }
            }
            Err(fault) => machine.warnings.push(fault.to_string()),
        }
        if on_oclgrind && machine.devices.is_empty() {
            return Err(NoDevice::NoOclgrind);
        }
        Ok(machine)
    }

    fn add_each_alone(&mut self, libraries: Vec<String>, lists: &DeviceLists, stop: &StopFlag) {
        for library in libraries {
            let environment = sys::only_driver(&library);
            match Worker::list(&environment, stop) {
                Ok((_, mut inventory)) => {
                    inventory.devices.retain(|new| {
                        self.devices
                            .iter()
                            .all(|known| known.facts.platform != new.platform)
                    });
                    inventory
                        .notes
                        .iter_mut()
                        .for_each(|note| *note = format!("with {library} alone, {note}"));
                    self.add(inventory, &environment, lists);
                }
                Err(fault) => self
                    .warnings
                    .push(format!("the driver {library} is left out: {fault}")),
            }
        }
    }

    fn add(&mut self, inventory: Inventory, environment: &Environment, lists: &DeviceLists) {
        self.notes.extend(inventory.notes);
        let system = sys::system();
        for facts in inventory.devices {
            let verdict = lists.judge(&system, &facts);
            let mut report = kernlit_reports::Device::default();
            report.name = match self
                .devices
                .iter()
                .filter(|known| known.facts.name == facts.name)
                .count()
            {
                0 => facts.name.clone(),
                alike => format!("{} #{}", facts.name, alike + 1),
            };
            report.platform.clone_from(&facts.platform);
            report.vendor.clone_from(&facts.vendor);
            report.driver_version.clone_from(&facts.driver_version);
            (report.allowed, report.reason, report.limits) =
                (verdict.allowed, verdict.reason, Some(facts.limits()));
            self.devices.push(Device {
                facts: facts.into(),
                environment: environment.clone(),
                report,
            });
        }
    }
}

fn oclgrind_environment() -> Result<Environment, NoDevice> {
    let mut environment = sys::only_driver(sys::oclgrind_library().ok_or(NoDevice::NoOclgrind)?);
    environment.extend(
        ["OCLGRIND_DATA_RACES", "OCLGRIND_UNINITIALIZED"].map(|check| (check.into(), "1".into())),
    );
    // It reports a race last, so other findings must not use up its allowance first.
    environment.push(("OCLGRIND_MAX_ERRORS".into(), "30000".into()));
    // Its findings must reach standard error, wherever the user's own setting sends them.
    environment.push(("OCLGRIND_LOG".into(), sys::STANDARD_ERROR_PATH.into()));
    Ok(environment)
}
