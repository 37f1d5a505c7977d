//! `[[override]]` in `kernlit.toml`: what to expect of some tests on some devices.
//!
//! A key that an override leaves out changes nothing, so several overrides can add up.

use crate::parent::config::{IdPattern, Matcher, Timeout};
use kernlit_reports::{Status, TestId};
use serde::Deserialize;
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
    /// The failure that is expected, if it is one.
    pub fn status(self) -> Option<Status> {
        match self {
            Expect::Fail => Some(Status::Fail),
            Expect::Crash => Some(Status::Crash),
            Expect::Timeout => Some(Status::Timeout),
            Expect::Skip | Expect::Flaky => None,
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
    pub(super) tests: Option<IdPattern>,
    pub(super) expect: Option<Expect>,
    pub(super) timeout: Option<Timeout>,
    pub(super) max_local_size: Option<NonZeroU64>,
    reason: Option<String>,
}

impl Override {
    /// Whether this applies to the test `id`. A pattern that ends at a case's name covers the sizes
    /// of that case's sweep too.
    pub(super) fn covers(&self, id: &TestId) -> bool {
        self.tests.as_ref().is_none_or(|tests| tests.covers(id))
    }

    /// What to call this override in a result's message.
    pub(super) fn source(&self) -> String {
        match self.reason.as_ref().or(self.on.reason.as_ref()) {
            Some(reason) => format!("an override ({reason})"),
            None => "an override".into(),
        }
    }
}
