//! Reads which lines a unified diff has changed.

use crate::common::model::ProgramFile;
use crate::common::sys::files;
use crate::parent::error::Error;
use crate::parent::suite::discover;
use diffy::Line;
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

const NO_CHANGE: &str = "it adds and removes no line; make it without --word-diff";
const LONG_HUNK: &str = "a hunk has more lines than it says; is there a stray carriage return?";
const COLOURED: &str = "it has the codes of colours; make it with --no-color";

/// The lines of each file as it is now, by its path with no link in it.
pub struct ChangedLines(BTreeMap<PathBuf, ChangedFile>);

#[derive(Default)]
struct ChangedFile {
    lines: BTreeSet<usize>,
    /// It is `None` while no program has the file.
    in_programs: RefCell<Option<LinesInPrograms>>,
}

/// Those of a file's changed lines that any program builds, and those that any leaves out.
#[derive(Default)]
struct LinesInPrograms {
    built: BTreeSet<usize>,
    left_out: BTreeSet<usize>,
}

impl ChangedLines {
    /// The paths in the diff count from `folder`, or from one above it, such as a repository's top.
    pub fn read(diff: &Path, folder: &Path) -> Result<Self, Error> {
        let text = files::read_text(diff).map_err(|error| Error::cannot("read", diff, error))?;
        let mut all: BTreeMap<PathBuf, ChangedFile> = BTreeMap::new();
        // A change that touches nothing has an empty diff.
        if text.trim().is_empty() {
            return Ok(ChangedLines(all));
        }
        if text.starts_with('\x1b') {
            return Err(Error::cannot("use the diff", diff, COLOURED));
        }
        let options = match text.lines().any(|line| line.starts_with("diff --git ")) {
            true => ParseOptions::gitdiff(),
            false => ParseOptions::unidiff(),
        };
        let parts: Result<Vec<_>, _> = PatchSet::parse(&text, options).collect();
        let parts = parts.map_err(|error| Error::cannot("read the diff", diff, error))?;
        // The parser takes all that follows a hunk with too many lines for a remark.
        let patches = parts.iter().filter_map(|part| part.patch().as_text());
        let hunks: usize = patches.map(|patch| patch.hunks().len()).sum();
        if hunks < text.lines().filter(|line| line.starts_with("@@ -")).count() {
            return Err(Error::cannot("read the diff", diff, LONG_HUNK));
        }
        for part in parts {
            let (name, patch) = match (part.operation(), part.patch().as_text()) {
                (FileOperation::Delete(_), _) | (_, None) => continue,
                (_, Some(patch)) if patch.hunks().is_empty() => continue,
                (_, Some(patch)) => (patch.modified().unwrap_or_default(), patch),
            };
            let misfit = |problem: String| {
                let problem =
                    format!("{name}{problem}; is the diff of other files, or an old one?");
                Error::cannot("use the diff", diff, problem)
            };
            let path = find(name, folder).ok_or_else(|| misfit(" is not found".into()))?;
            let now = files::read_text(&path).unwrap_or_default();
            let now = Vec::from_iter(now.lines());
            let changed = &mut all.entry(path).or_default().lines;
            for hunk in patch.hunks() {
                if hunk
                    .lines()
                    .iter()
                    .all(|line| matches!(line, Line::Context(_)))
                {
                    return Err(Error::cannot("use the diff", diff, NO_CHANGE));
                }
                // A hunk that leaves no line names the one before it.
                let mut number =
                    hunk.new_range().start() + usize::from(hunk.new_range().is_empty());
                for (at, line) in hunk.lines().iter().enumerate() {
                    let is_replaced =
                        || matches!(next_kept(&hunk.lines()[at..]), Some(Line::Insert(_)));
                    match line {
                        Line::Delete(_) if is_replaced() => {}
                        Line::Delete(_) => {
                            changed.extend([number.saturating_sub(1).max(1), number])
                        }
                        Line::Context(_) => number += 1,
                        Line::Insert(new) if !has_line(&now, number, new) => {
                            return Err(misfit(format!(" has another line {number}")));
                        }
                        Line::Insert(_) => {
                            changed.insert(number);
                            number += 1;
                        }
                    }
                }
            }
        }
        Ok(ChangedLines(all))
    }

    pub(super) fn note_file(&self, path: &Path, file: &ProgramFile) {
        if let Some(changed) = self.0.get(path) {
            let mut known = changed.in_programs.borrow_mut();
            let known = known.get_or_insert_default();
            known.built.extend(&changed.lines & &file.built_lines);
            known.left_out.extend(&changed.lines & &file.left_out_lines);
        }
    }

    /// The changed lines of code that no test builds, and that so have no mutants. Of the files that
    /// no program has, only their names can show that they hold kernels.
    pub(super) fn untested(&self) -> impl Iterator<Item = (&Path, BTreeSet<usize>)> {
        self.0.iter().filter_map(|(path, file)| {
            let lines = match &*file.in_programs.borrow() {
                Some(known) => &known.left_out - &known.built,
                None if discover::is_named_as_source(path) => file.lines.clone(),
                None => return None,
            };
            Some((path.as_path(), lines))
        })
    }

    pub(super) fn touches(&self, path: &Path, lines: &RangeInclusive<usize>) -> bool {
        let changed = self.0.get(path);
        changed.is_some_and(|changed| changed.lines.range(lines.clone()).next().is_some())
    }
}

fn next_kept<'a, 'b>(lines: &'a [Line<'b, str>]) -> Option<&'a Line<'b, str>> {
    lines.iter().find(|line| !matches!(line, Line::Delete(_)))
}

/// A diff has the byte order mark and the line ends of its file.
fn has_line(lines: &[&str], number: usize, text: &str) -> bool {
    let found = number.checked_sub(1).and_then(|index| lines.get(index));
    found.is_some_and(|line| line.trim_end() == text.trim_start_matches('\u{feff}').trim_end())
}

/// git puts `b/` before each path, unless it is told not to.
fn find(name: &str, folder: &Path) -> Option<PathBuf> {
    let without_prefix = name.split_once('/').map(|(_, rest)| rest);
    let names = [Some(name), without_prefix].into_iter().flatten();
    let mut paths = names.flat_map(|name| folder.ancestors().map(move |base| base.join(name)));
    paths
        .find(|path| path.is_file())
        .map(|path| files::resolved(&path))
}
