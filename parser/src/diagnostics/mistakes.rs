//! All the mistakes of one file.

use super::{Diagnostic, Source};
use std::collections::HashSet;

/// Past this many, mistakes are counted but not kept.
pub(crate) const MAX_KEPT: usize = 1000;

/// Everything that is wrong with a file, in the file's order.
#[derive(Clone, Debug, Default, thiserror::Error)]
#[error("{} mistakes", self.count())]
pub struct Mistakes {
    pub listed: Vec<Diagnostic>,
    /// How many more there are than `listed` holds.
    pub unlisted: usize,
}

impl Mistakes {
    pub fn count(&self) -> usize {
        self.listed.len() + self.unlisted
    }

    pub fn render(&self, file: &str, source: &Source) -> String {
        let rest = (self.unlisted > 0).then(|| format!("and {} more mistakes", self.unlisted));
        self.listed
            .iter()
            .map(|mistake| mistake.render(file, source))
            .chain(rest)
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

/// Collects what the parser finds, so that it can go on after a mistake.
#[derive(Default)]
pub(crate) struct Collector {
    // A set, because each variant of a matrix meets the same mistakes again.
    errors: HashSet<Diagnostic>,
    unlisted: usize,
    pub warnings: Vec<Diagnostic>,
}

impl Collector {
    pub fn error(&mut self, mistake: Diagnostic) {
        if self.errors.len() < MAX_KEPT {
            self.errors.insert(mistake);
        } else if !self.errors.contains(&mistake) {
            self.unlisted += 1;
        }
    }

    pub fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// The value, or else `None` with the mistake noted.
    pub fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|mistake| self.error(mistake)).ok()
    }

    pub fn is_clean(&self) -> bool {
        self.errors.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() >= MAX_KEPT
    }

    pub fn into_mistakes(self) -> Mistakes {
        let mut listed: Vec<_> = self.errors.into_iter().collect();
        listed.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
        Mistakes {
            listed,
            unlisted: self.unlisted,
        }
    }
}
