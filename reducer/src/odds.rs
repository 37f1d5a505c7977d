//! Estimates how likely an edit is to keep the failure, from the edits that have lost it.
//!
//! Each of those has removed at least one word that the failure needs. Any of its words that are
//! still there may be that one, so an edit that removes half of them has half the chance. The idea
//! is that of probabilistic delta debugging.

use crate::code::{Code, WordId};
use clc::tree::Tokens;
use rustc_hash::FxHashMap;

/// The words whose removal has lost the failure, or has made the program invalid.
#[derive(Clone)]
pub struct Setback {
    pub words: Vec<WordId>,
    /// From 0 to 1: how sure it is that removing them all does the same again.
    pub certainty: f64,
}

/// The setbacks as they bear on one version of a program.
pub struct Odds(Vec<Clue>);

struct Clue {
    /// In their order.
    positions: Vec<usize>,
    certainty: f64,
}

impl Odds {
    pub fn new<'a>(code: &Code, setbacks: impl IntoIterator<Item = &'a Setback>) -> Self {
        let numbered = code.words.iter().enumerate();
        let positions = FxHashMap::from_iter(numbered.map(|(at, word)| (word.id, at)));
        let clue = |setback: &Setback| {
            let left = setback.words.iter().filter_map(|id| positions.get(id));
            let mut positions = Vec::from_iter(left.copied());
            positions.sort_unstable();
            let certainty = setback.certainty;
            Clue {
                positions,
                certainty,
            }
        };
        let mut all = Vec::from_iter(setbacks.into_iter().map(clue));
        all.sort_by_key(|own| own.positions.len());
        // A setback that holds a smaller one is explained by that.
        let mut clues: Vec<Clue> = Vec::new();
        for own in all.into_iter().filter(|own| !own.positions.is_empty()) {
            let explains = |smaller: &Clue| {
                smaller.certainty >= own.certainty
                    && (smaller.positions.iter()).all(|at| own.positions.binary_search(at).is_ok())
            };
            if !clues.iter().any(explains) {
                clues.push(own);
            }
        }
        Odds(clues)
    }

    /// The chance that the failure survives the removal of these words.
    pub fn of(&self, removed: &[Tokens]) -> f64 {
        let factor = |clue: &Clue| {
            let before = |token: usize| clue.positions.partition_point(|at| *at < token);
            let hits = removed
                .iter()
                .map(|range| before(range.end) - before(range.start));
            let share = hits.sum::<usize>() as f64 / clue.positions.len() as f64;
            1.0 - clue.certainty * share.min(1.0)
        };
        self.0.iter().map(factor).product()
    }
}
