//! Collects the mistakes and warnings of one file.
//!
//! A mistake makes a file invalid, and a warning does not. The parser goes on after a mistake, so
//! that a user sees all of them at once, but it keeps only a limited number.

use super::{Diagnostic, Source, Span, WarningKind};
use itertools::Itertools;
use std::collections::HashSet;

/// Past this many, mistakes are counted but not kept.
pub(crate) const MAX_KEPT: usize = 1000;

/// Everything that is wrong with a file, in the file's order.
#[derive(Clone, Debug, Default, thiserror::Error)]
#[error("{} mistakes", self.count())]
pub struct Mistakes {
    /// The mistakes that were kept, which are at most 1,000.
    pub listed: Vec<Diagnostic>,
    /// How many more there are than `listed` holds.
    pub unlisted: usize,
}

impl Mistakes {
    /// The number of mistakes, whether they are listed or not.
    pub fn count(&self) -> usize {
        self.listed.len() + self.unlisted
    }

    /// Draws each listed mistake above its source line, and ends with the number of the others.
    pub fn render(&self, file: &str, source: &Source) -> String {
        let listed = self
            .listed
            .iter()
            .map(|mistake| mistake.render(file, source));
        let others = (self.unlisted > 0).then(|| format!("and {} more mistakes", self.unlisted));
        listed.chain(others).join("\n\n")
    }
}

/// Collects what the parser finds, so that it can go on after a mistake.
#[derive(Default)]
pub(crate) struct Collector {
    /// This is a set, because each variant of a matrix meets the same mistakes again.
    errors: HashSet<Diagnostic>,
    unlisted: usize,
    /// The warnings that have not yet been moved to a case or a variant.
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

    /// Records a mistake that has no help.
    pub fn refuse(&mut self, span: Span, message: impl Into<String>) {
        self.error(Diagnostic::new(span, message));
    }

    /// Records a warning that has no help.
    pub fn warn(&mut self, kind: WarningKind, span: Span, message: impl Into<String>) {
        self.warn_of(kind, Diagnostic::new(span, message));
    }

    pub fn warn_of(&mut self, kind: WarningKind, mut warning: Diagnostic) {
        warning.kind = Some(kind);
        self.warnings.push(warning);
    }

    /// Returns the value of `result`, or records its mistake and returns `None`.
    pub fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|mistake| self.error(mistake)).ok()
    }

    /// Whether there has been no mistake so far. Warnings do not count.
    pub fn is_clean(&self) -> bool {
        self.errors.is_empty()
    }

    /// Whether further mistakes would only be counted, so that the parser may as well stop.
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
