//! `kernlit diff` shows what changed between two JSON reports.
//!
//! Only a regression makes it fail, so a test that fails in the same way in both runs does not.

use super::{Exit, console, report};
use crate::parent::error::Error;
use kernlit_reports::diff::{self, Kind};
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
    Ok(Exit::unless(has_regression))
}
