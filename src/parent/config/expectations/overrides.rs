//! `[[override]]` in `kernlit.toml`: what to expect of some tests on some devices.
//!
//! A key that an override leaves out changes nothing, so several overrides can add up.

use crate::parent::config::{IdPattern, Matcher, Timeout};
use kernlit_reports::{Status, TestId};
use serde::Deserialize;
use std::num::NonZeroU64;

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

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Override {
    pub(super) on: Matcher,
    pub(super) tests: Option<IdPattern>,
    pub(super) expect: Option<Expect>,
    pub(super) timeout: Option<Timeout>,
    pub(super) max_local_size: Option<NonZeroU64>,
    reason: Option<String>,
}

impl Override {
    /// A pattern that ends at a case's name covers the sizes of its sweep too.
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
