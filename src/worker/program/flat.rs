//! Gives a variant's programs as texts that need no other file, and builds none of them.

use super::build::{self, Recipe};
use super::{LoadedTest, SourceReader, transcribed};
use crate::common::model::ProgramChoice;
use crate::common::model::transcript::{FlatProgram, Flattened};
use crate::worker::launch::run::OpenDevice;
use clc::{Token, TokenKind};
use std::path::Path;

/// `home` is the user's working directory.
pub fn flattened(
    device: &OpenDevice,
    test: &LoadedTest,
    choice: ProgramChoice,
    home: &Path,
    reader: &mut SourceReader,
) -> Flattened {
    let all_options = build::all_added_options(&test.parsed.file.variants[choice.variant], choice);
    let flatten = |(written, added): (_, String)| {
        let recipe = Recipe::of_choice(device, test, choice, &added, home)?;
        let expanded = reader.read_recipe(&test.source, device, &recipe, |program, answers| {
            Ok(text_of(&clc::preprocess(program, answers)?.tokens))
        });
        let expanded = expanded.ok();
        Ok(FlatProgram { written, expanded })
    };
    let written = transcribed(test, choice, home);
    Flattened(written.and_then(|all| all.into_iter().zip(all_options).map(flatten).collect()))
}

fn text_of(tokens: &[Token]) -> String {
    let spaced = |token: &Token| match token.kind {
        TokenKind::Pragma => format!("\n{}\n", token.text),
        _ => format!("{} ", token.text),
    };
    tokens.iter().map(spaced).collect()
}
