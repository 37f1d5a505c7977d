//! Compiles the regular expressions of one file.
//!
//! Compiling is slow and a matrix repeats its keys for every variant, so each pattern is compiled
//! once, and their number and size are limited.

use super::cursor::{Cursor, Parsed, QUOTES};
use crate::diagnostics::{Diagnostic, Span, Spanned};
use regex::{Regex, RegexBuilder};
use std::collections::HashMap;

const MAX_PATTERNS: usize = 1000;
const MAX_PATTERN_BYTES: usize = 64 << 10;
const MAX_COMPILED_BYTES: usize = 2 << 20;

/// What a pattern is searched for in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Haystack {
    /// A build log, in which quotes and letter case matter.
    Log,
    /// The name of a device or a platform. A miss only skips the test, so quotes around the
    /// pattern and letter case must not cause one.
    Name,
}

/// The patterns that a file has used so far, by their text.
#[derive(Default)]
pub(crate) struct Patterns(HashMap<(String, Haystack), Regex>);

impl Patterns {
    /// Reads the rest of the value as a regular expression.
    pub fn read(&mut self, cursor: &mut Cursor, subject: Haystack) -> Parsed<Spanned<Regex>> {
        if cursor.is_done() {
            return Err(cursor.expected("a regular expression"));
        }
        let Spanned { value, span } = cursor.text();
        let unquoted = value
            .strip_prefix(QUOTES)
            .and_then(|inside| inside.strip_suffix(QUOTES));
        let text = match unquoted {
            Some(inside) if subject == Haystack::Name => inside,
            _ => &value,
        };
        let key = (text.to_owned(), subject);
        if !self.0.contains_key(&key) {
            if self.0.len() == MAX_PATTERNS || text.len() > MAX_PATTERN_BYTES {
                let message = "a file may have 1000 regular expressions of up to 64 KiB";
                return Err(Diagnostic::new(span, message));
            }
            self.0.insert(key.clone(), compile(text, subject, span)?);
        }
        let value = self.0[&key].clone();
        Ok(Spanned { value, span })
    }
}

fn compile(pattern: &str, subject: Haystack, span: Span) -> Parsed<Regex> {
    // Ignoring case would make a class such as `[^A-Z]` match less.
    let has_negation = ["[^", "[:^", r"\P"].iter().any(|it| pattern.contains(it));
    let compiled = RegexBuilder::new(pattern)
        .multi_line(true)
        .case_insensitive(subject == Haystack::Name && !has_negation)
        .size_limit(MAX_COMPILED_BYTES)
        .build();
    compiled.map_err(|error| {
        let message = format!("this is no regular expression: {}", regex_mistake(&error));
        Diagnostic::new(span, message)
    })
}

/// Says in one line why a pattern does not compile.
pub fn regex_mistake(error: &regex::Error) -> String {
    // The error draws the pattern over several lines, and only the last gives the reason.
    let error = error.to_string();
    let last_line = error.lines().last().unwrap_or_default();
    last_line.trim_start_matches("error: ").into()
}
