//! The options for cases that have `vary` or `trials`. They do nothing to any other case.

use super::values::deserialize_from_text;
use kernlit_parser::MAX_TRIALS;
use serde::Deserialize;
use std::str::FromStr;
use std::time::Duration;

/// What a run sets in place of the headers' keys.
#[derive(Clone, Debug)]
pub struct Exploring {
    pub trials: Option<u32>,
    pub seed: Option<u64>,
    pub fixed: Vec<FixedValue>,
    /// How long the run goes on with more trials. It may be zero.
    pub time: Duration,
    /// How long one failure is shrunk. It may be zero.
    pub shrinking_time: Duration,
}

impl Exploring {
    /// The flags that decide which trials run. Without any, the list is empty.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = Vec::from_iter(self.fixed.iter().map(|it| format!("--at {it}")));
        flags.extend(self.trials.map(|it| format!("--trials {it}")));
        flags.extend(self.seed.map(|it| format!("--seed {it}")));
        if !self.time.is_zero() {
            flags.push(format!("--explore {}", spelt(self.time)));
        }
        flags
    }
}

/// A duration as one word of a command line.
fn spelt(time: Duration) -> String {
    let words = humantime::format_duration(time).to_string();
    words.replace(' ', "")
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "i64")]
pub struct TrialCount(pub u32);

impl TryFrom<i64> for TrialCount {
    type Error = String;

    fn try_from(count: i64) -> Result<Self, String> {
        match u32::try_from(count) {
            Ok(count @ 1..=MAX_TRIALS) => Ok(TrialCount(count)),
            _ => Err(format!("the number of trials is from 1 to {MAX_TRIALS}")),
        }
    }
}

impl FromStr for TrialCount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.trim().parse::<i64>().unwrap_or(0).try_into()
    }
}

/// The one value that a varied name is to have.
#[derive(Clone, Debug)]
pub struct FixedValue {
    pub name: String,
    pub value: i64,
}

impl FromStr for FixedValue {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').unwrap_or_default();
        match (name.trim(), value.trim().parse()) {
            ("", _) | (_, Err(_)) => Err("write a varied name and a whole number: n=65".into()),
            (name, Ok(value)) => Ok(FixedValue {
                name: name.into(),
                value,
            }),
        }
    }
}

impl std::fmt::Display for FixedValue {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}={}", self.name, self.value)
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
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(&text.trim().to_lowercase()) {
            Ok(time) if time <= Allowance::MOST => Ok(Allowance(time)),
            _ => Err("give a time of up to 365 days with its unit: 0s, 30s, 10m, 2h".into()),
        }
    }
}
