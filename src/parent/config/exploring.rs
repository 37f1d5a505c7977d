//! The options for cases that have `vary` or `trials`. They do nothing to any other case.

use super::bad_value::BadValue;
use super::values::deserialize_from_text;
use crate::common::model::{Component, Value};
use kernlit_parser::MAX_TRIALS;
use serde::Deserialize;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

/// What a run sets in place of the headers' keys.
#[derive(Clone, Debug)]
pub struct Exploring {
    pub trials: Option<u32>,
    pub seed: Option<u64>,
    pub fixed: Vec<FixedValue>,
    pub data: Vec<FixedData>,
    /// How long the run goes on with more trials. It may be zero.
    pub time: Duration,
    /// How long one failure is shrunk. It may be zero.
    pub shrinking_time: Duration,
}

impl Exploring {
    /// The flags that decide which trials run. Without any, the list is empty.
    pub fn flags(&self) -> Vec<String> {
        let Exploring {
            trials,
            seed,
            fixed,
            data,
            time,
            shrinking_time: _, // Only a case that has failed is shrunk.
        } = self;
        let mut flags = Vec::from_iter(fixed.iter().map(|value| format!("--at {value}")));
        flags.extend(data.iter().map(|data| format!("--data {data}")));
        flags.extend(trials.map(|count| format!("--trials {count}")));
        flags.extend(seed.map(|seed| format!("--seed {seed}")));
        if !time.is_zero() {
            let time = humantime::format_duration(*time).to_string();
            flags.push(format!("--explore {}", time.replace(' ', "")));
        }
        flags
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "i64")]
pub struct TrialCount(pub u32);

impl TryFrom<i64> for TrialCount {
    type Error = BadValue;

    fn try_from(count: i64) -> Result<Self, BadValue> {
        match u32::try_from(count) {
            Ok(count @ 1..=MAX_TRIALS) => Ok(TrialCount(count)),
            _ => Err(BadValue::TrialCount),
        }
    }
}

impl FromStr for TrialCount {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        text.trim().parse::<i64>().unwrap_or(0).try_into()
    }
}

/// The one value that a varied name is to have.
#[derive(Clone, Debug, derive_more::Display)]
#[display("{name}={value}")]
pub struct FixedValue {
    pub name: String,
    pub value: i64,
}

impl FromStr for FixedValue {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let (name, value) = text.split_once('=').unwrap_or_default();
        match (name.trim(), value.trim().parse()) {
            ("", _) | (_, Err(_)) => Err(BadValue::FixedValue),
            (name, Ok(value)) => Ok(FixedValue {
                name: name.into(),
                value,
            }),
        }
    }
}

/// What one `random` input is to hold, in the form that shrinking gives it. It is written as
/// `1=0,11:91`: the first input is all 0, but its component 11 is 91.
#[derive(Clone, Debug)]
pub struct FixedData {
    /// Counts the case's inputs whose data follows the seed.
    pub input: NonZeroUsize,
    pub rest: Value,
    pub exceptions: Vec<Component>,
}

impl FixedData {
    fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| match text.parse() {
            Ok(integer) => Some(Value::Integer(integer)),
            Err(_) => text.parse().ok().map(Value::Real),
        };
        let (input, values) = text.split_once('=')?;
        let mut values = values.split(',');
        let rest = number(values.next()?)?;
        let mut exceptions = Vec::new();
        for exception in values {
            let (index, value) = exception.split_once(':')?;
            exceptions.push(Component {
                index: index.parse().ok()?,
                value: number(value)?,
            });
        }
        Some(FixedData {
            input: input.parse().ok()?,
            rest,
            exceptions,
        })
    }
}

impl FromStr for FixedData {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        FixedData::parse(text).ok_or(BadValue::FixedData)
    }
}

impl std::fmt::Display for FixedData {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}={}", self.input, self.rest)?;
        for Component { index, value } in &self.exceptions {
            write!(f, ",{index}:{value}")?;
        }
        Ok(())
    }
}

/// A time with its unit, which unlike a timeout may be zero.
#[derive(Clone, Copy, Debug)]
pub struct Allowance(pub Duration);

impl Allowance {
    /// A clock can add this much to any moment.
    const MOST: Duration = Duration::from_secs(365 * 24 * 3600);
}

deserialize_from_text!(Allowance);

impl FromStr for Allowance {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        match humantime::parse_duration(&text.trim().to_lowercase()) {
            Ok(time) if time <= Allowance::MOST => Ok(Allowance(time)),
            _ => Err(BadValue::Allowance),
        }
    }
}

#[test]
fn fixed_data_is_read_as_it_is_written() {
    for text in [
        "1=0",
        "2=-0.0,0:nan,7:-inf,9:0.1,10:89.0",
        "1=18446744073709551615,3:-9223372036854775808",
    ] {
        assert_eq!(text.parse::<FixedData>().unwrap().to_string(), text);
    }
    for text in ["", "0=1", "1=", "1=0,", "1=0,5", "1=0,-1:5", "x=1"] {
        assert!(text.parse::<FixedData>().is_err(), "{text}");
    }
}
