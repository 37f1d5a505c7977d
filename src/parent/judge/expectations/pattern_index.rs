//! Finds the few patterns, among many, that can match a name.
//!
//! A *clue* of a pattern is a set of texts, one of which is in everything that the pattern matches.
//! One pass over a name finds all the clues in it, so the cost of a name does not grow with the
//! number of patterns, as it does with a `RegexSet`.

use crate::parent::config::IdPattern;
use aho_corasick::AhoCorasick;
use regex_syntax::hir::{Class, Hir, HirKind};
use std::cmp::Reverse;
use std::collections::HashMap;

/// In lower case, since the search ignores the case of ASCII letters.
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
        let trees = patterns.map(|pattern| regex_syntax::parse(pattern?.as_str()).ok());
        let all = Vec::from_iter(trees.map(|tree| tree.as_ref().map(clues).unwrap_or_default()));
        let mut uses: HashMap<&[u8], usize> = HashMap::new();
        for text in all.iter().flatten().flatten() {
            *uses.entry(text).or_default() += 1;
        }
        // Lines often share a long path, so the rarest clue tells them apart best.
        let rank = |clue: &&Clue| {
            let most_uses = clue.iter().map(|text| uses[&text[..]]).max();
            (most_uses, Reverse(shortest(clue)))
        };
        let (mut index, mut texts) = (PatternIndex::default(), Vec::new());
        for (place, clues) in all.iter().enumerate() {
            match clues.iter().min_by_key(rank) {
                Some(clue) => texts.extend(clue),
                None => index.without_clue.push(place),
            }
            index.owners.resize(texts.len(), place);
        }
        match AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(texts)
        {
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

fn shortest(clue: &Clue) -> Option<usize> {
    clue.iter().map(Vec::len).min()
}

/// Every clue that `pattern` gives.
fn clues(pattern: &Hir) -> Vec<Clue> {
    match pattern.kind() {
        HirKind::Capture(group) => clues(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => clues(&repeated.sub),
        HirKind::Concat(parts) => {
            let runs = parts.chunk_by(|a, b| fixed_text(a).and(fixed_text(b)).is_some());
            let of_run = |run: &[Hir]| match run {
                [part] => clues(part),
                texts => vec![vec![
                    texts.iter().filter_map(fixed_text).flatten().collect(),
                ]],
            };
            runs.flat_map(of_run).collect()
        }
        HirKind::Alternation(choices) => {
            let best = |choice| clues(choice).into_iter().max_by_key(shortest);
            let of_each: Option<Vec<Clue>> = choices.iter().map(best).collect();
            Vec::from_iter(of_each.map(|clues| clues.concat()))
        }
        _ => Vec::from_iter(fixed_text(pattern).map(|text| vec![text])),
    }
}

/// The only text that `pattern` matches, apart from the case of its letters.
fn fixed_text(pattern: &Hir) -> Option<Vec<u8>> {
    match pattern.kind() {
        HirKind::Literal(literal) => Some(literal.0.to_ascii_lowercase()),
        // Under `(?i)`, a letter is the class of its two cases.
        HirKind::Class(Class::Unicode(class)) => {
            let first = class.ranges().first()?.start();
            let mut all = class.iter().flat_map(|range| range.start()..=range.end());
            let is_one_letter = first.is_ascii() && all.all(|c| c.eq_ignore_ascii_case(&first));
            is_one_letter.then(|| vec![first.to_ascii_lowercase() as u8])
        }
        _ => None,
    }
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
            r"(.*::cN$)",
            r".*::cN$|.*::otherN$",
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
