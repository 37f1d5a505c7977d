//! Holds a case against what has been read of its programs' source. Nothing runs for that.

use super::CaseRunner;
use crate::common::model::{Excess, Finding, NotSanitized, Signature, Unportable};
use crate::worker::launch::resolve::find_kernel;
use crate::worker::program::{KernelNeeds, ProgramNames};
use itertools::Itertools;
use kernlit_parser::Check;

/// Fails for the first name in an `allow` that none of the case's programs has.
pub fn require_accepted_names(runner: &CaseRunner) -> Result<(), Finding> {
    let names = runner.programs.iter().map(|program| program.names.as_ref());
    if let Some(names) = names.collect::<Option<Vec<_>>>() {
        for acceptance in runner.case.settings.acceptances.iter() {
            ProgramNames::require(&names, acceptance)?;
        }
    }
    Ok(())
}

/// What the check `portable` finds in the code of the case's kernels, if it is on.
pub fn unportable_code(runner: &CaseRunner) -> Result<Vec<Finding>, NotSanitized> {
    let (settings, mut found) = (&runner.case.settings, Vec::new());
    for (launch, program) in runner.case.launches.iter().zip(&runner.programs) {
        let kernel = find_kernel(&program.built, launch.kernel.as_deref(), launch.span);
        let (Some(needs), Ok(kernel)) = (&program.needs, kernel) else {
            continue;
        };
        let Some(needs) = needs.as_ref().map_err(Clone::clone)?.get(&kernel.name) else {
            let reason = format!("kernlit does not find `{}` in the source", kernel.name);
            return Err(NotSanitized::Obstacle(reason));
        };
        let mut excesses = constant_excesses(&kernel, needs);
        if !settings.requires_double() {
            excesses.extend(needs.doubles.iter().cloned().map(Excess::Double));
        }
        found.extend(excesses.into_iter().map(|excess| Unportable {
            span: launch.span,
            kernel: kernel.name.clone(),
            excess,
        }));
    }
    found.retain(|one| !settings.accepts(Check::Portable, one.function()));
    // Several launches may reach one function.
    let place = |one: &Unportable| (one.function().to_owned(), one.location().cloned());
    let different = found.into_iter().unique_by(place);
    Ok(different
        .map(|one| Finding::Unportable(one.into()))
        .collect())
}

fn constant_excesses(kernel: &Signature, needs: &KernelNeeds) -> Vec<Excess> {
    let mut excesses = Vec::new();
    for table in &needs.tables {
        if table.bytes > Unportable::MAX_CONSTANT_BYTES {
            excesses.push(Excess::ConstantBytes {
                name: table.name.clone(),
                bytes: table.bytes,
                at: Some(table.at.clone()),
            });
        }
    }
    let constant = kernel.parameters.iter().filter(|own| own.is_constant);
    let (parameters, variables) = (constant.count(), needs.tables.len());
    if parameters + variables > Unportable::MAX_CONSTANT_ARGUMENTS {
        excesses.push(Excess::ConstantArguments {
            parameters,
            variables,
        });
    }
    excesses
}
