//! `kernlit run --watch`.
//!
//! After each run it says whether tests that did not run again are still failing, so that the last
//! word is never green while one is.

use super::run::{self, Arguments};
use super::watched::{Snapshot, Watched};
use super::{Exit, console};
use crate::parent::client::StopFlag;
use crate::parent::config::CONFIG_NAME;
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use kernlit_reports::{Status, terminal, text};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const PAUSE_AFTER_MISTAKE: Duration = Duration::from_millis(300);

/// It ends only by a signal, or if it cannot begin.
pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let mut watch = Watch::start(&arguments, stop)?;
    // A wrong path is a mistake in the command now. Later it may be a file that is being saved.
    Suite::load(&watch.settings)?;
    while watch.run_until_settings_change(stop)
        && let Some(started) = restart(&arguments, stop)
    {
        watch = started;
    }
    Ok(Exit::INTERRUPTED)
}

/// Tries until it works or a signal comes. Which file would mend a mistake is not known.
fn restart(arguments: &Arguments, stop: &StopFlag) -> Option<Watch> {
    let mut last_error = String::new();
    while !stop.is_raised() {
        let message = match Watch::start(arguments, stop) {
            Ok(watch) => return Some(watch),
            Err(error) => error.to_string(),
        };
        if message != last_error {
            console::error(&message);
        }
        last_error = message;
        std::thread::sleep(PAUSE_AFTER_MISTAKE);
    }
    None
}

/// All that lasts for as long as the settings do.
struct Watch {
    settings: Settings,
    /// The configuration and the lists, as they were when they were read.
    settings_files: Snapshot,
    session: Session,
    watched: Watched,
}

impl Watch {
    fn start(arguments: &Arguments, stop: &StopFlag) -> Result<Self, Error> {
        let settings = arguments.settings(Settings::resolve, stop)?;
        let mut paths: Vec<PathBuf> = settings.inputs.iter().map(|it| it.path.clone()).collect();
        // There may be no configuration yet.
        paths.push(settings.root.join(CONFIG_NAME));
        let settings_files = Snapshot::of(paths);
        let mut session = Session::start(&settings, stop)?;
        session.keep_workers();
        Ok(Watch {
            settings,
            settings_files,
            session,
            watched: Watched::default(),
        })
    }

    /// It is false if a signal came first.
    fn run_until_settings_change(&mut self, stop: &StopFlag) -> bool {
        let mut last_error = None;
        while !self.settings_files.has_changed() {
            // Taken before anything is read, this misses no file that is saved during the run.
            let paths = self.paths();
            let seen = Snapshot::of(paths.clone());
            let error = self.run_what_changed(stop).err().map(|it| it.to_string());
            if let Some(message) = error.as_ref().filter(|_| error != last_error) {
                console::error(message);
            }
            last_error = error;
            self.session.warm_up(stop);
            let has_new_files = self.paths() != paths;
            if stop.is_raised() || !(has_new_files || seen.wait_for_change(stop)) {
                return false;
            }
        }
        true
    }

    fn paths(&self) -> Vec<PathBuf> {
        let given = self.settings.paths.iter().cloned();
        let others = self.settings_files.paths().chain(self.watched.paths());
        given.chain(others).collect()
    }

    fn run_what_changed(&mut self, stop: &StopFlag) -> Result<(), Error> {
        let (start, settings) = (Instant::now(), &self.settings);
        let mut suite = Suite::load(settings).inspect_err(|_| self.watched.forget_results())?;
        self.watched.narrow(&mut suite, settings);
        if suite.jobs.is_empty() {
            return Ok(());
        }
        let finished = run::run_with_progress(&suite, &mut self.session, settings, stop)?;
        self.watched.note(&finished.run);
        console::print(&terminal::summary(&finished.run));
        if settings.timings {
            console::print(&format!("\n{}", finished.timings.table(start.elapsed())));
        }
        let unsure = self.watched.unsure();
        if !unsure.is_empty() {
            console::warning(&format!(
                "a macro names an included file, which may not be watched, so these run after \
                 every change: {}",
                text::first_few(&unsure, 5)
            ));
        }
        let failing = self.watched.failing_outside(&suite);
        if !failing.is_empty() {
            let label = terminal::paint(Status::Fail, "still failing:");
            console::print(&format!(
                "{label} {}\n",
                text::line(&text::first_few(&failing, 5))
            ));
        }
        if !stop.is_raised() {
            console::print("watching for changes; Ctrl-C ends it\n\n");
        }
        Ok(())
    }
}
