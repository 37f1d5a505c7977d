//! Turns a running application into tests.
//!
//! The recorder, which is a crate of its own, leaves the launches in a *spool* within the folder.
//! When the application has ended, each program is built again, its launches become cases, and each
//! case is replayed.

pub mod application;
mod arguments;
mod body;
mod case;
mod maker;
mod marks;
mod memory;
mod obstacle;
mod output;
mod program;
mod proving;
mod recording;
mod replay;
mod spread;
mod store;
pub mod summary;
mod text;
mod tolerance;
mod types;
mod unset;
mod values;

pub use maker::MadeTests;
pub use recording::Recording;

use crate::parent::client::{Client, Device, StopFlag};
use crate::parent::config::DeviceChoice;
use crate::parent::devices::Machine;
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use itertools::Itertools;
use kernlit_recorder::spool::Spool;
use maker::Maker;
use recording::RecordedLaunch;
use replay::Replayer;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use store::Store;

/// More workers would only take turns on a GPU, and each holds a context.
const MAX_WORKERS: usize = 8;

/// Writes the tests into `folder`, which is absolute.
pub fn make_tests(
    recording: &Recording,
    spool: &Spool,
    folder: &Path,
    is_exact: bool,
    settings: &Settings,
    stop: &StopFlag,
) -> Result<MadeTests, Error> {
    let (store, mut all) = (Store::new(folder.into()), MadeTests::default());
    let programs = recording
        .programs
        .iter()
        .filter(|launches| !launches.is_empty());
    let by_device = programs.into_group_map_by(|launches| &launches[0].launch.device);
    for (name, programs) in BTreeMap::from_iter(by_device) {
        let device = device_for(name, settings, stop)?;
        let maker = || {
            let client = Client::new(&device, settings.worker_memory, stop);
            let replayer = Replayer::new(client, folder, settings.terms.timeout);
            Maker::new(spool, &store, replayer, is_exact)
        };
        all.add(make_side_by_side(&programs, settings.jobs, maker, stop));
    }
    store.remove_unused(&all.files);
    Ok(all)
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

/// Each thread has one maker, and so one worker.
fn make_side_by_side<'a>(
    programs: &[&Vec<RecordedLaunch>],
    jobs: usize,
    new_maker: impl Fn() -> Maker<'a> + Sync,
    stop: &StopFlag,
) -> MadeTests {
    let waiting = Mutex::new(programs.iter());
    let all = Mutex::new(MadeTests::default());
    let next = || waiting.lock().ok()?.next().filter(|_| !stop.is_raised());
    std::thread::scope(|scope| {
        for _ in 0..jobs.min(programs.len()).min(MAX_WORKERS) {
            scope.spawn(|| {
                let mut maker = new_maker();
                while let Some(launches) = next() {
                    let made = maker.make(launches);
                    all.lock().expect("a panic ends the command").add(made);
                }
            });
        }
    });
    all.into_inner().expect("a panic ends the command")
}
