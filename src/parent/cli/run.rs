//! `kernlit run`.
//!
//! The reports' paths are checked before any test runs, and the reports are written before the
//! summary is printed.

use super::outputs::Protected;
use super::progress::Progress;
use super::publish::{self, Publisher};
use super::{Exit, console};
use crate::parent::client::StopFlag;
use crate::parent::config::{ConfigChoice, Goal, RunOptions};
use crate::parent::error::Error;
use crate::parent::session::{Finished, Session};
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use crate::parent::tools::bless;
use kernlit_reports::{Ending, Status, terminal, text};
use std::path::Path;
use std::time::Instant;

#[derive(clap::Args, Clone)]
pub struct Arguments {
    #[command(flatten)]
    pub config: ConfigChoice,
    #[command(flatten)]
    pub options: RunOptions,
}

/// Those, and the flag that no other command takes.
#[derive(clap::Args)]
pub struct OwnArguments {
    #[command(flatten)]
    pub shared: Arguments,
    /// Run one case's worker under this command, such as gdb or lldb, with the terminal and no
    /// timeout
    #[arg(long, value_name = "COMMAND", help_heading = "Debugging",
        conflicts_with_all = [
            "bless", "watch", "journal", "resume", "write_baseline", "junit", "json", "html",
            "coverage", "lcov", "cobertura", "min_coverage", "dump", "keep_binary",
        ],
    )]
    pub debugger: Option<String>,
}

impl Arguments {
    /// Refuses the flags that would have `command` run again, or take results from an earlier run.
    pub fn require_single_run(&self, command: &str) -> Result<(), Error> {
        let running = &self.options.running;
        let switches = [running.bless, running.watch, running.resume];
        if running.journal.is_some() || switches.iter().any(Option::is_some) {
            return Err(Error::usage(format!(
                "{command} takes none of --bless, --watch, --journal and --resume"
            )));
        }
        Ok(())
    }

    /// The configuration or a list may be a pipe, so reading them may block until a signal comes.
    pub fn settings(
        &self,
        resolve: fn(RunOptions, Option<&Path>) -> Result<Settings, Error>,
        stop: &StopFlag,
    ) -> Result<Settings, Error> {
        let Arguments { config, options } = self.clone();
        let read = move || resolve(options, config.config.as_deref());
        stop.unless_stuck(read).ok_or_else(Error::interrupted)?
    }
}

/// Hides the flags that [`Arguments::require_single_run`] refuses.
pub fn for_single_run(arg: clap::Arg) -> clap::Arg {
    match arg.get_id().as_str() {
        "bless" | "watch" | "journal" | "resume" => arg.hide(true),
        _ => arg,
    }
}

/// A folder for a command's temporary files. Dropping it removes them.
pub fn temporary_folder() -> Result<tempfile::TempDir, Error> {
    let folder = tempfile::Builder::new().prefix("kernlit-").tempdir();
    folder.map_err(|error| Error::cannot("write to", &std::env::temp_dir(), error))
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let mut settings = arguments.settings(Settings::resolve, stop)?;
    let reported = ReportedRun::new(&settings)?;
    // A first run finds the values. The run after it checks what was written.
    let is_blessing = settings.terms.goal.is_blessing();
    if is_blessing {
        bless(&settings, stop)?;
        settings.terms.goal = Goal::Check;
    }
    let started = Session::with_suite(&settings, stop);
    if is_blessing && started.is_err() && stop.is_raised() {
        return Err(Error::interrupted_at(
            "after blessing, before the tests ran again",
        ));
    }
    let (mut session, suite) = started?;
    let mut finished = run_with_progress(&suite, &mut session, &settings, stop)?;
    let exit = reported.report(&mut finished, &settings, stop);
    super::triage::offer(&finished, &suite, &settings);
    Ok(exit)
}

fn bless(settings: &Settings, stop: &StopFlag) -> Result<(), Error> {
    let (mut session, suite) = Session::with_suite(settings, stop)?;
    let devices = session.devices.clone();
    let finished = run_for_values(&suite, &mut session, settings, stop, "nothing is blessed")?;
    if finished.run.not_run > 0 {
        console::warning("nothing is blessed, since the run stopped before all variants were seen");
        return Ok(());
    }
    let tests = bless::Tests {
        suite: &suite,
        devices: &devices,
        settings,
        stop,
    };
    let notes = bless::apply(&finished, &tests);
    for note in &notes {
        let label = if note.is_written {
            terminal::paint(Status::Pass, "blessed")
        } else {
            terminal::paint(Status::Fail, "not blessed")
        };
        console::print(&format!("{label} {}\n", text::line(&note.text)));
        for detail in &note.details {
            console::print(&format!("    {}\n", text::line(detail)));
        }
        for warning in &note.warnings {
            console::warning(warning);
        }
    }
    if notes.is_empty() {
        console::print("nothing to bless: no list or file of expected values differs\n");
    }
    console::print("\n");
    Ok(())
}

/// A run that is shown on the console and written to reports.
pub struct ReportedRun {
    start: Instant,
    publisher: Publisher,
}

impl ReportedRun {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let start = Instant::now();
        let protected = Protected {
            inputs: &settings.inputs,
            settings: Some(settings),
        };
        let baseline = settings.write_baseline.as_deref();
        let publisher = Publisher::new(&settings.reports, baseline, &protected)?;
        Ok(ReportedRun { start, publisher })
    }

    pub fn run(
        self,
        suite: &Suite,
        session: &mut Session,
        settings: &Settings,
        stop: &StopFlag,
    ) -> Result<Exit, Error> {
        let mut finished = run_with_progress(suite, session, settings, stop)?;
        Ok(self.report(&mut finished, settings, stop))
    }

    /// Writes the reports, and prints the summary.
    pub fn report(self, finished: &mut Finished, settings: &Settings, stop: &StopFlag) -> Exit {
        let run = &mut finished.run;
        let unwritten = self.publisher.write(run, stop);
        if finished.out_of_date > 0 {
            console::print(&format!(
                "\nthe journal had {} that may no longer hold, and did not count\n",
                text::counted(finished.out_of_date, "result")
            ));
        }
        if finished.resumed > 0 {
            console::print(&format!(
                "\n{} of {} came from the journal, and did not run now\n",
                finished.resumed,
                text::counted(run.results.len(), "result")
            ));
        }
        console::print(&terminal::summary(run));
        if settings.timings {
            let table = finished.timings.table(self.start.elapsed());
            console::print(&format!("\n{table}"));
        }
        let has_no_verdict = run.ending().is_success() && run.ending() != Ending::Passed;
        match settings.skip_exit_code {
            _ if !unwritten.is_empty() => publish::show_unwritten(&unwritten, stop),
            _ if finished.has_lost_journal => Exit::USAGE,
            Some(code) if has_no_verdict => Exit(code),
            _ => Exit::of(run),
        }
    }
}

/// Runs the cases for their values, and shows how far it has come. If a signal ends that, the error
/// says so, and then `loss`.
pub fn run_for_values(
    suite: &Suite,
    session: &mut Session,
    settings: &Settings,
    stop: &StopFlag,
    loss: &str,
) -> Result<Finished, Error> {
    let (cases, devices) = (suite.cases().count(), session.devices.len());
    let progress = Progress::new(cases, devices);
    let mut done = 0;
    let finished = session.run(suite, settings, stop, &mut |results| {
        // A case that the signal has cut short has no result.
        if let Some(result) = results.first() {
            done += 1;
            progress.case_ran(result.case_id());
        }
    })?;
    if stop.is_raised() {
        let all = text::counted(cases * devices, "case");
        let moment = format!("in the first run, after {done} of {all}, so {loss}");
        return Err(Error::interrupted_at(&moment));
    }
    Ok(finished)
}

/// A device with its platform and its driver, for a heading.
pub fn described(device: &kernlit_reports::Device) -> String {
    let (platform, version) = (&device.platform, &device.driver_version);
    format!("{} ({platform}, driver {version})", device.name)
}

/// Names the devices, and shows each case as it ends.
pub fn run_with_progress(
    suite: &Suite,
    session: &mut Session,
    settings: &Settings,
    stop: &StopFlag,
) -> Result<Finished, Error> {
    let cases = suite.cases().count();
    for device in session.devices.iter().map(|device| &device.report) {
        let heading = format!("{} on {}", text::counted(cases, "case"), described(device));
        console::print(&format!("{}\n", text::line(&heading)));
    }
    let mut progress = Progress::new(cases, session.devices.len());
    session.run(suite, settings, stop, &mut |results| {
        progress.case_finished(results)
    })
}
