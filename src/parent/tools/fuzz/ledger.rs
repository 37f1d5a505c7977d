//! What a run has learnt about one device. It grows with the causes, and not with the programs.

use super::effect::place_in_driver;
use crate::common::model::CrashPlace;
use crate::parent::tools::symptom::Symptom;
use kernlit_generator::{Cause, Family, Program};
use kernlit_reports::TestResult;
use std::collections::BTreeMap;

/// The counts of one family, or of several.
#[derive(Clone, Copy, Default, derive_more::AddAssign)]
pub struct Tally {
    /// Those of which anything ran.
    pub programs: usize,
    /// These three count exercises. The second is of those that the device cannot run, and the third
    /// of those that might have met a known cause.
    pub passed: usize,
    pub unsupported: usize,
    pub avoided: usize,
    pub failures: usize,
    /// The causes that this run has written a test for.
    pub distinct: usize,
    /// The tests of earlier runs that still fail.
    pub known: usize,
    /// The failures that could not be confirmed.
    pub doubtful: usize,
    /// The programs that kernlit itself would not run.
    pub mistaken: usize,
}

impl Tally {
    /// The exercises that were drawn, and did not run.
    pub fn left_out(&self) -> usize {
        self.unsupported + self.avoided
    }
}

#[derive(Default)]
pub struct Ledger {
    /// Those that only their ingredients tell apart.
    causes: Vec<Cause>,
    /// The crashes in the driver's own code. All at one place are one bug.
    crashes: Vec<(CrashPlace, Cause)>,
    pub tallies: BTreeMap<Family, Tally>,
    /// The names of the earlier tests that still fail.
    pub known_tests: BTreeMap<Family, Vec<String>>,
    /// One for each new test.
    pub found: Vec<TestResult>,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
}

impl Ledger {
    pub fn tally(&mut self, family: Family) -> &mut Tally {
        self.tallies.entry(family).or_default()
    }

    pub fn explains(&self, cause: &Cause) -> bool {
        self.causes.iter().any(|known| known.explains(cause))
    }

    pub fn knows_place_of(&self, symptom: &Symptom) -> bool {
        let place = place_in_driver(symptom);
        self.crashes.iter().any(|(known, _)| Some(known) == place)
    }

    /// Gives the number of the exercises that it has taken out. A known crash is told by its place,
    /// so it is only avoided where it would cost other exercises their kernel.
    pub fn leave_out_known(&self, program: &mut Program) -> usize {
        let crashes = self.crashes.iter().map(|(_, cause)| cause);
        let crashes = crashes.filter(|_| program.shares_kernels());
        let mut causes = Vec::from_iter(self.causes.iter().chain(crashes));
        causes.retain(|cause| cause.family == program.family());
        program.retain(|_, exercise| !causes.iter().any(|cause| cause.is_in(exercise)))
    }

    /// Has the run avoid a cause from now on.
    pub fn avoid(&mut self, cause: Cause) {
        if !self.explains(&cause) {
            self.causes.push(cause);
        }
    }

    /// The same for a confirmed one, and says whether it is new.
    pub fn learn(&mut self, cause: Cause, symptom: &Symptom) -> bool {
        let Some(place) = place_in_driver(symptom) else {
            let is_new = !self.explains(&cause);
            self.avoid(cause);
            return is_new;
        };
        let is_new = !self.knows_place_of(symptom);
        let mut crashes = self.crashes.iter();
        if !crashes.any(|(at, known)| at == place && known.explains(&cause)) {
            self.crashes.push((place.clone(), cause));
        }
        is_new
    }
}
