//! The plain settings of one run.
//!
//! All defaults are applied here, so no later code knows where a setting came from.

use super::changes;
use super::expectations::Expectations;
use super::named_ids::Wanted;
use super::options::{DeviceOptions, SizeOptions, VerdictOptions, is_on};
use super::{
    AllowedWarning, Comparison, ConfigFile, DeviceLists, Exploring, ReportOptions, RunOptions,
    SelectOptions, Selection, working_folder,
};
use crate::common::model::{Goal, Guards, Rounds, SimulatorChecks, SizeOverrides, UnsetLocalSize};
use crate::common::{build_options, parallel};
use crate::parent::error::Error;
use kernlit_parser::Checks;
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

/// A file that a command reads, and that is no test and none that a test uses.
pub struct InputFile {
    pub path: PathBuf,
    /// What it is read as, such as "the baseline".
    pub role: &'static str,
    /// A baseline is the one input that may be written too, to bring it up to date.
    pub is_baseline: bool,
}

impl InputFile {
    pub fn new(path: &Path, role: &'static str) -> Self {
        InputFile {
            path: path.into(),
            role,
            is_baseline: false,
        }
    }

    pub fn configuration(path: &Path) -> Self {
        InputFile::new(path, "the configuration")
    }
}

pub struct Settings {
    pub working_folder: PathBuf,
    /// Ids count from here.
    pub root: PathBuf,
    /// Empty if none is given and the usual folder does not exist.
    pub paths: Vec<PathBuf>,
    /// Where all of the project's tests are.
    pub project_paths: Vec<PathBuf>,
    pub inputs: Vec<InputFile>,
    /// What changes the tests from outside their files, in words.
    pub changes: Vec<String>,
    pub selection: Selection,
    pub devices: DeviceChoice,
    pub lists: DeviceLists,
    /// `None` unless the run is on Oclgrind.
    pub oclgrind: Option<SimulatorChecks>,
    pub rescore: bool,
    /// They go before the options of each program that is built from source.
    pub build_options: String,
    pub sizes: SizeOverrides,
    pub guards: Guards,
    pub rounds: Rounds,
    pub exploring: Exploring,
    /// It is empty unless the sanitizer is on.
    pub sanitize: Checks,
    /// An absolute path.
    pub keep_source: Option<PathBuf>,
    pub goal: Goal,
    /// `None` unless the run is one side of a comparison.
    pub comparison: Option<Comparison>,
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
    /// The exit code of a run that has neither a pass nor a failure.
    pub skip_exit_code: Option<u8>,
    /// The command, other than `run FILE`, that has these tests.
    pub own_command: Option<Vec<String>>,
    /// The flags, other than sizes and devices, that repeating one test needs.
    pub repeat_flags: Vec<String>,
}

impl Settings {
    /// Puts `flags` over the environment, and both over the configuration file.
    pub fn resolve(flags: RunOptions, config_path: Option<&Path>) -> Result<Self, Error> {
        let file = ConfigFile::load(config_path, &working_folder()?)?;
        Settings::over_file(flags, config_path, file)
    }

    /// For a command that runs no tests, but must spare the project's files.
    pub fn of_project(config_path: Option<&Path>) -> Option<Self> {
        Settings::resolve(RunOptions::default(), config_path).ok()
    }

    /// For a command with tests of its own. What the file selects and builds with is for the
    /// project's tests.
    pub fn for_own_tests(flags: RunOptions, config_path: Option<&Path>) -> Result<Self, Error> {
        let mut file = ConfigFile::load(config_path, &working_folder()?)?;
        file.run.select = SelectOptions {
            paths: file.run.select.paths,
            ..Default::default()
        };
        file.build = Default::default();
        Settings::over_file(flags, config_path, file)
    }

    /// For a comparison, whose results must go into no journal or baseline of the project's runs.
    pub fn for_comparing(flags: RunOptions, config_path: Option<&Path>) -> Result<Self, Error> {
        let mut file = ConfigFile::load(config_path, &working_folder()?)?;
        let (running, verdicts) = (&mut file.run.running, &mut file.run.verdicts);
        (running.journal, running.resume) = (None, None);
        (verdicts.baseline, verdicts.write_baseline) = (None, None);
        Settings::over_file(flags, config_path, file)
    }

    fn over_file(
        flags: RunOptions,
        config_path: Option<&Path>,
        mut file: ConfigFile,
    ) -> Result<Self, Error> {
        let configured_paths = configured_paths(&file);
        let mut repeat_flags = repeat_flags(&flags, config_path);
        let mut for_one_test = file.run.clone();
        if for_one_test.drop_what_is_for_whole_runs() {
            repeat_flags.push("--one-off".into());
        }
        if is_on(flags.extras.one_off) {
            file.run = for_one_test;
        }
        if is_on(flags.extras.no_reports) || is_on(flags.running.watch) {
            file.run.drop_outputs();
        }
        let variables = RunOptions::from_environment()?;
        let options = flags.clone().over(variables.clone().over(file.run));
        let changes = changes::list(&options, &flags, &variables, &file.build);
        let running = options.running;
        if is_on(running.resume) && running.journal.is_none() {
            return Err(Error::usage("--resume needs --journal FILE"));
        }
        let sanitize = running.sanitize.map(|it| it.0).unwrap_or_default();
        if flags.running.keep_source.is_some() && sanitize.is_empty() {
            return Err(Error::usage("--keep-source needs --sanitize"));
        }
        let home = working_folder()?;
        let is_blessing = is_on(running.bless);
        let stray = changes.iter().find(|it| it.contains("(from KERNLIT_"));
        if let Some(change) = stray.filter(|_| is_blessing) {
            return Err(Error::usage(format!(
                "--bless would record what the kernels do with {change}; unset that variable"
            )));
        }
        let worker_mib = running.worker_memory.map_or(DEFAULT_WORKER_MIB, u64::from);
        let wanted = Wanted::from_words(&options.select.paths, &file.root);
        let flagged_options = options.build.options().join(" ");
        Ok(Settings {
            inputs: inputs(file.path.as_deref(), &options.verdicts),
            changes,
            paths: if wanted.paths.is_empty() {
                configured_paths.clone()
            } else {
                wanted.paths
            },
            project_paths: if configured_paths.is_empty() {
                vec![file.root.clone()]
            } else {
                configured_paths
            },
            selection: Selection {
                ids: wanted.ids,
                ..options.select.into()
            },
            devices: device_choice(&options.devices),
            lists: if is_on(options.devices.ignore_device_lists) {
                DeviceLists::default()
            } else {
                file.devices
            },
            oclgrind: options.devices.simulator_checks(),
            rescore: is_on(options.devices.rescore),
            build_options: build_options::joined(&file.build.options, &flagged_options),
            sizes: size_overrides(options.sizes),
            guards: if is_on(running.no_guards) {
                Guards::Off
            } else {
                Guards::On
            },
            rounds: running.rounds.unwrap_or_default(),
            exploring: options.trials.exploring(),
            sanitize,
            keep_source: running.keep_source.map(|folder| home.join(folder)),
            goal: if is_blessing {
                Goal::Bless
            } else {
                Goal::Check
            },
            comparison: None,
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
            skip_exit_code: options.verdicts.skip_exit_code,
            own_command: None,
            repeat_flags,
            working_folder: home,
            root: file.root,
        })
    }
}

fn inputs(config: Option<&Path>, options: &VerdictOptions) -> Vec<InputFile> {
    let mut inputs = Vec::from_iter(config.map(InputFile::configuration));
    if let Some(path) = &options.baseline {
        inputs.push(InputFile {
            is_baseline: true,
            ..InputFile::new(path, "the baseline")
        });
    }
    for path in &options.skips {
        inputs.push(InputFile::new(path, "a list of skips"));
    }
    for path in &options.flakes {
        inputs.push(InputFile::new(path, "a list of flakes"));
    }
    inputs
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
    let mut words = flags.build.words();
    if let Some(choice) = flags.devices.oclgrind {
        words.push(choice.flag().into());
    }
    words.extend(flags.running.sanitize.map(|choice| choice.flag()));
    for (flag, switch) in [
        ("--ignore-device-lists", flags.devices.ignore_device_lists),
        ("--no-guards", flags.running.no_guards),
    ] {
        match switch {
            Some(true) => words.push(flag.into()),
            Some(false) => words.push(format!("{flag}=false")),
            None => {}
        }
    }
    if flags.sizes.sweep == Some(false) {
        words.push("--sweep=false".into());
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
            ids: Vec::new(),
            filters: options.filter,
            excludes: options.exclude,
            tags: options.tag,
            shard: options.shard,
        }
    }
}
