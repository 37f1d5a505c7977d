//! `kernlit selftest`.
//!
//! It runs the built-in suite as `kernlit run` would, and leaves the project's own tests alone.

use super::run::{self, ReportedRun};
use super::{Exit, console};
use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::client::StopFlag;
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use crate::parent::tools::selftest::{self, Strictness};
use kernlit_reports::text;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("paths", |arg| arg.hide(true)), mut_arg("bless", |arg| arg.hide(true)))]
#[command(mut_arg("watch", |arg| arg.hide(true)))]
pub struct Arguments {
    /// Also require that the driver's choice for a NULL local size is the kernel's largest group
    #[arg(long)]
    strict: bool,
    /// Write the suite's files into this folder, and run nothing
    #[arg(long, value_name = "FOLDER")]
    write: Option<PathBuf>,
    #[command(flatten)]
    run: run::Arguments,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let Arguments { strict, write, run } = arguments;
    let options = &run.options;
    if !options.select.paths.is_empty() || options.running.bless.is_some() {
        return Err(Error::usage(
            "selftest has its own tests, so it takes neither a path nor --bless",
        ));
    }
    if options.running.watch.is_some() {
        return Err(Error::usage("selftest has no files to watch"));
    }
    if let Some(folder) = write {
        write_files(&folder, strict)?;
        return Ok(Exit::SUCCESS);
    }
    let mut settings = run.settings(Settings::for_own_tests, stop)?;
    let mut command = vec!["selftest".into()];
    if strict {
        command.push("--strict".into());
    }
    settings.own_command = Some(command);
    let reported = ReportedRun::new(&settings)?;
    let mut session = Session::start(&settings, stop)?;
    let strictness = if !strict {
        Strictness::Lenient
    } else if session.devices.iter().all(|it| it.facts.non_uniform_groups) {
        Strictness::AnySize
    } else {
        Strictness::WholeGroups
    };
    let mut tests = Vec::new();
    for file in selftest::files(strictness) {
        let name = format!("selftest/{}", file.name);
        let path = settings.working_folder.join(file.name);
        tests.push(TestSource {
            run_options: settings.terms.build_options(),
            ..TestSource::of_text(&name, &path, file.text)
        });
    }
    let suite = Suite::of_sources(tests, &settings)?;
    reported.run(&suite, &mut session, &settings, stop)
}

fn write_files(folder: &Path, strict: bool) -> Result<(), Error> {
    let strictness = if strict {
        Strictness::AnySize
    } else {
        Strictness::Lenient
    };
    for file in selftest::files(strictness) {
        let path = folder.join(file.name);
        files::write_new(&path, file.text.as_bytes())
            .map_err(|error| Error::cannot("write", &path, error))?;
        console::print(&format!("wrote {}\n", text::line(&path.to_string_lossy())));
    }
    Ok(())
}
