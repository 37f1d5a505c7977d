//! The value of `--sanitize`, which reads the same in `kernlit.toml`.

use super::bad_value::{BadValue, Checker};
use super::values::switch_or_list;
use itertools::Itertools;
use kernlit_parser::{Check, Checks, did_you_mean};
use serde::{Deserialize, Deserializer};
use std::str::FromStr;

/// It is written as `true`, `false` or a list of checks, in which `all` stands for those of `true`.
#[derive(Clone, Copy, Debug)]
pub struct SanitizeChoice(pub Checks);

impl SanitizeChoice {
    /// The flag that makes this choice.
    pub fn flag(self) -> String {
        let (checks, all) = (self.0, Checks::all());
        match checks {
            _ if checks == all => "--sanitize".into(),
            _ if checks.is_empty() => "--sanitize=false".into(),
            _ if checks.without(Check::Portable) == all => "--sanitize=all,portable".into(),
            _ => format!("--sanitize={}", checks.iter().map(Check::name).join(",")),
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
        let mut checks = Checks::default();
        match text {
            "true" => checks = Checks::all(),
            "false" => {}
            _ => {
                for name in text.split(',').map(str::trim) {
                    checks = checks.union(match name {
                        "all" => Checks::all(),
                        _ => Checks::from_iter([check_named(name)?]),
                    });
                }
            }
        }
        Ok(SanitizeChoice(checks))
    }
}

impl<'de> Deserialize<'de> for SanitizeChoice {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        switch_or_list(input, Checker::Sanitizer, |names| names.join(",").parse())
    }
}
