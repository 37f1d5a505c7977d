//! Lists the mutants of a program, and tells which of its kernels some cases use.

use super::SourceReader;
use super::built::BuiltProgram;
use crate::common::model::{MutantList, NotSanitized, ProgramFile, TestSource};
use crate::worker::launch::resolve::find_kernel;
use clc::tree::Unit;
use kernlit_mutator::{Mutants, UsedKernels};
use kernlit_parser::{Case, Data, Direction};
use std::collections::{BTreeSet, HashSet};

pub fn used_kernels<'a>(
    cases: impl IntoIterator<Item = &'a Case>,
    program: &BuiltProgram,
) -> UsedKernels {
    let mut used = UsedKernels::default();
    for case in cases {
        for launch in &case.launches {
            let kernel = find_kernel(program, launch.kernel.as_deref(), launch.span);
            used.tested.extend(kernel.ok().map(|own| own.name.clone()));
        }
        for expected in case.contents(Direction::Out) {
            if let Data::Reference(kernel) = &expected.data {
                used.references.insert(kernel.value.clone());
            }
        }
    }
    used
}

/// The working directory must be the test's folder.
pub fn list(
    test: &TestSource,
    cases: &[Case],
    program: &BuiltProgram,
    reader: &mut SourceReader,
) -> Result<MutantList, NotSanitized> {
    let used = used_kernels(cases, program);
    let of_cases = Vec::from_iter(cases.iter().map(|case| used_kernels([case], program)));
    let list_in = |unit: &Unit| {
        let mutants = Mutants::of(unit).list(&used);
        let with_mutants: HashSet<usize> = mutants.iter().map(|mutant| mutant.file).collect();
        let files = unit
            .files
            .iter()
            .enumerate()
            .map(|(index, file)| ProgramFile {
                name: file.name.clone(),
                text: match with_mutants.contains(&index) {
                    true => file.text.clone(),
                    false => String::new(),
                },
            });
        let functions_of = |used: &UsedKernels| -> BTreeSet<String> {
            let reached = unit.reached_from(used.tested.iter().map(String::as_str));
            reached.into_iter().map(String::from).collect()
        };
        MutantList {
            files: files.collect(),
            functions_of_cases: of_cases.iter().map(functions_of).collect(),
            mutants,
        }
    };
    reader.read(test, program, |source, answers| {
        clc::parse(source, answers, list_in)
    })
}
