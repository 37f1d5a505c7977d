//! How a run ended.
//!
//! This is decided here and nowhere else. The exit code, the summary, the HTML page, the harness
//! and the stand-in for piglit only put the answer into their own words.

use crate::{Run, Status, TestResult};

/// How a run, or one case of it, came out as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Something was checked and is right, and nothing failed.
    Passed,
    /// Nothing passed, but all that failed was expected to.
    FailedAsExpected,
    /// Every case was skipped, so nothing was checked.
    AllSkipped,
    /// There was no case to run, as in an empty shard.
    NothingToRun,
    /// Something failed. This is the worst status of any result.
    Failed(Status),
    /// Nothing failed, but some cases did not run, or the run itself has an error, such as too
    /// little coverage.
    Unfinished,
    /// A signal stopped the run.
    Interrupted,
}

impl Ending {
    /// The ending of `results`, when `not_run` more cases have none or only a part of theirs.
    pub fn of(results: &[TestResult], not_run: usize) -> Self {
        match results.iter().map(|result| result.status).max() {
            Some(worst) if worst.is_failure() => Ending::Failed(worst),
            _ if not_run > 0 => Ending::Unfinished,
            None => Ending::NothingToRun,
            Some(Status::Skip) => Ending::AllSkipped,
            Some(Status::Xfail) => Ending::FailedAsExpected,
            Some(_) => Ending::Passed,
        }
    }

    /// Whether the run finished, and nothing failed.
    pub fn is_success(self) -> bool {
        !matches!(self, Self::Failed(_) | Self::Unfinished | Self::Interrupted)
    }
}

impl Run {
    /// How the run came out as a whole.
    pub fn ending(&self) -> Ending {
        if self.interrupted {
            Ending::Interrupted
        } else {
            let errors = self.errors.len() + usize::from(self.coverage_shortfall().is_some());
            Ending::of(&self.results, self.not_run.max(errors))
        }
    }

    /// Whether every case that was meant to run has all of its results.
    pub fn is_whole(&self) -> bool {
        !self.interrupted && self.not_run == 0 && self.errors.is_empty()
    }

    /// Whether the run finished, and nothing failed.
    pub fn succeeded(&self) -> bool {
        self.ending().is_success()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Status::*;

    fn ending(statuses: &[Status], not_run: usize) -> Ending {
        let result = |&status| TestResult {
            status,
            ..Default::default()
        };
        Ending::of(&statuses.iter().map(result).collect::<Vec<_>>(), not_run)
    }

    #[test]
    fn only_a_checked_result_makes_a_pass() {
        assert_eq!(ending(&[Skip, Xfail, Pass], 0), Ending::Passed);
        assert_eq!(ending(&[Flaky], 0), Ending::Passed);
        assert_eq!(ending(&[Skip, Xfail], 0), Ending::FailedAsExpected);
        assert_eq!(ending(&[Skip], 0), Ending::AllSkipped);
        assert_eq!(ending(&[], 0), Ending::NothingToRun);
    }

    #[test]
    fn a_failure_or_a_case_that_did_not_run_is_no_success() {
        assert_eq!(ending(&[Crash, Pass, Fail], 1), Ending::Failed(Crash));
        assert_eq!(ending(&[Pass, Xpass], 0), Ending::Failed(Xpass));
        assert_eq!(ending(&[Pass], 1), Ending::Unfinished);
        for ending in [
            Ending::Failed(Fail),
            Ending::Unfinished,
            Ending::Interrupted,
        ] {
            assert!(!ending.is_success());
        }
        assert_eq!(Run::of_error("no device").ending(), Ending::Unfinished);
    }
}
