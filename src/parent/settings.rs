//! The plain settings of one run.
//!
//! All defaults are applied here, so no later code knows where a setting came from.

use super::config::{
    ConfigFile, DeviceChoice, DeviceLists, ReportOptions, RunOptions, SelectOptions, Terms,
    VerdictOptions, Wanted, is_on, working_folder,
};
use super::error::Error;
use super::judge::expectations::Expectations;
use crate::common::parallel;
use std::path::{Path, PathBuf};

const DEFAULT_WORKER_MIB: u64 = 1024;
const USUAL_FOLDER: &str = "tests/cl";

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
    pub terms: Terms,
    /// What changes the tests from outside their files, in words.
    pub changes: Vec<String>,
    pub devices: DeviceChoice,
    pub lists: DeviceLists,
    pub rescore: bool,
    /// These three are absolute paths.
    pub keep_source: Option<PathBuf>,
    pub keep_binary: Option<PathBuf>,
    pub dump: Option<PathBuf>,
    pub jobs: usize,
    pub fail_fast: bool,
    /// In bytes.
    pub worker_memory: u64,
    pub journal: Option<PathBuf>,
    pub resume: bool,
    pub expectations: Expectations,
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
        without_coverage(&flags, &mut file)?;
        Settings::over_file(flags, config_path, file)
    }

    /// For a comparison, whose results must go into no journal or baseline of the project's runs.
    pub fn for_comparing(flags: RunOptions, config_path: Option<&Path>) -> Result<Self, Error> {
        let mut file = ConfigFile::load(config_path, &working_folder()?)?;
        let (running, verdicts) = (&mut file.run.running, &mut file.run.verdicts);
        (running.journal, running.resume) = (None, None);
        (verdicts.baseline, verdicts.write_baseline) = (None, None);
        without_coverage(&flags, &mut file)?;
        Settings::over_file(flags, config_path, file)
    }

    /// For mutants, whose reports must replace none of the project's runs.
    pub fn for_mutants(flags: RunOptions, config_path: Option<&Path>) -> Result<Self, Error> {
        let mut file = ConfigFile::load(config_path, &working_folder()?)?;
        file.run.drop_outputs();
        without_coverage(&flags, &mut file)?;
        Settings::over_file(flags, config_path, file)
    }

    /// For fuzzing. The file only says which devices and how many workers there are.
    pub fn for_fuzzing(flags: RunOptions, config_path: Option<&Path>) -> Result<Self, Error> {
        let mut file = ConfigFile::load(config_path, &working_folder()?)?;
        let of_project = std::mem::take(&mut file.run);
        file.run.select.paths = of_project.select.paths;
        file.run.devices = of_project.devices;
        file.run.running.jobs = of_project.running.jobs;
        file.run.running.worker_memory = of_project.running.worker_memory;
        file.build = Default::default();
        without_coverage(&flags, &mut file)?;
        Settings::over_file(flags, config_path, file)
    }

    fn over_file(
        flags: RunOptions,
        config_path: Option<&Path>,
        mut file: ConfigFile,
    ) -> Result<Self, Error> {
        let configured_paths = configured_paths(&file);
        let mut for_one_test = file.run.clone();
        let is_one_off_needed = for_one_test.drop_what_is_for_whole_runs();
        if is_on(flags.extras.one_off) {
            file.run = for_one_test;
        }
        if is_on(flags.extras.no_reports) || is_on(flags.running.watch) {
            file.run.drop_outputs();
        }
        let variables = RunOptions::from_environment()?;
        let unflagged = variables.clone().over(file.run);
        let options = flags.clone().over(unflagged.clone());
        let terms_of = |options| Terms::new(options, &file.build.options);
        let mut terms = terms_of(&options);
        let flagged = terms_of(&flags);
        let changes = terms.changes(&flagged, &terms_of(&variables));
        let mut repeat_flags = terms.repeat_flags(&flagged, &terms_of(&unflagged));
        if let Some(path) = config_path {
            repeat_flags.extend(["--config".into(), path.to_string_lossy().into()]);
        }
        if is_one_off_needed {
            repeat_flags.push("--one-off".into());
        }
        let running = options.running;
        if is_on(running.resume) && running.journal.is_none() {
            return Err(Error::usage("--resume needs --journal FILE"));
        }
        if flags.running.keep_source.is_some() && terms.passes().is_empty() {
            return Err(Error::usage(match terms.sanitize.is_empty() {
                true => "--keep-source needs --sanitize",
                false => "--keep-source has nothing to save, since `portable` builds no program",
            }));
        }
        let home = working_folder()?;
        let is_blessing = terms.goal.is_blessing();
        let stray = changes.iter().find(|change| change.origin.is_variable());
        if let Some(change) = stray.filter(|_| is_blessing) {
            return Err(Error::usage(format!(
                "--bless would record what the kernels do with {change}; unset that variable"
            )));
        }
        let worker_mib = running.worker_memory.map_or(DEFAULT_WORKER_MIB, u64::from);
        let wanted = Wanted::from_words(&options.select.paths, &file.root);
        terms.selection.ids = wanted.ids;
        Ok(Settings {
            inputs: inputs(file.path.as_deref(), &options.verdicts),
            terms,
            changes: changes.iter().map(ToString::to_string).collect(),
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
            devices: options.devices.choice(),
            lists: if is_on(options.devices.ignore_device_lists) {
                DeviceLists::default()
            } else {
                file.devices
            },
            rescore: is_on(options.devices.rescore),
            keep_source: running.keep_source.map(|folder| home.join(folder)),
            keep_binary: options.evidence.keep_binary.map(|folder| home.join(folder)),
            dump: options.evidence.dump.map(|folder| home.join(folder)),
            jobs: running.jobs.map_or_else(parallel::cores, usize::from),
            fail_fast: is_on(running.fail_fast),
            worker_memory: worker_mib.saturating_mul(1 << 20),
            // Blessing changes the tests, so no journal would fit both of its runs.
            journal: running.journal.filter(|_| !is_blessing),
            resume: is_on(running.resume),
            expectations: Expectations::read(&options.verdicts, file.overrides, &file.root)?,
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

fn without_coverage(flags: &RunOptions, file: &mut ConfigFile) -> Result<(), Error> {
    file.run.reports.drop_coverage();
    match flags.reports.wants_coverage() {
        true => Err(Error::usage("only `kernlit run` measures coverage")),
        false => Ok(()),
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
