//! `kernlit check`.

use super::{Exit, console};
use crate::parent::config::{ConfigChoice, RunOptions, Settings};
use crate::parent::error::Error;
use crate::parent::suite::Suite;
use kernlit_reports::Status;
use kernlit_reports::terminal::{paint, warning};
use kernlit_reports::text::{self, counted};
use std::collections::HashSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Test files, and folders to search [default: run.paths in kernlit.toml, else tests/cl]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    config: ConfigChoice,
}

pub fn main(arguments: Arguments) -> Result<Exit, Error> {
    let mut options = RunOptions::default();
    options.select.paths = arguments.paths;
    options.verdicts.deny_warnings = arguments.deny_warnings.then_some(true);
    let settings = Settings::resolve(options, arguments.config.config.as_deref())?;
    let suite = Suite::load(&settings)?;
    let (mut said, mut broken_files, mut warnings) = (String::new(), 0, HashSet::new());
    for job in &suite.jobs {
        if let Some(broken) = &job.broken {
            broken_files += 1;
            said += &format!("{}\n\n", text::block(&broken.explanation(&job.test.name)));
        }
        said.extend(
            job.cases
                .iter()
                .flat_map(|case| &case.warnings)
                .filter(|text| warnings.insert(*text))
                .map(|text| warning(text)),
        );
    }
    let failed = broken_files > 0 || (settings.expectations.deny_warnings && !warnings.is_empty());
    let verdict = if failed {
        paint(Status::Fail, "FAILED")
    } else {
        paint(Status::Pass, "OK")
    };
    let (files, cases) = (
        counted(suite.files().count(), "file"),
        counted(suite.cases().count() - broken_files, "case"),
    );
    if suite.not_tests > 0 {
        said += &format!(
            "{} without a header: not tests, not checked\n",
            counted(suite.not_tests, ".cl file")
        );
    }
    console::print(&format!(
        "{said}{verdict}: {files}, {cases}; {} with mistakes, {}\n",
        counted(broken_files, "file"),
        counted(warnings.len(), "warning")
    ));
    Ok(Exit::unless(failed))
}
