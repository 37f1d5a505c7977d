//! What became of a test, and how many of each there are.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A verdict. The order is from best to worst.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The device cannot run it, or a list says not to.
    Skip,
    /// Failed as a baseline or the configuration expects.
    Xfail,
    /// Checked and right.
    Pass,
    /// Passed on a retry, or failed and is a listed flake.
    Flaky,
    /// Passed against an expectation.
    Xpass,
    /// A wrong result, a write out of bounds, or a failed build or launch.
    Fail,
    /// The test file is wrong.
    #[default]
    Error,
    /// The worker overran its time.
    Timeout,
    /// The worker died.
    Crash,
}

impl Status {
    /// In the order that summaries use.
    pub const ALL: [Status; 9] = {
        use Status::*;
        [Pass, Fail, Error, Crash, Timeout, Xpass, Xfail, Flaky, Skip]
    };

    /// Whether this status makes a run fail.
    pub fn is_failure(self) -> bool {
        self >= Status::Xpass
    }

    /// The word that reports use.
    pub fn name(self) -> &'static str {
        [
            "skip", "xfail", "pass", "flaky", "xpass", "fail", "error", "timeout", "crash",
        ][self as usize]
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How many results have each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([usize; 9]);

impl Counts {
    pub fn add(&mut self, status: Status) {
        self.0[status as usize] += 1;
    }

    pub fn of(&self, status: Status) -> usize {
        self.0[status as usize]
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// How many results make the run fail.
    pub fn failures(&self) -> usize {
        Status::ALL
            .into_iter()
            .filter(|status| status.is_failure())
            .map(|status| self.of(status))
            .sum()
    }
}

impl FromIterator<Status> for Counts {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut counts = Counts::default();
        statuses.into_iter().for_each(|status| counts.add(status));
        counts
    }
}

/// Such as `12 pass, 1 fail, 2 skip`.
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = Status::ALL
            .into_iter()
            .filter(|&status| status == Status::Pass || self.of(status) > 0);
        f.write_str(
            &shown
                .map(|status| format!("{} {status}", self.of(status)))
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}
