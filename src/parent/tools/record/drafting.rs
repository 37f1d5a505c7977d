//! Replays the programs of a recording, and makes a *draft* of each one's test.
//!
//! Drafts and their files lie within the spool, so nothing here changes the user's folder.

use super::maker::{Draft, Maker};
use super::program::ProgramWriter;
use super::recording::Recording;
use super::replay::Replayer;
use super::store::Store;
use crate::parent::client::{Client, Device, StopFlag};
use crate::parent::config::DeviceChoice;
use crate::parent::devices::Machine;
use crate::parent::error::Error;
use crate::parent::locking::locked;
use crate::parent::settings::Settings;
use itertools::Itertools;
use kernlit_recorder::spool::Spool;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// More workers would only take turns on a GPU, and each holds a context.
const MAX_WORKERS: usize = 8;

pub struct Drafting<'a> {
    pub recording: &'a Recording,
    pub spool: &'a Spool,
    pub programs: &'a ProgramWriter<'a>,
    /// Takes the files of the drafts.
    pub store: &'a Store,
    pub is_exact: bool,
    pub settings: &'a Settings,
    pub stop: &'a StopFlag,
}

impl Drafting<'_> {
    /// The drafts by the index of their program in the recording. After a stop, some are missing.
    pub fn make_all(&self) -> Result<BTreeMap<usize, Draft>, Error> {
        let (programs, mut drafts) = (&self.recording.programs, BTreeMap::new());
        let indices = (0..programs.len()).filter(|&index| !programs[index].is_empty());
        let by_device = indices.into_group_map_by(|&index| &programs[index][0].launch.device);
        for (name, indices) in BTreeMap::from_iter(by_device) {
            let device = device_for(name, self.settings, self.stop)?;
            drafts.extend(self.make_side_by_side(&indices, &device));
        }
        Ok(drafts)
    }

    /// Each thread has one maker, and so one worker.
    fn make_side_by_side(&self, indices: &[usize], device: &Device) -> Vec<(usize, Draft)> {
        let (settings, stop) = (self.settings, self.stop);
        let (waiting, drafts) = (Mutex::new(indices.iter()), Mutex::new(Vec::new()));
        let next = || locked(&waiting).next().filter(|_| !stop.is_raised());
        std::thread::scope(|scope| {
            for _ in 0..settings.jobs.min(indices.len()).min(MAX_WORKERS) {
                scope.spawn(|| {
                    let client = Client::new(device, settings.worker_memory, stop);
                    let replayer =
                        Replayer::new(client, &self.store.folder, settings.terms.timeout);
                    let mut maker = Maker::new(
                        self.spool,
                        self.programs,
                        self.store,
                        replayer,
                        self.is_exact,
                    );
                    while let Some(&index) = next() {
                        let draft = maker.make(&self.recording.programs[index]);
                        locked(&drafts).push((index, draft));
                    }
                });
            }
        });
        drafts.into_inner().expect("a panic ends the command")
    }
}

/// The device on which the application ran, unless the user chooses another or it is not there.
fn device_for(name: &str, settings: &Settings, stop: &StopFlag) -> Result<Device, Error> {
    let mut machine = Machine::survey(&settings.lists, stop);
    let is_there = machine.devices.iter().any(|it| it.report.name == name);
    let choice = match &settings.devices {
        DeviceChoice::Usual if is_there => DeviceChoice::Named(vec![name.into()]),
        chosen => chosen.clone(),
    };
    machine.choose(&choice, false, stop)?;
    Ok(machine.devices.swap_remove(0))
}
