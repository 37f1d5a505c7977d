//! The plain settings of one run.

use super::{ConfigFile, ReportOptions, RunOptions, SelectOptions, working_folder};
use crate::common::parallel;
use crate::parent::config::expectations::{self, Expectations};
use crate::parent::config::{DeviceLists, Selection};
use crate::parent::error::Error;
use crate::parent::session::Choice;
use crate::worker::execute::CaseOptions;
use std::path::{Path, PathBuf};
use std::time::Duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_WORKER_MIB: u64 = 1024;
const USUAL_FOLDER: &str = "tests/cl";

pub struct Settings {
    pub working_folder: PathBuf,
    /// Ids count from here.
    pub root: PathBuf,
    /// Empty if none is given and the usual folder does not exist.
    pub paths: Vec<PathBuf>,
    /// Where all of the project's tests are.
    pub project_paths: Vec<PathBuf>,
    pub selection: Selection,
    pub choice: Choice,
    pub lists: DeviceLists,
    pub oclgrind: bool,
    pub rescore: bool,
    pub case: CaseOptions,
    pub jobs: usize,
    pub timeout: Duration,
    pub retries: u32,
    pub fail_fast: bool,
    /// In bytes.
    pub worker_memory: u64,
    pub journal: Option<PathBuf>,
    pub resume: bool,
    pub expectations: Expectations,
    pub write_baseline: Option<PathBuf>,
    pub reports: ReportOptions,
    pub timings: bool,
    /// The command, other than `run FILE`, that has these tests.
    pub own_command: Option<Vec<String>>,
    /// The flags, other than sizes and devices, that repeating one test needs.
    pub repeat_flags: Vec<String>,
}

impl Settings {
    pub fn resolve(flags: RunOptions, config_path: Option<&Path>) -> Result<Self, Error> {
        let working_folder = working_folder()?;
        let ConfigFile {
            run,
            devices: lists,
            overrides,
            root,
        } = ConfigFile::load(config_path, &working_folder)?;
        let usual = Some(root.join(USUAL_FOLDER)).filter(|folder| folder.exists());
        let configured = if run.select.paths.is_empty() {
            usual.into_iter().collect()
        } else {
            run.select.paths.clone()
        };
        let repeat_flags = repeat_flags(&flags, config_path);
        let RunOptions {
            select,
            devices,
            sizes,
            running,
            verdicts,
            reports,
            extras,
        } = flags.over(RunOptions::from_environment()?.over(run));
        let is_on = |switch: Option<bool>| switch == Some(true);
        if is_on(running.resume) && running.journal.is_none() {
            return Err(Error::usage("--resume needs --journal FILE"));
        }
        Ok(Settings {
            paths: if select.paths.is_empty() {
                configured.clone()
            } else {
                select.paths.clone()
            },
            project_paths: if configured.is_empty() {
                vec![root.clone()]
            } else {
                configured
            },
            selection: select.into(),
            choice: match () {
                _ if is_on(devices.all_devices) => Choice::All,
                _ if devices.device.is_empty() => Choice::Usual,
                _ => Choice::Named(devices.device),
            },
            lists: if is_on(devices.ignore_device_lists) {
                DeviceLists::default()
            } else {
                lists
            },
            oclgrind: is_on(devices.oclgrind),
            rescore: is_on(devices.rescore),
            case: CaseOptions {
                no_guards: is_on(running.no_guards),
                sweep: is_on(sizes.sweep),
                bless: is_on(running.bless),
                local_size: sizes.local_size.map(|size| size.0),
                global_size: sizes.global_size.map(|size| size.0),
                max_local_size: None,
                is_dry: false,
            },
            jobs: running.jobs.map_or_else(parallel::cores, usize::from),
            timeout: running.timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0),
            retries: running.retries.unwrap_or(0),
            fail_fast: is_on(running.fail_fast),
            worker_memory: running
                .worker_memory
                .map_or(DEFAULT_WORKER_MIB, u64::from)
                .saturating_mul(1 << 20),
            journal: running.journal.filter(|_| !is_on(running.bless)),
            resume: is_on(running.resume),
            expectations: Expectations {
                baseline: verdicts
                    .baseline
                    .as_deref()
                    .map(expectations::Baseline::read)
                    .transpose()?
                    .unwrap_or_default(),
                skips: expectations::read_patterns(&verdicts.skips)?,
                flakes: expectations::read_patterns(&verdicts.flakes)?,
                overrides,
                deny_warnings: is_on(verdicts.deny_warnings),
                fail_on_skip: is_on(verdicts.fail_on_skip),
            },
            write_baseline: verdicts.write_baseline,
            timings: is_on(extras.timings),
            own_command: None,
            reports,
            repeat_flags,
            working_folder,
            root,
        })
    }
}

fn repeat_flags(flags: &RunOptions, config_path: Option<&Path>) -> Vec<String> {
    let switches = [
        ("--oclgrind", flags.devices.oclgrind),
        ("--ignore-device-lists", flags.devices.ignore_device_lists),
        ("--no-guards", flags.running.no_guards),
    ];
    let valued = [
        (
            "--config",
            config_path.map(|path| path.to_string_lossy().into_owned()),
        ),
        (
            "--timeout",
            flags
                .running
                .timeout
                .map(|timeout| humantime::format_duration(timeout.0).to_string()),
        ),
    ];
    let switches = switches
        .into_iter()
        .filter(|(_, switch)| *switch == Some(true))
        .map(|(flag, _)| flag.to_owned());
    switches
        .chain(
            valued
                .into_iter()
                .filter_map(|(flag, value)| Some([flag.into(), value?]))
                .flatten(),
        )
        .collect()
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
