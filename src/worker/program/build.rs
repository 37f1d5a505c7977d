//! Builds one variant of a file.
//!
//! A program is handed on only if the build ended as the test expects.

use super::built::BuiltProgram;
use super::headless::{self, Cut};
use super::input::{self, LoadedTest};
use super::joined::Joined;
use super::options::BuildOptions;
use super::{judge, log};
use crate::common::build_options;
use crate::common::digest::Digest;
use crate::common::model::protocol::BuildReport;
use crate::common::model::{BuildProblem, Finding, Language, ProgramChoice, SkipReason, Warning};
use crate::common::quirks::nvidia;
use crate::worker::opencl::{Context, DriverError, Program, ProgramInput};
use crate::worker::trial::run::OpenDevice;
use kernlit_parser::{Config, Program as Written, Span, Variant, Version};
use std::path::Path;
use std::rc::Rc;
use std::time::SystemTime;

/// Some drivers describe a kernel's parameters only with this option.
const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// What one call of the compiler gave.
pub(super) struct Attempt {
    pub program: Result<Program, DriverError>,
    pub log: String,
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
    pub source_name: String,
    /// The files that the source starts with.
    pub joined: Joined,
    /// The code that follows those, with each line where its file has it.
    pub own_code: String,
    /// What the compiler does not get of that.
    pub cut: Cut,
}

/// Builds the chosen program of `test`, with the options that a launch has `added` to the file's.
/// `home` is the user's working directory.
pub fn build(
    device: &Rc<OpenDevice>,
    test: &LoadedTest,
    choice: ProgramChoice,
    added: &str,
    home: &Path,
) -> (BuildReport, Option<BuiltProgram>) {
    let mut config = test.parsed.file.variants[choice.variant].config.clone();
    for more in [added, &test.source.last_options] {
        config.build_options = build_options::joined(&config.build_options, more);
    }
    let (config, context) = (&config, &device.context);
    let mut report = BuildReport::default();
    let mut build = match Build::of_choice(device, test, choice, config, home) {
        Ok(build) => build,
        Err(finding) => {
            report.finding = Some(finding);
            return (report, None);
        }
    };
    let mut problem = judge::problem_with(context, config, &build.recipe, &build.tried);
    // A cached program may lack the warning that the test is about, so it is compiled once more.
    if build.tried.program.is_ok() && problem.is_some() {
        let (recipe, tried) = (&mut build.recipe, &mut build.tried);
        recipe.add_salt(format!("{:?}", SystemTime::now()));
        let afresh = attempt(context, &recipe.input, &recipe.options.text);
        tried.log = afresh.log;
        if afresh.program.is_err() {
            tried.program = afresh.program;
        }
        problem = judge::problem_with(context, config, recipe, tried);
    }

    report.log = build.recipe.readable(&build.tried.log);
    if let Some(mut problem) = problem {
        if let BuildProblem::Rejected(_) = problem
            && let Some(name) = test.include_of_itself(&report.log)
        {
            problem = BuildProblem::IncludesItself(name);
        }
        let log = report.log.clone();
        report.finding = Some(Finding::Build { problem, log });
        return (report, None);
    }
    let Ok(program) = build.tried.program else {
        return (report, None);
    };
    report.warning = build.warning;
    let built = BuiltProgram::new(device.clone(), build.recipe, program, build.stand_in);
    (report, Some(built))
}

/// A recipe, and what came of it.
struct Build {
    recipe: Recipe,
    tried: Attempt,
    /// A program with the same parameters, if the real one could not be built to describe them.
    stand_in: Option<Program>,
    warning: Option<Warning>,
}

impl Build {
    fn of_choice(
        device: &OpenDevice,
        test: &LoadedTest,
        choice: ProgramChoice,
        config: &Config,
        home: &Path,
    ) -> Result<Self, Finding> {
        let variant = &test.parsed.file.variants[choice.variant];
        let is_binary = matches!(
            config.program,
            Written::BinaryFile(_) | Written::InlineBinary(_)
        );
        SkipReason::unless(!is_binary || test.source.last_options.is_empty(), || {
            "its program is a binary, which other options do not change".into()
        })?;
        let (needs, options) = (&config.device, &config.build_options);
        let language = Language::choose(&device.facts, needs, options, choice.later_language)?;
        let build_as = |language| -> Result<Self, Finding> {
            let recipe = Recipe::new(device, test, config, language, home)?;
            Ok(Build::new(device, variant, recipe))
        };
        let first = build_as(Some(language))?;
        // OpenCL builds as 1.x unless it is told otherwise. A later version has more keywords and
        // other rules, so a program must not fail for one that only kernlit asked for.
        if first.tried.program.is_err()
            && matches!(first.recipe.input, ProgramInput::Source(_))
            && language.version >= Version(20)
            && !language.is_stated
            && !relies_on_later_language(variant)
        {
            let second = build_as(None)?;
            if second.tried.program.is_ok() {
                let log = first.recipe.readable(&first.tried.log);
                let version = language.version;
                let warning = Some(Warning::EarlierLanguage { version, log });
                return Ok(Build { warning, ..second });
            }
        }
        Ok(first)
    }

    fn new(device: &OpenDevice, variant: &Variant, recipe: Recipe) -> Self {
        let context = &device.context;
        let has_arguments = !variant.cases.is_empty() && device.facts.version >= Version(12);
        let (tried, stand_in) = if has_arguments {
            attempt_with_parameters(context, &recipe)
        } else {
            (attempt(context, &recipe.input, &recipe.options.text), None)
        };
        Build {
            recipe,
            tried,
            stand_in,
            warning: None,
        }
    }
}

/// Whether anything in the header asks for more than OpenCL C 1.x.
fn relies_on_later_language(variant: &Variant) -> bool {
    let config = &variant.config;
    let mut launches = variant.cases.iter().flat_map(|case| &case.launches);
    let mut settings = variant.cases.iter().map(|case| &case.settings);
    config.device.clc_version_min > Some(Version(12))
        || !config.defaults.device_features.is_empty()
        || settings.any(|it| !it.device_features.is_empty())
        || launches.any(|launch| launch.work.non_uniform.is_some())
}

impl Recipe {
    /// Without a `language`, the driver chooses one.
    fn new(
        device: &OpenDevice,
        test: &LoadedTest,
        config: &Config,
        language: Option<Language>,
        home: &Path,
    ) -> Result<Self, Finding> {
        std::env::set_current_dir(test.source.folder()).map_err(|error| {
            let message = format!("cannot enter the test's folder: {error}");
            Finding::mistake(Span::default(), message)
        })?;
        let program = test.program_of(config);
        let mut input = test.read(&program)?;
        let (mut own_code, mut cut) = (String::new(), Cut::default());
        if let ProgramInput::Source(text) = &mut input {
            own_code.clone_from(text);
            if config.expect_build_fail || config.expect_build_log.is_some() {
                if program == kernlit_parser::Program::WholeFile {
                    *text = input::with_blank_header(text);
                }
            } else if let Some(headless) =
                headless::without_header(test, &program, &device.facts, home)
            {
                (*text, cut) = headless;
            }
        }
        let source_file = match &program {
            kernlit_parser::Program::SourceFile(file) => Some(file.value.as_str()),
            _ => None,
        };
        let source_name = source_file.unwrap_or(&test.source.name).to_owned();
        let joined = Joined::read(&config.sources, &test.source, &source_name)?;
        let options = if let ProgramInput::Source(text) = &mut input {
            text.insert_str(0, &joined.text());
            let files = config.sources.iter().map(|it| it.path.value.as_str());
            let folders = files
                .chain(source_file)
                .filter_map(|file| Path::new(file).parent());
            let mut folders: Vec<_> = folders.filter(|it| !it.as_os_str().is_empty()).collect();
            folders.dedup();
            let version = language.filter(|it| !it.is_stated).map(|it| it.version);
            BuildOptions::for_source(config, &device.facts, version, home, &folders)?
        } else {
            BuildOptions::as_written(config)
        };
        let mut recipe = Recipe {
            input,
            options,
            has_non_uniform_groups: language.is_some_and(|it| it.non_uniform),
            source_name,
            joined,
            own_code,
            cut,
        };
        // The same source without `-Werror` must not answer for it from the driver's cache.
        if config.makes_warnings_errors() {
            recipe.add_salt(&config.build_options);
        }
        Ok(recipe)
    }

    /// A log of this recipe's build, with the name and the lines of the file.
    pub fn readable(&self, log: &str) -> String {
        let named = log::with_file_name(log, &self.source_name);
        self.cut.restored(&named, &self.source_name)
    }

    /// It is false only for a source that plainly has no `printf`.
    pub fn may_print(&self) -> bool {
        let ProgramInput::Source(source) = &self.input else {
            return true;
        };
        let signs = ["printf", "include", "##"];
        let could_print = |text: &str| signs.iter().any(|sign| text.contains(sign));
        could_print(source) || could_print(&self.options.text)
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
