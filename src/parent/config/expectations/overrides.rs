//! `[[override]]` in `kernlit.toml`: what to expect of some tests on some devices.
//!
//! A key that an override leaves out changes nothing, so several overrides can add up.

use super::known::Known;
use super::pasted::has_form_of_id;
use super::pattern_index::PatternIndex;
use crate::common::digest::Digest;
use crate::parent::config::{IdPattern, Matcher, Timeout};
use kernlit_reports::TestId;
use serde::Deserialize;
use std::collections::HashSet;
use std::num::NonZeroU64;

/// The values that the `expect` key of an override can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    Fail,
    Crash,
    Timeout,
    Skip,
    Flaky,
}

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

/// One `[[override]]` table.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Override {
    /// The devices that it applies to.
    pub(super) on: Matcher,
    /// The tests that it applies to. Without a pattern, it applies to all.
    tests: Option<Tests>,
    pub(super) expect: Option<Expect>,
    pub(super) timeout: Option<Timeout>,
    pub(super) max_local_size: Option<NonZeroU64>,
    reason: Option<String>,
}

/// The value of `tests`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Tests {
    text: String,
    pattern: IdPattern,
}

impl TryFrom<String> for Tests {
    type Error = String;

    /// An id must match whole names, though it may leave out folders at its start.
    fn try_from(text: String) -> Result<Self, String> {
        let pattern = match has_form_of_id(&text) {
            true => format!(r"(?:^|/){}(?:$|::| \[)", regex::escape(&text)).parse()?,
            false => text.parse()?,
        };
        Ok(Tests { text, pattern })
    }
}

impl Override {
    fn pattern(&self) -> Option<&IdPattern> {
        self.tests.as_ref().map(|tests| &tests.pattern)
    }

    /// Whether this applies to the test `id`. A pattern that ends at a case's name covers the sizes
    /// of that case's sweep too.
    fn covers(&self, id: &TestId) -> bool {
        self.pattern().is_none_or(|pattern| pattern.covers(id))
    }

    /// What to call this override in a result's message.
    pub(super) fn source(&self) -> String {
        match self.reason.as_ref().or(self.on.reason.as_ref()) {
            Some(reason) => format!("an override ({reason})"),
            None => "an override".into(),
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
            if let Some(Tests { text, pattern }) = &entry.tests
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
