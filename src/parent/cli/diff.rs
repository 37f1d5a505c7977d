//! `kernlit diff` shows what changed between two JSON reports.
//!
//! A test that fails in the same way in both runs does not make it fail. A regression does, such
//! as a new test that fails. So does a run that is not whole, since that could hide one.

use super::{Exit, console, report};
use crate::parent::error::Error;
use kernlit_reports::diff::{self, Kind};
use kernlit_reports::{Run, text};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The earlier run's report
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// The later run's report
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
}

pub fn main(arguments: Arguments) -> Result<Exit, Error> {
    let old = report::read(&arguments.old)?;
    let new = report::read(&arguments.new)?;
    let changes = diff::compare(&old, &new);
    let name_devices = old.devices.len() > 1 || new.devices.len() > 1;
    console::print(&diff::render(&changes, name_devices));
    let has_regression = changes.iter().any(|change| change.kind == Kind::Regression);
    if old.options != new.options {
        let [old, new] = [&old, &new].map(|run| text::first_few(&run.options, usize::MAX));
        console::warning(&format!("the runs' options differ: {old}; against {new}"));
    }
    let lacks_tests = new.shard.is_some() && part(&old) != part(&new);
    if lacks_tests {
        let (old, new) = (part(&old), part(&new));
        console::error(&format!(
            "{new} could hide a regression since {old}; merge the shards first"
        ));
    }
    for (path, run) in [(&arguments.old, &old), (&arguments.new, &new)] {
        if !run.is_whole() {
            let (path, why) = (path.display(), what_is_lacking(run));
            console::error(&format!("{path} could hide a regression: {why}"));
        }
    }
    Ok(Exit::unless(
        has_regression || lacks_tests || !old.is_whole() || !new.is_whole(),
    ))
}

/// Which shard a run is, in words.
fn part(run: &Run) -> String {
    match &run.shard {
        Some(shard) => format!("shard {}/{}", shard.index, shard.count),
        None => "a whole run".into(),
    }
}

fn what_is_lacking(run: &Run) -> String {
    match run.errors.first() {
        Some(error) => error.clone(),
        None => format!(
            "it stopped early, and {} did not run",
            text::counted(run.not_run, "case")
        ),
    }
}
