//! What a run has learnt about one device. It grows with the causes, and not with the programs.

use crate::common::model::{CrashPlace, Frame};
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

#[derive(Default)]
pub struct Ledger {
    causes: Vec<Cause>,
    crash_places: Vec<CrashPlace>,
    pub tallies: BTreeMap<Family, Tally>,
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

    /// Gives the number of the exercises that it has taken out.
    pub fn leave_out_known(&self, program: &mut Program) -> usize {
        let family = program.family();
        let causes = self.causes.iter().filter(|cause| cause.family == family);
        program.retain(|_, exercise| !causes.clone().any(|cause| cause.is_in(exercise)))
    }

    /// Has the run avoid a cause from now on.
    pub fn avoid(&mut self, cause: Cause) {
        self.causes.push(cause);
    }

    /// The same for a confirmed one, and says whether it is new. Two crashes at one place of the
    /// driver are one bug, whatever their ingredients are.
    pub fn learn(&mut self, cause: Cause, symptom: &Symptom) -> bool {
        let mut is_new = !self.explains(&cause);
        if let Symptom::Crash(place) = symptom
            && !matches!(
                place,
                CrashPlace::Unknown | CrashPlace::Frame(Frame::Kernel)
            )
        {
            is_new &= !self.crash_places.contains(place);
            self.crash_places.push(place.clone());
        }
        self.avoid(cause);
        is_new
    }
}
