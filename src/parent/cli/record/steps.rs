//! Runs the application, and then has its tests written.

use super::Arguments;
use crate::common::sys;
use crate::parent::cli::progress::ReplayProgress;
use crate::parent::cli::{Exit, console};
use crate::parent::client::StopFlag;
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use crate::parent::tools::record::{
    Earlier, Intent, RecordJob, Recording, SPOOL, application, summary,
};
use kernlit_recorder::quota::Wishes;
use kernlit_recorder::spool::{Request, Spool};
use kernlit_reports::text::{self, counted, first_few};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};

/// `folder` is that of the tests, and is absolute.
pub fn take(
    arguments: Arguments,
    folder: PathBuf,
    earlier: &Earlier,
    mut intent: Intent,
    settings: &Settings,
) -> Result<Exit, Error> {
    let precedents = earlier.manifest.precedents(&intent.command);
    let steps = Steps {
        was_there: folder.exists(),
        is_exact: arguments.exact
            || (intent.is_update && precedents.iter().any(|test| test.is_exact)),
        signals: Signals::new(),
        arguments,
        folder,
    };
    if steps.arguments.finish {
        let _lock = steps.lock_spool()?;
        return steps.write_tests(intent, earlier, End::default(), settings);
    }
    steps.make_spool()?;
    let _lock = steps.lock_spool()?;
    let end = steps.run_application(&mut intent)?;
    if intent.is_update && !intent.is_whole && !earlier.tests.is_empty() {
        console::warning(&format!(
            "the application did not succeed, so the tests stay as they were; to update them from \
             what it did launch: {}",
            steps.finishing_command()
        ));
        return Ok(if end.is_stopped {
            Exit::INTERRUPTED
        } else {
            Exit(sys::exit_code(end.status))
        });
    }
    steps.write_tests(intent, earlier, end, settings)
}

/// How the application ended.
#[derive(Default)]
struct End {
    status: ExitStatus,
    /// Whether a signal came to kernlit meanwhile.
    is_stopped: bool,
}

/// What the steps of one recording share.
struct Steps {
    arguments: Arguments,
    /// Absolute.
    folder: PathBuf,
    was_there: bool,
    is_exact: bool,
    signals: Signals,
}

impl Steps {
    fn run_application(&self, intent: &mut Intent) -> Result<End, Error> {
        let (stop, command) = (self.signals.next_step(), &self.arguments.command);
        log::debug!("runs the application {command:?}");
        let ended = self
            .save(intent)
            .and_then(|()| application::run(command, &self.folder.join(SPOOL), &stop));
        let (status, is_stopped) = (ended.inspect_err(|_| self.clear_away())?, stop.is_raised());
        if !status.success() {
            console::print(&format!("\nkernlit: the application ended with {status}\n"));
        }
        intent.is_whole = status.success() && !is_stopped;
        Ok(End { status, is_stopped })
    }

    fn write_tests(
        &self,
        mut intent: Intent,
        earlier: &Earlier,
        end: End,
        settings: &Settings,
    ) -> Result<Exit, Error> {
        let spool = Spool::at(&self.folder.join(SPOOL));
        let unreadable = |error| self.arguments.unreadable(error);
        let request = spool.request().map_err(unreadable)?;
        if spool.may_hold_leftovers().map_err(unreadable)? {
            console::warning(
                "kernlit 0.2.0 made this recording, so a buffer that the application never set may \
                 hold its freed memory; record again before you share the tests",
            );
        }
        let recording = Recording::read(&spool, &request.wishes).map_err(unreadable)?;
        self.admit(&recording, earlier, &mut intent)?;
        if !recording.programs.is_empty() {
            let programs = counted(recording.programs.len(), "program");
            console::print(&format!(
                "\nkernlit: replaying the launches of {programs}\n"
            ));
        }

        let stop = self.signals.next_step();
        let job = RecordJob {
            recording: &recording,
            spool: &spool,
            wishes: &request.wishes,
            intent: &intent,
            folder: &self.folder,
            is_exact: request.is_exact || self.is_exact,
            settings,
        };
        let progress = ReplayProgress::start();
        let made = job.make_tests(&stop, &|step| progress.show(step));
        drop(progress);
        if stop.is_raised() || made.as_ref().map_or(true, |made| made.is_worth_retrying()) {
            console::warning(&format!(
                "some launches have no test yet, so the recording is kept in {} until you delete it; \
                 to try again: {}",
                text::line(&self.arguments.output.join(SPOOL).to_string_lossy()),
                self.finishing_command()
            ));
        } else {
            self.clear_away();
        }
        if stop.is_raised() {
            return Ok(Exit::INTERRUPTED);
        }
        let made = made?;
        if end.status.code().is_none() && !end.is_stopped {
            console::print(&summary::after_crash(&recording));
        }
        console::print(&summary::of(&job, &made, &self.arguments.output));
        if made.cases().next().is_none() {
            let cause = summary::cause_of_nothing(&recording, &made, &request.wishes);
            return Err(Error::no_tests(format!("nothing was recorded: {cause}")));
        }
        Ok(Exit(sys::exit_code(end.status)))
    }

    /// Refuses a recording that would add twins to the tests of an earlier one.
    fn admit(
        &self,
        recording: &Recording,
        earlier: &Earlier,
        intent: &mut Intent,
    ) -> Result<(), Error> {
        let launches = || recording.programs.iter().flatten();
        let mut known = Vec::from_iter(earlier.kernels());
        known.retain(|kernel| launches().any(|own| own.launch.kernel == *kernel));
        if known.is_empty() || intent.is_update || intent.is_admitted {
            intent.is_admitted = true;
            return self.save(intent);
        }
        if !self.arguments.finish {
            self.clear_away();
        }
        let known = Vec::from_iter(
            known
                .iter()
                .map(|kernel| format!("`{}`", text::line(kernel))),
        );
        Err(Error::usage(format!(
            "{} already holds an earlier recording of {}; add --update to record over it and keep \
             your edits, or choose another folder",
            text::line(&self.arguments.output.to_string_lossy()),
            first_few(&known, 5)
        )))
    }

    fn save(&self, intent: &Intent) -> Result<(), Error> {
        intent
            .save(&self.folder)
            .map_err(|error| self.arguments.unwritable(error))
    }

    fn make_spool(&self) -> Result<(), Error> {
        let (arguments, place) = (&self.arguments, self.folder.join(SPOOL));
        let request = Request {
            wishes: Wishes {
                kernels: arguments.kernel.clone(),
                launches: arguments.launch.iter().map(|number| number.get()).collect(),
                keep: arguments.keep.get(),
                max_bytes: arguments.max_size.as_u64(),
                refuses_binaries: arguments.refuse_binaries,
            },
            drivers: sys::driver_libraries(),
            is_exact: self.is_exact,
        };
        let unwritable = |error| arguments.unwritable(error);
        fs::create_dir_all(&self.folder).map_err(unwritable)?;
        // An update takes the place of whatever an earlier try has left.
        if arguments.update && place.exists() && self.lock_spool().is_ok() {
            fs::remove_dir_all(&place).map_err(unwritable)?;
        }
        match Spool::create(&place, &request) {
            Ok(_) => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(Error::usage(format!(
                    "{} is another recording, which is under way or was cut short; delete it, \
                     or write its tests with: {}",
                    arguments.output.join(SPOOL).display(),
                    self.finishing_command()
                )))
            }
            Err(error) => Err(unwritable(error)),
        }
    }

    /// Keeps other commands away from a recording that is under way, while the file is open.
    fn lock_spool(&self) -> Result<File, Error> {
        let file = File::open(self.folder.join(SPOOL))
            .map_err(|error| self.arguments.unreadable(error))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                Err(self.arguments.unreadable("it is still under way"))
            }
            // Some network file systems have no locks, which is no reason to refuse them.
            _ => Ok(file),
        }
    }

    fn finishing_command(&self) -> String {
        let folder = sys::shell_quoted(&self.arguments.output.to_string_lossy());
        let exact = if self.arguments.exact { " --exact" } else { "" };
        format!("kernlit record --finish -o {folder}{exact}")
    }

    /// Removes the spool, and the folder too if it is new and has nothing else.
    fn clear_away(&self) {
        let _ = fs::remove_dir_all(self.folder.join(SPOOL));
        if !self.was_there {
            let _ = fs::remove_dir(&self.folder);
        }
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
