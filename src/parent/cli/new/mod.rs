//! `kernlit new`.
//!
//! It never overwrites a file.

mod sources;
mod summary;

use super::{Exit, console};
use crate::common::sys::{self, files};
use crate::parent::client::{Client, StopFlag};
use crate::parent::config::{BuildFlags, ConfigChoice, RunOptions, Timeout};
use crate::parent::error::Error;
use crate::parent::session::Session;
use crate::parent::settings::Settings;
use crate::parent::tools::crew::Crew;
use crate::parent::tools::skeleton::{self, Drafter, NoKernels};
use kernlit_reports::text;
use sources::Wanted;
use std::path::PathBuf;
use summary::Done;

#[derive(clap::Args)]
pub struct Arguments {
    /// The source whose kernels need a test. Several are joined in order, and FILE::NAME picks a
    /// raw string of a C++ file. Each source in a folder gets a test of its own
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// Write a case only for this kernel; repeatable
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Where to write the test [default: beside the last source]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// What the source needs to build, such as -DTILE=16
    #[arg(
        long,
        value_name = "OPTIONS",
        allow_hyphen_values = true,
        default_value = "",
        hide_default_value = true
    )]
    build_options: String,
    /// Part of the name of the device to try the cases on [env: KERNLIT_DEVICE]
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// For each build and each launch [default: 60s]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Timeout>,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten)]
    build: BuildFlags,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let takes_folders = arguments.sources.iter().any(|path| path.is_dir());
    let wanted = match takes_folders {
        true => arguments.tests_of_folders()?,
        false => vec![arguments.only_test()?],
    };
    let mut options = RunOptions::default();
    options.devices.device.extend(arguments.device.clone());
    options.running.timeout = arguments.timeout;
    let settings = Settings::resolve(options, arguments.config.config.as_deref())?;
    let writer = Writer {
        arguments: &arguments,
        settings: &settings,
        takes_folders,
    };
    let mut client = Session::start(&settings, stop)?.into_client(&settings, stop);
    let (done, place) = if takes_folders {
        let mut crew = Crew::new(vec![client], &settings, stop);
        let done = crew.each(&wanted, |clients, test| {
            Ok(writer.try_to_write(&mut clients[0], test))
        })?;
        console::print(&summary::of_all(&done));
        (
            done,
            arguments.output.as_ref().unwrap_or(&arguments.sources[0]),
        )
    } else {
        (
            vec![writer.write(&mut client, &wanted[0])?],
            &wanted[0].target,
        )
    };
    if done.iter().any(Done::is_written) {
        let place = sys::shell_quoted(&text::line(&place.to_string_lossy())).to_string();
        console::print(&format!(
            "look over the sizes and inputs, then: kernlit run --sanitize --bless {place}\n"
        ));
    }
    Ok(if done.iter().any(Done::is_failed) {
        Exit::FAILURE
    } else {
        Exit::SUCCESS
    })
}

struct Writer<'a> {
    arguments: &'a Arguments,
    settings: &'a Settings,
    takes_folders: bool,
}

impl Writer<'_> {
    /// An error is printed, so that it stops no other test.
    fn try_to_write(&self, client: &mut Client, wanted: &Wanted) -> Done {
        self.write(client, wanted).unwrap_or_else(|error| {
            console::error(&error.to_string());
            Done::Failed
        })
    }

    fn write(&self, client: &mut Client, wanted: &Wanted) -> Result<Done, Error> {
        let Wanted { sources, target } = wanted;
        let source = &sources.last().expect("a source is required").path;
        let pass_over = |reason: &str| {
            let source = source.to_string_lossy();
            console::print(&format!("passed over {}: {reason}\n", text::line(&source)));
            Ok(Done::PassedOver)
        };
        if target.symlink_metadata().is_ok() {
            return pass_over("its test exists, and is never overwritten");
        }
        // The target's folder may not exist yet, and is not made for a source that does not build.
        let beside = source.with_file_name(target.file_name().unwrap_or_default());
        let drafter = Drafter {
            build: &self.arguments.build_for(&beside, sources)?,
            path: &beside,
            settings: self.settings,
        };
        let build = self.arguments.build_for(target, sources)?;
        let unfit = |why| Error::usage(format!("the paths cannot stand in a header: {why}"));
        build.empty_test().map_err(unfit)?;
        let (description, drafts) = match drafter.draft(client, &self.arguments.kernel) {
            Ok(drafted) => drafted,
            Err(NoKernels::NoneAtAll) if self.takes_folders => {
                return pass_over("it has no kernel");
            }
            Err(fault) => {
                console::error(&format!("{}: {fault}", source.display()));
                return Ok(Done::Failed);
            }
        };
        let test = skeleton::write(&build, &description, &drafts).map_err(Error::usage)?;
        files::write_new(target, test.as_bytes())
            .map_err(|error| Error::cannot("write", target, error))?;
        console::print(&summary::of_test(target, &drafts));
        Ok(Done::Written {
            kernels: drafts.len(),
            guessed: drafts.iter().filter(|draft| !draft.is_confirmed()).count(),
        })
    }
}
