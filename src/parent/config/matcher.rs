//! Matches a device by system, vendor, name and driver version.

use crate::common::model::DeviceFacts;
use crate::common::sys::System;
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Deserializer, de};
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug)]
struct Glob(GlobMatcher);

impl FromStr for Glob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // globset panics on a pattern that is too large to compile.
        if text.len() > 1000 || text.matches('{').count() > 20 {
            return Err("a pattern may have 1000 characters and 20 braces".into());
        }
        let glob = GlobBuilder::new(text.trim())
            .case_insensitive(true)
            .backslash_escape(false)
            .build();
        glob.map(|glob| Glob(glob.compile_matcher()))
            .map_err(|error| format!("`{text}` is no glob: {}", error.kind()))
    }
}

/// Compares by runs of digits, so that 1.9 is below 1.10 and `3.1+debian` is 3.1.
#[derive(Clone, Debug)]
struct DriverVersion(String);

impl DriverVersion {
    fn numbers(&self) -> impl Iterator<Item = &str> {
        self.0
            .split(|c: char| !c.is_ascii_digit())
            .filter(|run| !run.is_empty())
            .map(|run| run.trim_start_matches('0'))
    }

    /// The numbers of the version proper: those of its first word that has a digit.
    fn of_driver(text: &str) -> Self {
        DriverVersion(
            text.split_whitespace()
                .find(|word| word.contains(|c: char| c.is_ascii_digit()))
                .unwrap_or_default()
                .into(),
        )
    }

    fn compare(&self, other: &Self) -> Ordering {
        let length = self.numbers().count().max(other.numbers().count());
        let [ours, theirs] = [self, other].map(|it| {
            it.numbers()
                .chain(std::iter::repeat(""))
                .take(length)
                .map(|run| (run.len(), run))
        });
        ours.cmp(theirs)
    }
}

impl FromStr for DriverVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Some(Self::of_driver(text))
            .filter(|it| !it.0.is_empty() && !text.contains('*'))
            .ok_or_else(|| format!("`{text}` is no driver version, such as 22.3.6"))
    }
}

crate::parent::config::deserialize_from_text!(Glob, DriverVersion);

/// A missing field matches anything.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
pub struct Matcher {
    os: Option<Glob>,
    os_version: Option<Glob>,
    vendor: Option<Glob>,
    device: Option<Glob>,
    driver_min: Option<DriverVersion>,
    driver_max: Option<DriverVersion>,
    pub reason: Option<String>,
}

impl Matcher {
    pub fn matches(&self, system: &System, facts: &DeviceFacts) -> bool {
        let texts = [
            (&self.os, &system.name),
            (&self.os_version, &system.version),
            (&self.vendor, &facts.vendor),
            (&self.device, &facts.name),
        ];
        let version = DriverVersion::of_driver(&facts.driver_version);
        // A name such as `Foo [AMD]` is meant as it stands, though it reads as a glob too.
        let fits = |Glob(glob): &Glob, text: &str| {
            glob.is_match(text) || glob.glob().glob().eq_ignore_ascii_case(text)
        };
        texts
            .into_iter()
            .all(|(glob, text)| glob.as_ref().is_none_or(|glob| fits(glob, text)))
            && self
                .driver_min
                .as_ref()
                .is_none_or(|min| version.compare(min).is_ge())
            && self
                .driver_max
                .as_ref()
                .is_none_or(|max| version.compare(max).is_le())
    }

    fn checked(self) -> Result<Self, String> {
        match (&self.driver_min, &self.driver_max) {
            (Some(min), Some(max)) if min.compare(max).is_gt() => Err(format!(
                "the driver range is empty: {} is above {}",
                min.0, max.0
            )),
            _ => Ok(self),
        }
    }
}

/// LibreOffice's form: `OS/OS VERSION/VENDOR/DEVICE/DRIVER MIN/DRIVER MAX`.
impl FromStr for Matcher {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut fields, mut field, mut rest) = (Vec::new(), String::new(), text.chars());
        while let Some(c) = rest.next() {
            match c {
                '/' => fields.push(std::mem::take(&mut field)),
                '\\' => field.push(
                    rest.next()
                        .filter(|it| matches!(it, '/' | '\\'))
                        .ok_or(r"the only escapes are \/ and \\")?,
                ),
                c => field.push(c),
            }
        }
        fields.push(field);
        let count = fields.len();
        let [os, os_version, vendor, device, min, max] = &<[String; 6]>::try_from(fields).map_err(|_| {
            format!("this needs 6 fields, not {count}: OS/OS VERSION/VENDOR/DEVICE/DRIVER MIN/DRIVER MAX")
        })?;
        fn given<T: FromStr>(field: &str) -> Result<Option<T>, T::Err> {
            (!matches!(field.trim(), "" | "*"))
                .then(|| field.parse())
                .transpose()
        }
        let driver_max = given(if max.trim().is_empty() { min } else { max })?;
        Matcher {
            os: given(os)?,
            os_version: given(os_version)?,
            vendor: given(vendor)?,
            device: given(device)?,
            driver_min: given(min)?,
            driver_max,
            reason: None,
        }
        .checked()
    }
}

impl<'de> Deserialize<'de> for Matcher {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EitherForm;
        impl<'de> de::Visitor<'de> for EitherForm {
            type Value = Matcher;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a table such as { vendor = \"Mesa*\" }, or six fields joined by /")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Matcher, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Matcher, A::Error> {
                Matcher::deserialize(de::value::MapAccessDeserializer::new(table))?
                    .checked()
                    .map_err(de::Error::custom)
            }
        }
        deserializer.deserialize_any(EitherForm)
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let globs = [
            ("os", &self.os),
            ("os_version", &self.os_version),
            ("vendor", &self.vendor),
            ("device", &self.device),
        ];
        let globs = globs
            .into_iter()
            .filter_map(|(key, glob)| Some((key, glob.as_ref()?.0.glob().glob())));
        let versions = [
            ("driver_min", &self.driver_min),
            ("driver_max", &self.driver_max),
        ]
        .into_iter()
        .filter_map(|(key, it)| Some((key, it.as_ref()?.0.as_str())));
        write!(
            f,
            "{{ {} }}",
            globs
                .chain(versions)
                .map(|(key, text)| format!("{key} = {text:?}"))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(matcher: &str, vendor: &str, driver: &str) -> bool {
        let system = System {
            name: "Linux".into(),
            version: "6.1.0".into(),
            ..Default::default()
        };
        let facts = DeviceFacts {
            vendor: vendor.into(),
            name: "Card [x]".into(),
            driver_version: driver.into(),
            ..Default::default()
        };
        matcher.parse::<Matcher>().unwrap().matches(&system, &facts)
    }

    #[test]
    fn real_versions_order_by_their_numbers() {
        let rising = [
            "1.9",
            "1.10",
            "3.1+debian",
            "3.1.1",
            "9.17.10.2884",
            "9.17.10.10000",
            "580.95.05",
            "580.178.04",
            "1445.5 (sse2,avx)",
            "1445.5.1",
            "99999999999999999999999",
        ];
        for pair in rising.map(DriverVersion::of_driver).windows(2) {
            assert!(
                pair[0].compare(&pair[1]).is_lt() && pair[1].compare(&pair[0]).is_gt(),
                "{pair:?}"
            );
        }
        for [a, b] in [
            ["3.1+debian", "3.1.0"],
            ["580.178.04", "580.178.4"],
            ["1445.5 (sse2,avx)", "1445.5"],
        ] {
            assert!(
                DriverVersion::of_driver(a)
                    .compare(&DriverVersion::of_driver(b))
                    .is_eq()
            );
        }
    }

    #[test]
    fn a_range_is_inclusive_and_an_empty_maximum_means_the_minimum() {
        let in_range = |driver| matches("////22.0/22.3.6", "", driver);
        assert_eq!(
            ["21.9", "22.0", "22.3.6", "22.3.7"].map(in_range),
            [false, true, true, false]
        );
        assert_eq!(
            ["22.0", "22.1"].map(|driver| matches("////22.0/", "", driver)),
            [true, false]
        );
        assert!(matches("////22.0/*", "", "23"));
    }

    #[test]
    fn texts_are_globs_with_escapes() {
        assert!(matches(r"linux/6.*/Mesa\/X.org/*//", "Mesa/X.org", "1"));
        assert!(matches("//Mesa*/Card [x]//", "Mesa/X.org", "1"));
        assert!(!matches("Windows/*/*/*//", "Mesa/X.org", "1"));
        assert!(!matches("//Mesa///", "Mesa/X.org", "1"));
    }

    #[test]
    fn a_bad_string_says_what_is_wrong() {
        for (text, says) in [
            ("Linux/*", "not 2"),
            (r"a\b/////", "escapes"),
            ("////2/1", "empty"),
            ("////new/", "no driver version"),
            ("//[///", "no glob"),
        ] {
            assert!(
                text.parse::<Matcher>().unwrap_err().contains(says),
                "{text}"
            );
        }
    }
}
