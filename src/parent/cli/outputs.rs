//! Decides whether a command may write to a path.
//!
//! No output may be a file that the command reads, a test, a file that a test uses, the
//! configuration or another output, however the path is spelt.

use super::{console, report};
use crate::common::sys::files::{self, Identity};
use crate::parent::config::{CONFIG_NAME, ReportOptions, split_id};
use crate::parent::error::Error;
use crate::parent::session::journal;
use crate::parent::settings::{InputFile, Settings};
use crate::parent::suite::{self, discover};
use kernlit_reports::coverage::lcov;
use kernlit_reports::mutation;
use std::io::Read;
use std::path::{Path, PathBuf};

/// This much of a file shows whether it is one of kernlit's reports.
const HEAD_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Junit,
    Json,
    Html,
    Lcov,
    Cobertura,
    /// The JSON of `kernlit mutate`.
    Mutants,
    Baseline,
    Journal,
}

impl Format {
    /// The format of the file at `path`, if it starts like one of ours. A baseline has no mark.
    pub fn found_at(path: &Path) -> Option<Self> {
        let mut bytes = Vec::new();
        let file = files::open(path).ok()?;
        file.take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
        let head: String = String::from_utf8_lossy(&bytes).split_whitespace().collect();
        if bytes.starts_with(journal::OPENING) {
            Some(Format::Journal)
        } else if head.starts_with(r#"{"version":"#) && head.contains(r#","devices":["#) {
            Some(Format::Json)
        } else if head.starts_with(mutation::JSON_OPENING) {
            Some(Format::Mutants)
        } else if head.starts_with("<?xml") && head.contains("<testsuites") {
            Some(Format::Junit)
        } else if head.starts_with("<!doctypehtml>") && head.contains("<title>kernlit:") {
            Some(Format::Html)
        } else if bytes.starts_with(lcov::OPENING.as_bytes()) {
            Some(Format::Lcov)
        } else if head.starts_with("<?xml") && head.contains("<coverage") {
            Some(Format::Cobertura)
        } else {
            None
        }
    }
}

/// A file that a command is to write.
#[derive(Clone)]
pub struct Output {
    pub format: Format,
    pub path: PathBuf,
    /// Whether it was given as `-`, so that nothing else may go to standard output.
    pub owns_standard_output: bool,
}

impl Output {
    /// `None` without a path.
    pub fn at(path: Option<&Path>, format: Format) -> Option<Self> {
        let is_report = !matches!(format, Format::Baseline | Format::Journal);
        let owns_standard_output = is_report && path?.as_os_str() == ReportOptions::STANDARD_OUTPUT;
        let path = match owns_standard_output {
            true => "/dev/stdout".into(),
            false => path?.into(),
        };
        Some(Output {
            format,
            path,
            owns_standard_output,
        })
    }

    /// Checks the place for a document in JSON that is no run's report, such as a list of devices.
    pub fn for_listing(
        path: &Path,
        config: Option<&Path>,
        settings: Option<&Settings>,
    ) -> Result<Self, Error> {
        let output = Output::at(Some(path), Format::Json).expect("there is a path");
        if report::results_at(&output.path).is_some() {
            let problem = "it holds the results of a run";
            return Err(Error::cannot("write", path, problem));
        }
        let inputs = &Vec::from_iter(config.map(InputFile::configuration));
        Protected { inputs, settings }.check(std::slice::from_ref(&output))?;
        Ok(output)
    }

    /// Whether the file is an earlier output of this very format, which is there to be replaced.
    pub fn holds_its_format(&self) -> bool {
        Format::found_at(&self.path) == Some(self.format)
    }

    /// Why its name alone rules it out. `--json a.cl b.cl` must not replace the first test.
    pub fn problem_with_name(&self) -> Option<&'static str> {
        let paths = [self.path.clone(), files::target_of(&self.path)];
        let is_id = split_id(&self.path, Path::new("")).is_some();
        if is_id || paths.iter().any(|path| discover::kind_of(path).is_some()) {
            return Some("that is the name of a test; is the output's own name missing?");
        }
        let is_config = paths.iter().any(|path| path.ends_with(CONFIG_NAME));
        is_config.then_some("that is the name of the configuration")
    }

    /// Whether the file holds results that are not this output's to replace.
    fn holds_other_results(&self) -> bool {
        match Format::found_at(&self.path) {
            Some(found @ (Format::Json | Format::Journal)) => found != self.format,
            // A shell or an editor may have saved a report in a form of its own.
            None => self.format != Format::Json && report::read(&self.path).is_ok(),
            Some(_) => false,
        }
    }
}

/// What a command must leave as it is.
pub struct Protected<'a> {
    /// The files that the command reads, apart from tests and what they use.
    pub inputs: &'a [InputFile],
    /// They tell where the tests and the lists are. There are none if the configuration is broken.
    pub settings: Option<&'a Settings>,
}

impl Protected<'_> {
    /// Refuses an output that would cost the user a file, or that cannot be written. If one is to
    /// have standard output, the console leaves that to it.
    pub fn check(&self, outputs: &[Output]) -> Result<(), Error> {
        for (index, output) in outputs.iter().enumerate() {
            let path = &output.path;
            if let Some(problem) = self.problem(output, &outputs[..index]) {
                return Err(Error::cannot("write", path, problem));
            }
            if output.owns_standard_output {
                console::step_aside();
            }
            if output.format != Format::Journal {
                files::check_writable(path).map_err(|error| Error::cannot("write", path, error))?;
            }
        }
        Ok(())
    }

    /// The command's own inputs, and those of the configuration.
    pub fn all_inputs(&self) -> impl Iterator<Item = &InputFile> {
        let configured = self.settings.into_iter().flat_map(|it| &it.inputs);
        self.inputs.iter().chain(configured)
    }

    fn problem(&self, output: &Output, earlier: &[Output]) -> Option<String> {
        let path = &output.path;
        let shares_standard_output = |other: &Output| {
            (output.owns_standard_output || other.owns_standard_output)
                && Identity::of(&other.path) == Identity::of(path)
        };
        if earlier.iter().any(shares_standard_output) {
            return Some("with `-`, only one report can go to standard output".into());
        }
        // A pipe or a device holds nothing that could be lost.
        if path.exists() && !path.is_file() {
            return None;
        }
        if let Some(problem) = output.problem_with_name() {
            return Some(problem.into());
        }
        let identity = Identity::of(path);
        let is_same = |other: &Path| Identity::of(other) == identity;
        for input in self.all_inputs().filter(|input| is_same(&input.path)) {
            let is_update = input.is_baseline && output.format == Format::Baseline;
            if !is_update {
                return Some(format!("kernlit reads it as {}", input.role));
            }
        }
        if files::is_stream(path) {
            return None;
        }
        if earlier.iter().any(|other| is_same(&other.path)) {
            return Some("two outputs have this file".into());
        }
        if !path.exists() || output.holds_its_format() {
            return None;
        }
        if output.holds_other_results() {
            return Some("it holds the results of a run; is the output's own name missing?".into());
        }
        // This reads every test, so it comes last.
        use_by_tests(self.settings?, is_same)
    }
}

/// How the tests use the file for which `is_meant` holds, if they do.
fn use_by_tests(settings: &Settings, is_meant: impl Fn(&Path) -> bool) -> Option<String> {
    let files = settings.paths.iter().filter(|path| path.is_file());
    let folders = Vec::from_iter(files.map(|path| files::folder_of(path).into()));
    let found = suite::all_tests(settings, &folders);
    if let Some(test) = found.iter().find(|found| is_meant(&found.path)) {
        return Some(format!("it is the test {}", test.name));
    }
    let used = suite::used_by_found(found, settings);
    let used = used.iter().find(|used| is_meant(&used.file.path))?;
    Some(format!("the test {} uses it", used.test))
}
