//! Builds one pass's version of a program that has been built as it is.
//!
//! Whatever goes wrong here is no fault of the test, so it gives a reason and never a failure.

use super::SourceReader;
use super::build::{Recipe, attempt};
use super::built::BuiltProgram;
use super::joined::Joined;
use super::mutants::used_kernels;
use super::options::BuildOptions;
use crate::common::model::{NotSanitized, PassChoice, TestSource};
use crate::common::quirks::{intel, nvidia, oclgrind};
use crate::common::sys::files;
use crate::worker::launch::run::Pass;
use crate::worker::opencl::ProgramInput;
use crate::worker::passes;
use kernlit_parser::Case;
use std::io;
use std::path::Path;

pub struct InstrumentedProgram {
    pub built: BuiltProgram,
    pub pass: Box<dyn Pass>,
}

impl InstrumentedProgram {
    /// The outer error is that of saving the source at `kept_source`. The working directory must be
    /// the test's folder.
    pub(super) fn build(
        reader: &mut SourceReader,
        test: &TestSource,
        cases: &[Case],
        plain: &BuiltProgram,
        choice: &PassChoice,
        added_options: &str,
        kept_source: Option<&Path>,
    ) -> io::Result<Result<Self, NotSanitized>> {
        if oclgrind::simulates(&plain.device.facts) {
            return Ok(Err(NotSanitized::Simulator));
        }
        let facts = &plain.device.facts;
        let applied = reader.read(test, plain, |program, answers| {
            clc::parse(program, answers, |unit| {
                let served = choice.cases().iter().filter_map(|index| cases.get(*index));
                let used = used_kernels(served, unit);
                let pass = passes::apply(choice, unit, &used, facts)?;
                Ok((
                    pass,
                    unit.has_program_variables(),
                    unit.confirmation(),
                    intel::options_against_vectorizer(facts, unit),
                ))
            })?
        });
        let (pass, has_variables, confirmation, unvectorized) = match applied {
            Ok(applied) => applied,
            Err(reason) => return Ok(Err(reason)),
        };
        let source = pass.source();
        if let Some(path) = kept_source {
            files::write(path, source.as_bytes())?;
        }
        let (device, original) = (&plain.device, &plain.recipe);
        let more_options = nvidia::option_for_any_group(&device.facts);
        let recipe = Recipe {
            input: ProgramInput::Source(source),
            // The plain program lasts as long as this one, and keeps the names of folders alive.
            options: BuildOptions::plain(
                original.options.text.clone() + more_options + unvectorized + added_options,
            ),
            has_non_uniform_groups: original.has_non_uniform_groups,
            source_name: format!("{}.{}", test.name, choice.ending()),
            joined: Joined::default(),
            own_code: String::new(),
            cut: Default::default(),
        };
        let build = |input: &ProgramInput| {
            let tried = attempt(&device.context, input, &recipe.options.text);
            let rejected = |_| NotSanitized::Rejected(recipe.readable(&tried.log));
            tried.program.map_err(rejected)
        };
        // The pass has seen only those operands of each `_Generic` that the tree has.
        let confirmed = confirmation.map(|source| build(&ProgramInput::Source(source)));
        let program = match confirmed.transpose().and_then(|_| build(&recipe.input)) {
            Ok(program) => program,
            Err(reason) => return Ok(Err(reason)),
        };
        let mut built = BuiltProgram::new(device.clone(), recipe, program);
        // The parser has told constants from variables.
        built.has_variables = plain.has_variables && has_variables;
        Ok(Ok(InstrumentedProgram { built, pass }))
    }
}
