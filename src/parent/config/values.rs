//! Values that read the same in a flag, a variable and `kernlit.toml`.

use super::{IdPattern, ShardChoice};
use kernlit_parser::{Diagnostic, parse_global_size, parse_local_size};
use serde::{Deserialize, Deserializer, de};
use std::marker::PhantomData;
use std::str::FromStr;
use std::time::Duration;

/// Lets serde read types through their `FromStr`.
macro_rules! deserialize_from_text {
    ($($name:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}
pub(crate) use deserialize_from_text;

deserialize_from_text!(Timeout, IdPattern, ShardChoice);

#[derive(Clone, Copy, Debug)]
pub struct Timeout(pub Duration);

impl FromStr for Timeout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let limit = humantime::parse_duration(&text.trim().to_lowercase())
            .ok()
            .filter(|limit| !limit.is_zero());
        limit.map(Timeout).ok_or_else(|| {
            format!(
                "`{text}` is not a timeout; give a time above zero with its unit: 500ms, 10s, 2m"
            )
        })
    }
}

/// A work size in the header's syntax, known to parse.
#[derive(Clone, Debug)]
pub struct SizeText<const IS_LOCAL: bool>(pub String);

impl<const IS_LOCAL: bool> FromStr for SizeText<IS_LOCAL> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let checked = if IS_LOCAL {
            parse_local_size(text).map(drop)
        } else {
            parse_global_size(text).map(drop)
        };
        let explain = |Diagnostic { message, help, .. }| {
            message + &help.map(|help| format!("; {help}")).unwrap_or_default()
        };
        checked.map(|()| SizeText(text.into())).map_err(explain)
    }
}

impl<'de, const IS_LOCAL: bool> Deserialize<'de> for SizeText<IS_LOCAL> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text.parse(),
            toml::Value::Integer(size) => size.to_string().parse(),
            _ => Err("a size is a number, or a text such as \"16x4\"".into()),
        }
        .map_err(de::Error::custom)
    }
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
