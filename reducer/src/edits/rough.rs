//! Edits for a program that has no tree, such as one with a syntax error or with its macros.

use super::lists::{depth_of, halvings};
use crate::code::Word;
use crate::edit::{Cut, Edit};
use clc::TokenKind;
use clc::tree::Tokens;

/// Brackets that lie deeper are cut as a whole.
const MAX_DEPTH: usize = 64;

pub fn without_tree(words: &[Word]) -> Vec<Edit> {
    let mut all = Vec::new();
    add_level(words, 0..words.len(), 0, &mut all);
    all
}

/// Cuts sentences from `range`, and words from those, and does the same within its brackets.
fn add_level(words: &[Word], range: Tokens, depth: usize, all: &mut Vec<Edit>) {
    let groups = groups_in(words, range);
    let ends_sentence = |group: &Tokens| {
        let last = &words[group.end - 1];
        last.kind == TokenKind::Pragma || matches!(&*last.text, ";" | "}" | ",")
    };
    let sentences = Vec::from_iter(groups.split_inclusive(ends_sentence));
    let span = |run: &[Tokens]| run[0].start..run[run.len() - 1].end;
    let whole_sentences = Vec::from_iter(sentences.iter().copied().map(span));
    for list in [&whole_sentences[..]].into_iter().chain(sentences) {
        let cut = |run| Edit::risky(vec![Cut::away(span(run))]);
        all.extend(halvings(list).into_iter().map(cut));
    }
    for group in groups
        .iter()
        .filter(|own| own.len() > 2 && depth < MAX_DEPTH)
    {
        let inside = group.start + 1..group.end - 1;
        let brackets = [group.start..inside.start, inside.end..group.end];
        all.push(Edit::risky(brackets.map(Cut::away).into()));
        add_level(words, inside, depth + 1, all);
    }
}

/// Single words, and brackets with all that they hold. A bracket that is never closed is a word.
fn groups_in(words: &[Word], range: Tokens) -> Vec<Tokens> {
    let (mut groups, mut start) = (Vec::new(), range.start);
    while start < range.end {
        let mut depth = 0;
        let closes = |word: &Word| {
            depth += depth_of(&word.text);
            depth <= 0
        };
        let length = 1 + words[start..range.end].iter().position(closes).unwrap_or(0);
        groups.push(start..start + length);
        start += length;
    }
    groups
}
