//! `kernlit new`.
//!
//! It never overwrites a file.

use super::{Exit, console};
use crate::common::model::protocol::{Reply, Request};
use crate::common::model::{Description, ProgramChoice, TestSource};
use crate::common::sys::files;
use crate::parent::commands::skeleton;
use crate::parent::config::{ConfigChoice, RunOptions, Settings};
use crate::parent::error::Error;
use crate::parent::handle::{Fault, StopFlag};
use crate::parent::session::Session;
use crate::parent::verdict::{self, TestText};
use kernlit_parser::FileKind;
use kernlit_reports::text;
use std::path::{Path, PathBuf};
use std::sync::Arc;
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
    let name = name_to_include(&source)?;
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let target = source.with_file_name(format!("{stem}_test.cl"));
    if target.symlink_metadata().is_ok() {
        let reason = "it exists, and is never overwritten";
        return Err(Error::cannot("write", &target, reason));
    }

    let mut options = RunOptions::default();
    options.devices.device.extend(device);
    let settings = Settings::resolve(options, config.config.as_deref())?;
    let test = empty_test(name, &build_options, &target, &settings)?;
    let description = match describe(Session::start(&settings, stop)?, test, settings.timeout) {
        Ok(description) => description,
        Err(fault) => {
            console::error(&format!("{}: {fault}", source.display()));
            return Ok(Exit::Failure);
        }
    };
    let skeleton = skeleton::write(name, &code, &build_options, &description);
    files::write_new(&target, skeleton.as_bytes())
        .map_err(|error| Error::cannot("write", &target, error))?;

    let target = target.to_string_lossy();
    let target = text::line(&target);
    let cases = text::counted(description.kernels.len(), "case");
    console::print(&format!(
        "wrote {target}, with {cases}\n\
         look over its sizes and inputs, then: kernlit run --bless {target}\n"
    ));
    Ok(Exit::Success)
}

fn name_to_include(source: &Path) -> Result<&str, Error> {
    match source.file_name().and_then(|name| name.to_str()) {
        Some(name) if !name.contains(|c: char| c == '"' || c.is_control()) => Ok(name),
        _ => {
            let reason = "its name cannot stand in an #include";
            Err(Error::cannot("include", source, reason))
        }
    }
}

/// A test that builds the source as the finished one will.
fn empty_test(
    name: &str,
    build_options: &str,
    target: &Path,
    settings: &Settings,
) -> Result<TestSource, Error> {
    let header = format!("/*!\n[config]\nbuild_options: {build_options}\n[test]\n!*/");
    let test = TestSource {
        name: target.display().to_string(),
        path: settings.working_folder.join(target).into(),
        kind: FileKind::Source,
        bytes: format!("{header}\n#include \"{name}\"\n").into(),
        program: None,
        run_options: String::new(),
    };
    match test.parse() {
        Ok(_) => Ok(test),
        Err(broken) => Err(Error::usage(format!(
            "--build-options cannot stand in a header: {}",
            broken.message
        ))),
    }
}

/// The kernels of the test's program, of which there is at least one.
fn describe(session: Session, test: TestSource, timeout: Duration) -> Result<Description, Fault> {
    let mut worker = session.into_worker().ok_or_else(Fault::senseless_reply)?;
    let test = Arc::new(test);
    let build = Request::Build {
        test: Some(test.clone()),
        program: ProgramChoice::default(),
        instrumenting: None,
    };
    let Reply::Built(report) = worker.ask(&build, timeout)? else {
        return Err(Fault::senseless_reply());
    };
    if let Some(finding) = report.finding {
        let words = verdict::words(&finding, &TestText::new(&test));
        let (message, detail) = (words.message, words.detail);
        return Err(Fault::unable(format!("{message}\n{detail}")));
    }
    match worker.ask(&Request::Describe, timeout)? {
        Reply::Described(it) if it.kernels.is_empty() => {
            Err(Fault::unable("there is no kernel in it"))
        }
        Reply::Described(description) => Ok(description),
        _ => Err(Fault::senseless_reply()),
    }
}
