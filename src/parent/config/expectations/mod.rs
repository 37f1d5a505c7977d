//! What the user expects of the tests: the baseline, the lists and the overrides.
//!
//! An expectation changes a result's status but never hides what happened, which stays in the
//! result's `observed` and in its message.

mod baseline;
mod judge;
mod overrides;
mod patterns;

pub use baseline::Baseline;
pub use judge::Judge;
pub use overrides::Override;

use super::options::{VerdictOptions, is_on};
use crate::common::model::DeviceFacts;
use crate::parent::error::Error;
use kernlit_reports::{Run, TestId};
use patterns::{ListEntry, read_patterns};

#[derive(Debug, Default)]
pub struct Expectations {
    pub baseline: Baseline,
    pub skips: Vec<ListEntry>,
    pub flakes: Vec<ListEntry>,
    pub overrides: Vec<Override>,
    pub deny_warnings: bool,
    pub fail_on_skip: bool,
}

/// A case of the suite, as far as overrides can name it.
pub struct KnownCase<'a> {
    pub id: &'a TestId,
    pub is_swept: bool,
}

impl Expectations {
    /// Reads the baseline and the lists that `options` name.
    pub fn read(options: &VerdictOptions, overrides: Vec<Override>) -> Result<Self, Error> {
        Ok(Expectations {
            baseline: match &options.baseline {
                Some(path) => Baseline::read(path)?,
                None => Baseline::default(),
            },
            skips: read_patterns(&options.skips)?,
            flakes: read_patterns(&options.flakes)?,
            overrides,
            deny_warnings: is_on(options.deny_warnings),
            fail_on_skip: is_on(options.fail_on_skip),
        })
    }

    /// The expectations that hold on one device.
    pub fn on(&self, facts: &DeviceFacts) -> Judge<'_> {
        Judge::new(self, facts)
    }

    /// A warning for the entries that name no test. They are stale only if `run` had all tests.
    pub fn unused(&self, cases: &[KnownCase], run: &Run) -> Vec<String> {
        let mut warnings = Vec::new();
        for (entry, number) in self.overrides.iter().zip(1..) {
            let Some(tests) = &entry.tests else { continue };
            // A sweep's sizes depend on the device, so an entry for one size may serve elsewhere.
            let serves = |case: &KnownCase| {
                tests.matches(case.id) || (case.is_swept && tests.may_match_a_size_of(case.id))
            };
            if !cases.iter().any(serves) {
                warnings.push(format!(
                    "[[override]] {number} matches no test: tests = '{tests}'"
                ));
            }
        }
        warnings.extend(self.baseline.unused(run));
        warnings
    }
}
