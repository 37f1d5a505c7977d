//! `kernlit check` parses and validates test files.
//!
//! It starts no worker, so it works on a machine that has no OpenCL driver.

use super::{Exit, console};
use crate::parent::config::{AllowedWarning, ConfigChoice, RunOptions};
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use kernlit_reports::Status;
use kernlit_reports::terminal::{paint, warning, warning_counts};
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
    /// Accept the warnings of this kind; repeatable
    #[arg(long, value_name = "NAME")]
    allow: Vec<AllowedWarning>,
    #[command(flatten)]
    config: ConfigChoice,
}

pub fn main(arguments: Arguments) -> Result<Exit, Error> {
    let mut options = RunOptions::default();
    options.select.paths = arguments.paths;
    options.verdicts.deny_warnings = arguments.deny_warnings.then_some(true);
    options.verdicts.allow = arguments.allow;
    let settings = Settings::resolve(options, arguments.config.config.as_deref())?;
    let suite = Suite::load(&settings)?;

    let mut output = String::new();
    let mut broken_files = 0;
    let mut warnings = HashSet::new();
    let mut kinds = Vec::new();
    for job in &suite.jobs {
        if let Some(broken) = &job.broken {
            broken_files += 1;
            output += &text::block(&text::with_short_lines(&broken.explanation(&job.test.name)));
            output += "\n\n";
        }
        for case in &job.cases {
            for worded in &case.warnings {
                if warnings.insert(&worded.text) {
                    output += &warning(&worded.text);
                    kinds.push(worded.kind.name());
                }
            }
        }
    }
    output += &warning_counts(kinds);
    for text in &suite.passed_over {
        warnings.insert(text);
        output += &warning(text);
    }
    if suite.not_tests > 0 {
        let files = counted(suite.not_tests, ".cl file");
        output += &format!("{files} without a header: not tests, not checked\n");
    }

    let failed = broken_files > 0 || (settings.expectations.deny_warnings && !warnings.is_empty());
    let verdict = if failed {
        paint(Status::Fail, "FAILED")
    } else {
        paint(Status::Pass, "OK")
    };
    let files = counted(suite.files().count(), "file");
    // A broken file has one case that only stands for the file.
    let cases = counted(suite.cases().count() - broken_files, "case");
    let broken = counted(broken_files, "file");
    let warnings = counted(warnings.len(), "warning");
    output += &format!("{verdict}: {files}, {cases}; {broken} with mistakes, {warnings}\n");
    console::print(&output);
    Ok(Exit::unless(failed))
}
