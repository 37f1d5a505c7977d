//! Builds the sanitizer's version of a program that has been built as it is.
//!
//! Whatever goes wrong here is no fault of the test, so it gives a reason and never a failure.

use super::build::{Recipe, attempt};
use super::{BuiltProgram, Instances, log};
use crate::common::model::{Instrumenting, NotSanitized, Range, TestSource};
use crate::common::quirks::{nvidia, oclgrind};
use crate::common::sys::files;
use crate::worker::opencl::ProgramInput;
use kernlit_parser::Checks;
use kernlit_sanitizer::{
    Answers, Instrumented, Lessons, Obstacle, Question, Questionnaire, SourceFile,
};
use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};

pub struct InstrumentedProgram {
    pub built: BuiltProgram,
    pub instances: Instances,
    pub checks: Checks,
    pub instrumented: Instrumented,
    pub lessons: RefCell<Lessons>,
}

/// Remembers what the driver has said of its macros, under each text of build options.
#[derive(Default)]
pub struct Instrumenter(HashMap<String, Answers>);

impl Instrumenter {
    /// The outer error is that of saving the source. The working directory must be the test's
    /// folder.
    pub fn build(
        &mut self,
        test: &TestSource,
        plain: &BuiltProgram,
        instances: &Instances,
        wanted: &Instrumenting,
    ) -> io::Result<Result<InstrumentedProgram, NotSanitized>> {
        let instrumented = match self.instrument(test, plain, wanted.checks) {
            Ok(instrumented) => instrumented,
            Err(reason) => return Ok(Err(reason)),
        };
        let source = instrumented.source();
        if let Some(path) = &wanted.kept_source {
            files::write(Path::new(path), source.as_bytes())?;
        }
        let (device, original) = (&plain.device, &plain.recipe);
        let more_options = nvidia::option_for_any_group(&device.facts);
        let recipe = Recipe {
            input: ProgramInput::Source(source),
            options: original.options.followed_by(more_options),
            has_non_uniform_groups: original.has_non_uniform_groups,
            source_name: format!("{}.sanitized", test.name),
        };
        let tried = attempt(&device.context, &recipe.input, &recipe.options.text);
        let Ok(program) = tried.program else {
            let log = log::with_file_name(&tried.log, &recipe.source_name);
            return Ok(Err(NotSanitized::Rejected(log)));
        };
        Ok(Ok(InstrumentedProgram {
            built: BuiltProgram::new(device.clone(), plain.choice, recipe, program, None),
            instances: instances.for_instrumented(instrumented.has_variables()),
            checks: wanted.checks,
            instrumented,
            lessons: RefCell::default(),
        }))
    }

    fn instrument(
        &mut self,
        test: &TestSource,
        plain: &BuiltProgram,
        checks: Checks,
    ) -> Result<Instrumented, NotSanitized> {
        let (facts, recipe) = (&plain.device.facts, &plain.recipe);
        let ProgramInput::Source(source) = &recipe.input else {
            return Err(NotSanitized::NoSource);
        };
        if oclgrind::simulates(facts) {
            return Err(NotSanitized::Simulator);
        }
        let name = match recipe.source_name == test.name {
            true => test.name.clone(),
            false => name_of(Path::new(&recipe.source_name), test),
        };
        let read_file = |path: &Path| {
            let text = path.is_file().then(|| files::read_text(path).ok())??;
            Some(SourceFile::new(name_of(path, test), text))
        };
        let mut extensions = facts.extensions.iter();
        let program = kernlit_sanitizer::Program {
            name: &name,
            source: nvidia::unsalted(source),
            options: &recipe.options.text,
            read_file: &read_file,
            checks,
            has_64_bit_atomics: extensions.any(|it| it == "cl_khr_int64_base_atomics"),
        };
        let answers = self.0.entry(recipe.options.text.clone()).or_default();
        loop {
            match kernlit_sanitizer::instrument(&program, answers) {
                Ok(instrumented) => return Ok(instrumented),
                Err(Obstacle::Unanswered(questions)) if ask(plain, &questions, answers) => {}
                Err(obstacle) => return Err(NotSanitized::Obstacle(obstacle.to_string())),
            }
        }
    }
}

/// Says whether the driver has answered all of `questions`.
fn ask(plain: &BuiltProgram, questions: &[Question], answers: &mut Answers) -> bool {
    let (context, options) = (&plain.device.context, &plain.recipe.options.text);
    let questionnaire = Questionnaire::new(questions.into());
    let source = ProgramInput::Source(questionnaire.source());
    let written = attempt(context, &source, options)
        .program
        .and_then(|program| {
            let kernel = program.kernel(Questionnaire::KERNEL)?;
            context.output_of(&kernel, &Range::ONE_ITEM, questionnaire.bytes())
        });
    written.is_ok_and(|written| answers.learn(&questionnaire, &written))
}

/// The name of a file as ids would give it. `path` counts from the test's folder.
fn name_of(path: &Path, test: &TestSource) -> String {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let from_test = files::relative(&real(path), &real(test.folder()));
    let mut name = PathBuf::from(&test.name);
    name.pop();
    for part in from_test.components() {
        match part {
            Component::ParentDir if name.file_name().is_some() => drop(name.pop()),
            _ => name.push(part),
        }
    }
    name.to_string_lossy().into()
}
