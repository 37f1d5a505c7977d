//! Builds one variant of a file, and judges the build.

use super::options::{BuildOptions, stated_language};
use super::outcome::Stop;
use super::{
    BuildChoice, BuildReport, Executor, Health, Loaded, Outcome, Parameter, TypeFacts, describe,
};
use crate::common::digest::Digest;
use crate::common::model::{DeviceFacts, Language};
use crate::common::sys::files;
use crate::worker::opencl::{self, Context, DriverError, Kernel, Program, ProgramInput};
use kernlit_parser::{Config, Program as Written, Span, Spanned, Version};
use kernlit_reports::Status;
use regex::{Captures, Regex};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::SystemTime;

const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

pub struct Built {
    pub variant: usize,
    pub program: Program,
    pub input: ProgramInput,
    pub options: BuildOptions,
    pub has_non_uniform_groups: bool,
    /// A program with the same parameters, if `program` itself could not be built to describe them.
    stand_in: Option<Program>,
    kernel_names: OnceCell<Vec<String>>,
    parameters: RefCell<HashMap<String, Rc<[Parameter]>>>,
    types: RefCell<HashMap<String, Option<TypeFacts>>>,
}

impl Built {
    pub fn kernel_names(&self) -> &[String] {
        self.kernel_names
            .get_or_init(|| self.program.kernel_names())
    }

    /// What a typedef or a struct is, if the compiler will say. Asking costs a build.
    pub fn type_facts(
        &self,
        context: &Context,
        facts: &DeviceFacts,
        name: &str,
    ) -> Option<TypeFacts> {
        self.types
            .borrow_mut()
            .entry(name.into())
            .or_insert_with(|| describe::probe(context, facts, self, name))
            .clone()
    }

    pub fn parameters(&self, name: &str, kernel: &Kernel) -> opencl::Result<Rc<[Parameter]>> {
        if let Some(known) = self.parameters.borrow().get(name) {
            return Ok(known.clone());
        }
        let own = kernel.parameters()?;
        let described = self
            .stand_in
            .as_ref()
            .and_then(|program| program.kernel(name).ok()?.parameters().ok());
        let parameters: Rc<[Parameter]> = described
            .filter(|it| it.len() == own.len())
            .unwrap_or(own)
            .into();
        self.parameters
            .borrow_mut()
            .insert(name.into(), parameters.clone());
        Ok(parameters)
    }
}

pub struct Attempt {
    pub program: Result<Program, DriverError>,
    log: String,
}

pub fn attempt(context: &Context, input: &ProgramInput, options: &str) -> Attempt {
    match context.program(input) {
        Err(error) => Attempt {
            program: Err(error),
            log: String::new(),
        },
        Ok(program) => {
            let built = program.build(options);
            Attempt {
                log: program.log(),
                program: built.map(|()| program),
            }
        }
    }
}

pub(super) fn build(
    executor: &Executor,
    loaded: &Loaded,
    choice: BuildChoice,
) -> (BuildReport, Option<Built>) {
    try_build(executor, loaded, choice).unwrap_or_else(|stop| {
        (
            BuildReport {
                outcome: loaded.outcome(stop),
                log: String::new(),
            },
            None,
        )
    })
}

fn try_build(
    executor: &Executor,
    loaded: &Loaded,
    choice: BuildChoice,
) -> Result<(BuildReport, Option<Built>), Stop> {
    let variant = &loaded.parsed.file.variants[choice.variant];
    let (config, context) = (&variant.config, &executor.context);
    std::env::set_current_dir(loaded.test.folder()).map_err(|error| {
        Stop::mistake(
            Span::default(),
            format!("cannot enter the test's folder: {error}"),
        )
    })?;
    let language = Language::choose(&executor.facts, &config.device, choice.non_uniform)?;
    let written = program_of(loaded, config);
    let mut input = read_program(loaded, &written)?;
    let source_file = if let Written::SourceFile(file) = &written {
        Some(file.value.as_str())
    } else {
        None
    };
    let options = match input {
        ProgramInput::Source(_) => {
            let folder = source_file
                .and_then(|file| Path::new(file).parent())
                .filter(|it| !it.as_os_str().is_empty());
            BuildOptions::for_source(config, language.version, &executor.home, folder)?
        }
        _ => BuildOptions::as_written(config),
    };

    if config.makes_warnings_errors() {
        input = salted(input, Digest::default().with(&config.build_options));
    }
    let wants_parameters = !variant.cases.is_empty() && executor.facts.version >= Version(12);
    let described_options = format!("{} {ARGUMENT_INFO}", options.text);
    let mut stand_in = None;
    let mut tried = attempt(
        context,
        &input,
        if wants_parameters {
            described_options.trim()
        } else {
            &options.text
        },
    );
    // An option that kernlit adds must never change a verdict.
    if wants_parameters && tried.program.is_err() {
        tried = attempt(context, &input, &options.text);
        if let (Ok(_), ProgramInput::Source(text)) = (&tried.program, &input) {
            stand_in = attempt(
                context,
                &ProgramInput::Source(with_a_parameter_for_each_kernel(text)),
                &described_options,
            )
            .program
            .ok();
        }
    }

    let has_wanted_log = config
        .expect_build_log
        .as_ref()
        .is_none_or(|pattern| pattern.value.is_match(&tried.log));
    if tried.program.is_ok() && (config.expect_build_fail || !has_wanted_log) {
        input = salted(
            input,
            Digest::default().with(format!("{:?}", SystemTime::now())),
        );
        let afresh = attempt(context, &input, &options.text);
        tried = Attempt {
            program: afresh.program.and(tried.program),
            log: afresh.log,
        };
    }

    let log = with_file_name(&tried.log, source_file.unwrap_or(&loaded.test.name));
    let mut outcome = judge(config, tried.program.as_ref().err(), &log, loaded);
    if outcome.status != Status::Pass && !log.is_empty() {
        outcome.add_detail(&format!("build log:\n{log}"));
    }
    let built = tried.program.ok().map(|program| Built {
        variant: choice.variant,
        program,
        input,
        options,
        has_non_uniform_groups: stated_language(config).map_or(language.non_uniform, |it| {
            it >= Version(20) && executor.facts.non_uniform_groups
        }),
        stand_in,
        kernel_names: OnceCell::new(),
        parameters: RefCell::default(),
        types: RefCell::default(),
    });
    Ok((BuildReport { outcome, log }, built))
}

/// A program from NVIDIA's cache comes without its warnings. One more declaration makes it compile again.
fn salted(input: ProgramInput, salt: Digest) -> ProgramInput {
    match input {
        ProgramInput::Source(text) => {
            ProgramInput::Source(format!("typedef int kernlit_{salt};\n#line 1\n{text}"))
        }
        other => other,
    }
}

fn program_of(loaded: &Loaded, config: &Config) -> Written {
    let Some(path) = loaded
        .test
        .program
        .as_ref()
        .filter(|_| config.program == Written::WholeFile)
    else {
        return config.program.clone();
    };
    let file = Spanned {
        value: path.to_string_lossy().into_owned(),
        span: Span::default(),
    };
    if file.value.ends_with(".bin") {
        Written::BinaryFile(file)
    } else {
        Written::SourceFile(file)
    }
}

fn read_program(loaded: &Loaded, written: &Written) -> Result<ProgramInput, Stop> {
    let source = &loaded.parsed.source;
    let refuse = |file: &Spanned<String>, problem: String| {
        Stop::mistake(
            file.span,
            format!("cannot use the program {}: {problem}", file.value),
        )
    };
    let bytes_of = |file: &Spanned<String>| match files::read(Path::new(&file.value)) {
        Ok(bytes) if bytes.is_empty() => Err(refuse(file, "it is empty".into())),
        read => read.map_err(|error| refuse(file, error.to_string())),
    };
    Ok(match written {
        Written::WholeFile => ProgramInput::Source(source.for_compiler(0)),
        Written::InlineSource(start) => ProgramInput::Source(source.for_compiler(*start)),
        Written::InlineBinary(span) => ProgramInput::Binary(source.bytes_at(*span)),
        Written::BinaryFile(file) => ProgramInput::Binary(bytes_of(file)?),
        Written::IlFile(file) => ProgramInput::Il(bytes_of(file)?),
        Written::SourceFile(file) => {
            match files::open(Path::new(&file.value))
                .and_then(|_| files::read_text(Path::new(&file.value)))
                .map_err(|error| refuse(file, error.to_string()))?
            {
                text if text.contains('\0') => {
                    return Err(refuse(
                        file,
                        "it holds a NUL byte, so it is no source".into(),
                    ));
                }
                text => ProgramInput::Source(text),
            }
        }
    })
}

fn judge(config: &Config, error: Option<&DriverError>, log: &str, loaded: &Loaded) -> Outcome {
    match error {
        Some(error) if !error.is_compiler_verdict() => {
            return Outcome {
                health: Health::Faulted,
                ..Outcome::new(
                    Status::Fail,
                    format!("the driver failed during the build: {error}"),
                )
            };
        }
        Some(error) if !config.expect_build_fail => {
            let first_error = log
                .lines()
                .find(|line| line.to_lowercase().contains("error"))
                .map(str::trim);
            let line_in = |text: &str| {
                text.split_once(&format!("{}:", loaded.test.name))?
                    .1
                    .split(':')
                    .next()?
                    .parse()
                    .ok()
            };
            let message = format!(
                "the build failed: {}",
                first_error.map_or(error.to_string(), String::from)
            );
            return Outcome {
                line: first_error.and_then(line_in).unwrap_or(0),
                ..Outcome::new(Status::Fail, message)
            };
        }
        None if config.expect_build_fail => {
            return Outcome::new(
                Status::Fail,
                "the build succeeded, but `expect_build_fail` says that it must fail",
            );
        }
        _ => {}
    }
    match config
        .expect_build_log
        .as_ref()
        .filter(|pattern| !pattern.value.is_match(log))
    {
        Some(pattern) => {
            let state = if log.is_empty() {
                "is empty, so it "
            } else {
                ""
            };
            loaded.outcome(Stop::failure(
                pattern.span,
                format!("the build log {state}does not match `{}`", pattern.value),
            ))
        }
        None => Outcome::pass(),
    }
}

/// Each compiler has its own name for source that it got as a string.
fn with_file_name(log: &str, name: &str) -> String {
    static UNNAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)(?:[!-~]*tempfile[-\w]*\.cl|<kernel>|\binput\.cl|^\d+)(:\d+:\d+)")
            .unwrap()
    });
    if log.is_empty() {
        String::new()
    } else {
        UNNAMED
            .replace_all(log, |found: &Captures| format!("{name}{}", &found[1]))
            .into()
    }
}

/// NVIDIA cannot describe parameters in a program in which some kernel has none.
fn with_a_parameter_for_each_kernel(source: &str) -> String {
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(kernel\b[ -:<-z\s]*?\bvoid\s+\w+\s*)\(\s*(?:void\s*)?\)").unwrap()
    });
    BARE.replace_all(source, "${1}(int kernlit_unused)").into()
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

    #[test]
    fn only_kernels_without_parameters_get_one() {
        let source = "kernel void a() {} void b() {} __kernel __attribute__((x(1)))\nvoid c( void ); kernel void d(int n) { b(); }";
        let wanted = "kernel void a(int kernlit_unused) {} void b() {} __kernel __attribute__((x(1)))\nvoid c(int kernlit_unused); kernel void d(int n) { b(); }";
        assert_eq!(with_a_parameter_for_each_kernel(source), wanted);
    }
}
