//! Builds the sanitizer's version of a program that has been built as it is.
//!
//! Whatever goes wrong here is no fault of the test, so it gives a reason and never a failure.

use super::SourceReader;
use super::build::{Recipe, attempt};
use super::built::BuiltProgram;
use super::instance::Instances;
use super::joined::Joined;
use crate::common::model::{NotSanitized, TestSource};
use crate::common::quirks::{nvidia, oclgrind};
use crate::common::sys::files;
use crate::worker::opencl::ProgramInput;
use kernlit_parser::Checks;
use kernlit_sanitizer::{Instrumented, Lessons};
use std::cell::RefCell;
use std::io;
use std::path::Path;

pub struct InstrumentedProgram {
    pub built: BuiltProgram,
    pub instances: Instances,
    pub checks: Checks,
    pub instrumented: Instrumented,
    pub lessons: RefCell<Lessons>,
}

impl InstrumentedProgram {
    /// The outer error is that of saving the source at `kept_source`. The working directory must be
    /// the test's folder.
    pub(super) fn build(
        reader: &mut SourceReader,
        test: &TestSource,
        plain: &BuiltProgram,
        instances: &Instances,
        checks: Checks,
        kept_source: Option<&Path>,
    ) -> io::Result<Result<Self, NotSanitized>> {
        if oclgrind::simulates(&plain.device.facts) {
            return Ok(Err(NotSanitized::Simulator));
        }
        let mut extensions = plain.device.facts.extensions.iter();
        let has_64_bit_atomics = extensions.any(|name| name == "cl_khr_int64_base_atomics");
        let instrumented = reader.read(test, plain, |program, answers| {
            clc::parse(program, answers, |unit| {
                kernlit_sanitizer::instrument(unit, checks, has_64_bit_atomics)
            })
        });
        let instrumented = match instrumented {
            Ok(instrumented) => instrumented,
            Err(reason) => return Ok(Err(reason)),
        };
        let source = instrumented.source();
        if let Some(path) = kept_source {
            files::write(path, source.as_bytes())?;
        }
        let (device, original) = (&plain.device, &plain.recipe);
        let more_options = nvidia::option_for_any_group(&device.facts);
        let recipe = Recipe {
            input: ProgramInput::Source(source),
            options: original.options.followed_by(more_options),
            has_non_uniform_groups: original.has_non_uniform_groups,
            source_name: format!("{}.sanitized", test.name),
            joined: Joined::default(),
            own_code: String::new(),
            cut: Default::default(),
        };
        let tried = attempt(&device.context, &recipe.input, &recipe.options.text);
        let Ok(program) = tried.program else {
            let log = recipe.readable(&tried.log);
            return Ok(Err(NotSanitized::Rejected(log)));
        };
        Ok(Ok(InstrumentedProgram {
            built: BuiltProgram::new(device.clone(), recipe, program, None),
            instances: instances.for_instrumented(instrumented.has_variables()),
            checks,
            instrumented,
            lessons: RefCell::default(),
        }))
    }
}
