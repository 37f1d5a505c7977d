//! `[[override]]` in `kernlit.toml`: what to expect of some tests on some devices.
//!
//! A key that an override leaves out changes nothing, so several overrides can add up.

use super::id_form::has_form_of_id;
use super::{BadRegex, IdPattern, Matcher, Timeout};
use kernlit_reports::TestId;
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

/// One `[[override]]` table.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Override {
    /// The devices that it applies to.
    pub on: Matcher,
    /// The tests that it applies to. Without a pattern, it applies to all.
    pub tests: Option<TestsPattern>,
    pub expect: Option<Expect>,
    pub timeout: Option<Timeout>,
    pub max_local_size: Option<NonZeroU64>,
    reason: Option<String>,
}

/// The value of `tests`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct TestsPattern {
    pub text: String,
    pub pattern: IdPattern,
}

impl TryFrom<String> for TestsPattern {
    type Error = BadRegex;

    /// An id must match whole names, though it may leave out folders at its start.
    fn try_from(text: String) -> Result<Self, BadRegex> {
        let pattern = match has_form_of_id(&text) {
            true => format!(r"(?:^|/){}(?:$|::| \[)", regex::escape(&text)).parse()?,
            false => text.parse()?,
        };
        Ok(TestsPattern { text, pattern })
    }
}

impl Override {
    pub fn pattern(&self) -> Option<&IdPattern> {
        self.tests.as_ref().map(|tests| &tests.pattern)
    }

    /// Whether this applies to the test `id`. A pattern that ends at a case's name covers the sizes
    /// of that case's sweep too.
    pub fn covers(&self, id: &TestId) -> bool {
        self.pattern().is_none_or(|pattern| pattern.covers(id))
    }

    /// What to call this override in a result's message.
    pub fn source(&self) -> String {
        match self.reason.as_ref().or(self.on.reason.as_ref()) {
            Some(reason) => format!("an override ({reason})"),
            None => "an override".into(),
        }
    }
}
