//! The values of options that are more than a word or a number.
//!
//! Each has one parser, so it reads the same in a flag, a variable and `kernlit.toml`.

use super::bad_value::{BadValue, Checker};
use super::{IdPattern, ShardChoice};
use crate::common::model::SimulatorChecks;
use serde::{Deserialize, Deserializer, de};
use std::marker::PhantomData;
use std::str::FromStr;
use std::time::Duration;

/// Lets serde read types through their `FromStr`.
macro_rules! deserialize_from_text {
    ($($name:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(input)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}
pub(crate) use deserialize_from_text;

deserialize_from_text!(Timeout, IdPattern, ShardChoice);

/// A time above zero, written with its unit.
#[derive(Clone, Copy, Debug)]
pub struct Timeout(pub Duration);

impl FromStr for Timeout {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        match humantime::parse_duration(&text.trim().to_lowercase()) {
            Ok(limit) if !limit.is_zero() => Ok(Timeout(limit)),
            _ => Err(BadValue::Timeout(text.into())),
        }
    }
}

/// Whether to run on Oclgrind, and with which checks. It is `true`, `false` or a list of checks.
#[derive(Clone, Copy, Debug)]
pub struct OclgrindChoice(pub Option<SimulatorChecks>);

impl OclgrindChoice {
    fn of_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self, BadValue> {
        let mut checks = SimulatorChecks::default();
        for name in names {
            match name.trim() {
                "bounds" => {}
                "races" => checks.races = true,
                "uninit" => checks.uninit = true,
                "" => return Err(BadValue::UnnamedCheck(Checker::Oclgrind)),
                other => return Err(BadValue::UnknownOclgrindCheck(other.into())),
            }
        }
        Ok(OclgrindChoice(Some(checks)))
    }

    /// The flag that makes this choice.
    pub fn flag(self) -> &'static str {
        match self.0.map(|checks| (checks.races, checks.uninit)) {
            None => "--oclgrind=false",
            Some((true, true)) => "--oclgrind",
            Some((true, false)) => "--oclgrind=bounds,races",
            Some((false, true)) => "--oclgrind=bounds,uninit",
            Some((false, false)) => "--oclgrind=bounds",
        }
    }
}

impl FromStr for OclgrindChoice {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        match text {
            "true" => Ok(OclgrindChoice(Some(SimulatorChecks::ALL))),
            "false" => Ok(OclgrindChoice(None)),
            list => Self::of_names(list.split(',')),
        }
    }
}

impl<'de> Deserialize<'de> for OclgrindChoice {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        switch_or_list(input, Checker::Oclgrind, |names| Self::of_names(names))
    }
}

/// Reads a choice of checks: `true`, `false`, the text of its flag, or a list of names.
pub fn switch_or_list<'de, D: Deserializer<'de>, T: FromStr<Err = BadValue>>(
    input: D,
    checker: Checker,
    of_names: fn(Vec<&str>) -> Result<T, BadValue>,
) -> Result<T, D::Error> {
    let choice = match toml::Value::deserialize(input)? {
        toml::Value::Boolean(is_on) => is_on.to_string().parse(),
        toml::Value::String(text) => text.parse(),
        toml::Value::Array(list) if !list.is_empty() => {
            let names = list.iter().map(|name| name.as_str().unwrap_or_default());
            of_names(names.collect())
        }
        _ => Err(BadValue::NoListOfChecks(checker)),
    };
    choice.map_err(de::Error::custom)
}

/// Reads a work size from a text, or from a bare number.
pub fn size<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: std::fmt::Display>,
{
    const FORMS: &str = "a size is a number, or a text such as \"16x4\"";
    let size = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text.parse(),
        toml::Value::Integer(size) => size.to_string().parse(),
        _ => return Err(de::Error::custom(FORMS)),
    };
    size.map(Some).map_err(de::Error::custom)
}

/// Reads a list, or one text as a list of one.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    struct OneOrMany<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for OneOrMany<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a text, or a list of texts")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            T::deserialize(de::value::StrDeserializer::new(text)).map(|only| vec![only])
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
        }
    }
    deserializer.deserialize_any(OneOrMany(PhantomData))
}
