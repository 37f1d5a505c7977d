//! A recursive-descent parser.
//!
//! The driver has already accepted the source, so nothing here looks for mistakes.
//!
//! C cannot be parsed without knowing which names are types, so the parser keeps the scopes, and
//! gives each expression its type as it goes.

mod arithmetic;
mod declarations;
mod expressions;
mod generic;
mod postfix;
mod specifiers;
mod statements;

use super::tree::{Tokens, Unit, VariableId};
use super::types::Type;
use crate::preprocess::{Preprocessed, ReadResult, Unreadable};
use crate::program::{Obstacle, Snag};
use crate::token::{Token, TokenKind};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How deep the tree may be. A chain such as `a + b + c` is one level deeper for each operator.
const MAX_DEPTH: usize = if cfg!(fuzzing) { 200 } else { 10_000 };

/// What a name stands for.
#[derive(Clone)]
enum Meaning {
    Type(Type),
    Variable(VariableId),
    /// With the type that it returns.
    Function(Type),
    Enumerator,
}

#[derive(Default)]
struct NameScope {
    names: FxHashMap<Rc<str>, Meaning>,
    /// The names of structs and unions, with their indices in the unit.
    tags: FxHashMap<Rc<str>, usize>,
}

struct Parser<'a> {
    tokens: &'a [Token],
    /// The index of the next token.
    at: usize,
    unit: Unit,
    /// The innermost comes last.
    scopes: Vec<NameScope>,
    depth: usize,
    /// The same as [`crate::tree::Function::touches_memory`], for the body so far.
    touches_memory: bool,
}

pub fn parse(source: Preprocessed) -> Result<Unit, Obstacle> {
    let mut parser = Parser {
        tokens: &source.tokens,
        at: 0,
        unit: Unit::default(),
        scopes: vec![NameScope::default()],
        depth: 0,
        touches_memory: false,
    };
    while parser.at < source.tokens.len() {
        if !parser.accept(";") && !parser.accept_pragma() {
            let declared = parser.outer_declaration();
            declared.map_err(|problem| problem.among(&source.files))?;
        }
    }
    let unit = parser.unit;
    Ok(Unit {
        tokens: source.tokens,
        outermost: source.outermost,
        files: source.files,
        option_macros: source.option_macros,
        dropped_pragmas: source.dropped_pragmas,
        lines: source.lines,
        ..unit
    })
}

impl<'a> Parser<'a> {
    /// The text of the token so many after the next. It is empty at the end.
    fn ahead(&self, count: usize) -> &'a str {
        self.tokens.get(self.at + count).map_or("", |it| &it.text)
    }

    fn peek(&self) -> &'a str {
        self.ahead(0)
    }

    fn kind_ahead(&self, count: usize) -> Option<TokenKind> {
        self.tokens.get(self.at + count).map(|token| token.kind)
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.at += usize::from(is_next);
        is_next
    }

    fn accept_pragma(&mut self) -> bool {
        let is_next = self.kind_ahead(0) == Some(TokenKind::Pragma);
        self.at += usize::from(is_next);
        is_next
    }

    fn accept_word(&mut self) -> Option<Rc<str>> {
        let word = self.tokens.get(self.at)?;
        (word.kind == TokenKind::Word).then(|| {
            self.at += 1;
            word.text.clone()
        })
    }

    fn expect(&mut self, text: &str) -> ReadResult<()> {
        match self.accept(text) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{text}`"))),
        }
    }

    fn expected(&self, what: &str) -> Unreadable {
        self.mistake(match self.peek().trim() {
            "" => Snag::EarlyEnd(what.into()),
            found => Snag::Expected(what.into(), found.into()),
        })
    }

    fn mistake(&self, snag: Snag) -> Unreadable {
        let token = self.tokens.get(self.at).or(self.tokens.last());
        let span = token.map(|token| token.used).unwrap_or_default();
        Unreadable { span, snag }
    }

    fn since(&self, start: usize) -> Tokens {
        start..self.at
    }

    /// Goes one level deeper, until the enclosing [`Parser::nested`] ends.
    fn deepen(&mut self) -> ReadResult<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.mistake(Snag::DeepCode(MAX_DEPTH)));
        }
        Ok(())
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> ReadResult<T>) -> ReadResult<T> {
        let depth = self.depth;
        self.deepen()?;
        let result = read(self);
        self.depth = depth;
        result
    }

    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> ReadResult<T>) -> ReadResult<T> {
        self.scopes.push(NameScope::default());
        let result = read(self);
        self.scopes.pop();
        result
    }

    /// Passes over an opening bracket, and all up to the one that closes it.
    fn skip_brackets(&mut self) -> ReadResult<Tokens> {
        let (start, mut open) = (self.at, 0usize);
        loop {
            match self.peek() {
                "(" | "[" | "{" => open += 1,
                _ if open == 0 => return Err(self.expected("a bracket")),
                ")" | "]" | "}" => open -= 1,
                "" => return Err(self.expected("a closing bracket")),
                _ => {}
            }
            self.at += 1;
            if open == 0 {
                return Ok(self.since(start));
            }
        }
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.scopes.iter().rev().find_map(|it| it.names.get(name))
    }

    fn scope(&mut self) -> &mut NameScope {
        self.scopes.last_mut().expect("the file's scope is open")
    }

    fn declare(&mut self, name: &Rc<str>, meaning: Meaning) {
        self.scope().names.insert(name.clone(), meaning);
    }
}
