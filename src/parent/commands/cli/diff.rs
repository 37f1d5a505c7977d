//! `kernlit diff`.

use super::{Exit, console, report};
use crate::parent::error::Error;
use kernlit_reports::diff;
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
    let (old, new) = (report::read(&arguments.old)?, report::read(&arguments.new)?);
    let changes = diff::compare(&old, &new);
    console::print(&diff::render(
        &changes,
        old.devices.len() > 1 || new.devices.len() > 1,
    ));
    Ok(Exit::unless(
        changes
            .iter()
            .any(|change| change.kind == diff::Kind::Regression),
    ))
}
