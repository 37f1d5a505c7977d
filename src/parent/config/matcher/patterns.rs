//! LibreOffice's present matcher: `OS/OS VERSION/VENDOR/DEVICE/DRIVER VERSION`.
//!
//! Each field is a regular expression for the whole text, and an empty one fits all.

use super::BadMatcher;
use crate::common::model::DeviceFacts;
use crate::common::sys::System;
use crate::parent::config::id_pattern::compile;
use percent_encoding::percent_decode_str;
use regex::Regex;

#[derive(Clone, Debug)]
pub struct Patterns {
    /// The matcher as it was written.
    pub text: String,
    /// In the order in which they are written.
    fields: Vec<Option<Regex>>,
}

impl Patterns {
    /// Whether `text` has five fields. This form writes a `/` within a field as `%2F`.
    pub fn is_form_of(text: &str) -> bool {
        text.split('/').count() == 5
    }

    pub fn parse(text: &str) -> Result<Self, BadMatcher> {
        let fields = text.split('/').map(parse_field).collect::<Result<_, _>>()?;
        let text = text.into();
        Ok(Patterns { text, fields })
    }

    pub fn matches(&self, system: &System, facts: &DeviceFacts) -> bool {
        let fits = |place: usize, text: &str| {
            let field = self.fields[place].as_ref();
            field.is_none_or(|field| field.is_match(text))
        };
        // LibreOffice knows macOS by its former name.
        (fits(0, &system.name) || (system.name == "macOS" && fits(0, "OS X")))
            && fits(1, &system.version)
            && fits(2, &facts.vendor)
            && fits(3, &facts.name)
            && fits(4, &facts.driver_version)
    }
}

fn parse_field(field: &str) -> Result<Option<Regex>, BadMatcher> {
    if field.is_empty() {
        return Ok(None);
    }
    let pattern = percent_decode_str(field).decode_utf8_lossy();
    // Alone, it cannot close the group that is put around it.
    let whole = compile(&pattern).and_then(|_| compile(&format!("^(?:{pattern})$")));
    Ok(Some(whole?))
}
