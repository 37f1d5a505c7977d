//! The chosen devices, each with its first worker.

use crate::parent::config::Settings;
use crate::parent::error::Error;
use crate::parent::session::{self, Device, Machine, NoDevice, StopFlag, Worker};
use crate::parent::suite::Suite;
use std::time::{Duration, Instant};

pub struct Crew {
    /// At least one.
    pub devices: Vec<Device>,
    /// For each device, its worker or why it has none. At least one has.
    pub(super) workers: Vec<Result<Worker, String>>,
    pub(super) start_cost: Duration,
    pub(super) warnings: Vec<String>,
}

impl Crew {
    /// Reads the tests while the driver starts.
    pub fn with_suite(settings: &Settings, stop: &StopFlag) -> Result<(Crew, Suite), Error> {
        let stop = stop.inner();
        std::thread::scope(|scope| {
            let crew = scope.spawn(|| Crew::start(settings, &stop));
            let suite = Suite::load(settings).inspect_err(|_| stop.raise())?;
            Ok((
                crew.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                suite,
            ))
        })
    }

    pub fn start(settings: &Settings, stop: &StopFlag) -> Result<Self, NoDevice> {
        let start = Instant::now();
        let mut machine = Machine::survey(&settings.lists, settings.oclgrind, stop)?;
        let listing = start.elapsed();
        session::choose(&mut machine, &settings.choice, settings.rescore, stop)?;
        Crew::on(machine, stop).map(|crew| Crew {
            start_cost: crew.start_cost + listing,
            ..crew
        })
    }

    /// On all devices that `machine` has left, of which there is at least one.
    pub fn on(machine: Machine, stop: &StopFlag) -> Result<Self, NoDevice> {
        let Machine {
            devices,
            mut spare,
            warnings,
            ..
        } = machine;
        let start = Instant::now();
        let workers: Vec<_> = devices
            .iter()
            .map(|device| {
                Worker::open(device, spare.take(), stop).map_err(|fault| fault.to_string())
            })
            .collect();
        match &workers[0] {
            Err(reason) if workers.iter().all(Result::is_err) => Err(NoDevice::Unusable {
                name: devices[0].report.name.clone(),
                reason: reason.clone(),
            }),
            _ => Ok(Crew {
                start_cost: start.elapsed() / devices.len() as u32,
                devices,
                workers,
                warnings,
            }),
        }
    }

    /// The first worker that opened, for a command that runs no tests.
    pub fn into_worker(self) -> Option<Worker> {
        self.workers.into_iter().flatten().next()
    }
}
