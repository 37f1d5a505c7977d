//! The kinds of warning that a whole run accepts.
//!
//! A name reads the same in `--allow`, in `kernlit.toml` and in a header's `allow` key.

use super::values::deserialize_from_text;
use kernlit_parser::{CaseSettings, Check, WarningKind};
use std::str::FromStr;

/// One value of `--allow`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllowedWarning(WarningKind);

impl AllowedWarning {
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// Whether the run or the case's own header accepts the warnings of this kind.
    pub fn covers(of_run: &[AllowedWarning], case: &CaseSettings, kind: WarningKind) -> bool {
        of_run.contains(&AllowedWarning(kind)) || case.allowed_warnings.contains(&kind)
    }
}

impl FromStr for AllowedWarning {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match WarningKind::from_name(name) {
            Some(kind) => Ok(AllowedWarning(kind)),
            None if Check::from_name(name).is_some() => Err(format!(
                "`{name}` is a check of the sanitizer, which only a test's header can accept; \
                 to leave it out, list the others, as in --sanitize=bounds,align"
            )),
            None => Err(format!(
                "unknown warning `{name}`; {}",
                WarningKind::advice_for(name)
            )),
        }
    }
}

deserialize_from_text!(AllowedWarning);
