//! `kernlit report` merges JSON reports into one run.
//!
//! Its summary, its reports and its exit code are those that one run of all the parts would give.

use super::publish::Publisher;
use super::{Exit, console};
use crate::parent::config::ReportOptions;
use crate::parent::error::Error;
use kernlit_parser::Source;
use kernlit_reports::merge::{self, Part};
use kernlit_reports::{Run, json, terminal};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Reports that `--json` wrote: all shards of a run, or runs on different devices
    #[arg(value_name = "RUN.json", required = true)]
    runs: Vec<PathBuf>,
    #[command(flatten)]
    reports: ReportOptions,
    /// Write the failures as a baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
}

/// Reads a JSON report, even if a shell or an editor has saved it in another encoding.
pub fn read(path: &Path) -> Result<Run, Error> {
    // `files::read` will not do, because a large run's report may exceed the limit for test files.
    let bytes = std::fs::read(path).map_err(|error| Error::cannot("read", path, error))?;
    let run = match Source::decode(&bytes) {
        Ok(source) => json::read(source.text()),
        Err(_) => json::read(&String::from_utf8_lossy(&bytes)),
    };
    run.map_err(|error| Error::usage(format!("{}: {error}", path.display())))
}

pub fn main(arguments: Arguments) -> Result<Exit, Error> {
    let mut parts = Vec::new();
    for path in &arguments.runs {
        parts.push(Part {
            name: path.display().to_string(),
            run: read(path)?,
        });
    }
    let run = merge::merge(parts).map_err(Error::usage)?;
    if run.results.is_empty() && run.not_run == 0 {
        return Err(Error::no_tests("these reports hold no results"));
    }
    let baseline = arguments.write_baseline.as_deref();
    let publisher = Publisher::new(&arguments.reports, baseline, None)?;
    // The summary is printed even if a report could not be written.
    let written = publisher.write(&run);
    console::print(terminal::summary(&run).trim_start_matches('\n'));
    written?;
    Ok(Exit::of(&run))
}
