//! The plain settings of one run.
//!
//! All defaults are applied here, so no later code knows where a setting came from.

use super::expectations::Expectations;
use super::options::{DeviceOptions, SizeOptions, is_on};
use super::{
    AllowedWarning, ConfigFile, DeviceLists, ReportOptions, RunOptions, SelectOptions, Selection,
    working_folder,
};
use crate::common::model::{Goal, Guards, Rounds, SimulatorChecks, SizeOverrides, UnsetLocalSize};
use crate::common::parallel;
use crate::parent::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_WORKER_MIB: u64 = 1024;
const USUAL_FOLDER: &str = "tests/cl";

/// Which devices a run uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    /// The first GPU, else the first device.
    Usual,
    All,
    /// One device for each text.
    Named(Vec<String>),
}

pub struct Settings {
    pub working_folder: PathBuf,
    /// Ids count from here.
    pub root: PathBuf,
    /// Empty if none is given and the usual folder does not exist.
    pub paths: Vec<PathBuf>,
    /// Where all of the project's tests are.
    pub project_paths: Vec<PathBuf>,
    pub selection: Selection,
    pub devices: DeviceChoice,
    pub lists: DeviceLists,
    /// `None` unless the run is on Oclgrind.
    pub oclgrind: Option<SimulatorChecks>,
    pub rescore: bool,
    pub sizes: SizeOverrides,
    pub guards: Guards,
    pub rounds: Rounds,
    pub goal: Goal,
    pub jobs: usize,
    pub timeout: Duration,
    pub retries: u32,
    pub fail_fast: bool,
    /// In bytes.
    pub worker_memory: u64,
    pub journal: Option<PathBuf>,
    pub resume: bool,
    pub expectations: Expectations,
    pub allowed: Vec<AllowedWarning>,
    pub write_baseline: Option<PathBuf>,
    pub reports: ReportOptions,
    pub timings: bool,
    /// The command, other than `run FILE`, that has these tests.
    pub own_command: Option<Vec<String>>,
    /// The flags, other than sizes and devices, that repeating one test needs.
    pub repeat_flags: Vec<String>,
}

impl Settings {
    /// Puts `flags` over the environment, and both over the configuration file.
    pub fn resolve(flags: RunOptions, config_path: Option<&Path>) -> Result<Self, Error> {
        let working_folder = working_folder()?;
        let file = ConfigFile::load(config_path, &working_folder)?;
        let configured_paths = configured_paths(&file);
        let repeat_flags = repeat_flags(&flags, config_path);
        let options = flags.over(RunOptions::from_environment()?.over(file.run));
        let running = options.running;
        if is_on(running.resume) && running.journal.is_none() {
            return Err(Error::usage("--resume needs --journal FILE"));
        }
        let is_blessing = is_on(running.bless);
        let worker_mib = running.worker_memory.map_or(DEFAULT_WORKER_MIB, u64::from);
        Ok(Settings {
            paths: if options.select.paths.is_empty() {
                configured_paths.clone()
            } else {
                options.select.paths.clone()
            },
            project_paths: if configured_paths.is_empty() {
                vec![file.root.clone()]
            } else {
                configured_paths
            },
            selection: options.select.into(),
            devices: device_choice(&options.devices),
            lists: if is_on(options.devices.ignore_device_lists) {
                DeviceLists::default()
            } else {
                file.devices
            },
            oclgrind: options.devices.simulator_checks(),
            rescore: is_on(options.devices.rescore),
            sizes: size_overrides(options.sizes),
            guards: if is_on(running.no_guards) {
                Guards::Off
            } else {
                Guards::On
            },
            rounds: running.rounds.unwrap_or_default(),
            goal: if is_blessing {
                Goal::Bless
            } else {
                Goal::Check
            },
            jobs: running.jobs.map_or_else(parallel::cores, usize::from),
            timeout: running.timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0),
            retries: running.retries.unwrap_or(0),
            fail_fast: is_on(running.fail_fast),
            worker_memory: worker_mib.saturating_mul(1 << 20),
            // Blessing changes the tests, so no journal would fit both of its runs.
            journal: running.journal.filter(|_| !is_blessing),
            resume: is_on(running.resume),
            expectations: Expectations::read(&options.verdicts, file.overrides, &file.root)?,
            allowed: options.verdicts.allow,
            write_baseline: options.verdicts.write_baseline,
            reports: options.reports,
            timings: is_on(options.extras.timings),
            own_command: None,
            repeat_flags,
            working_folder,
            root: file.root,
        })
    }
}

/// The paths that the file names, or else the usual folder if it exists.
fn configured_paths(file: &ConfigFile) -> Vec<PathBuf> {
    let mut paths = file.run.select.paths.clone();
    let usual = file.root.join(USUAL_FOLDER);
    if paths.is_empty() && usual.exists() {
        paths.push(usual);
    }
    paths
}

fn device_choice(options: &DeviceOptions) -> DeviceChoice {
    if is_on(options.all_devices) {
        DeviceChoice::All
    } else if options.device.is_empty() {
        DeviceChoice::Usual
    } else {
        DeviceChoice::Named(options.device.clone())
    }
}

fn size_overrides(options: SizeOptions) -> SizeOverrides {
    SizeOverrides {
        local: options.local_size,
        global: options.global_size,
        unset_local: if is_on(options.sweep) {
            UnsetLocalSize::Sweep
        } else {
            UnsetLocalSize::One
        },
        max_local: None,
    }
}

fn repeat_flags(flags: &RunOptions, config_path: Option<&Path>) -> Vec<String> {
    let mut words = Vec::new();
    if let Some(choice) = flags.devices.oclgrind {
        words.push(choice.flag().into());
    }
    for (flag, switch) in [
        ("--ignore-device-lists", flags.devices.ignore_device_lists),
        ("--no-guards", flags.running.no_guards),
    ] {
        if is_on(switch) {
            words.push(flag.into());
        }
    }
    if let Some(path) = config_path {
        words.extend(["--config".into(), path.to_string_lossy().into()]);
    }
    if let Some(rounds) = flags.running.rounds {
        words.extend(["--rounds".into(), rounds.count().to_string()]);
    }
    if let Some(timeout) = flags.running.timeout {
        let limit = humantime::format_duration(timeout.0);
        words.extend(["--timeout".into(), limit.to_string()]);
    }
    words
}

impl From<SelectOptions> for Selection {
    fn from(options: SelectOptions) -> Self {
        Selection {
            filters: options.filter,
            excludes: options.exclude,
            tags: options.tag,
            shard: options.shard,
        }
    }
}
