//! `kernlit run`.
//!
//! The reports' paths are checked before any test runs, and the reports are written before the
//! summary is printed.

use super::progress::Progress;
use super::publish::Publisher;
use super::{Exit, console};
use crate::common::model::Goal;
use crate::parent::commands::bless;
use crate::parent::config::{ConfigChoice, RunOptions, Settings};
use crate::parent::error::Error;
use crate::parent::handle::StopFlag;
use crate::parent::session::{Finished, Session};
use crate::parent::suite::Suite;
use kernlit_reports::{Status, terminal, text};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub config: ConfigChoice,
    #[command(flatten)]
    pub options: RunOptions,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let mut settings = Settings::resolve(arguments.options, arguments.config.config.as_deref())?;
    let reported = ReportedRun::new(&settings)?;
    // A first run finds the values. The run after it checks what was written.
    if settings.goal == Goal::Bless {
        bless(&settings, stop)?;
        settings.goal = Goal::Check;
    }
    let (session, suite) = Session::with_suite(&settings, stop)?;
    reported.run(&suite, session, &settings, stop)
}

fn bless(settings: &Settings, stop: &StopFlag) -> Result<(), Error> {
    let (session, suite) = Session::with_suite(settings, stop)?;
    let devices = session.devices.clone();
    let finished = session.run(&suite, settings, stop, &mut |_| {})?;
    if finished.run.not_run > 0 {
        console::warning("nothing is blessed, since the run stopped before all variants were seen");
        return Ok(());
    }
    let notes = bless::apply(&finished, &suite, &devices, settings);
    for note in &notes {
        let label = if note.is_written {
            terminal::paint(Status::Pass, "blessed")
        } else {
            terminal::paint(Status::Fail, "not blessed")
        };
        console::print(&format!("{label} {}\n", text::line(&note.text)));
        if let Some(warning) = &note.warning {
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
        let publisher = Publisher::new(
            &settings.reports,
            settings.write_baseline.as_deref(),
            settings.journal.as_deref(),
        )?;
        Ok(ReportedRun { start, publisher })
    }

    pub fn run(
        self,
        suite: &Suite,
        session: Session,
        settings: &Settings,
        stop: &StopFlag,
    ) -> Result<Exit, Error> {
        let finished = run_with_progress(suite, session, settings, stop)?;
        let run = &finished.run;
        let written = self.publisher.write(run);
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
        if let Some(error) = finished.error {
            return Err(error);
        }
        written?;
        Ok(Exit::of(run))
    }
}

fn run_with_progress(
    suite: &Suite,
    session: Session,
    settings: &Settings,
    stop: &StopFlag,
) -> Result<Finished, Error> {
    let cases = suite.cases().count();
    for device in session.devices.iter().map(|device| &device.report) {
        let heading = format!(
            "{} on {} ({}, driver {})",
            text::counted(cases, "case"),
            device.name,
            device.platform,
            device.driver_version
        );
        console::print(&format!("{}\n", text::line(&heading)));
    }
    let mut progress = Progress::new(cases, session.devices.len());
    session.run(suite, settings, stop, &mut |results| {
        progress.case_finished(results)
    })
}
