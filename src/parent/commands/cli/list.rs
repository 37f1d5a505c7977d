//! `kernlit list`.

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
    let suite = Suite::load(&Settings::resolve(
        options,
        arguments.config.config.as_deref(),
    )?)?;
    let mut cases: Vec<_> = suite
        .jobs
        .iter()
        .flat_map(|job| job.cases.iter().map(move |case| (job, case)))
        .collect();
    cases.sort_by_key(|(job, case)| (job.file_number, case.number, job.variant));
    console::print(
        &cases
            .iter()
            .map(|(_, case)| format!("{}\n", text::line(&case.id.to_string())))
            .collect::<String>(),
    );
    let mut exit = Exit::Success;
    for (job, broken) in suite
        .jobs
        .iter()
        .filter_map(|job| Some((job, job.broken.as_ref()?)))
    {
        console::error(
            broken
                .explanation(&job.test.name)
                .trim_start_matches("error: "),
        );
        exit = Exit::Failure;
    }
    Ok(exit)
}
