//! A program as a transcript has it, which is the same for every device.

use super::LoadedTest;
use super::build::{self, Recipe};
use crate::common::model::transcript::{ProgramCode, TranscribedProgram};
use crate::common::model::{DeviceFacts, Finding, Language, ProgramChoice};
use crate::common::sys::files;
use crate::worker::opencl::ProgramInput;
use clc::options::Options;
use std::path::Path;

/// One for each program of this choice. None is taken to have variables. `home` is the user's
/// working directory.
pub fn transcribed(
    test: &LoadedTest,
    choice: ProgramChoice,
    home: &Path,
) -> Result<Vec<TranscribedProgram>, Finding> {
    let variant = &test.parsed.file.variants[choice.variant];
    let (any_device, mut programs) = (DeviceFacts::default(), Vec::new());
    for added in build::all_added_options(variant, choice) {
        let config = build::config_of(&any_device, test, choice, &added);
        let recipe = Recipe::new(&any_device, test, &config, None, home)?;
        let options = Options::new(&recipe.options.text);
        let absolute = |folder| files::resolved(&test.source.folder().join(folder)).into();
        let language = Language::choose(
            &any_device,
            &Default::default(),
            &recipe.options.text,
            false,
        );
        programs.push(TranscribedProgram {
            folders: options.folders().map(absolute).collect(),
            options: (options.with_folders_replaced(|_| String::new()).trim()).into(),
            stated_language: language.ok().filter(|it| it.is_stated).map(|it| it.version),
            has_variables: false,
            code: match recipe.input {
                ProgramInput::Source(text) => ProgramCode::Source(text),
                ProgramInput::Binary(bytes) => ProgramCode::Binary(bytes.into()),
                ProgramInput::Il(bytes) => ProgramCode::Il(bytes.into()),
            },
        });
    }
    Ok(programs)
}
