//! `kernlit list` prints the id of each selected test, and needs no driver.
//!
//! Standard output holds only the ids, one on each line, or else only JSON, so that scripts can
//! read it. The mistakes in files go to standard error.

use super::outputs::Output;
use super::{Exit, console};
use crate::common::sys::files;
use crate::parent::config::{ConfigChoice, RunOptions, SelectOptions};
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use kernlit_reports::text;
use serde::Serialize;
use std::path::PathBuf;

/// The version of the JSON. A field may be added within one version, but none removed or changed.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Listing<'a> {
    version: u32,
    tests: Vec<ListedTest<'a>>,
}

#[derive(Serialize)]
struct ListedTest<'a> {
    id: String,
    file: &'a str,
    name: String,
    line: u32,
    tags: &'a [String],
    is_swept: bool,
    /// The id with an absolute path, which `kernlit run` takes in any folder of the project.
    argument: String,
    /// The first mistake of a file that cannot be parsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the tests as JSON, to standard output unless a file is named
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    json: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten)]
    select: SelectOptions,
}

pub fn main(arguments: Arguments) -> Result<Exit, Error> {
    let options = RunOptions {
        select: arguments.select,
        ..Default::default()
    };
    let settings = Settings::resolve(options, arguments.config.config.as_deref())?;
    let suite = Suite::load(&settings)?;
    let tests = tests_of(&suite);
    match &arguments.json {
        Some(path) => write_json(tests, &Output::for_listing(path, None, Some(&settings))?)?,
        None => {
            let lines = tests
                .iter()
                .map(|test| format!("{}\n", text::line(&test.id)));
            console::print(&String::from_iter(lines));
        }
    }
    for text in &suite.passed_over {
        console::warning(text);
    }

    let mut exit = Exit::SUCCESS;
    for job in &suite.jobs {
        if let Some(broken) = &job.broken {
            let explanation = broken.explanation(&job.test.name);
            console::error(explanation.trim_start_matches("error: "));
            exit = Exit::FAILURE;
        }
    }
    Ok(exit)
}

/// Each case, in the order of reports. There the variants of one case stand together,
/// although they belong to different jobs.
fn tests_of(suite: &Suite) -> Vec<ListedTest<'_>> {
    let mut cases = Vec::from_iter(suite.cases_with_jobs());
    cases.sort_by_key(|(job, case)| (job.file_number, case.number, job.variant));
    let mut tests = Vec::new();
    for (job, case) in cases {
        let (id, file) = (case.id.to_string(), &job.test.name);
        tests.push(ListedTest {
            argument: format!("{}{}", job.test.path().display(), &id[file.len()..]),
            id,
            file,
            name: format!("{}{}", case.name, case.id.labels()),
            line: case.line,
            tags: &case.settings.tags,
            is_swept: case.is_swept(),
            error: job.broken.as_ref().map(|broken| broken.message.as_str()),
        });
    }
    tests
}

fn write_json(tests: Vec<ListedTest>, output: &Output) -> Result<(), Error> {
    let listing = Listing {
        version: VERSION,
        tests,
    };
    let text = serde_json::to_string_pretty(&listing).map_err(Error::usage)? + "\n";
    files::write(&output.path, text.as_bytes())
        .map_err(|error| Error::cannot("write", &output.path, error))
}
