//! `kernlit run`.

use super::progress::Progress;
use super::publish::Publisher;
use super::{Exit, console};
use crate::parent::commands::bless;
use crate::parent::config::{ConfigChoice, RunOptions, Settings};
use crate::parent::error::Error;
use crate::parent::session::{self, Crew, StopFlag};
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
    let session = Session::new(&settings)?;
    if settings.case.bless {
        bless(&settings, stop)?;
        settings.case.bless = false;
    }
    let (crew, suite) = Crew::with_suite(&settings, stop)?;
    session.run(&suite, crew, &settings, stop)
}

/// A first run finds the values. The run after it checks what was written.
fn bless(settings: &Settings, stop: &StopFlag) -> Result<(), Error> {
    let (crew, suite) = Crew::with_suite(settings, stop)?;
    let finished = session::run(&suite, crew, settings, stop, &mut |_| {})?;
    if finished.run.not_run > 0 {
        console::warning("nothing is blessed, since the run stopped before all variants were seen");
        return Ok(());
    }
    let notes = bless::apply(&finished.proposals, &finished.run);
    for note in &notes {
        let label = if note.is_written {
            terminal::paint(Status::Pass, "blessed")
        } else {
            terminal::paint(Status::Fail, "not blessed")
        };
        console::print(&format!("{label} {}\n", text::line(&note.text)));
    }
    console::print(if notes.is_empty() {
        "nothing to bless: no list or file of expected values differs\n\n"
    } else {
        "\n"
    });
    Ok(())
}

/// A run that is shown on the console and written to reports.
pub struct Session {
    start: Instant,
    publisher: Publisher,
}

impl Session {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        Ok(Session {
            start: Instant::now(),
            publisher: Publisher::new(
                &settings.reports,
                settings.write_baseline.as_deref(),
                settings.journal.as_deref(),
            )?,
        })
    }

    pub fn run(
        self,
        suite: &Suite,
        crew: Crew,
        settings: &Settings,
        stop: &StopFlag,
    ) -> Result<Exit, Error> {
        let cases = suite.cases().count();
        for device in crew.devices.iter().map(|device| &device.report) {
            let heading = format!(
                "{} on {} ({}, driver {})",
                text::counted(cases, "case"),
                device.name,
                device.platform,
                device.driver_version
            );
            console::print(&format!("{}\n", text::line(&heading)));
        }
        let mut progress = Progress::new(cases, crew.devices.len());
        let finished = session::run(suite, crew, settings, stop, &mut |results| {
            progress.case_finished(results)
        })?;
        drop(progress);
        let run = &finished.run;
        if run.results.is_empty() && run.not_run == 0 && run.shard.is_none() {
            return Err(Error::no_tests(
                "no test is selected: no size of a sweep passes the filters",
            ));
        }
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
            console::print(&format!(
                "\n{}",
                finished.timings.table(self.start.elapsed())
            ));
        }
        finished.error.map_or(written, Err).map(|()| Exit::of(run))
    }
}
