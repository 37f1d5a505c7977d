//! Writes the reports of a run to their files.
//!
//! Every path is checked before the run starts, so that a wrong one does not waste a long run. From
//! then on no earlier report stands, so not even a power cut leaves one for a dashboard to publish.

use super::outputs::{Format, Output, Protected};
use super::{Exit, console};
use crate::common::sys::files::{self, Identity};
use crate::parent::client::StopFlag;
use crate::parent::config::{Percentage, ReportOptions};
use crate::parent::error::Error;
use crate::parent::judge::expectations::Baseline;
use kernlit_reports::coverage::{cobertura, lcov};
use kernlit_reports::{Run, html, json, junit};
use std::io;
use std::path::{Path, PathBuf};

const UNFINISHED: &str =
    "kernlit is still running, or was killed before it could write its results";

/// The *publisher* holds the reports that were asked for, until there is a run to write them from.
pub struct Publisher {
    outputs: Vec<Output>,
    junit: junit::Options,
    label: Option<String>,
    min_coverage: Option<Percentage>,
    /// What the file for the new baseline holds, if the run also reads its baseline from there.
    old_baseline: Baseline,
}

impl Publisher {
    /// Refuses the outputs that are `protected`, and a journal that is.
    pub fn new(
        options: &ReportOptions,
        baseline: Option<&Path>,
        protected: &Protected,
    ) -> Result<Self, Error> {
        let journal = protected.settings.and_then(|it| it.journal.as_deref());
        let mut outputs = Vec::from_iter(Output::at(journal, Format::Journal));
        outputs.extend(reports_of(options));
        outputs.extend(Output::at(baseline, Format::Baseline));
        protected.check(&outputs)?;
        outputs.retain(|output| output.format != Format::Journal);

        let mut old_baseline = Baseline::default();
        if let Some(path) = baseline
            && let Some(settings) = protected.settings
            && let Some(read) = protected.all_inputs().find(|input| input.is_baseline)
            && Identity::of(&read.path) == Identity::of(path)
        {
            old_baseline = settings.expectations.baseline.clone();
        }
        for output in &outputs {
            if output.holds_its_format() && !files::is_stream(&output.path) {
                replace_old_report(output, &Run::of_error(UNFINISHED));
            }
        }
        Ok(Publisher {
            outputs,
            junit: junit::Options {
                file_attribute: options.junit_file_attribute == Some(true),
            },
            label: options.junit_label.clone(),
            min_coverage: options.min_coverage,
            old_baseline,
        })
    }

    /// Writes every report, and gives an error for each that failed. One that fails or blocks does
    /// not hold back those in plain files.
    #[must_use]
    pub fn write(&self, run: &mut Run, stop: &StopFlag) -> Vec<Error> {
        if self.label.is_some() {
            for device in &mut run.devices {
                device.label.clone_from(&self.label);
            }
        }
        if let Some((coverage, minimum)) = run.coverage.as_mut().zip(self.min_coverage) {
            coverage.minimum = Some(minimum.0);
        }
        let mut outputs = Vec::from_iter(&self.outputs);
        outputs.sort_by_cached_key(|output| files::is_stream(&output.path));
        let mut failures = Vec::new();
        for output in outputs {
            if let Err(error) = self.write_one(output, run, stop) {
                failures.push(Error::cannot("write", &output.path, error));
            }
        }
        failures
    }

    fn write_one(&self, output: &Output, run: &Run, stop: &StopFlag) -> io::Result<()> {
        let path = output.path.clone();
        let bytes = match output.format {
            // The new baseline would lose the known failures of the cases that did not run.
            Format::Baseline if !run.is_whole() => {
                let path = path.display();
                console::warning(&format!(
                    "{path} is left as it was, since the run is not whole"
                ));
                return Ok(());
            }
            Format::Baseline => self.old_baseline.updated_by(run).to_string().into_bytes(),
            format => render(format, run, self.junit)?,
        };
        deliver(path, bytes, stop)
    }
}

/// Writes a file, or a stream that may have no reader.
pub fn deliver(path: PathBuf, bytes: Vec<u8>, stop: &StopFlag) -> io::Result<()> {
    if !files::is_stream(&path) {
        return files::write(&path, &bytes);
    }
    // The stream may be the console's own.
    console::flush(stop);
    let written = stop.unless_stuck(move || files::write(&path, &bytes));
    written.unwrap_or_else(|| Err(io::Error::other("nothing read it before the signal came")))
}

/// Prints why some reports were not written, and gives the exit code for that.
pub fn show_unwritten(errors: &[Error], stop: &StopFlag) -> Exit {
    for error in errors {
        console::error(&error.to_string());
    }
    if stop.is_raised() {
        Exit::INTERRUPTED
    } else {
        Exit::USAGE
    }
}

pub fn reports_of(options: &ReportOptions) -> impl Iterator<Item = Output> {
    let wanted = [
        Output::at(options.json.as_deref(), Format::Json),
        Output::at(options.junit.as_deref(), Format::Junit),
        Output::at(options.html.as_deref(), Format::Html),
        Output::at(options.lcov.as_deref(), Format::Lcov),
        Output::at(options.cobertura.as_deref(), Format::Cobertura),
    ];
    wanted.into_iter().flatten()
}

/// Puts the report of `run` at `output`. If the disk has no room for it, the old one is emptied.
pub fn replace_old_report(output: &Output, run: &Run) {
    if write_report(output, run).is_err() && output.path.exists() {
        // The command reports its own failure to write, and nothing more can be done here.
        let _ = std::fs::File::create(&output.path);
    }
}

pub fn write_report(output: &Output, run: &Run) -> io::Result<()> {
    let bytes = render(output.format, run, junit::Options::default())?;
    files::write(&output.path, &bytes)
}

fn render(format: Format, run: &Run, options: junit::Options) -> io::Result<Vec<u8>> {
    match format {
        Format::Junit => junit::render(run, options).map(String::into_bytes),
        Format::Html => html::render(run).map(String::into_bytes),
        Format::Lcov => Ok(lcov::render(run).into_bytes()),
        Format::Cobertura => cobertura::render(run).map(String::into_bytes),
        Format::Json => {
            let mut bytes = Vec::new();
            json::write(run, &mut bytes)?;
            Ok(bytes)
        }
        Format::Mutants | Format::Baseline | Format::Journal => {
            Err(io::Error::other("it is no report of a run"))
        }
    }
}
