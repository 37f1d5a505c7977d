//! The library's way to run tests.
//!
//! It prints nothing and writes no file: the results go to the caller.

use super::harness;
use crate::parent::client::StopFlag;
use crate::parent::config::{RunOptions, Timeout};
use crate::parent::debug_log;
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use kernlit_reports::Run;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

/// Says which tests to run, and how.
///
/// What is not set here comes from the environment and the nearest `kernlit.toml`, as for
/// `kernlit run`. No report, journal or baseline is written.
///
/// ```
/// let run = kernlit::Runner::new().path("tests/cl/basics/add.cl").run()?;
/// for result in &run.results {
///     println!("{} {}: {}", result.status, result.id, result.message);
/// }
/// assert!(run.succeeded());
/// # Ok::<(), kernlit::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Runner {
    options: RunOptions,
    filters: Vec<String>,
    config: Option<PathBuf>,
}

impl Runner {
    /// A runner for `run.paths` of `kernlit.toml`, or else `tests/cl`.
    pub fn new() -> Self {
        Runner::default()
    }

    /// Adds a test file, or a folder to search.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.select.paths.push(path.into());
        self
    }

    /// Takes only tests whose id matches this regular expression, or one added before.
    pub fn filter(mut self, regex: impl Into<String>) -> Self {
        self.filters.push(regex.into());
        self
    }

    /// Adds a device, by a part of its name or its platform's, or as `best`.
    pub fn device(mut self, text: impl Into<String>) -> Self {
        self.options.devices.device.push(text.into());
        self
    }

    /// Sets the most workers at once. 0 means one for each core.
    pub fn jobs(mut self, count: usize) -> Self {
        self.options.running.jobs = NonZeroUsize::new(count);
        self
    }

    /// Sets the timeout of each build and each case that has none of its own.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.options.running.timeout = Some(Timeout(limit));
        self
    }

    /// Uses this file in place of the nearest `kernlit.toml`.
    pub fn config(mut self, path: impl Into<PathBuf>) -> Self {
        self.config = Some(path.into());
        self
    }

    /// Runs the tests. One that fails, crashes or hangs is a result, not an error.
    pub fn run(self) -> Result<Run, Error> {
        let (settings, stop) = (self.settings()?, StopFlag::default());
        let (mut session, suite) = Session::with_suite(&settings, &stop)?;
        Ok(session.run(&suite, &settings, &stop, &mut |_| {})?.run)
    }

    /// Acts as the `main` of a test target with `harness = false`, in which each case is one test.
    ///
    /// It takes libtest's arguments. A skipped case shows as ignored, and a sweep is one test.
    #[must_use = "a failure shows only if `main` returns this"]
    pub fn harness(self) -> ExitCode {
        harness::run(self.settings())
    }

    fn settings(mut self) -> Result<Settings, Error> {
        if debug_log::is_asked_for() {
            debug_log::start();
        }
        for text in &self.filters {
            let pattern = text.parse().map_err(Error::usage)?;
            self.options.select.filter.push(pattern);
        }
        // Nothing here would report it.
        self.options.reports.coverage = Some(false);
        Ok(Settings {
            journal: None,
            ..Settings::resolve(self.options, self.config.as_deref())?
        })
    }
}
