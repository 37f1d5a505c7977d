//! `kernlit new`.

use super::{Exit, console};
use crate::common::model::{Reply, Request, TestSource};
use crate::common::sys::files;
use crate::parent::commands::skeleton;
use crate::parent::config::{ConfigChoice, RunOptions, Settings};
use crate::parent::error::Error;
use crate::parent::session::{Crew, Fault, StopFlag, Worker};
use crate::worker::execute::{BuildChoice, Description};
use kernlit_parser::FileKind;
use kernlit_reports::{Status, text};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// The source whose kernels need a test. The test is written beside it, as KERNEL_test.cl
    #[arg(value_name = "KERNEL.cl")]
    source: PathBuf,
    /// What the source needs to build, such as -DTILE=16
    #[arg(
        long,
        value_name = "OPTIONS",
        allow_hyphen_values = true,
        default_value = "",
        hide_default_value = true
    )]
    build_options: String,
    /// Part of the name of the device to build on [env: KERNLIT_DEVICE]
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    #[command(flatten)]
    config: ConfigChoice,
}

pub fn main(arguments: Arguments, stop: &StopFlag) -> Result<Exit, Error> {
    let Arguments {
        source,
        build_options,
        device,
        config,
    } = arguments;
    let code = files::read_text(&source).map_err(|error| Error::cannot("read", &source, error))?;
    let name = source
        .file_name()
        .and_then(|name| name.to_str())
        .filter(|name| !name.contains(|c: char| c == '"' || c.is_control()));
    let name = name
        .ok_or_else(|| Error::cannot("include", &source, "its name cannot stand in an #include"))?;
    let target = source.with_file_name(format!(
        "{}_test.cl",
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    ));
    if target.symlink_metadata().is_ok() {
        return Err(Error::cannot(
            "write",
            &target,
            "it exists, and is never overwritten",
        ));
    }

    let mut options = RunOptions::default();
    options.devices.device.extend(device);
    let settings = Settings::resolve(options, config.config.as_deref())?;
    let bytes = format!(
        "/*!\n[config]\nbuild_options: {build_options}\n[test]\n!*/\n#include \"{name}\"\n"
    )
    .into_bytes();
    let test = TestSource {
        name: target.display().to_string(),
        path: settings.working_folder.join(&target).into(),
        kind: FileKind::Source,
        bytes,
        program: None,
    };
    test.parse().map_err(|broken| {
        Error::usage(format!(
            "--build-options cannot stand in a header: {}",
            broken.message
        ))
    })?;
    let worker = Crew::start(&settings, stop)?
        .into_worker()
        .ok_or_else(Fault::out_of_turn);
    let description = match worker.and_then(|worker| describe(worker, test, settings.timeout)) {
        Ok(description) if !description.kernels.is_empty() => description,
        other => {
            console::error(&format!(
                "{}: {}",
                source.display(),
                other
                    .err()
                    .map_or("there is no kernel in it".into(), |fault| fault.to_string())
            ));
            return Ok(Exit::Failure);
        }
    };
    files::write_new(
        &target,
        skeleton::write(name, &code, &build_options, &description).as_bytes(),
    )
    .map_err(|error| Error::cannot("write", &target, error))?;
    let (target, cases) = (
        target.display().to_string(),
        text::counted(description.kernels.len(), "case"),
    );
    console::print(&format!(
        "wrote {0}, with {cases}\nlook over its sizes and inputs, then: kernlit run --bless {0}\n",
        text::line(&target)
    ));
    Ok(Exit::Success)
}

fn describe(mut worker: Worker, test: TestSource, timeout: Duration) -> Result<Description, Fault> {
    match worker.ask(
        &Request::Build {
            test: Some(test.into()),
            choice: BuildChoice {
                variant: 0,
                non_uniform: false,
            },
        },
        timeout,
    )? {
        Reply::Built(report) if report.outcome.status == Status::Pass => {}
        Reply::Built(report) => {
            return Err(Fault::Unable(format!(
                "{}\n{}",
                report.outcome.message, report.outcome.detail
            )));
        }
        _ => return Err(Fault::out_of_turn()),
    }
    match worker.ask(&Request::Describe, timeout)? {
        Reply::Described(description) => Ok(description),
        _ => Err(Fault::out_of_turn()),
    }
}
