//! Compiles the regular expressions of one file.
//!
//! Compiling is slow and a matrix repeats its keys for every variant, so each pattern is compiled
//! once, and their number and size are limited.

use super::cursor::{Cursor, Parsed};
use crate::diagnostics::{Diagnostic, Span, Spanned};
use regex::{Regex, RegexBuilder};
use std::collections::HashMap;

const MAX_PATTERNS: usize = 1000;
const MAX_PATTERN_BYTES: usize = 64 << 10;
const MAX_COMPILED_BYTES: usize = 2 << 20;

/// The patterns that a file has used so far, by their text.
#[derive(Default)]
pub(crate) struct Patterns(HashMap<String, Regex>);

impl Patterns {
    /// Reads the rest of the value as a regular expression.
    pub fn read(&mut self, cursor: &mut Cursor) -> Parsed<Spanned<Regex>> {
        if cursor.is_done() {
            return Err(cursor.expected("a regular expression"));
        }
        let Spanned { value: text, span } = cursor.text();
        if !self.0.contains_key(&text) {
            if self.0.len() == MAX_PATTERNS || text.len() > MAX_PATTERN_BYTES {
                let message = "a file may have 1000 regular expressions of up to 64 KiB";
                return Err(Diagnostic::new(span, message));
            }
            self.0.insert(text.clone(), compile(&text, span)?);
        }
        let value = self.0[&text].clone();
        Ok(Spanned { value, span })
    }
}

fn compile(pattern: &str, span: Span) -> Parsed<Regex> {
    let compiled = RegexBuilder::new(pattern)
        .multi_line(true)
        .size_limit(MAX_COMPILED_BYTES)
        .build();
    compiled.map_err(|error| {
        // The error draws the pattern over several lines, and only the last gives the reason.
        let error = error.to_string();
        let last_line = error.lines().last().unwrap_or_default();
        let reason = last_line.trim_start_matches("error: ");
        Diagnostic::new(span, format!("this is no regular expression: {reason}"))
    })
}
