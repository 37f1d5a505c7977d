//! What is amiss with a specimen, apart from its failure. No step may add to it.

use super::specimen::{Accepted, Specimen};
use crate::common::model::{Finding, Outcome, SavedOutputs, Warning};
use clc::options::Options;
use kernlit_parser::{Checks, Layout};
use kernlit_sanitizer::Fault;

/// With these, an infinity or a NaN makes any result right.
pub const FINITE_ONLY: [&str; 2] = ["-cl-fast-relaxed-math", "-cl-finite-math-only"];

#[derive(Clone, Copy, Default)]
pub struct Blemishes {
    /// The checks that have findings which the test does not accept.
    pub faults: Checks,
    /// Whether the sanitizer could not run it at all.
    pub is_unchecked: bool,
    gaps: usize,
    compiler_warnings: usize,
    same_value_races: usize,
    /// Whether an output is not finite, though the build options promise that.
    breaks_promise: bool,
}

pub fn faults_in(outcome: &Outcome) -> impl Iterator<Item = &Fault> {
    outcome.findings.iter().filter_map(|finding| match finding {
        Finding::Sanitizer(found) => Some(&found.fault),
        _ => None,
    })
}

impl Accepted {
    /// The narrowest that accepts it.
    pub fn of(fault: &Fault) -> Self {
        Accepted {
            check: fault.problem.check().name(),
            name: Some(fault.subject().into()),
        }
    }

    fn covers(&self, fault: &Fault) -> bool {
        self.check == fault.problem.check().name()
            && self.name.iter().all(|name| name == fault.subject())
    }
}

impl Blemishes {
    /// Adds what a run with the sanitizer has shown.
    pub fn add_run(&mut self, specimen: &Specimen, outcome: &Outcome) {
        let is_accepted = |fault: &&Fault| specimen.acceptances.iter().any(|own| own.covers(fault));
        let faults = faults_in(outcome).filter(|fault| !is_accepted(fault));
        self.faults = self
            .faults
            .union(faults.map(|own| own.problem.check()).collect());
        self.is_unchecked |=
            (outcome.findings.iter()).any(|own| matches!(own, Finding::NotSanitized(_)));
        let count = |known: &mut usize, is_meant: fn(&&Warning) -> bool| {
            *known = outcome.warnings.iter().filter(is_meant).count().max(*known);
        };
        count(&mut self.gaps, |own| {
            matches!(own, Warning::Gap(_) | Warning::InstrumentedDiffers(_))
        });
        count(&mut self.compiler_warnings, |own| {
            matches!(own, Warning::Undefined { .. })
        });
        count(&mut self.same_value_races, |own| {
            matches!(own, Warning::SameValueRace(_))
        });
    }

    /// Adds what its `right` outputs show.
    pub fn add_outputs(&mut self, specimen: &Specimen, right: &SavedOutputs) {
        for output in &right.0 {
            let launch = &specimen.launches[output.launch];
            let options = Options::new(&specimen.programs[launch.program].options);
            let compared = launch
                .arguments
                .get(output.index)
                .and_then(|own| own.compared.as_ref());
            if let Some(compared) =
                compared.filter(|_| FINITE_ONLY.iter().any(|own| options.has(own)))
            {
                let layout = Layout::new(&compared.ty);
                let written = (0..output.unwritten.len()).filter(|index| !output.unwritten[*index]);
                let mut places = written.map(|index| layout.place(index));
                self.breaks_promise |=
                    places.any(|at| !at.scalar.real(at.bits_in(&output.bytes)).is_finite());
            }
        }
    }

    pub fn are_within(&self, known: &Blemishes) -> bool {
        self.faults.union(known.faults) == known.faults
            && (known.is_unchecked || !self.is_unchecked && self.gaps <= known.gaps)
            && self.compiler_warnings <= known.compiler_warnings
            && self.same_value_races <= known.same_value_races
            && self.breaks_promise <= known.breaks_promise
    }
}
