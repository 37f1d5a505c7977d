//! Writes the reports of a run to their files.
//!
//! Every path is checked before the run starts, so that a wrong one does not waste a long run.

use super::console;
use crate::common::sys::files;
use crate::parent::config::ReportOptions;
use crate::parent::config::expectations::Baseline;
use crate::parent::error::Error;
use crate::parent::suite::discover;
use kernlit_reports::{Run, html, json, junit};
use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
enum Format {
    Junit(junit::Options),
    Json,
    Html,
    Baseline,
}

struct Report {
    format: Format,
    path: PathBuf,
}

/// The *publisher* holds the reports that were asked for, until there is a run to write them from.
pub struct Publisher {
    reports: Vec<Report>,
}

impl Publisher {
    /// Refuses a path that cannot be written, or that two outputs share. The `journal` is not
    /// written here, and is only given so that no report takes its path.
    pub fn new(
        options: &ReportOptions,
        baseline: Option<&Path>,
        journal: Option<&Path>,
    ) -> Result<Self, Error> {
        let junit = Format::Junit(junit::Options {
            file_attribute: options.junit_file_attribute == Some(true),
        });
        let wanted = [
            (Format::Json, options.json.as_deref()),
            (junit, options.junit.as_deref()),
            (Format::Html, options.html.as_deref()),
            (Format::Baseline, baseline),
        ];
        let mut taken = Vec::new();
        if let Some(journal) = journal
            && let Ok(absolute) = std::path::absolute(journal)
        {
            taken.push(absolute);
        }
        let mut reports = Vec::new();
        for (format, path) in wanted {
            if let Some(path) = path {
                claim(path, &mut taken)?;
                let path = path.to_owned();
                reports.push(Report { format, path });
            }
        }
        Ok(Publisher { reports })
    }

    /// Writes every report. One that fails does not hold back the others.
    pub fn write(&self, run: &Run) -> Result<(), Error> {
        let mut failures = Vec::new();
        for report in &self.reports {
            if let Err(error) = report.write(run) {
                failures.push(Error::cannot("write", &report.path, error).to_string());
            }
        }
        if failures.is_empty() {
            Ok(())
        } else {
            Err(Error::usage(failures.join("\n")))
        }
    }
}

/// Checks that a report can be written to `path`, and adds it to the absolute paths `taken`.
fn claim(path: &Path, taken: &mut Vec<PathBuf>) -> Result<(), Error> {
    let unwritable = |error| Error::cannot("write", path, error);
    let absolute = std::path::absolute(path).map_err(unwritable)?;
    if taken.contains(&absolute) && !files::is_stream(path) {
        return Err(Error::cannot("write", path, "two outputs have this path"));
    }
    // `--json a.cl b.cl` must not replace the first test with the report of the second.
    if discover::kind_of(path).is_some() {
        let problem = "that is the name of a test; is the report's own name missing?";
        return Err(Error::cannot("write a report to", path, problem));
    }
    files::check_writable(path).map_err(unwritable)?;
    taken.push(absolute);
    Ok(())
}

impl Report {
    fn write(&self, run: &Run) -> io::Result<()> {
        let bytes = match self.format {
            Format::Junit(options) => junit::render(run, options)?.into_bytes(),
            Format::Html => html::render(run)?.into_bytes(),
            Format::Json => {
                let mut bytes = Vec::new();
                json::write(run, &mut bytes)?;
                bytes
            }
            // The new baseline would lose the known failures of the cases that did not run.
            Format::Baseline if run.not_run > 0 => {
                let path = self.path.display();
                let message = format!("{path} is left as it was, since the run stopped early");
                console::warning(&message);
                return Ok(());
            }
            Format::Baseline => Baseline::of_run(run).to_string().into_bytes(),
        };
        files::write(&self.path, &bytes)
    }
}
