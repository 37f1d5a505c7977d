//! What came of one build or case, before it has a status.
//!
//! An outcome without findings is a pass, so whoever stops short of checking must add one.

use super::{BuildProblem, Finding, Operation, Proposal, Reach, Warning, Weakness};
use kernlit_parser::Checks;
use kernlit_reports::LargestError;
use kernlit_reports::coverage::Coverage;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The likeliest cause comes first.
    pub findings: Vec<Finding>,
    pub warnings: Vec<Warning>,
    /// Whether a global size was rounded up, for want of non-uniform groups.
    pub rounded_up: bool,
    /// The largest of all rounds, if an output has a `spec_ulp`.
    pub largest_error: Option<LargestError>,
    pub proposals: Vec<Proposal>,
    /// What the case would not check with the proposals in it.
    pub weakness: Weakness,
    pub times: CaseTimes,
    /// What one run of the launches ran, of the functions that their kernels can reach. References
    /// are left out. It is `None` unless [`super::PassChoice::Count`] has counted such a run.
    pub coverage: Option<Coverage>,
    /// It is empty unless the program has mutants, and none is on.
    pub reach: Reach,
    /// The sanitizer's checks that have seen all of a run, and no fault in it.
    pub cleared: Checks,
    /// Whether an instrumented kernel has left the device in no state for the plain one.
    pub has_instrumented_fault: bool,
}

impl From<Finding> for Outcome {
    fn from(finding: Finding) -> Self {
        Outcome {
            findings: vec![finding],
            ..Default::default()
        }
    }
}

impl Outcome {
    pub fn add_error(&mut self, error: Option<LargestError>) {
        let both = self.largest_error.take().into_iter().chain(error);
        self.largest_error = LargestError::among(both);
    }

    /// What the outcome means for the worker that it came from.
    pub fn health(&self) -> Health {
        let each = self.findings.iter().map(health_after);
        each.max().unwrap_or(Health::Sound)
    }
}

/// Whether a worker can go on. The order is from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Sound,
    /// The outcome stands, but later cases could not trust the worker.
    Tainted,
    /// The worker or its device failed, perhaps through an earlier case's doing.
    Faulted,
}

pub fn health_after(finding: &Finding) -> Health {
    match finding {
        Finding::OutOfBounds(overrun) if overrun.damage.is_far => Health::Tainted,
        // The simulator stops reporting after so many findings, which would hide later ones.
        Finding::Simulator(_) => Health::Tainted,
        Finding::Driver(call)
            if !call.failure.is_refusal || matches!(call.operation, Operation::Run(_)) =>
        {
            Health::Faulted
        }
        Finding::Build {
            problem: BuildProblem::DriverFailed(_),
            ..
        }
        | Finding::WorkerFailed(_) => Health::Faulted,
        _ => Health::Sound,
    }
}

/// Where a case's time went, over all of its runs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, derive_more::AddAssign)]
pub struct CaseTimes {
    pub preparing: Duration,
    /// With whatever the driver compiles at launch.
    pub launching: Duration,
    /// The part of `launching` in which the device ran the kernel.
    pub on_device: Duration,
    pub comparing: Duration,
    /// How often its launches were run.
    pub runs: u32,
}
