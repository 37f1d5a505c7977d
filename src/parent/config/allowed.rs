//! The kinds of warning that a whole run accepts.
//!
//! A name reads the same in `--allow`, in `kernlit.toml` and in a header's `allow` key.

use super::bad_value::BadValue;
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
    type Err = BadValue;

    fn from_str(name: &str) -> Result<Self, BadValue> {
        match name.parse::<WarningKind>().ok() {
            Some(kind) => Ok(AllowedWarning(kind)),
            None if name.parse::<Check>().is_ok() => Err(BadValue::CheckAsWarning(name.into())),
            None => Err(BadValue::UnknownWarning(name.into())),
        }
    }
}

deserialize_from_text!(AllowedWarning);
