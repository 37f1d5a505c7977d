//! Writes a run's reports.

use crate::common::sys::files;
use crate::parent::config::ReportOptions;
use crate::parent::config::expectations::Baseline;
use crate::parent::error::Error;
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

pub struct Publisher(Vec<Report>);

impl Publisher {
    /// It refuses a path that cannot be written, before any time is spent. `journal` is only kept apart from them.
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
        let reports: Vec<_> = wanted
            .into_iter()
            .filter_map(|(format, path)| {
                Some(Report {
                    format,
                    path: path?.into(),
                })
            })
            .collect();
        let mut taken: Vec<_> = journal.into_iter().flat_map(std::path::absolute).collect();
        for Report { path, .. } in &reports {
            let absolute =
                std::path::absolute(path).map_err(|error| Error::cannot("write", path, error))?;
            if taken.contains(&absolute) && !files::is_stream(path) {
                return Err(Error::cannot("write", path, "two outputs have this path"));
            }
            if crate::parent::suite::discover::kind_of(path).is_some() {
                return Err(Error::cannot(
                    "write a report to",
                    path,
                    "that is the name of a test; is the report's own name missing?",
                ));
            }
            files::check_writable(path).map_err(|error| Error::cannot("write", path, error))?;
            taken.push(absolute);
        }
        Ok(Publisher(reports))
    }

    /// One report that fails does not hold back the others.
    pub fn write(&self, run: &Run) -> Result<(), Error> {
        let failures: Vec<_> = self
            .0
            .iter()
            .filter_map(|report| {
                report
                    .write(run)
                    .err()
                    .map(|error| Error::cannot("write", &report.path, error).to_string())
            })
            .collect();
        if failures.is_empty() {
            Ok(())
        } else {
            Err(Error::usage(failures.join("\n")))
        }
    }
}

impl Report {
    fn write(&self, run: &Run) -> io::Result<()> {
        let bytes = match self.format {
            Format::Junit(options) => junit::render(run, options)?.into_bytes(),
            Format::Html => html::render(run)?.into_bytes(),
            Format::Json => {
                let mut bytes = Vec::new();
                json::write(run, &mut bytes).map(|()| bytes)?
            }
            Format::Baseline if run.not_run > 0 => {
                super::console::warning(&format!(
                    "{} is left as it was, since the run stopped early",
                    self.path.display()
                ));
                return Ok(());
            }
            Format::Baseline => Baseline::of_run(run).to_string().into_bytes(),
        };
        files::write(&self.path, &bytes)
    }
}
