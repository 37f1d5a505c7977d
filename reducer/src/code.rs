//! A program as a list of words, each of which keeps its identity through all edits.
//!
//! So what a search has learnt about one version still holds for the next.

use crate::layout;
use clc::tree::Unit;
use clc::{Answers, Program, Token, TokenKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The keywords that mean the same with two underscores before them.
pub const UNDERSCORED: [&str; 8] = [
    "__global",
    "__kernel",
    "__local",
    "__constant",
    "__private",
    "__read_only",
    "__write_only",
    "__read_write",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WordId(u64);

impl WordId {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        WordId(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A token, or the whole line of a directive.
#[derive(Clone, Debug)]
pub struct Word {
    pub id: WordId,
    pub text: Arc<str>,
    /// It is [`TokenKind::Pragma`] for any directive.
    pub kind: TokenKind,
}

impl Word {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    /// What it adds to the size of its code. Underscores count for a little, so that they go too.
    pub fn weight(&self) -> usize {
        2 + usize::from(UNDERSCORED.contains(&&*self.text))
    }
}

pub fn words_of(text: &str) -> Vec<Word> {
    let word = |text: &str, kind| Word {
        id: WordId::fresh(),
        text: text.into(),
        kind,
    };
    let of_token = |token: &Token| word(&token.text, token.kind);
    let mut words = Vec::new();
    for line in clc::tokenize(text).chunk_by(|_, next| !next.starts_line) {
        match line[0].is("#") {
            true => words.push(word(&clc::spelling(line), TokenKind::Pragma)),
            false => words.extend(line.iter().map(of_token)),
        }
    }
    words
}

/// A source without its comments and its layout.
#[derive(Clone)]
pub struct Code {
    pub(crate) words: Arc<[Word]>,
}

impl Code {
    pub fn new(source: &str) -> Self {
        let words = words_of(source).into();
        Code { words }
    }

    /// The source, with one statement on each line.
    pub fn text(&self) -> String {
        layout::text_of(&self.words)
    }

    /// A directive counts as one.
    pub fn token_count(&self) -> usize {
        self.words.len()
    }

    /// Without one, it is only cut at its brackets and semicolons.
    pub fn has_tree(&self) -> bool {
        self.read(|_| ()).is_some()
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.words.iter().any(|word| word.is(name))
    }

    /// The names of the kernel's parameters. It is `None` unless the code can be read and has that
    /// kernel.
    pub fn parameters_of(&self, kernel: &str) -> Option<Vec<String>> {
        self.read(|unit| {
            let mut definitions = unit.functions.iter().filter(|own| own.body.is_some());
            let function = definitions.find(|own| *own.name == *kernel)?;
            let parameters = function.signature.parameters.iter();
            Some(Vec::from_iter(
                parameters.map(|id| unit.variable(*id).name.to_string()),
            ))
        })?
    }

    pub(crate) fn weight(&self) -> usize {
        self.words.iter().map(Word::weight).sum()
    }

    /// Calls `work` with a tree whose tokens are these very words. Code has none if it does not
    /// parse, or if it still has macros.
    pub(crate) fn read<T: Send>(&self, work: impl FnOnce(&Unit) -> T + Send) -> Option<T> {
        let is_same = |(word, token): (&Word, &Token)| match word.kind {
            TokenKind::Pragma => token.kind == TokenKind::Pragma,
            _ => word.is(&token.text),
        };
        let text = self.text();
        let read = clc::parse(&Program::new("", &text), &Answers::default(), |unit| {
            let has_these_words = unit.tokens.len() == self.words.len()
                && self.words.iter().zip(&unit.tokens).all(is_same);
            has_these_words.then(|| work(unit))
        });
        read.ok().flatten()
    }
}
