//! Finds the kernels that reach a barrier, which no driver tells.
//!
//! The sanitizer's parser does that. It may have to ask the driver for its macros, which costs a
//! build, so it reads only a program that could have a barrier.

use super::built::BuiltProgram;
use super::{LoadedTest, SourceReader};
use kernlit_parser::Variant;
use std::path::Path;

/// The name of each function that all items of a group must reach has one of these.
const SIGNS: [&str; 3] = ["barrier", "work_group_", "wait_group_events"];

/// Whether a launch may have several work-items and no local size.
pub fn may_matter(variant: &Variant) -> bool {
    let mut launches = variant.cases.iter().flat_map(|case| &case.launches);
    launches.any(|launch| launch.work.local.is_none() && launch.work.global.is_some())
}

/// It is empty for a program that cannot be read. `home` is the user's working directory.
pub fn kernels_in(
    test: &LoadedTest,
    program: &BuiltProgram,
    home: &Path,
    reader: &mut SourceReader,
) -> Vec<String> {
    let has_sign = |text: &str| clc::scan::may_hold(text, &SIGNS);
    let recipe = &program.recipe;
    let may_have_barrier = has_sign(&recipe.own_code)
        || has_sign(&recipe.options.text)
        || test.has_source_that(home, has_sign);
    if !may_have_barrier {
        return Vec::new();
    }
    let found = reader.read(&test.source, program, |program, answers| {
        clc::parse(program, answers, kernlit_sanitizer::kernels_with_barriers)
    });
    found.unwrap_or_default()
}
