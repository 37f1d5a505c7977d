//! Lists of skips and flakes, in deqp-runner's format: one regular expression a line.
//!
//! Each entry keeps its place, so that a result can say which line decided it.

use crate::common::sys::files;
use crate::parent::config::IdPattern;
use crate::parent::error::{Error, LineMistake};
use std::path::PathBuf;

/// One line of a list.
#[derive(Debug)]
pub struct ListEntry {
    pub pattern: IdPattern,
    /// `FILE:LINE`.
    pub place: String,
}

/// The lines that are neither blank nor comments, trimmed, each with its number.
pub(super) fn entries(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let lines = text.lines().map(str::trim).zip(1..);
    lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
}

/// The entries of all the lists at `paths`.
pub fn read_patterns(paths: &[PathBuf]) -> Result<Vec<ListEntry>, Error> {
    let mut listed = Vec::new();
    for path in paths {
        let list = files::read_text(path).map_err(|error| Error::cannot("read", path, error))?;
        for (text, line) in entries(&list) {
            let mistake = |message| Error::in_file(path, LineMistake { line, message });
            listed.push(ListEntry {
                pattern: text.parse().map_err(mistake)?,
                place: format!("{}:{line}", path.display()),
            });
        }
    }
    Ok(listed)
}
