//! Lists of skips and flakes, in deqp-runner's format: one regular expression a line.
//!
//! A line that is an id means what that id means on the command line. Each entry keeps its place, so
//! that a result can say which line decided it.

use super::names::Names;
use super::pasted::PastedIds;
use super::pattern_index::PatternIndex;
use super::rows::{self, ListLine};
use crate::common::digest::Digest;
use crate::common::sys::files;
use crate::parent::config::{BadRegex, IdPattern};
use crate::parent::error::{Error, LineMistake};
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

/// One line of a list.
#[derive(Debug)]
pub(super) struct ListEntry {
    pub text: String,
    /// `FILE:LINE`.
    pub place: String,
    /// A line that is an id has none.
    pattern: Option<IdPattern>,
}

/// The lines of all files that one option names.
#[derive(Debug, Default)]
pub(super) struct List {
    pub entries: Vec<ListEntry>,
    /// For each id, the entries that are that id.
    by_id: HashMap<String, Vec<usize>>,
    /// For each pattern of `index`, its entry.
    with_pattern: Vec<usize>,
    index: PatternIndex,
}

impl List {
    pub fn read(paths: &[PathBuf], ids: &mut PastedIds) -> Result<Self, Error> {
        let mut list = List::default();
        for path in paths {
            let all = files::read_text(path).map_err(|error| Error::cannot("read", path, error))?;
            for ListLine { text, number: line } in rows::list_lines(&all) {
                let mistake = |cause| Error::in_file(path, LineMistake { line, cause });
                let entry = list.entries.len();
                let pattern = if ids.is_id(&text) {
                    list.by_id.entry(text.clone()).or_default().push(entry);
                    None
                } else {
                    list.with_pattern.push(entry);
                    Some(pattern_of(&text).map_err(|error| mistake(error.to_string()))?)
                };
                list.entries.push(ListEntry {
                    text,
                    place: format!("{}:{line}", path.display()),
                    pattern,
                });
            }
        }
        let patterns = list.entries.iter().filter_map(|it| it.pattern.as_ref());
        list.index = PatternIndex::new(patterns.map(Some));
        Ok(list)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The entries that name the test itself, by their places in `entries`.
    pub fn naming_test(&self, names: &Names) -> Vec<usize> {
        let mut found = Vec::new();
        for id in names.ids().chain(&names.shorter_ids) {
            found.extend(self.by_id.get(id).into_iter().flatten());
        }
        for name in [&names.id].into_iter().chain(&names.in_piglit) {
            found.extend(self.matching(name));
        }
        found
    }

    /// The entries that match piglit's name for the test's whole file.
    pub fn naming_file(&self, names: &Names) -> Vec<usize> {
        let file = names.piglit_file.as_ref();
        file.map(|file| self.matching(file)).unwrap_or_default()
    }

    /// The place of the first line that names the test, or that names its file if `or_file`.
    pub fn place_of(&self, names: &Names, or_file: bool) -> Option<&str> {
        let mut found = self.naming_test(names);
        if or_file {
            found.extend(self.naming_file(names));
        }
        Some(&self.entries[found.into_iter().min()?].place)
    }

    fn matching(&self, name: &str) -> Vec<usize> {
        let matches = |entry: &usize| {
            let pattern = self.entries[*entry].pattern.as_ref();
            pattern.is_some_and(|pattern| pattern.is_in(name))
        };
        let candidates = self.index.candidates(name).into_iter();
        candidates
            .map(|candidate| self.with_pattern[candidate])
            .filter(matches)
            .collect()
    }

    /// The order of the lines decides no verdict, so it does not count.
    pub fn digest(&self) -> Digest {
        let meaning = |entry: &ListEntry| match entry.pattern {
            Some(_) => format!("pattern {}", entry.text),
            None => format!("id {}", entry.text),
        };
        let sorted: BTreeSet<String> = self.entries.iter().map(meaning).collect();
        sorted.iter().fold(Digest::default(), Digest::with)
    }
}

fn pattern_of(line: &str) -> Result<IdPattern, BadRegex> {
    // For deqp-runner, the dots of a piglit name are plain dots unless it has other such signs.
    if line.contains('@') && !line.contains(|c| r"*+?()[]{}|^$\".contains(c)) {
        return line.replace('.', r"\.").parse();
    }
    line.parse()
}
