//! `kernlit record`.
//!
//! Standard output and the exit code are the application's own. All that kernlit says goes to
//! standard error.

use super::progress::ReplayProgress;
use super::{Exit, console};
use crate::common::sys;
use crate::parent::client::StopFlag;
use crate::parent::config::{ConfigChoice, RunOptions, Timeout};
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use crate::parent::tools::record::{self, Recording, SPOOL, application, summary};
use bytesize::ByteSize;
use kernlit_recorder::quota::{self, Wishes};
use kernlit_recorder::spool::{Request, Spool};
use kernlit_reports::text::{self, counted};
use std::ffi::OsString;
use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};

/// Headings of the help.
const KEPT: &str = "Which launches are kept";
const REPLAY: &str = "Replaying";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the tests; no file in it is replaced
    #[arg(short, long, value_name = "FOLDER", default_value = "tests/recorded")]
    output: PathBuf,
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
    let was_there = folder.exists();

    let signals = Signals::new();
    if !arguments.finish {
        arguments.make_spool(&folder)?;
    }
    let _lock = arguments.lock_spool(&folder)?;
    let (mut status, mut has_crashed) = (ExitStatus::default(), false);
    if !arguments.finish {
        let stop = signals.next_step();
        log::debug!("runs the application {:?}", arguments.command);
        let ended = application::run(&arguments.command, &folder.join(SPOOL), &stop);
        status = ended.inspect_err(|_| clear_away(&folder, was_there))?;
        has_crashed = status.code().is_none() && !stop.is_raised();
    }
    if !status.success() {
        console::print(&format!("\nkernlit: the application ended with {status}\n"));
    }
    let spool = Spool::at(&folder.join(SPOOL));
    let unreadable = |error| Error::cannot("read the recording in", &arguments.output, error);
    let Request {
        wishes, is_exact, ..
    } = spool.request().map_err(unreadable)?;
    if spool.may_hold_leftovers().map_err(unreadable)? {
        console::warning(
            "kernlit 0.2.0 made this recording, so a buffer that the application never set may \
             hold its freed memory; record again before you share the tests",
        );
    }
    let recording = Recording::read(&spool, &wishes).map_err(unreadable)?;
    if !recording.programs.is_empty() {
        let programs = counted(recording.programs.len(), "program");
        console::print(&format!(
            "\nkernlit: replaying the launches of {programs}\n"
        ));
    }

    let stop = signals.next_step();
    let progress = ReplayProgress::start();
    let made = record::make_tests(
        &recording,
        &spool,
        &folder,
        is_exact || arguments.exact,
        &settings,
        &stop,
        &|step| progress.show(step),
    );
    drop(progress);
    if stop.is_raised() || made.as_ref().map_or(true, |made| made.is_worth_retrying) {
        let command = arguments.finishing_command();
        let kept = arguments.output.join(SPOOL);
        console::warning(&format!(
            "some launches have no test yet, so the recording is kept in {} until you delete it; \
             to try again: {command}",
            text::line(&kept.to_string_lossy())
        ));
    } else {
        clear_away(&folder, was_there);
    }
    if stop.is_raised() {
        return Ok(Exit::INTERRUPTED);
    }
    let made = made?;
    if has_crashed {
        console::print(&summary::after_crash(&recording));
    }
    console::print(&summary::of(&recording, &made, &arguments.output));
    if made.cases.is_empty() {
        let cause = summary::cause_of_nothing(&recording, &made, &wishes);
        return Err(Error::no_tests(format!("nothing was recorded: {cause}")));
    }
    Ok(Exit(sys::exit_code(status)))
}

impl Arguments {
    fn make_spool(&self, folder: &Path) -> Result<(), Error> {
        let request = Request {
            wishes: Wishes {
                kernels: self.kernel.clone(),
                launches: self.launch.iter().map(|number| number.get()).collect(),
                keep: self.keep.get(),
                max_bytes: self.max_size.as_u64(),
                refuses_binaries: self.refuse_binaries,
            },
            drivers: sys::driver_libraries(),
            is_exact: self.exact,
        };
        let unwritable = |error| Error::cannot("write to", &self.output, error);
        fs::create_dir_all(folder).map_err(unwritable)?;
        match Spool::create(&folder.join(SPOOL), &request) {
            Ok(_) => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(Error::usage(format!(
                    "{} is another recording, which is under way or was cut short; delete it, \
                 or write its tests with: {}",
                    self.output.join(SPOOL).display(),
                    self.finishing_command()
                )))
            }
            Err(error) => Err(unwritable(error)),
        }
    }

    /// Keeps `--finish` away from a recording that is under way, for as long as the file is open.
    fn lock_spool(&self, folder: &Path) -> Result<File, Error> {
        let refusal =
            |cause: &dyn Display| Error::cannot("read the recording in", &self.output, cause);
        let file = File::open(folder.join(SPOOL)).map_err(|error| refusal(&error))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(refusal(&"it is still under way")),
            // Some network file systems have no locks, which is no reason to refuse them.
            _ => Ok(file),
        }
    }

    fn finishing_command(&self) -> String {
        let folder = sys::shell_quoted(&self.output.to_string_lossy());
        let exact = if self.exact { " --exact" } else { "" };
        format!("kernlit record --finish -o {folder}{exact}")
    }
}

/// Removes the spool, and the folder too if it is new and has nothing else.
fn clear_away(folder: &Path, was_there: bool) {
    let _ = fs::remove_dir_all(folder.join(SPOOL));
    if !was_there {
        let _ = fs::remove_dir(folder);
    }
}

/// Ctrl-C ends only the step that is under way. It is the usual way to end an application that has
/// a window, and its tests must still be written.
struct Signals(Arc<Mutex<StopFlag>>);

impl Signals {
    fn new() -> Self {
        let current: Arc<Mutex<StopFlag>> = Arc::default();
        let shared = current.clone();
        // Without the handler a signal ends the command, and `--finish` can still be used.
        let _ = sys::on_termination(move || drop(shared.lock().map(|flag| flag.raise())));
        Signals(current)
    }

    fn next_step(&self) -> StopFlag {
        let flag = StopFlag::default();
        if let Ok(mut current) = self.0.lock() {
            *current = flag.clone();
        }
        flag
    }
}
