//! What a mutant does to one place of the tree.

use crate::mutant::{Clue, MutantKind};
use clc::Printer;
use clc::tree::Tokens;

pub struct Change {
    pub kind: MutantKind,
    /// The index of the function that it lies in.
    pub function: usize,
    pub subject: Subject,
    /// In the order of their tokens.
    pub edits: Vec<Edit>,
    pub clue: Option<Clue>,
}

/// The node that a change is about, which decides the form of its switch.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    /// With the edits, these tokens are still one expression.
    Expression(Tokens),
    /// This condition always has this value.
    Condition(Tokens, bool),
    /// This statement is dropped.
    Statement(Tokens),
}

pub enum Edit {
    Replace(Tokens, String),
    Before(Tokens, &'static str),
    After(Tokens, &'static str),
}

impl Edit {
    pub fn token(at: usize, text: impl Into<String>) -> Self {
        Edit::Replace(at..at + 1, text.into())
    }

    pub fn tokens(&self) -> &Tokens {
        match self {
            Edit::Replace(tokens, _) | Edit::Before(tokens, _) | Edit::After(tokens, _) => tokens,
        }
    }
}

impl Change {
    pub fn apply(&self, printer: &mut Printer) {
        for edit in &self.edits {
            match edit {
                Edit::Replace(tokens, text) => printer.replace(tokens, text),
                Edit::Before(tokens, text) => printer.insert_before(tokens, text),
                Edit::After(tokens, text) => printer.insert_after(tokens, text),
            }
        }
    }

    /// The first token that it touches.
    pub fn anchor(&self) -> usize {
        self.edits[0].tokens().start
    }
}

impl Subject {
    /// Whether it is `node`, or a part of that.
    pub fn lies_in(&self, node: &Tokens) -> bool {
        let (Subject::Expression(own) | Subject::Condition(own, _) | Subject::Statement(own)) =
            self;
        node.start <= own.start && own.end <= node.end
    }
}
