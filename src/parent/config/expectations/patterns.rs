//! Lists of skips and flakes: one regular expression a line.

use crate::common::sys::files;
use crate::parent::config::Pattern;
use crate::parent::error::{Error, LineMistake};
use regex::Regex;
use std::path::PathBuf;

#[derive(Debug)]
pub struct Listed {
    pub pattern: Regex,
    /// `FILE:LINE`.
    pub place: String,
}

/// The lines that are neither blank nor comments, trimmed, each with its number.
pub(super) fn entries(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
}

pub fn read_patterns(paths: &[PathBuf]) -> Result<Vec<Listed>, Error> {
    let mut listed = Vec::new();
    for path in paths {
        for (text, line) in
            entries(&files::read_text(path).map_err(|error| Error::cannot("read", path, error))?)
        {
            let Pattern(pattern) = text
                .parse()
                .map_err(|message| Error::in_file(path, LineMistake { line, message }))?;
            listed.push(Listed {
                pattern,
                place: format!("{}:{line}", path.display()),
            });
        }
    }
    Ok(listed)
}
