//! What became of a test, and how many tests had each outcome.
//!
//! Statuses are ordered, so the status of several results together is the greatest of theirs.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::fmt;
use strum::{Display, IntoStaticStr};

/// What became of one test. A later status outweighs an earlier one, and those from
/// [`Status::Xpass`] on are failures.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// The device cannot run the test, or a list says not to run it.
    Skip,
    /// The test failed, as a baseline or the configuration expects.
    Xfail,
    /// The test was checked and is right.
    Pass,
    /// The test passed on a retry or in a fresh worker, or it failed and is listed as flaky.
    Flaky,
    /// The test passed, although it was expected to fail.
    Xpass,
    /// A result was wrong, a write was out of bounds, or a build or launch failed.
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
    /// All statuses, in the order that summaries use.
    pub const ALL: [Status; 9] = {
        use Status::*;
        [Pass, Fail, Error, Crash, Timeout, Xpass, Xfail, Flaky, Skip]
    };

    /// Whether this status makes a run fail.
    pub fn is_failure(self) -> bool {
        self >= Status::Xpass
    }

    /// The word that reports use for this status.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// How many results have each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([usize; 9]);

impl Counts {
    /// Counts one more result.
    pub fn add(&mut self, status: Status) {
        self.0[status as usize] += 1;
    }

    /// How many results have `status`.
    pub fn of(&self, status: Status) -> usize {
        self.0[status as usize]
    }

    /// How many results there are.
    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// How many results make the run fail.
    pub fn failures(&self) -> usize {
        self.0[Status::Xpass as usize..].iter().sum()
    }
}

impl FromIterator<Status> for Counts {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut counts = Counts::default();
        for status in statuses {
            counts.add(status);
        }
        counts
    }
}

/// Prints as `12 pass, 1 fail, 2 skip`. Only the passes are named even if there are none.
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_named = |&status: &Status| self.of(status) > 0 || status == Status::Pass;
        let named = Status::ALL.into_iter().filter(is_named);
        f.write_str(
            &named
                .map(|status| format!("{} {status}", self.of(status)))
                .join(", "),
        )
    }
}
