//! Decides whether a build ended as its test expects.
//!
//! Only the code under test can meet `expect_build_fail`. A missing include or a refused option
//! fails every program alike, so it counts only where the test plainly asks for it. A driver that
//! cannot work, as on a full disk, never counts.

use super::build::{Attempt, Recipe, attempt};
use super::log;
use crate::common::digest::Digest;
use crate::common::model::BuildProblem;
use crate::common::quirks::{nvidia, pocl};
use crate::common::sys::files;
use crate::worker::opencl::{Context, DriverError, ProgramInput};
use clc::options::Options;
use kernlit_parser::Config;
use std::path::Path;
use std::time::SystemTime;

/// A program that every compiler takes, unless something else than the program is wrong.
const FLAWLESS: &str = "kernel void kernlit_flawless(global int *kernlit) { *kernlit = 0; }";

/// What logs say of any failure. A pattern that matches this asks for no cause in particular.
const ANY_FAILURE: &str = "_.cl:1:1: fatal error: \nCompilation failed\n\
    Device failed to build the program\nError";

/// `None` if the build ended as `config` expects.
pub fn problem_with(
    context: &Context,
    config: &Config,
    recipe: &Recipe,
    tried: &Attempt,
) -> Option<BuildProblem> {
    let expected = ExpectedBuild { config, recipe };
    let log = recipe.readable(&tried.log);
    let problem = match tried.program {
        Err(error) if !error.is_from_compiler() => Some(BuildProblem::DriverFailed(error.into())),
        Err(error) if !config.expect_build_fail => Some(BuildProblem::Rejected(error.into())),
        Err(error) => expected.other_cause(context, error, &log),
        Ok(_) if config.expect_build_fail => Some(BuildProblem::Accepted),
        Ok(_) => None,
    };
    problem.or_else(|| expected.other_log(&log))
}

struct ExpectedBuild<'a> {
    config: &'a Config,
    recipe: &'a Recipe,
}

impl ExpectedBuild<'_> {
    /// What failed the build in place of the code, if the test did not ask for that.
    fn other_cause(
        &self,
        context: &Context,
        error: DriverError,
        log: &str,
    ) -> Option<BuildProblem> {
        let first_error = log::first_error(log).unwrap_or_default();
        if let Some(file) = log::missing_include(first_error) {
            let problem = BuildProblem::MissingInclude(file.into());
            return (!self.asks_for(first_error)).then_some(problem);
        }
        if log::is_about_reading(first_error) || self.lies_in_no_source(first_error) {
            return (!self.asks_for(first_error)).then_some(BuildProblem::UnreadableInclude);
        }
        if first_error.contains(&format!("{}:", self.recipe.source_name)) {
            return None;
        }
        let unable = || BuildProblem::DriverUnable(error.into());
        // Drivers report a refused option in many ways, but each then refuses any program.
        let mut refusal = log.to_owned();
        if !error.is_refused_option() {
            let ProgramInput::Source(_) = self.recipe.input else {
                return builds_nothing(context).then(unable);
            };
            // A disk that is nearly full may still take a smaller program.
            if pocl::gives_no_reason(log) || log::blames_the_disk(log) {
                return Some(unable());
            }
            let control = attempt_flawless(context, &self.recipe.options.text);
            if control.program.is_ok() {
                return None;
            }
            if builds_nothing(context) {
                return Some(unable());
            }
            refusal = log::with_file_name(&control.log, &self.recipe.source_name);
        }
        let is_meant = self.asks_for(&refusal) || states_no_language(&self.config.build_options);
        (!is_meant).then(|| BuildProblem::NothingBuilds(error.into()))
    }

    /// Whether the error is in an included file that holds something else than source.
    fn lies_in_no_source(&self, error: &str) -> bool {
        let included = log::file_of(error).filter(|file| *file != self.recipe.source_name);
        let bytes = included.and_then(|file| files::read(Path::new(file)).ok());
        bytes.is_some_and(|bytes| bytes.contains(&0) || bytes.starts_with(files::LFS_POINTER))
    }

    /// Whether `expect_build_log` matches this part of a log, and would not match every failure.
    fn asks_for(&self, part: &str) -> bool {
        let Some(pattern) = &self.config.expect_build_log else {
            return false;
        };
        self.other_log(part).is_none() && !pattern.value.is_match(ANY_FAILURE)
    }

    fn other_log(&self, log: &str) -> Option<BuildProblem> {
        let written = self.config.expect_build_log.as_ref()?;
        let (span, regex) = (written.span, &written.value);
        let pattern = regex.to_string();
        if !regex.is_match(log) {
            return Some(BuildProblem::OtherLog { span, pattern });
        }
        let rest = log::without_echoes(log, &self.recipe.source_name, &pattern);
        (!regex.is_match(&rest)).then_some(BuildProblem::OnlyEchoMatches { span, pattern })
    }
}

/// The source differs each time, since a driver that can only read its cache may still have it.
fn attempt_flawless(context: &Context, options: &str) -> Attempt {
    let salt = Digest::default().with(format!("{:?}", SystemTime::now()));
    let source = ProgramInput::Source(nvidia::salted(FLAWLESS, salt));
    attempt(context, &source, options)
}

/// Whether the device has a compiler, and that fails even a flawless program without options.
fn builds_nothing(context: &Context) -> bool {
    let tried = attempt_flawless(context, "");
    tried.program.is_err_and(DriverError::is_from_compiler)
}

/// Whether `-cl-std` has a value that looks nothing like a version. No slip of the hand gives such
/// a value, so it is there to be refused.
fn states_no_language(options: &str) -> bool {
    Options::new(options).language().is_some_and(|value| {
        // Every version has two digits.
        let is_word =
            value.starts_with(char::is_alphabetic) && value.matches(char::is_numeric).count() < 2;
        is_word && !value.to_ascii_uppercase().contains("CL")
    })
}
