//! A share that a run must reach.

use super::bad_value::BadValue;
use serde::Deserialize;
use std::str::FromStr;

/// A number from 0 to 100.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Percentage(pub f64);

impl TryFrom<f64> for Percentage {
    type Error = BadValue;

    fn try_from(number: f64) -> Result<Self, BadValue> {
        let is_valid = (0.0..=100.0).contains(&number);
        (is_valid.then_some(Percentage(number))).ok_or(BadValue::Percentage)
    }
}

impl FromStr for Percentage {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let number = text.strip_suffix('%').unwrap_or(text).parse::<f64>();
        number.map_err(|_| BadValue::Percentage)?.try_into()
    }
}
