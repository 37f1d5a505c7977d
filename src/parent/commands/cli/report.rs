//! `kernlit report`.

use super::publish::Publisher;
use super::{Exit, console};
use crate::parent::config::ReportOptions;
use crate::parent::error::Error;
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

pub fn read(path: &Path) -> Result<Run, Error> {
    // A large run's report may pass the limit that test files have.
    let bytes = std::fs::read(path).map_err(|error| Error::cannot("read", path, error))?;
    let decoded = kernlit_parser::Source::decode(&bytes).ok();
    let text = decoded.as_ref().map_or_else(
        || String::from_utf8_lossy(&bytes),
        |source| source.text().into(),
    );
    json::read(&text).map_err(|error| Error::usage(format!("{}: {error}", path.display())))
}

pub fn main(arguments: Arguments) -> Result<Exit, Error> {
    let parts = arguments
        .runs
        .iter()
        .map(|path| {
            Ok(Part {
                name: path.display().to_string(),
                run: read(path)?,
            })
        })
        .collect::<Result<_, Error>>()?;
    let run = merge::merge(parts).map_err(Error::usage)?;
    if run.results.is_empty() && run.not_run == 0 {
        return Err(Error::no_tests("these reports hold no results"));
    }
    let written = Publisher::new(
        &arguments.reports,
        arguments.write_baseline.as_deref(),
        None,
    )?
    .write(&run);
    console::print(terminal::summary(&run).trim_start_matches('\n'));
    written.map(|()| Exit::of(&run))
}
