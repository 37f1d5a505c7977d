//! The flags of the commands that work on one case and write no report.

use super::{mutate, run};
use crate::parent::client::StopFlag;
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_args(|arg| match arg.get_id().as_str() {
    id if mutate::is_useless(id) || ["json", "html", "dump", "keep_binary"].contains(&id) => arg.hide(true),
    _ => arg,
}))]
pub struct Arguments {
    #[command(flatten)]
    run: run::Arguments,
}

impl Arguments {
    /// The cases to choose from. A broken file among them is an error, since it may be the one meant.
    pub fn load(&self, command: &str, stop: &StopFlag) -> Result<(Settings, Suite), Error> {
        let options = &self.run.options;
        mutate::refuse_flags_of_run(command, options)?;
        if options.reports.json.is_some() || options.reports.html.is_some() {
            return Err(Error::usage(format!("{command} writes no report")));
        }
        if options.evidence.dump.is_some() || options.evidence.keep_binary.is_some() {
            return Err(Error::usage(format!(
                "{command} takes neither --dump nor --keep-binary; give them to run"
            )));
        }
        let settings = self.run.settings(Settings::for_mutants, stop)?;
        let suite = Suite::load(&settings)?;
        for job in &suite.jobs {
            if let Some(broken) = &job.broken {
                return Err(Error::broken_test(broken, &job.test.name));
            }
        }
        Ok((settings, suite))
    }
}
