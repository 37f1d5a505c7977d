//! Lists the code of a variant's programs for coverage, with counts of 0.
//!
//! It builds nothing of the test, so it also serves for one that the device or a list skips.

use super::build::{self, Recipe};
use super::{LoadedTest, SourceReader};
use crate::common::model::{CodeOutline, NotCounted, ProgramChoice};
use crate::worker::launch::run::OpenDevice;
use crate::worker::passes::count;
use kernlit_parser::{Data, Direction, Variant};
use kernlit_reports::coverage::Coverage;
use std::path::Path;

/// `home` is the user's working directory.
pub fn outline(
    device: &OpenDevice,
    test: &LoadedTest,
    choice: ProgramChoice,
    home: &Path,
    reader: &mut SourceReader,
) -> CodeOutline {
    let variant = &test.parsed.file.variants[choice.variant];
    let mut code = Coverage::default();
    if variant.config.expect_build_fail {
        return CodeOutline(Ok(code));
    }
    let references = only_references(variant);
    let mut outline_of = |added: &String| {
        let recipe = Recipe::of_choice(device, test, choice, added, home)
            .map_err(|finding| NotCounted::Stopped(finding.into()))?;
        let read = reader.read_recipe(&test.source, device, &recipe, |program, answers| {
            clc::parse(program, answers, |unit| count::outline(unit, &references))
        });
        code.add(&read.map_err(NotCounted::Program)?);
        Ok(())
    };
    let all_options = build::all_added_options(variant, choice);
    let read = all_options.iter().try_for_each(&mut outline_of);
    CodeOutline(read.map(|()| code))
}

/// The kernels that serve as references, and that no case launches.
fn only_references(variant: &Variant) -> Vec<&str> {
    let cases = || variant.cases.iter();
    let expected = cases().flat_map(|case| case.contents(Direction::Out));
    let mut names = Vec::from_iter(expected.filter_map(|contents| match &contents.data {
        Data::Reference(name) => Some(name.value.as_str()),
        _ => None,
    }));
    names.sort();
    names.dedup();
    let launches = cases().flat_map(|case| &case.launches);
    for launched in launches.filter_map(|launch| launch.kernel.as_ref()) {
        names.retain(|name| *name != launched.value);
    }
    names
}
