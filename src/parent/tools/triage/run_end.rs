//! Sorts the ways in which a run of a case can end, as far as they call for different experiments.

use crate::common::model::protocol::Phase;
use crate::common::model::{
    BuildProblem, CodeOwner, Finding, Operation, Outcome, UnsteadyCause, WorkerFailure,
};
use crate::parent::judge;

/// How a run has ended, without its places and figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunEnd {
    Pass,
    /// An output, a `check` or a printed line is wrong.
    Values,
    /// Guards, fills or flags show an access to memory that is not the kernel's to use so.
    StrayAccess,
    /// The sanitizer or the simulator has found something.
    Checked,
    Crash,
    /// The crash was during a build, or in the compiler during a launch.
    CompilerCrash,
    Hang,
    CompilerHang,
    /// The compiler has refused the program.
    Rejected,
    /// The driver has refused a call.
    Refused,
    /// The run says nothing of the kernel, as a skip or a mistake in the header does not.
    Inconclusive,
}

impl RunEnd {
    pub fn of(outcome: &Outcome) -> Self {
        judge::leading_finding(outcome).map_or(RunEnd::Pass, RunEnd::of_finding)
    }

    fn of_finding(finding: &Finding) -> Self {
        use Finding::*;
        match finding {
            Unsteady(found) if matches!(found.cause, UnsteadyCause::Fill { .. }) => {
                RunEnd::StrayAccess
            }
            OutOfBounds(_) | ConstInputChanged(_) | BrokenFlag(_) => RunEnd::StrayAccess,
            _ if finding.is_about_flag() => RunEnd::StrayAccess,
            Unsteady(_)
            | WrongValues(_)
            | Overwritten(_)
            | CheckFailed(_)
            | LoopUnfinished { .. }
            | NotPrinted { .. } => RunEnd::Values,
            Sanitizer(_) | SharedImage(_) | Simulator(_) | Unportable(_) => RunEnd::Checked,
            Build {
                problem: BuildProblem::Rejected(_),
                ..
            } => RunEnd::Rejected,
            // That is how a GPU's driver reports a fault in a kernel.
            Driver(call) if matches!(call.operation, Operation::Run(_)) => RunEnd::Crash,
            Driver(_) => RunEnd::Refused,
            WorkerFailed(failure) => RunEnd::of_lost_worker(failure),
            _ => RunEnd::Inconclusive,
        }
    }

    fn of_lost_worker(failure: &WorkerFailure) -> Self {
        match failure {
            WorkerFailure::Died {
                is_from_outside: false,
                phase,
                site,
                ..
            } => match (phase, site.owner) {
                (_, Some(CodeOwner::Compiler)) => RunEnd::CompilerCrash,
                (Phase::Building, None | Some(CodeOwner::Driver)) => RunEnd::CompilerCrash,
                (Phase::Building | Phase::Instrumenting, _) => RunEnd::Inconclusive,
                _ => RunEnd::Crash,
            },
            WorkerFailure::TimedOut { phase, .. } => match phase {
                Phase::Building => RunEnd::CompilerHang,
                Phase::Running { .. } => RunEnd::Hang,
                _ => RunEnd::Inconclusive,
            },
            _ => RunEnd::Inconclusive,
        }
    }

    /// Whether experiments may tell more of such a failure than its message does.
    pub fn is_open(self) -> bool {
        !matches!(self, RunEnd::Pass | RunEnd::Checked | RunEnd::Inconclusive)
    }

    pub fn is_hang(self) -> bool {
        matches!(self, RunEnd::Hang | RunEnd::CompilerHang)
    }

    pub fn is_of_compiler(self) -> bool {
        matches!(
            self,
            RunEnd::CompilerCrash | RunEnd::CompilerHang | RunEnd::Rejected
        )
    }

    /// Whether the kernel has run to its end.
    pub fn has_finished(self) -> bool {
        matches!(self, RunEnd::Pass | RunEnd::Values | RunEnd::StrayAccess)
    }
}
