//! Finds the few patterns, among many, that can match a name.
//!
//! A *clue* of a pattern is a set of texts, one of which is in everything that the pattern matches.
//! One pass over a name finds all the clues in it, so the cost of a name does not grow with the
//! number of patterns.

use crate::parent::config::IdPattern;
use aho_corasick::AhoCorasick;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};
use std::cmp::Reverse;
use std::collections::HashMap;

/// A clue is taken from this many parts of a pattern. Under `(?i)` each letter is a part, and
/// doubles the number of texts.
const PARTS_OF_CLUE: usize = 6;

type Clue = Vec<Vec<u8>>;

/// It knows each pattern by its place among those that it was made from.
#[derive(Debug, Default)]
pub(super) struct PatternIndex {
    searcher: Option<AhoCorasick>,
    /// For each text of the searcher, the pattern whose clue has it.
    owners: Vec<usize>,
    without_clue: Vec<usize>,
}

impl PatternIndex {
    /// A pattern that is `None` may match any name.
    pub fn new<'a>(patterns: impl Iterator<Item = Option<&'a IdPattern>>) -> Self {
        let all = Vec::from_iter(patterns.map(|pattern| pattern.map(clues).unwrap_or_default()));
        let mut uses: HashMap<&[u8], usize> = HashMap::new();
        for text in all.iter().flatten().flatten() {
            *uses.entry(text).or_default() += 1;
        }
        // Lines often share a long path, so the rarest clue tells them apart best.
        let rank = |clue: &&Clue| {
            let most_uses = clue.iter().map(|text| uses[&text[..]]).max();
            (most_uses, Reverse(clue.iter().map(Vec::len).min()))
        };
        let (mut index, mut texts) = (PatternIndex::default(), Vec::new());
        for (place, clues) in all.iter().enumerate() {
            match clues.iter().min_by_key(rank) {
                Some(clue) => texts.extend(clue),
                None => index.without_clue.push(place),
            }
            index.owners.resize(texts.len(), place);
        }
        match AhoCorasick::new(texts) {
            Ok(searcher) => index.searcher = Some(searcher),
            Err(_) => index.without_clue = (0..all.len()).collect(),
        }
        index
    }

    /// The places of the patterns that may match `name`, in rising order.
    pub fn candidates(&self, name: &str) -> Vec<usize> {
        let mut places = self.without_clue.clone();
        if let Some(searcher) = &self.searcher {
            let found = searcher.find_overlapping_iter(name);
            places.extend(found.map(|text| self.owners[text.pattern().as_usize()]));
        }
        places.sort_unstable();
        places.dedup();
        places
    }
}

/// For each part of the pattern, the texts with which a match from there on may start.
fn clues(pattern: &IdPattern) -> Vec<Clue> {
    let tree = regex_syntax::parse(pattern.as_str()).unwrap_or_else(|_| Hir::empty());
    let parts = match tree.kind() {
        HirKind::Concat(parts) => parts,
        _ => std::slice::from_ref(&tree),
    };
    let clue_at = |at: usize| {
        let stretch = parts[at..].iter().take(PARTS_OF_CLUE).cloned().collect();
        let starts = Extractor::new()
            .limit_literal_len(usize::MAX)
            .extract(&Hir::concat(stretch));
        let texts = starts
            .literals()
            .filter(|_| starts.min_literal_len() > Some(0))?;
        Some(texts.iter().map(|text| text.as_bytes().into()).collect())
    };
    (0..parts.len()).filter_map(clue_at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn parsed(patterns: impl IntoIterator<Item = String>) -> Vec<IdPattern> {
        patterns.into_iter().map(|it| it.parse().unwrap()).collect()
    }

    #[test]
    fn a_name_meets_few_patterns_however_much_they_share() {
        for form in [
            r"^tests/cl/sum\.cl::cN$",
            r"tests/cl/sum\.cl.*:cN\b",
            r"(?i)SUM\.cl::CN$",
            r"sum\.cl::(cN|otherN)$",
        ] {
            let patterns = parsed((100..200).map(|n| form.replace('N', &n.to_string())));
            let index = PatternIndex::new(patterns.iter().map(Some));
            assert_eq!(index.candidates("tests/cl/sum.cl::c142"), [42], "{form}");
        }
    }

    fn any_pattern() -> impl Strategy<Value = String> {
        let piece = "[abKé]{1,3}|\\.|\\^|\\$|\\[ab\\]|\\[aA\\]|";
        piece.prop_recursive(4, 16, 2, |inner| {
            let form = prop::sample::select(vec!["XY", "(X|Y)", "(X)?Y", "(X)+Y", "(?i:X)Y"]);
            (form, inner.clone(), inner)
                .prop_map(|(form, x, y)| form.replace('X', &x).replace('Y', &y))
        })
    }

    proptest! {
        #![proptest_config(Config {
            cases: 100,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn no_pattern_that_matches_is_left_out(
            patterns in prop::collection::vec(any_pattern(), 0..5),
            names in prop::collection::vec("[abABkK\u{212a}éÉ]{0,8}", 40),
        ) {
            let patterns = parsed(patterns);
            let index = PatternIndex::new(patterns.iter().map(Some));
            for name in names {
                let candidates = index.candidates(&name);
                for (place, pattern) in patterns.iter().enumerate() {
                    prop_assert!(!pattern.is_in(&name) || candidates.contains(&place));
                }
            }
        }
    }
}
