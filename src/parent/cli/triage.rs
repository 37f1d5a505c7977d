//! `kernlit triage` is a run whose failures get a suspect. A failed `kernlit run` offers it.

use super::progress::TriageProgress;
use super::run::{self, ReportedRun};
use super::{Exit, console};
use crate::common::model::UnsetLocalSize;
use crate::common::sys::{self, files};
use crate::parent::client::StopFlag;
use crate::parent::config::DeviceChoice;
use crate::parent::error::Error;
use crate::parent::session::{Finished, Session};
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use crate::parent::tools::triage;
use itertools::Itertools;
use kernlit_reports::{TestResult, text};
use std::path::Path;

/// The offer names so many files. For more it names the run's own paths.
const MAX_NAMED_FILES: usize = 5;

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_args(run::for_single_run))]
pub struct Arguments {
    #[command(flatten)]
    run: run::Arguments,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    arguments.run.require_single_run("triage")?;
    let mut settings = arguments.run.settings(Settings::resolve, stop)?;
    // A result from the project's journal has no point at which to repeat it.
    (settings.journal, settings.resume) = (None, false);
    let reported = ReportedRun::new(&settings)?;
    let (mut session, suite) = Session::with_suite(&settings, stop)?;
    session.keep_workers();
    let mut finished = run::run_with_progress(&suite, &mut session, &settings, stop)?;
    let progress = TriageProgress::start(session.devices.len());
    let show = |step: triage::TriageStep| progress.show(step);
    triage::triage(&mut finished, &suite, session, &settings, stop, &show);
    drop(progress);
    Ok(reported.report(&mut finished, &settings, stop))
}

/// Prints the command that triages the failures of a run, if that can help with any.
pub fn offer(finished: &Finished, suite: &Suite, settings: &Settings) {
    let command = match triage::open_failures(finished)[..] {
        _ if finished.run.interrupted => return,
        [] => return,
        [only] => only.repeat.replacen("kernlit run", "kernlit triage", 1),
        ref several => command_for(several, suite, settings),
    };
    let line = format!("to see whose fault that is: {}\n", text::line(&command));
    console::print_aside(line);
}

fn command_for(results: &[&TestResult], suite: &Suite, settings: &Settings) -> String {
    let has_failed = |name: &str| results.iter().any(|result| result.file == name);
    let failed = suite.files().filter(|test| has_failed(&test.name));
    let mut paths = Vec::from_iter(failed.map(|test| test.path()).take(MAX_NAMED_FILES + 1));
    let selection = &settings.terms.selection;
    let mut flags = Vec::new();
    let mut add = |flag: &str, value: &dyn ToString| flags.extend([flag.into(), value.to_string()]);
    if paths.len() > MAX_NAMED_FILES {
        paths = settings.paths.iter().map(AsRef::as_ref).unique().collect();
        if let Some(shard) = selection.shard {
            add("--shard", &format!("{}/{}", shard.index, shard.count));
        }
    }
    selection
        .filters
        .iter()
        .for_each(|own| add("--filter", own));
    selection
        .excludes
        .iter()
        .for_each(|own| add("--exclude", own));
    selection.tags.iter().for_each(|own| add("--tag", own));
    if settings.devices != DeviceChoice::Usual {
        let devices = results.iter().map(|result| &result.device);
        devices.unique().for_each(|name| add("--device", name));
    }
    let sizes = &settings.terms.sizes;
    sizes.local.iter().for_each(|size| add("--lws", &size.text));
    sizes
        .global
        .iter()
        .for_each(|size| add("--gws", &size.text));
    for flag in settings.terms.exploring.flags() {
        flags.extend(flag.splitn(2, ' ').map(String::from));
    }
    flags.extend((sizes.unset_local == UnsetLocalSize::Sweep).then(|| "--sweep".into()));
    flags.extend_from_slice(&settings.repeat_flags);
    let paths = paths.into_iter().map(|path| as_word(path, settings));
    let words = paths.chain(flags).map(|word| sys::shell_quoted(&word));
    format!("kernlit triage {}", words.format(" "))
}

/// The path from the working folder, spelt so that it cannot be taken for a flag.
fn as_word(path: &Path, settings: &Settings) -> String {
    let home = &settings.working_folder;
    let path = files::with_slashes(&files::relative(&home.join(path), home).to_string_lossy());
    files::as_argument(&path)
}
