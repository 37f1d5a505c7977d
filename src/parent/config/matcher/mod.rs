//! Matches a device by its system, vendor, name and driver version.
//!
//! The device lists and the overrides share this one way to name devices. A matcher is checked in
//! full when it is read, so matching itself cannot fail.

mod mistake;
mod patterns;
mod version;

use crate::common::model::DeviceFacts;
use crate::common::sys::System;
use globset::{GlobBuilder, GlobMatcher};
use mistake::BadMatcher;
use patterns::Patterns;
use serde::{Deserialize, Deserializer, de};
use std::fmt;
use std::str::FromStr;
use version::DriverVersion;

/// A pattern such as `Mesa*`, which ignores case.
#[derive(Clone, Debug)]
struct Glob(GlobMatcher);

impl Glob {
    /// The pattern as it was written.
    fn text(&self) -> &str {
        self.0.glob().glob()
    }

    fn matches(&self, text: &str) -> bool {
        // A name such as `Foo [AMD]` is meant as it stands, though it reads as a glob too.
        self.0.is_match(text) || self.text().eq_ignore_ascii_case(text)
    }
}

impl FromStr for Glob {
    type Err = BadMatcher;

    fn from_str(text: &str) -> Result<Self, BadMatcher> {
        // globset panics on a pattern that is too large to compile.
        if text.len() > 1000 || text.matches('{').count() > 20 {
            return Err(BadMatcher::LargeGlob);
        }
        let built = GlobBuilder::new(text.trim())
            .case_insensitive(true)
            .backslash_escape(false)
            .build();
        match built {
            Ok(glob) => Ok(Glob(glob.compile_matcher())),
            Err(cause) => Err(BadMatcher::Glob {
                text: text.into(),
                cause,
            }),
        }
    }
}

crate::parent::config::deserialize_from_text!(Glob, DriverVersion);

/// A *matcher* describes some devices. Each field that it has must fit, and the others fit all.
#[derive(Clone, Debug, Default, Deserialize)]
// `remote` makes the derived code a plain function, which the `Deserialize` below calls for tables.
#[serde(deny_unknown_fields, remote = "Self")]
pub struct Matcher {
    os: Option<Glob>,
    os_version: Option<Glob>,
    vendor: Option<Glob>,
    device: Option<Glob>,
    driver_min: Option<DriverVersion>,
    driver_max: Option<DriverVersion>,
    /// A matcher that has these has no other field.
    #[serde(skip)]
    patterns: Option<Patterns>,
    /// Why these devices are singled out. Messages repeat it.
    pub reason: Option<String>,
}

impl Matcher {
    pub fn matches(&self, system: &System, facts: &DeviceFacts) -> bool {
        if let Some(patterns) = &self.patterns {
            return patterns.matches(system, facts);
        }
        let fits =
            |glob: &Option<Glob>, text: &str| glob.as_ref().is_none_or(|glob| glob.matches(text));
        fits(&self.os, &system.name)
            && fits(&self.os_version, &system.version)
            && fits(&self.vendor, &facts.vendor)
            && fits(&self.device, &facts.name)
            && self.covers_driver(&DriverVersion::of_driver(&facts.driver_version))
    }

    /// Whether `version` is in the range, which includes both of its ends.
    fn covers_driver(&self, version: &DriverVersion) -> bool {
        let is_below = |min: &DriverVersion| version.compare(min).is_lt();
        let is_above = |max: &DriverVersion| version.compare(max).is_gt();
        let too_old = self.driver_min.as_ref().is_some_and(is_below);
        let too_new = self.driver_max.as_ref().is_some_and(is_above);
        !too_old && !too_new
    }

    /// Refuses a range of drivers that no version could be in.
    fn checked(self) -> Result<Self, BadMatcher> {
        if let (Some(min), Some(max)) = (&self.driver_min, &self.driver_max)
            && min.compare(max).is_gt()
        {
            let (min, max) = (min.0.clone(), max.0.clone());
            return Err(BadMatcher::EmptyRange { min, max });
        }
        Ok(self)
    }
}

/// Reads either of LibreOffice's forms: [`Patterns`], or the earlier
/// `OS/OS VERSION/VENDOR/DEVICE/DRIVER MIN/DRIVER MAX`.
impl FromStr for Matcher {
    type Err = BadMatcher;

    fn from_str(text: &str) -> Result<Self, BadMatcher> {
        if Patterns::is_form_of(text) {
            return Ok(Matcher {
                patterns: Some(Patterns::parse(text)?),
                ..Default::default()
            });
        }
        let fields = split_fields(text)?;
        if fields.len() == 5 {
            return Err(BadMatcher::EscapeInFiveFields);
        }
        let [os, os_version, vendor, device, min, max] = fields.as_slice() else {
            return Err(BadMatcher::FieldCount(fields.len()));
        };
        // In this form, an empty maximum means exactly the minimum.
        let max = if max.trim().is_empty() { min } else { max };
        let matcher = Matcher {
            driver_max: parse_field(max)?,
            os: parse_field(os)?,
            os_version: parse_field(os_version)?,
            vendor: parse_field(vendor)?,
            device: parse_field(device)?,
            driver_min: parse_field(min)?,
            ..Default::default()
        };
        matcher.checked()
    }
}

/// Splits `text` at each `/` that is not escaped.
fn split_fields(text: &str) -> Result<Vec<String>, BadMatcher> {
    let mut fields = Vec::new();
    let mut field = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '/' => fields.push(std::mem::take(&mut field)),
            '\\' => match chars.next() {
                Some(escaped @ ('/' | '\\')) => field.push(escaped),
                _ => return Err(BadMatcher::Escape),
            },
            c => field.push(c),
        }
    }
    fields.push(field);
    Ok(fields)
}

/// A field that is empty or `*` counts as left out.
fn parse_field<T: FromStr>(field: &str) -> Result<Option<T>, T::Err> {
    match field.trim() {
        "" | "*" => Ok(None),
        _ => field.parse().map(Some),
    }
}

/// Reads either a table or a text in one of LibreOffice's forms.
impl<'de> Deserialize<'de> for Matcher {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EitherForm;
        impl<'de> de::Visitor<'de> for EitherForm {
            type Value = Matcher;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a table such as { vendor = \"Mesa*\" }, or fields joined by /")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Matcher, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Matcher, A::Error> {
                let matcher = Matcher::deserialize(de::value::MapAccessDeserializer::new(table))?;
                matcher.checked().map_err(de::Error::custom)
            }
        }
        deserializer.deserialize_any(EitherForm)
    }
}

/// Prints the matcher as a TOML value, without its reason.
impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(patterns) = &self.patterns {
            return write!(f, "'{}'", patterns.text);
        }
        let fields = [
            ("os", self.os.as_ref().map(Glob::text)),
            ("os_version", self.os_version.as_ref().map(Glob::text)),
            ("vendor", self.vendor.as_ref().map(Glob::text)),
            ("device", self.device.as_ref().map(Glob::text)),
            ("driver_min", self.driver_min.as_ref().map(|min| &*min.0)),
            ("driver_max", self.driver_max.as_ref().map(|max| &*max.0)),
        ];
        let entry = |(key, text): (_, Option<&str>)| Some(format!("{key} = {:?}", text?));
        let entries = Vec::from_iter(fields.into_iter().filter_map(entry));
        write!(f, "{{ {} }}", entries.join(", "))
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
    fn a_distribution_s_suffix_counts_only_against_another() {
        for driver in ["23.2.1-1ubuntu3", "23.2.1+deb12u1", "23.2.1~bpo12+1"] {
            assert!(matches("////23.2.1/23.2.1", "", driver), "{driver}");
            assert!(!matches("/////23.2", "", driver), "{driver}");
        }
        assert!(!matches("////23.2.1/*", "", "23.2-5"));
        let is_patched = |driver| matches("////23.2.1-1ubuntu3/*", "", driver);
        assert_eq!(
            ["23.2.1", "23.2.1-1ubuntu2", "23.2.1-1ubuntu3", "23.2.2"].map(is_patched),
            [false, false, true, true]
        );
    }

    #[test]
    fn five_fields_are_regular_expressions_for_the_whole_text() {
        let intel = r"Linux//Intel\(R\) Corporation//9\.17\..*";
        assert!(matches(intel, "Intel(R) Corporation", "9.17.10"));
        assert!(!matches(intel, "Intel(R) Corporation", "19.17.10"));
        assert!(matches(r"//Mesa%2FX\.org|AMD/Card.*/", "Mesa/X.org", "1"));
        for other in ["Windows////", r"/5\..*///", "//Mesa|AMD//", "///Card/"] {
            assert!(!matches(other, "Mesa/X.org", "1"), "{other}");
        }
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
            ("Linux/*/Mesa*//", "six are globs"),
            (r"//Mesa\/X.org//", "%2F"),
            ("//a)(b//", "no regular expression"),
        ] {
            assert!(
                text.parse::<Matcher>()
                    .unwrap_err()
                    .to_string()
                    .contains(says),
                "{text}"
            );
        }
    }
}
