//! What came of a suite's mutants, and the reports made from that.

mod html;
mod json;
mod summary;

pub use html::render as render_html;
pub use json::{JSON_OPENING, render as render_json};
pub use summary::summary;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

/// All that `kernlit mutate` has found out.
#[derive(Default)]
pub struct MutationReport {
    /// By their names, as ids would give them.
    pub files: BTreeMap<String, MutatedFile>,
    /// The tests whose programs have no mutants, since they could not be read.
    pub unread: Vec<UnreadProgram>,
    /// What else keeps the score from telling the whole truth.
    pub caveats: Vec<String>,
}

pub struct MutatedFile {
    /// With `\n` at the ends of its lines.
    pub text: String,
    /// In the order of the text.
    pub mutants: Vec<MutantResult>,
}

pub struct UnreadProgram {
    pub test: String,
    pub reason: String,
}

impl fmt::Display for UnreadProgram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} has no mutants: {}", self.test, self.reason)
    }
}

#[derive(Clone)]
pub struct MutantResult {
    /// What it replaces of its file's text.
    pub bytes: Range<usize>,
    pub replacement: String,
    /// What sort of slip it is, in one word.
    pub kind: &'static str,
    pub function: String,
    pub fate: Fate,
}

/// What became of one mutant.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Caught(Catch),
    /// Its loops used up their budget, or it ran out of time. That counts as caught.
    RanAway(Catch),
    /// Cases ran it, and all of them passed. It comes with the reason, where that is plain.
    Survived(Option<String>),
    /// No case runs its code.
    NotReached,
    /// It could not be run safely, for this reason. That counts as not caught.
    NotTried(String),
    /// It counts for nothing.
    DoesNotBuild(String),
    /// The user has left it out.
    Ignored,
}

/// The first failure that a mutant caused.
#[derive(Clone, Debug, PartialEq)]
pub struct Catch {
    /// The test's file.
    pub file: String,
    pub id: String,
    pub message: String,
}

impl Fate {
    pub fn is_caught(&self) -> bool {
        matches!(self, Fate::Caught(_) | Fate::RanAway(_))
    }

    fn counts(&self) -> bool {
        !matches!(self, Fate::DoesNotBuild(_) | Fate::Ignored)
    }
}

/// How many mutants were caught, of those that count.
#[derive(Clone, Copy)]
pub struct Score {
    pub caught: usize,
    pub total: usize,
}

impl Score {
    pub fn of<'a>(mutants: impl IntoIterator<Item = &'a MutantResult>) -> Self {
        let counted = mutants.into_iter().filter(|mutant| mutant.fate.counts());
        let caught = Vec::from_iter(counted.map(|mutant| mutant.fate.is_caught()));
        Score {
            total: caught.len(),
            caught: caught.iter().filter(|is_caught| **is_caught).count(),
        }
    }

    fn is_whole(self) -> bool {
        self.caught == self.total
    }

    pub fn is_below(self, percent: f64) -> bool {
        (self.caught as f64) * 100.0 < percent * self.total as f64
    }
}

/// Prints as `9 of 12 mutants caught (75.0%)`. It is rounded down, so that 100% means all.
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(tenths) = (self.caught * 1000).checked_div(self.total) else {
            return f.write_str("no mutants");
        };
        let mutants = crate::text::counted(self.total, "mutant");
        let (caught, whole, tenth) = (self.caught, tenths / 10, tenths % 10);
        write!(f, "{caught} of {mutants} caught ({whole}.{tenth}%)")
    }
}

impl MutationReport {
    fn warnings(&self) -> impl Iterator<Item = String> {
        let unread = self.unread.iter().map(UnreadProgram::to_string);
        unread.chain(self.caveats.iter().cloned())
    }

    pub fn mutants(&self) -> impl Iterator<Item = &MutantResult> {
        self.files.values().flat_map(|file| &file.mutants)
    }

    pub fn score(&self) -> Score {
        Score::of(self.mutants())
    }
}

/// Tells the lines of places in a text.
pub struct LineIndex<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub fn of(text: &'a str) -> Self {
        let later = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = [0].into_iter().chain(later).collect();
        LineIndex { text, starts }
    }

    /// The number of the line that holds this byte, from 1.
    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    /// The bytes of a line without its end, if the text has that line.
    pub fn bytes_of(&self, line: usize) -> Option<Range<usize>> {
        let end = self
            .starts
            .get(line)
            .map_or(self.text.len(), |next| next - 1);
        Some(*self.starts.get(line.checked_sub(1)?)?..end)
    }

    /// The whole lines that hold `bytes`.
    fn around(&self, bytes: &Range<usize>) -> Range<usize> {
        let line = |offset| self.bytes_of(self.line_at(offset)).unwrap_or_default();
        line(bytes.start).start..line(bytes.end).end
    }

    /// The lines that `mutant` changes, as they are and as it has them.
    fn before_and_after(&self, mutant: &MutantResult) -> [String; 2] {
        let (lines, own) = (self.around(&mutant.bytes), &mutant.bytes);
        let (head, tail) = (
            &self.text[lines.start..own.start],
            &self.text[own.end..lines.end],
        );
        let after = format!("{head}{}{tail}", mutant.replacement);
        [self.text[lines].into(), after]
    }
}
