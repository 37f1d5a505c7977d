//! The build options of a whole run: its flags, and the `[build]` table of `kernlit.toml`.
//!
//! They go before each test's own, so that where both define a macro the test has the last word.

use super::bad_value::BadValue;
use clc::options::Options;
use regex::Regex;
use serde::{Deserialize, Deserializer, de};
use std::path::Path;
use std::str::FromStr;

/// The `[build]` table.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct BuildTable {
    #[serde(deserialize_with = "whole_options")]
    pub options: String,
}

fn whole_options<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let options: GivenOptions = (String::deserialize(input)?.parse()).map_err(de::Error::custom)?;
    Ok(options.0)
}

/// The value of one `--build-options`, on one line.
#[derive(Clone, Debug)]
pub struct GivenOptions(pub String);

impl GivenOptions {
    /// As one word of a command line.
    pub fn flag(&self) -> String {
        format!("--build-options={}", self.0)
    }
}

impl FromStr for GivenOptions {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // An option that lacks its value would take the first of the test's own for that.
        match Options::new(text).unfinished() {
            Some(last) => Err(BadValue::UnfinishedOption(last.to_string())),
            None => Ok(GivenOptions(
                text.replace(['\r', '\n', '\t'], " ").trim().into(),
            )),
        }
    }
}

impl BuildTable {
    /// Makes each `-I` count from `folder`, as the other paths in the file do.
    pub fn anchor(&mut self, folder: &Path) {
        let anchored = Options::new(&self.options).with_folders_replaced(|named| {
            IncludeFolder(folder.join(named).to_string_lossy().into()).option()
        });
        self.options = anchored.trim().into();
    }
}

/// The value of one `-D`: `NAME` or `NAME=VALUE`.
#[derive(Clone, Debug)]
pub struct Definition(String);

impl Definition {
    pub fn option(&self) -> String {
        format!("-D{}", self.0)
    }
}

impl FromStr for Definition {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains(char::is_whitespace) {
            return Err(BadValue::SpaceInMacro);
        }
        let form = Regex::new(r"^[A-Za-z_][A-Za-z0-9_]*(\([^()]*\))?(=|$)").unwrap();
        match form.is_match(text) {
            true => Ok(Definition(text.into())),
            false => Err(BadValue::Macro),
        }
    }
}

/// The value of one `-I`. It counts from the working directory.
#[derive(Clone, Debug)]
pub struct IncludeFolder(pub String);

impl IncludeFolder {
    /// The worker reads the quotes, and no driver sees them.
    pub fn option(&self) -> String {
        match &self.0 {
            folder if folder.contains('"') => format!("-I'{folder}'"),
            folder if folder.contains(|c: char| c == '\'' || c.is_whitespace()) => {
                format!("-I\"{folder}\"")
            }
            folder => format!("-I{folder}"),
        }
    }
}

impl FromStr for IncludeFolder {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.is_empty() {
            return Err(BadValue::NoFolder);
        }
        if text.contains('"') && text.contains('\'') {
            return Err(BadValue::QuotesInFolder);
        }
        Ok(IncludeFolder(text.into()))
    }
}
