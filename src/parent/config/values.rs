//! The values of options that are more than a word or a number.
//!
//! Each has one parser, so it reads the same in a flag, a variable and `kernlit.toml`.

use super::{IdPattern, ShardChoice};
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
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(&text.trim().to_lowercase()) {
            Ok(limit) if !limit.is_zero() => Ok(Timeout(limit)),
            _ => Err(format!(
                "`{text}` is not a timeout; give a time above zero with its unit: 500ms, 10s, 2m"
            )),
        }
    }
}

/// Reads a work size from a text, or from a bare number.
pub fn size<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    let size = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text.parse(),
        toml::Value::Integer(size) => size.to_string().parse(),
        _ => Err("a size is a number, or a text such as \"16x4\"".into()),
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
