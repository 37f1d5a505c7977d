//! Which mutants a run takes: those of its shard and its diff, less those that the user leaves out.

use super::diff::ChangedLines;
use super::roll::Whereabouts;
use crate::common::sys::files;
use crate::parent::config::ShardChoice;
use globset::{GlobBuilder, GlobMatcher};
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
    pub(super) fn note_file(&self, path: &Path) {
        self.changed.iter().for_each(|diff| diff.note_file(path));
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
        let name = Path::new(&candidate.whereabouts.file);
        let names_file = candidate.path.starts_with(&self.path)
            || self.pattern.is_match(name)
            || name
                .file_name()
                .is_some_and(|own| self.pattern.is_match(own));
        let mut functions = candidate.mutant.functions.iter();
        let covers = match &self.lines {
            Some(lines) => names_file && lines.contains(candidate.lines.start()),
            None => names_file || functions.all(|own| self.pattern.is_match(own)),
        };
        self.has_covered.fetch_or(covers, Ordering::Relaxed);
        covers
    }
}
