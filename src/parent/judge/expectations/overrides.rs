//! Finds the overrides that apply to a test.

use super::known::Known;
use super::pattern_index::PatternIndex;
use crate::common::digest::Digest;
use crate::parent::config::{Expect, Override, TestsPattern};
use kernlit_reports::TestId;
use std::collections::HashSet;

impl Expect {
    /// What it says of a test that runs.
    pub(super) fn known(self) -> Known {
        match self {
            Expect::Fail => Known::Fail,
            Expect::Crash => Known::Crash,
            Expect::Timeout => Known::Timeout,
            Expect::Flaky => Known::Flake,
            Expect::Skip => Known::Nothing,
        }
    }
}

/// A case of the suite, as far as expectations can name it.
pub struct KnownCase<'a> {
    pub id: &'a TestId,
    pub is_swept: bool,
}

/// All overrides, in the order of the file.
#[derive(Debug, Default)]
pub(super) struct Overrides {
    pub entries: Vec<Override>,
    index: PatternIndex,
}

impl Overrides {
    pub fn new(entries: Vec<Override>) -> Self {
        let index = PatternIndex::new(entries.iter().map(Override::pattern));
        Overrides { entries, index }
    }

    /// The places in `entries` of those that apply to the test `id`, in rising order.
    pub fn covering(&self, id: &TestId) -> Vec<usize> {
        if self.entries.is_empty() {
            return Vec::new();
        }
        let mut places = self.index.candidates(&id.to_string());
        places.retain(|&place| self.entries[place].covers(id));
        places
    }

    /// A warning for each entry whose `tests` matches none of `cases`.
    pub fn unused(&self, cases: &[KnownCase]) -> Vec<String> {
        let used: HashSet<usize> = cases.iter().flat_map(|it| self.covering(it.id)).collect();
        let swept: Vec<&KnownCase> = cases.iter().filter(|case| case.is_swept).collect();
        let mut warnings = Vec::new();
        for (place, entry) in self.entries.iter().enumerate() {
            // A sweep's sizes depend on the device, so an entry for one size may serve elsewhere.
            if let Some(TestsPattern { text, pattern }) = &entry.tests
                && !used.contains(&place)
                && !swept
                    .iter()
                    .any(|case| pattern.may_match_a_size_of(case.id))
            {
                let number = place + 1;
                warnings.push(format!(
                    "[[override]] {number} matches no test: tests = '{text}'"
                ));
            }
        }
        warnings
    }

    pub fn digest(&self) -> Digest {
        let mut digest = Digest::default();
        for entry in &self.entries {
            let nanoseconds = entry.timeout.map_or(0, |timeout| timeout.0.as_nanos());
            digest = digest
                .with(entry.on.to_string())
                .with(entry.tests.as_ref().map_or("", |tests| &tests.text))
                .with(entry.expect.map_or("", |expect| expect.known().word()))
                .with(nanoseconds.to_le_bytes())
                .with(entry.max_local_size.map_or(0, u64::from).to_le_bytes());
        }
        digest
    }
}
