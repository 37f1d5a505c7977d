//! Lists this machine's devices.
//!
//! All drivers are first loaded into one worker, which is quickest. A driver that fails there gets
//! a worker of its own.

use super::NoDevice;
use crate::common::model::{DeviceFacts, Inventory, SimulatorChecks, WorkerFailure};
use crate::common::quirks::oclgrind;
use crate::common::sys::{self, Environment};
use crate::parent::client::{Device, NoReply, StopFlag, WorkerHandle};
use crate::parent::config::DeviceLists;

/// The devices that are there. Choosing among them removes the others.
#[derive(Default)]
pub struct Machine {
    pub devices: Vec<Device>,
    /// Why a driver or a platform has no device here.
    pub notes: Vec<String>,
    /// Drivers that failed.
    pub warnings: Vec<String>,
    /// The worker that listed the devices. Starting another would cost as much again.
    pub spare: Option<WorkerHandle>,
}

impl Machine {
    /// The devices of all installed drivers. There may be none.
    pub fn survey(lists: &DeviceLists, stop: &StopFlag) -> Self {
        let mut machine = Machine::default();
        let environment = Environment::new();
        match WorkerHandle::list(&environment, stop) {
            Ok((worker, mut inventory)) => {
                machine.spare = Some(worker);
                // Two drivers may need different versions of one library, so that only the first
                // of them loads.
                let unloaded = std::mem::take(&mut inventory.unloaded);
                machine.add(inventory, &environment, lists);
                machine.add_each_alone(unloaded, lists, stop);
            }
            Err(NoReply::Worker(
                failure @ (WorkerFailure::Died { .. } | WorkerFailure::TimedOut { .. }),
            )) => {
                machine.add_each_alone(sys::driver_libraries(), lists, stop);
                if machine.warnings.is_empty() {
                    let warning = format!("with all drivers loaded together, {failure}");
                    machine.warnings.push(warning);
                }
            }
            Err(fault) => machine.warnings.push(fault.to_string()),
        }
        machine
    }

    /// Only the Oclgrind simulator, which need not be registered as a driver.
    pub fn of_oclgrind(
        checks: SimulatorChecks,
        lists: &DeviceLists,
        stop: &StopFlag,
    ) -> Result<Self, NoDevice> {
        let environment = oclgrind::environment(checks).ok_or(NoDevice::NoOclgrind)?;
        let (worker, mut inventory) =
            WorkerHandle::list(&environment, stop).map_err(|_| NoDevice::NoOclgrind)?;
        inventory.devices.retain(oclgrind::simulates);
        if inventory.devices.is_empty() {
            return Err(NoDevice::NoOclgrind);
        }
        let mut machine = Machine {
            spare: Some(worker),
            ..Default::default()
        };
        machine.add(inventory, &environment, lists);
        Ok(machine)
    }

    fn add_each_alone(&mut self, libraries: Vec<String>, lists: &DeviceLists, stop: &StopFlag) {
        for library in libraries {
            let environment = sys::only_driver(&library);
            let mut inventory = match WorkerHandle::list(&environment, stop) {
                Ok((_, inventory)) => inventory,
                Err(fault) => {
                    let warning = format!("the driver {library} is left out: {fault}");
                    self.warnings.push(warning);
                    continue;
                }
            };
            let had_devices = !inventory.devices.is_empty();
            inventory.devices.retain(|new| !self.has_twin_of(new));
            if had_devices && inventory.devices.is_empty() {
                self.warnings.push(format!(
                    "the driver {library} is left out: with it alone, the loader lists only \
                     devices that are known already, with the same platform and driver version"
                ));
            }
            for note in &mut inventory.notes {
                *note = format!("with {library} alone, {note}");
            }
            self.add(inventory, &environment, lists);
        }
    }

    /// One library may be registered under two names, and a loader may list more than it was asked
    /// for. The platform's name alone does not tell, since two releases of a driver share that.
    fn has_twin_of(&self, new: &DeviceFacts) -> bool {
        self.devices.iter().map(|it| &it.facts).any(|known| {
            known.platform == new.platform
                && known.driver_version == new.driver_version
                && known.name == new.name
        })
    }

    fn add(&mut self, inventory: Inventory, environment: &Environment, lists: &DeviceLists) {
        self.notes.extend(inventory.notes);
        let system = sys::system();
        for facts in inventory.devices {
            let clearance = lists.judge(&system, &facts);
            let mut report = kernlit_reports::Device::default();
            report.name = self.unique_name(&facts.name);
            report.platform.clone_from(&facts.platform);
            report.vendor.clone_from(&facts.vendor);
            report.driver_version.clone_from(&facts.driver_version);
            report.allowed = clearance.allowed;
            report.reason = clearance.reason;
            report.limits = Some(facts.limits());
            self.devices.push(Device {
                facts: facts.into(),
                environment: environment.clone(),
                report,
            });
        }
    }

    /// The second device with one name is `NAME #2`.
    fn unique_name(&self, name: &str) -> String {
        let alike = self.devices.iter().filter(|it| it.facts.name == name);
        match alike.count() {
            0 => name.into(),
            count => format!("{name} #{}", count + 1),
        }
    }
}
