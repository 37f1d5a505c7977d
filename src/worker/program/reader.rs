//! Lets `clc` read a program that the driver has built.
//!
//! It sees the source as the driver does, because it can ask the driver for its macros.

use super::build::{Recipe, attempt};
use super::built::BuiltProgram;
use super::input::name_of;
use crate::common::model::{NotSanitized, Range, TestSource};
use crate::common::sys::files;
use crate::worker::launch::run::OpenDevice;
use crate::worker::opencl::ProgramInput;
use clc::{Answers, Obstacle, Program, Question, Questionnaire, SourceFile};
use std::collections::HashMap;
use std::path::Path;

/// Remembers what the driver has said of its macros, under each text of build options.
#[derive(Default)]
pub struct SourceReader(HashMap<String, Answers>);

impl SourceReader {
    /// Calls `work` until it has no more questions. The working directory must be the test's
    /// folder.
    pub(super) fn read<T>(
        &mut self,
        test: &TestSource,
        plain: &BuiltProgram,
        work: impl Fn(&Program, &Answers) -> Result<T, Obstacle>,
    ) -> Result<T, NotSanitized> {
        self.read_recipe(test, &plain.device, &plain.recipe, work)
    }

    /// The same for a program that need not have been built.
    pub(super) fn read_recipe<T>(
        &mut self,
        test: &TestSource,
        device: &OpenDevice,
        recipe: &Recipe,
        work: impl Fn(&Program, &Answers) -> Result<T, Obstacle>,
    ) -> Result<T, NotSanitized> {
        let ProgramInput::Source(_) = &recipe.input else {
            return Err(NotSanitized::NoSource);
        };
        let name = match recipe.source_name == test.name {
            true => test.name.clone(),
            false => name_of(test, Path::new(&recipe.source_name)),
        };
        let read_file = |path: &Path| {
            let text = path.is_file().then(|| files::read_text(path).ok())??;
            Some(SourceFile::new(name_of(test, path), text))
        };
        let joined = recipe.joined.files.iter();
        let program = Program {
            name: &name,
            source: &recipe.own_code,
            preceding: &Vec::from_iter(joined.map(|file| file.source_file())),
            options: &recipe.options.text,
            read_file: &read_file,
        };
        let answers = self.0.entry(recipe.options.text.clone()).or_default();
        loop {
            match work(&program, answers) {
                Ok(done) => return Ok(done),
                Err(Obstacle::Unanswered(questions))
                    if ask(device, recipe, &questions, answers) => {}
                Err(obstacle) => return Err(NotSanitized::Obstacle(obstacle.to_string())),
            }
        }
    }
}

/// Says whether `answers` have grown. One bad question fails its whole questionnaire, so fewer are
/// asked until it is found.
fn ask(
    device: &OpenDevice,
    recipe: &Recipe,
    questions: &[Question],
    answers: &mut Answers,
) -> bool {
    let (context, options) = (&device.context, &recipe.options.text);
    let questionnaire = Questionnaire::new(questions.into());
    let source = ProgramInput::Source(questionnaire.source());
    let written = attempt(context, &source, options)
        .program
        .and_then(|program| {
            let kernel = program.kernel(Questionnaire::KERNEL)?;
            context.output_of(&kernel, &Range::ONE_ITEM, questionnaire.bytes())
        });
    written.is_ok_and(|written| answers.learn(&questionnaire, &written))
        || match questions {
            [] => false,
            [only] => answers.refuse(only),
            _ => ask(device, recipe, &questions[..questions.len() / 2], answers),
        }
}
