//! `kernlit list` prints the id of each selected test, and needs no driver.
//!
//! Standard output holds only ids, one on each line, so that scripts can read it. The mistakes in
//! files go to standard error.

use super::{Exit, console};
use crate::parent::config::{ConfigChoice, RunOptions, SelectOptions, Settings};
use crate::parent::error::Error;
use crate::parent::suite::Suite;
use kernlit_reports::text;

#[derive(clap::Args)]
pub struct Arguments {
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
    console::print(&ids(&suite));
    for text in &suite.passed_over {
        console::warning(text);
    }

    let mut exit = Exit::Success;
    for job in &suite.jobs {
        if let Some(broken) = &job.broken {
            let explanation = broken.explanation(&job.test.name);
            console::error(explanation.trim_start_matches("error: "));
            exit = Exit::Failure;
        }
    }
    Ok(exit)
}

/// A line for each case, in the order of reports. There the variants of one case stand together,
/// although they belong to different jobs.
fn ids(suite: &Suite) -> String {
    let mut cases = Vec::new();
    for job in &suite.jobs {
        for case in &job.cases {
            cases.push((job, case));
        }
    }
    cases.sort_by_key(|(job, case)| (job.file_number, case.number, job.variant));
    let mut lines = String::new();
    for (_, case) in cases {
        lines += &text::line(&case.id.to_string());
        lines += "\n";
    }
    lines
}
