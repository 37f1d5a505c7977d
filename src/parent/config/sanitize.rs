//! The value of `--sanitize`, which reads the same in `kernlit.toml`.

use super::bad_value::{BadValue, Checker};
use super::values::switch_or_list;
use itertools::Itertools;
use kernlit_parser::{Check, Checks, did_you_mean};
use serde::{Deserialize, Deserializer};
use std::str::FromStr;

/// It is written as `true`, `false` or a list of checks.
#[derive(Clone, Copy, Debug)]
pub struct SanitizeChoice(pub Checks);

impl SanitizeChoice {
    /// The flag that makes this choice.
    pub fn flag(self) -> String {
        match self.0 {
            checks if checks == Checks::all() => "--sanitize".into(),
            checks if checks.is_empty() => "--sanitize=false".into(),
            checks => format!("--sanitize={}", checks.iter().map(Check::name).join(",")),
        }
    }
}

fn check_named(name: &str) -> Result<Check, BadValue> {
    name.parse().map_err(|_| {
        match did_you_mean(name, Check::ALL.iter().map(|check| check.name())) {
            _ if name.is_empty() => BadValue::UnnamedCheck(Checker::Sanitizer),
            Some(close) => BadValue::MisspeltCheck {
                name: name.into(),
                close,
            },
            None => BadValue::UnknownCheck(name.into()),
        }
    })
}

impl FromStr for SanitizeChoice {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let names = text.split(',').map(str::trim);
        Ok(SanitizeChoice(match text {
            "true" | "all" => Checks::all(),
            "false" => Checks::default(),
            _ => names.map(check_named).collect::<Result<_, _>>()?,
        }))
    }
}

impl<'de> Deserialize<'de> for SanitizeChoice {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        switch_or_list(input, Checker::Sanitizer, |names| names.join(",").parse())
    }
}
