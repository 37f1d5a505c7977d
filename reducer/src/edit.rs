//! One change to a program, as cuts in its words.

use crate::code::{Word, WordId, words_of};
use clc::tree::Tokens;
use rustc_hash::{FxHashSet, FxHasher};
use std::cmp::Reverse;
use std::hash::{Hash, Hasher};

/// Copies may hold copies, so what takes more runs than this for each cut is given up.
const MAX_RUNS_FOR_CUT: usize = 64;

/// How likely an edit is to keep a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// It is meant to keep what the program computes. Many of these are tried at once.
    Harmless,
    /// It changes that.
    Risky,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub nature: Nature,
    pub cuts: Vec<Cut>,
}

/// Puts `parts` in place of some words.
#[derive(Clone, Debug)]
pub struct Cut {
    pub range: Tokens,
    pub parts: Vec<Filling>,
}

#[derive(Clone, Debug)]
pub enum Filling {
    /// Words of the program, with the cuts that lie within them.
    Copy(Tokens),
    New(Vec<Word>),
}

/// A stretch of an edited program.
pub enum Run<'a> {
    Old(Tokens),
    New(&'a [Word]),
}

/// Names an edit, also in another version of the program.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EditKey(u64);

impl Filling {
    pub fn text(text: &str) -> Self {
        Filling::New(words_of(text))
    }
}

impl Cut {
    pub fn away(range: Tokens) -> Self {
        let parts = Vec::new();
        Cut { range, parts }
    }

    pub fn to_text(range: Tokens, text: &str) -> Self {
        let parts = vec![Filling::text(text)];
        Cut { range, parts }
    }

    pub fn copies(&self) -> impl Iterator<Item = &Tokens> {
        self.parts.iter().filter_map(|part| match part {
            Filling::Copy(range) => Some(range),
            Filling::New(_) => None,
        })
    }
}

pub fn contains(outer: &Tokens, inner: &Tokens) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Edit {
    pub fn risky(cuts: Vec<Cut>) -> Self {
        let nature = Nature::Risky;
        Edit { nature, cuts }
    }

    pub fn harmless(cuts: Vec<Cut>) -> Self {
        let nature = Nature::Harmless;
        Edit { nature, cuts }
    }

    pub fn key(&self, words: &[Word]) -> EditKey {
        let mut hasher = FxHasher::default();
        let ends = |range: &Tokens| {
            words[range.clone()]
                .first()
                .zip(words[range.clone()].last())
        };
        let ids = |range: &Tokens| ends(range).map(|(first, last)| (first.id, last.id));
        for cut in &self.cuts {
            ids(&cut.range).hash(&mut hasher);
            for part in &cut.parts {
                match part {
                    Filling::Copy(range) => ids(range).hash(&mut hasher),
                    Filling::New(new) => new.iter().for_each(|word| word.text.hash(&mut hasher)),
                }
            }
        }
        EditKey(hasher.finish())
    }

    /// Whether the two cannot both be made. One may well change what the other copies.
    pub fn clashes_with(&self, other: &Edit) -> bool {
        let is_copied = |cut: &Cut, by: &Cut| by.copies().any(|copy| contains(copy, &cut.range));
        let clash = |own: &Cut, theirs: &Cut| {
            own.range.start < theirs.range.end
                && theirs.range.start < own.range.end
                && !is_copied(own, theirs)
                && !is_copied(theirs, own)
        };
        (self.cuts.iter()).any(|own| other.cuts.iter().any(|theirs| clash(own, theirs)))
    }
}

/// Cuts in their order. Of two that start together, the longer counts, or else the first given.
pub struct Cuts<'a>(Vec<&'a Cut>);

impl<'a> Cuts<'a> {
    pub fn new(cuts: impl IntoIterator<Item = &'a Cut>) -> Self {
        let mut all = Vec::from_iter(cuts.into_iter().filter(|cut| !cut.range.is_empty()));
        all.sort_by_key(|cut| (cut.range.start, Reverse(cut.range.end)));
        Cuts(all)
    }

    /// What becomes of the words in `range`. It is `None` if that is out of all proportion.
    pub fn runs(&self, range: Tokens) -> Option<Vec<Run<'a>>> {
        let (mut runs, mut budget) = (Vec::new(), MAX_RUNS_FOR_CUT * (self.0.len() + 1));
        // A copy may hold the very cut that asks for it, so this keeps a stack of its own.
        let mut waiting = vec![Run::Old(range)];
        while let Some(run) = waiting.pop() {
            budget = budget.checked_sub(1)?;
            let Run::Old(range) = run else {
                runs.push(run);
                continue;
            };
            let first = self.0.partition_point(|cut| cut.range.start < range.start);
            let later = self.0[first..].iter();
            let mut starting = later.take_while(|cut| cut.range.start < range.end);
            let Some(cut) = starting.find(|cut| cut.range.end <= range.end) else {
                runs.push(Run::Old(range));
                continue;
            };
            runs.push(Run::Old(range.start..cut.range.start));
            waiting.push(Run::Old(cut.range.end..range.end));
            waiting.extend(cut.parts.iter().rev().map(|part| match part {
                Filling::Copy(range) => Run::Old(range.clone()),
                Filling::New(words) => Run::New(words),
            }));
        }
        Some(runs)
    }
}

/// The words that these runs of `old` come to. A second copy of a word is another word.
pub fn spelt_out(runs: &[Run], old: &[Word]) -> Vec<Word> {
    let (mut words, mut seen) = (Vec::new(), FxHashSet::default());
    for run in runs {
        words.extend_from_slice(match run {
            Run::Old(range) => &old[range.clone()],
            Run::New(new) => new,
        });
    }
    for word in &mut words {
        if !seen.insert(word.id) {
            word.id = WordId::fresh();
        }
    }
    words
}
