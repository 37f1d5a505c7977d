//! `kernlit report` merges JSON reports into one run.
//!
//! Its summary, its reports and its exit code are those that one run of all the parts would give.

use super::outputs::{Format, Output, Protected};
use super::publish::{self, Publisher};
use super::{Exit, console};
use crate::common::sys::files;
use crate::parent::client::StopFlag;
use crate::parent::config::ReportOptions;
use crate::parent::error::Error;
use crate::parent::settings::{InputFile, Settings};
use kernlit_parser::Source;
use kernlit_reports::merge::{self, NamedRun};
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
    if Format::found_at(path) == Some(Format::Mutants) {
        let problem = "it is a report of `kernlit mutate`, and not of a run";
        return Err(Error::cannot("use", path, problem));
    }
    let run = match Source::decode(&bytes) {
        Ok(source) => json::read(source.text()),
        Err(_) => json::read(&String::from_utf8_lossy(&bytes)),
    };
    run.map_err(|error| Error::usage(format!("{}: {error}", path.display())))
}

/// The run that the file at `path` holds, if that has results or is a shard.
pub fn results_at(path: &Path) -> Option<Run> {
    let run = (!files::is_stream(path)).then(|| read(path).ok())??;
    (!run.results.is_empty() || run.shard.is_some()).then_some(run)
}

/// The run that a merge would replace with its JSON, unless an earlier merge made that.
pub fn unmerged_run_at(output: &Output) -> Option<Run> {
    let run = (output.format == Format::Json).then(|| results_at(&output.path))??;
    (!run.is_merged).then_some(run)
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let publisher = publisher(&arguments)?;
    let mut parts = Vec::new();
    for path in &arguments.runs {
        parts.push(NamedRun {
            name: path.display().to_string(),
            run: read(path)?,
        });
    }
    let mut merged = merge::merge(parts).map_err(Error::usage)?;
    let run = &mut merged.run;
    run.is_merged = true;
    if run.results.is_empty() && run.is_whole() {
        return Err(Error::no_tests("these reports hold no results"));
    }
    if arguments.reports.wants_coverage() && run.coverage.is_none() && run.is_whole() {
        let problem = "these reports hold no coverage; give --coverage to `kernlit run`";
        return Err(Error::usage(problem));
    }
    // The summary is printed even if a report could not be written.
    let unwritten = publisher.write(run, stop);
    console::print(terminal::summary(run).trim_start_matches('\n'));
    Ok(if !unwritten.is_empty() {
        publish::show_unwritten(&unwritten, stop)
    } else if !merged.missing.is_empty() || run.devices.is_empty() {
        Exit::USAGE
    } else {
        Exit::of(run)
    })
}

fn publisher(arguments: &Arguments) -> Result<Publisher, Error> {
    let input = |path: &PathBuf| InputFile::new(path, "a run to merge");
    let settings = Settings::of_project(None);
    let protected = Protected {
        inputs: &Vec::from_iter(arguments.runs.iter().map(input)),
        settings: settings.as_ref(),
    };
    for output in publish::reports_of(&arguments.reports) {
        protected.check(std::slice::from_ref(&output))?;
        // kernlit 0.1.0 did not mark its merges, but no other whole run is a part of sharded ones.
        let is_shard = |path: &PathBuf| read(path).is_ok_and(|run| run.shard.is_some());
        if let Some(run) = unmerged_run_at(&output)
            && (run.shard.is_some() || !arguments.runs.iter().any(is_shard))
        {
            let problem = "it holds the results of a run, and not of an earlier merge; \
                           is the output's own name missing?";
            return Err(Error::cannot("write", &output.path, problem));
        }
    }
    let baseline = arguments.write_baseline.as_deref();
    Publisher::new(&arguments.reports, baseline, &protected)
}
