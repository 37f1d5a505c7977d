//! Which mutants a run takes: those of its shard and its diff, less those that the user leaves out.

use super::diff::ChangedLines;
use super::roll::Whereabouts;
use crate::common::model::ProgramFile;
use crate::common::sys::files;
use crate::parent::config::ShardChoice;
use globset::{GlobBuilder, GlobMatcher};
use itertools::{Itertools, MinMaxResult};
use kernlit_mutator::Mutant;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub struct Scope {
    pub ignored: Vec<Ignored>,
    pub changed: Option<ChangedLines>,
    pub shard: Option<ShardChoice>,
}

/// A mutant, with all that decides whether it is taken.
pub struct Candidate<'a> {
    pub whereabouts: Whereabouts,
    /// That of its file, with no link in it.
    pub path: &'a Path,
    pub lines: RangeInclusive<usize>,
    pub mutant: &'a Mutant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Taken,
    /// It is reported, and not run.
    Ignored,
}

impl Scope {
    /// Notes that some program has the file at `path`.
    pub(super) fn note_file(&self, path: &Path, file: &ProgramFile) {
        self.changed
            .iter()
            .for_each(|diff| diff.note_file(path, file));
    }

    /// For each file, the changed lines that no test builds and that are not ignored, from the first
    /// to the last, as `--ignore` would name them.
    pub fn untested_changes(&self, root: &Path) -> Vec<String> {
        let mut places = Vec::new();
        for (path, mut lines) in self.changed.iter().flat_map(ChangedLines::untested) {
            let name = files::name_from(root, path);
            lines.retain(|&line| {
                !self
                    .ignored
                    .iter()
                    .any(|own| own.covers_line(&name, path, line))
            });
            places.extend(match lines.into_iter().minmax() {
                MinMaxResult::NoElements => None,
                MinMaxResult::OneElement(line) => Some(format!("{name}:{line}")),
                MinMaxResult::MinMax(first, last) => Some(format!("{name}:{first}-{last}")),
            });
        }
        places
    }

    /// It is `None` for a mutant that belongs to another shard, or that lies outside the diff.
    pub(super) fn standing_of(&self, candidate: &Candidate) -> Option<Standing> {
        let covering = self.ignored.iter().filter(|own| own.covers(candidate));
        let is_ignored = covering.count() > 0 || candidate.mutant.is_unwanted;
        let Whereabouts {
            file,
            bytes,
            replacement,
        } = &candidate.whereabouts;
        let name = format!("{file}:{bytes:?}:{replacement}");
        let is_changed = |diff: &ChangedLines| diff.touches(candidate.path, &candidate.lines);
        let is_taken = self.shard.is_none_or(|shard| shard.holds(&name))
            && self.changed.as_ref().is_none_or(is_changed);
        is_taken.then_some(match is_ignored {
            true => Standing::Ignored,
            false => Standing::Taken,
        })
    }
}

/// A function, a file or a folder, or some lines of a file, that is to have no mutants.
#[derive(Clone, Debug)]
pub struct Ignored {
    pub text: String,
    pattern: GlobMatcher,
    /// What it names if it is taken as a path from the working directory.
    path: PathBuf,
    lines: Option<RangeInclusive<usize>>,
    has_covered: Arc<AtomicBool>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadIgnored {
    #[error(transparent)]
    Pattern(#[from] globset::Error),
    #[error("name a function, a file or a folder")]
    Empty,
    #[error("lines count from 1, and the first comes before the last, as in FILE:10-20")]
    Lines,
}

impl FromStr for Ignored {
    type Err = BadIgnored;

    fn from_str(text: &str) -> Result<Self, BadIgnored> {
        let with_lines = text.rsplit_once(':').and_then(|(name, lines)| {
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            Some((name, first.parse().ok()?..=last.parse().ok()?))
        });
        let (name, lines) = match with_lines {
            Some((_, lines)) if lines.is_empty() || *lines.start() == 0 => Err(BadIgnored::Lines)?,
            Some((name, lines)) => (name, Some(lines)),
            None => (text, None),
        };
        if name.is_empty() {
            return Err(BadIgnored::Empty);
        }
        let pattern = files::with_slashes(name);
        Ok(Ignored {
            text: text.into(),
            pattern: GlobBuilder::new(&pattern).build()?.compile_matcher(),
            path: files::resolved(Path::new(name)),
            lines,
            has_covered: Arc::default(),
        })
    }
}

impl Ignored {
    /// Whether it has met any mutant. One that has not is likely to be misspelt.
    pub fn has_covered_any(&self) -> bool {
        self.has_covered.load(Ordering::Relaxed)
    }

    fn covers(&self, candidate: &Candidate) -> bool {
        let mut functions = candidate.mutant.functions.iter();
        let names_function =
            self.lines.is_none() && functions.all(|own| self.pattern.is_match(own));
        self.has_covered.fetch_or(names_function, Ordering::Relaxed);
        let name = &candidate.whereabouts.file;
        names_function || self.covers_line(name, candidate.path, *candidate.lines.start())
    }

    fn covers_line(&self, name: &str, path: &Path, line: usize) -> bool {
        let last_part = Path::new(name).file_name();
        let names_file = path.starts_with(&self.path)
            || self.pattern.is_match(name)
            || last_part.is_some_and(|own| self.pattern.is_match(own));
        let covers = names_file && self.lines.as_ref().is_none_or(|own| own.contains(&line));
        self.has_covered.fetch_or(covers, Ordering::Relaxed);
        covers
    }
}
