//! Builds one variant of a file.
//!
//! A program is handed on only if the build ended as the test expects.

use super::built::BuiltProgram;
use super::headless::{self, Cut};
use super::input::LoadedTest;
use super::joined::Joined;
use super::options::BuildOptions;
use super::{expected, log, undefined};
use crate::common::digest::Digest;
use crate::common::model::protocol::BuildReport;
use crate::common::model::{
    BuildProblem, DeviceFacts, Finding, Language, ProgramChoice, SkipReason, Warning,
};
use crate::common::quirks::{nvidia, oclgrind};
use crate::worker::launch::run::OpenDevice;
use crate::worker::opencl::{Context, DriverError, Program, ProgramInput};
use clc::options::{self, Options};
use clc::scan;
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

/// An attempt whose log is for the user to read.
fn attempt_on(device: &OpenDevice, input: &ProgramInput, options: &str) -> Attempt {
    let mut tried = attempt(&device.context, input, options);
    if let ProgramInput::Source(source) = input
        && (oclgrind::simulates(&device.facts)
            || nvidia::logs_ignore_line_directives(&device.facts))
    {
        tried.log = log::with_line_directives_obeyed(&tried.log, source);
    }
    tried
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
    let (config, context) = (
        &config_of(&device.facts, test, choice, added),
        &device.context,
    );
    let mut report = BuildReport::default();
    let mut build = match Build::of_choice(device, test, choice, config, home) {
        Ok(build) => build,
        Err(finding) => {
            report.finding = Some(finding);
            return (report, None);
        }
    };
    let mut problem = expected::problem_with(context, config, &build.recipe, &build.tried);
    // A cached program may lack the warning that the test is about, so it is compiled once more.
    if build.tried.program.is_ok() && problem.is_some() {
        let (recipe, tried) = (&mut build.recipe, &mut build.tried);
        recipe.add_salt(format!("{:?}", SystemTime::now()));
        let afresh = attempt_on(device, &recipe.input, &recipe.options.text);
        tried.log = afresh.log;
        if afresh.program.is_err() {
            tried.program = afresh.program;
        }
        problem = expected::problem_with(context, config, recipe, tried);
    }

    report.log = build.recipe.readable(&build.tried.log);
    if let Some(mut problem) = problem {
        if let BuildProblem::Rejected(_) = problem
            && let Some(name) = test.include_of_itself(&build.recipe.own_code, &report.log)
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
    let mut built = BuiltProgram::new(device.clone(), build.recipe, program);
    (built.stand_in, built.undefined) = (build.stand_in, build.undefined);
    (report, Some(built))
}

/// What the launches add to the file's options, for each program of this choice.
pub(super) fn all_added_options(variant: &Variant, choice: ProgramChoice) -> Vec<String> {
    match choice.options_of_case {
        Some(case) => variant.cases[case].added_options(),
        None => vec![String::new()],
    }
}

/// The variant's `[config]`, with all options that go after its own.
pub(super) fn config_of(
    facts: &DeviceFacts,
    test: &LoadedTest,
    choice: ProgramChoice,
    added: &str,
) -> Config {
    let variant = &test.parsed.file.variants[choice.variant];
    let mut config = variant.config.clone();
    let for_simulator = oclgrind::option_to_keep_faults(facts, variant);
    for more in [for_simulator, added, &test.source.last_options] {
        config.build_options = options::joined(&config.build_options, more);
    }
    config
}

/// A recipe, and what came of it.
struct Build {
    recipe: Recipe,
    tried: Attempt,
    /// A program with the same parameters, if the real one could not be built to describe them.
    stand_in: Option<Program>,
    warning: Option<Warning>,
    undefined: Vec<Warning>,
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
            let recipe = Recipe::new(&device.facts, test, config, language, home)?;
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

    /// The first attempt has all that kernlit adds: the strict pragmas, and the option that
    /// describes the parameters. If it fails, the program as it is written is what counts.
    fn new(device: &OpenDevice, variant: &Variant, recipe: Recipe) -> Self {
        let (context, plain_options) = (&device.context, &recipe.options.text);
        let has_arguments = !variant.cases.is_empty() && device.facts.version >= Version(12);
        let options = match has_arguments {
            true => options::joined(plain_options, ARGUMENT_INFO),
            false => plain_options.clone(),
        };
        let strict = strict_input(&variant.config, &recipe.input);
        let first = attempt_on(device, strict.as_ref().unwrap_or(&recipe.input), &options);
        // The simulator quotes a line by its place in the text, which the pragmas have moved.
        let is_usable = strict.is_none() || !oclgrind::simulates(&device.facts);
        let has_nothing_added = strict.is_none() && !has_arguments;
        if (first.program.is_ok() && is_usable) || has_nothing_added {
            return Build::of(recipe, first);
        }
        ::log::debug!("tries again without the warnings and the option that kernlit adds");
        let described = (has_arguments && strict.is_some())
            .then(|| attempt_on(device, &recipe.input, &options));
        let described_log = described.as_ref().map(|tried| tried.log.clone());
        let described = described.filter(|tried| tried.program.is_ok());
        let needs_stand_in = has_arguments && described.is_none();
        let tried = described.unwrap_or_else(|| attempt_on(device, &recipe.input, plain_options));
        if tried.program.is_err() {
            return Build::of(recipe, tried);
        }
        let mut undefined = Vec::new();
        if strict.is_some() {
            let ordinary = recipe.readable(described_log.as_ref().unwrap_or(&tried.log));
            undefined = undefined::warnings_in(&recipe.readable(&first.log), &ordinary);
        }
        let stand_in = needs_stand_in.then(|| stand_in_for(context, &recipe.input, &options));
        let stand_in = stand_in.flatten();
        Build {
            stand_in,
            undefined,
            ..Build::of(recipe, tried)
        }
    }

    fn of(recipe: Recipe, tried: Attempt) -> Self {
        Build {
            recipe,
            tried,
            stand_in: None,
            warning: None,
            undefined: Vec::new(),
        }
    }
}

/// `None` if there is no source, or if the test is about what the compiler says.
fn strict_input(config: &Config, input: &ProgramInput) -> Option<ProgramInput> {
    match input {
        ProgramInput::Source(text) if !expects_something_of_build(config) => {
            Some(ProgramInput::Source(undefined::strict(text)))
        }
        _ => None,
    }
}

fn expects_something_of_build(config: &Config) -> bool {
    config.expect_build_fail || config.expect_build_log.is_some()
}

/// Whether anything in the header asks for more than OpenCL C 1.x.
fn relies_on_later_language(variant: &Variant) -> bool {
    let config = &variant.config;
    let mut launches = variant.cases.iter().flat_map(|case| &case.launches);
    let mut settings = variant.cases.iter().map(|case| &case.settings);
    config.device.clc_version_min > Some(Version(12))
        || !config.defaults.device_features.is_empty()
        || settings.any(|settings| !settings.device_features.is_empty())
        || launches.any(|launch| launch.work.non_uniform.is_some())
}

impl Recipe {
    /// What [`build`] tries first. If the device lacks the language, the driver chooses one.
    pub fn of_choice(
        device: &OpenDevice,
        test: &LoadedTest,
        choice: ProgramChoice,
        added: &str,
        home: &Path,
    ) -> Result<Self, Finding> {
        let config = config_of(&device.facts, test, choice, added);
        let (needs, options) = (&config.device, &config.build_options);
        let language = Language::choose(&device.facts, needs, options, choice.later_language);
        Recipe::new(&device.facts, test, &config, language.ok(), home)
    }

    /// Without a `language`, the driver chooses one.
    pub(super) fn new(
        facts: &DeviceFacts,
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
            if expects_something_of_build(config) {
                if program == Written::WholeFile {
                    *text = test.with_blank_header();
                }
            } else if let Some(headless) = headless::without_header(test, &program, facts, home) {
                (*text, cut) = headless;
            }
        }
        let source_file = match &program {
            Written::SourceFile(file) => Some(file.value.as_str()),
            _ => None,
        };
        let source_name = source_file.unwrap_or(&test.source.name).to_owned();
        let joined = Joined::read(&config.sources, &test.source)?;
        let options = if let ProgramInput::Source(text) = &mut input {
            text.insert_str(0, &joined.text(&source_name));
            let files = config.sources.iter().map(|it| it.path.value.as_str());
            let folders = files
                .chain(source_file)
                .filter_map(|file| Path::new(file).parent());
            let mut folders: Vec<_> = folders.filter(|it| !it.as_os_str().is_empty()).collect();
            folders.dedup();
            let version = language.filter(|it| !it.is_stated).map(|it| it.version);
            BuildOptions::for_source(config, facts, version, home, &folders)?
        } else {
            // A binary or SPIR-V has no use for a language version or an include path.
            BuildOptions::plain(config.build_options.clone())
        };
        let mut recipe = Recipe {
            input,
            options,
            has_non_uniform_groups: language.is_some_and(|language| language.non_uniform),
            source_name,
            joined,
            own_code,
            cut,
        };
        // The same source without `-Werror` must not answer for it from the driver's cache.
        if Options::new(&config.build_options).makes_warnings_errors() {
            recipe.add_salt(&config.build_options);
        }
        Ok(recipe)
    }

    /// A log of this recipe's build, with the name and the lines of the file.
    pub fn readable(&self, log: &str) -> String {
        // Joined files and the code after them all have their names, and one may be `input.cl`.
        let named = match self.joined.files.is_empty() {
            true => log::with_file_name(log, &self.source_name),
            false => log.into(),
        };
        self.cut.restored(&named, &self.source_name)
    }

    /// It is false only for a source that plainly has no `printf`.
    pub fn may_print(&self) -> bool {
        let ProgramInput::Source(source) = &self.input else {
            return true;
        };
        let signs = ["printf", "include", "##", "%:%:"];
        scan::may_hold(source, &signs) || scan::may_hold(&self.options.text, &signs)
    }

    /// Makes the source differ, for the driver's cache, from any with other `salt`.
    fn add_salt(&mut self, salt: impl AsRef<[u8]>) {
        if let ProgramInput::Source(text) = &mut self.input {
            *text = nvidia::salted(text, Digest::default().with(salt));
        }
    }
}

/// A second program to read the kernels' parameters from, where the `options` that ask for them
/// break the build.
fn stand_in_for(context: &Context, input: &ProgramInput, options: &str) -> Option<Program> {
    let ProgramInput::Source(text) = input else {
        return None;
    };
    let stand_in = ProgramInput::Source(nvidia::with_a_parameter_for_each_kernel(text));
    attempt(context, &stand_in, options).program.ok()
}
