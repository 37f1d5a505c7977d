//! `kernlit record`.
//!
//! Standard output and the exit code are the application's own. All that kernlit says goes to
//! standard error.

mod steps;

use super::{Exit, console};
use crate::common::digest::Digest;
use crate::common::sys::{self, files};
use crate::parent::config::{ConfigChoice, RunOptions, Timeout};
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use crate::parent::tools::record::{Earlier, Intent};
use bytesize::ByteSize;
use itertools::Itertools;
use kernlit_recorder::quota;
use std::ffi::OsString;
use std::fmt::Display;
use std::io;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

/// Headings of the help.
const KEPT: &str = "Which launches are kept";
const REPLAY: &str = "Replaying";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the tests
    #[arg(short, long, value_name = "FOLDER", default_value = "tests/recorded")]
    output: PathBuf,
    /// Have the tests use the application's own files in this folder; repeatable
    #[arg(long, value_name = "FOLDER")]
    source_root: Vec<PathBuf>,
    /// Record again into an earlier folder, and keep your edits
    #[arg(long)]
    update: bool,
    /// Record only kernels whose name matches; repeatable
    #[arg(long, value_name = "REGEX", value_parser = quota::kernel_pattern, help_heading = KEPT)]
    kernel: Vec<String>,
    /// Record only the N-th launch of each kernel, from 1; repeatable
    #[arg(long, value_name = "N", help_heading = KEPT)]
    launch: Vec<NonZeroU64>,
    /// How many launches to keep of each kernel and program
    #[arg(long, value_name = "N", default_value = "3", conflicts_with = "launch", help_heading = KEPT)]
    keep: NonZeroUsize,
    /// The most that all inputs and outputs may take
    #[arg(long, value_name = "SIZE", default_value = "256 MiB", help_heading = KEPT)]
    max_size: ByteSize,
    /// Give floats no tolerance
    #[arg(long)]
    exact: bool,
    /// Refuse the application's cached binaries, so that it builds from source
    #[arg(long)]
    refuse_binaries: bool,
    /// Run nothing, and write the tests of a recording that was cut short
    #[arg(long, conflicts_with = "command")]
    finish: bool,
    /// Replay on this device [env: KERNLIT_DEVICE] [default: the application's]
    #[arg(long, value_name = "TEXT", help_heading = REPLAY)]
    device: Option<String>,
    /// For each replay; a build gets ten times as long [default: 60s]
    #[arg(long, value_name = "DURATION", help_heading = REPLAY)]
    timeout: Option<Timeout>,
    /// The most workers at once [default: the number of cores]
    #[arg(short, long, value_name = "N", help_heading = REPLAY)]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    config: ConfigChoice,
    /// The application and its arguments
    #[arg(
        value_name = "COMMAND",
        trailing_var_arg = true,
        required_unless_present = "finish"
    )]
    command: Vec<OsString>,
}

pub fn main(arguments: Arguments) -> Result<Exit, Error> {
    if !sys::CAN_RECORD {
        return Err(Error::usage(
            "`kernlit record` works only on Linux; the tests that it writes there run on any system",
        ));
    }
    console::step_aside();
    let mut options = RunOptions::default();
    options.devices.device.extend(arguments.device.clone());
    (options.running.timeout, options.running.jobs) = (arguments.timeout, arguments.jobs);
    let settings = Settings::resolve(options, arguments.config.config.as_deref())?;
    let folder = settings.working_folder.join(&arguments.output);
    let earlier = Earlier::read(&folder)?;
    let intent = arguments.intent(&folder, &earlier, &settings)?;
    if intent.is_update {
        earlier.check(&folder)?;
    }
    steps::take(arguments, folder, &earlier, intent, &settings)
}

impl Arguments {
    /// What the flags ask for, on top of what the spool and the folder remember.
    fn intent(
        &self,
        folder: &Path,
        earlier: &Earlier,
        settings: &Settings,
    ) -> Result<Intent, Error> {
        let mut intent = match self.finish {
            true => Intent::load(folder).map_err(|error| self.unreadable(error))?,
            false => Intent {
                command: self.command_digest(folder, settings),
                ..Default::default()
            },
        };
        intent.is_update |= self.update;
        if !self.source_root.is_empty() {
            let from_folder = |root: &PathBuf| {
                let root = files::canonical(root)
                    .map_err(|error| Error::cannot("find the source root", root, error))?;
                Ok(files::name_from(folder, &root))
            };
            intent.source_roots = self
                .source_root
                .iter()
                .map(from_folder)
                .collect::<Result<_, Error>>()?;
        } else if intent.is_update && intent.source_roots.is_empty() {
            let tests = earlier.manifest.precedents(&intent.command).into_iter();
            intent.source_roots = tests
                .flat_map(|test| test.source_roots.clone())
                .unique()
                .collect();
        }
        let lost = intent.roots_from(folder).find(|root| !root.is_dir());
        match lost {
            Some(root) => Err(Error::cannot(
                "search",
                &root,
                "it is no folder; give another --source-root",
            )),
            None => Ok(intent),
        }
    }

    /// The same words are another command in another folder, as `make test` is.
    fn command_digest(&self, folder: &Path, settings: &Settings) -> String {
        let place = files::name_from(folder, &files::resolved(&settings.working_folder));
        let words = self.command.iter().map(|word| word.as_encoded_bytes());
        words
            .fold(Digest::default().with(place), Digest::with)
            .to_string()
    }

    fn unreadable(&self, cause: impl Display) -> Error {
        Error::cannot("read the recording in", &self.output, cause)
    }

    fn unwritable(&self, error: io::Error) -> Error {
        Error::cannot("write to", &self.output, error)
    }
}
