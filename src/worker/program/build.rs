//! Builds one variant of a file, and finds out whether the build ended as the test expects.
//!
//! A program is handed on only if it did.

use super::built::BuiltProgram;
use super::input::LoadedTest;
use super::options::{BuildOptions, stated_language};
use crate::common::digest::Digest;
use crate::common::model::protocol::BuildReport;
use crate::common::model::{BuildProblem, Finding, Language, ProgramChoice};
use crate::common::quirks::nvidia;
use crate::worker::opencl::{Context, DriverError, Program, ProgramInput};
use crate::worker::trial::run::OpenDevice;
use kernlit_parser::{Config, Span, Version};
use regex::{Captures, Regex};
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::SystemTime;

/// Some drivers describe a kernel's parameters only with this option.
const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// What one call of the compiler gave.
pub(super) struct Attempt {
    pub program: Result<Program, DriverError>,
    log: String,
}

pub(super) fn attempt(context: &Context, input: &ProgramInput, options: &str) -> Attempt {
    match context.program(input) {
        Ok(program) => {
            let built = program.build(options);
            Attempt {
                log: program.log(),
                program: built.map(|()| program),
            }
        }
        Err(error) => Attempt {
            program: Err(error),
            log: String::new(),
        },
    }
}

/// All that goes into a build.
pub(super) struct Recipe {
    pub input: ProgramInput,
    pub options: BuildOptions,
    pub has_non_uniform_groups: bool,
    /// What the log should call the source.
    source_name: String,
}

/// Builds the chosen program of `test`. `home` is the user's working directory.
pub fn build(
    device: &Rc<OpenDevice>,
    test: &LoadedTest,
    choice: ProgramChoice,
    home: &Path,
) -> (BuildReport, Option<BuiltProgram>) {
    let variant = &test.parsed.file.variants[choice.variant];
    let config = &variant.config;
    let mut report = BuildReport::default();
    let mut recipe = match Recipe::new(device, test, config, choice, home) {
        Ok(recipe) => recipe,
        Err(finding) => {
            report.finding = Some(finding);
            return (report, None);
        }
    };
    let context = &device.context;
    let (mut tried, stand_in) = if !variant.cases.is_empty() && device.facts.version >= Version(12)
    {
        attempt_with_parameters(context, &recipe)
    } else {
        (attempt(context, &recipe.input, &recipe.options.text), None)
    };
    // A cached program may lack the warning that the test is about, so it is compiled once more.
    if tried.program.is_ok() && problem_with(config, &tried.program, &tried.log).is_some() {
        recipe.add_salt(format!("{:?}", SystemTime::now()));
        let afresh = attempt(context, &recipe.input, &recipe.options.text);
        tried.program = afresh.program.and(tried.program);
        tried.log = afresh.log;
    }

    report.log = with_file_name(&tried.log, &recipe.source_name);
    if let Some(problem) = problem_with(config, &tried.program, &report.log) {
        let log = report.log.clone();
        report.finding = Some(Finding::Build { problem, log });
        return (report, None);
    }
    let built = |program| BuiltProgram::new(device.clone(), choice, recipe, program, stand_in);
    (report, tried.program.ok().map(built))
}

impl Recipe {
    fn new(
        device: &OpenDevice,
        test: &LoadedTest,
        config: &Config,
        choice: ProgramChoice,
        home: &Path,
    ) -> Result<Self, Finding> {
        std::env::set_current_dir(test.source.folder()).map_err(|error| {
            let message = format!("cannot enter the test's folder: {error}");
            Finding::mistake(Span::default(), message)
        })?;
        let language = Language::choose(&device.facts, &config.device, choice.non_uniform)?;
        let program = test.program_of(config);
        let input = test.read(&program)?;
        let source_file = match &program {
            kernlit_parser::Program::SourceFile(file) => Some(file.value.as_str()),
            _ => None,
        };
        let options = if let ProgramInput::Source(_) = input {
            let folder = source_file.and_then(|file| Path::new(file).parent());
            let folder = folder.filter(|folder| !folder.as_os_str().is_empty());
            BuildOptions::for_source(config, language.version, home, folder)?
        } else {
            BuildOptions::as_written(config)
        };
        let mut recipe = Recipe {
            input,
            options,
            has_non_uniform_groups: match stated_language(config) {
                Some(stated) => stated >= Version(20) && device.facts.non_uniform_groups,
                None => language.non_uniform,
            },
            source_name: source_file.unwrap_or(&test.source.name).into(),
        };
        // The same source without `-Werror` must not answer for it from the driver's cache.
        if config.makes_warnings_errors() {
            recipe.add_salt(&config.build_options);
        }
        Ok(recipe)
    }

    /// Makes the source differ, for the driver's cache, from any with other `salt`.
    fn add_salt(&mut self, salt: impl AsRef<[u8]>) {
        if let ProgramInput::Source(text) = &mut self.input {
            *text = nvidia::salted(text, Digest::default().with(salt));
        }
    }
}

/// Builds so that the kernels' parameters can be read. Where asking for that breaks the build, they
/// are read from a second program, which is the other value returned.
fn attempt_with_parameters(context: &Context, recipe: &Recipe) -> (Attempt, Option<Program>) {
    let options = format!("{} {ARGUMENT_INFO}", recipe.options.text);
    let described = attempt(context, &recipe.input, options.trim());
    if described.program.is_ok() {
        return (described, None);
    }
    let plain = attempt(context, &recipe.input, &recipe.options.text);
    let (Ok(_), ProgramInput::Source(text)) = (&plain.program, &recipe.input) else {
        return (plain, None);
    };
    let stand_in = ProgramInput::Source(nvidia::with_a_parameter_for_each_kernel(text));
    (plain, attempt(context, &stand_in, &options).program.ok())
}

fn problem_with(
    config: &Config,
    built: &Result<Program, DriverError>,
    log: &str,
) -> Option<BuildProblem> {
    match *built {
        Err(error) if !error.is_compiler_verdict() => {
            Some(BuildProblem::DriverFailed(error.into()))
        }
        Err(error) if !config.expect_build_fail => Some(BuildProblem::Rejected(error.into())),
        Ok(_) if config.expect_build_fail => Some(BuildProblem::Accepted),
        _ => match &config.expect_build_log {
            Some(pattern) if !pattern.value.is_match(log) => Some(BuildProblem::OtherLog {
                span: pattern.span,
                pattern: pattern.value.to_string(),
            }),
            _ => None,
        },
    }
}

/// Each compiler has its own name for source that it got as a string.
fn with_file_name(log: &str, name: &str) -> String {
    static UNNAMED: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"[!-~]*tempfile[-\w]*\.cl|<kernel>|\binput\.cl|^\d+";
        Regex::new(&format!(r"(?m-u)(?:{names})(:\d+:\d+)")).unwrap()
    });
    // Most logs are empty, and the pattern then need not be compiled.
    if log.is_empty() {
        return String::new();
    }
    let renamed = |found: &Captures| format!("{name}{}", &found[1]);
    UNNAMED.replace_all(log, renamed).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compiler_s_name_for_the_source_becomes_the_file_s() {
        for log in [
            "error: /home/me/.cache/pocl/kcache/tempfile_Ab3x.cl:9:46: no",
            "<kernel>:9:46: no",
            "input.cl:9:46: no",
            "12:9:46: no",
        ] {
            assert_eq!(
                with_file_name(log, "$1.cl").trim_start_matches("error: "),
                "$1.cl:9:46: no"
            );
        }
        assert_eq!(
            with_file_name("./header.h:1:2: no", "a.cl"),
            "./header.h:1:2: no"
        );
    }
}
