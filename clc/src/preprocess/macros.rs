//! A macro's definition, and what `#` and `##` make of tokens.

use super::{Read, Unreadable};
use crate::token::{Token, TokenKind, spelling, tokenize};
use std::cell::Cell;
use std::rc::Rc;

pub struct Macro {
    /// `None` unless it is used like a function.
    pub parameters: Option<Vec<Rc<str>>>,
    /// Whether the last parameter takes all remaining arguments.
    pub is_variadic: bool,
    pub body: Vec<Token>,
    /// Whether its expansion is being read.
    pub is_active: Cell<bool>,
}

impl Macro {
    /// `rest` is what follows the macro's name in its `#define`.
    pub fn new(name: &Token, rest: &[Token]) -> Read<Self> {
        let mut made = Macro {
            parameters: None,
            is_variadic: false,
            body: rest.to_vec(),
            is_active: Cell::new(false),
        };
        if !rest
            .first()
            .is_some_and(|it| it.is("(") && !it.follows_space)
        {
            return Ok(made);
        }
        let Some(end) = rest.iter().position(|it| it.is(")")) else {
            return Err(Unreadable::at(name, "the macro's parameters do not end"));
        };
        let mut parameters = Vec::new();
        for parameter in rest[1..end].split(|it| it.is(",")) {
            made.is_variadic = parameter.last().is_some_and(|it| it.is("..."));
            match parameter.first() {
                Some(dots) if dots.is("...") => parameters.push("__VA_ARGS__".into()),
                Some(word) => parameters.push(word.text.clone()),
                None => {}
            }
        }
        made.parameters = Some(parameters);
        made.body.drain(..=end);
        Ok(made)
    }

    /// The index of the parameter that `token` names.
    pub fn parameter(&self, token: &Token) -> Option<usize> {
        let parameters = self.parameters.as_ref()?;
        parameters.iter().position(|it| *it == token.text)
    }

    pub fn is_rest(&self, parameter: usize) -> bool {
        self.is_variadic && self.parameters.as_ref().map(Vec::len) == Some(parameter + 1)
    }
}

/// The string literal that `#` makes of an argument.
pub fn quoted(argument: &[Token]) -> String {
    let mut escaped = argument.to_vec();
    for token in &mut escaped {
        if matches!(token.kind, TokenKind::String | TokenKind::Character) {
            token.text = token.text.replace('\\', "\\\\").replace('"', "\\\"").into();
        }
    }
    format!("\"{}\"", spelling(&escaped))
}

/// The token that `##` makes of two.
pub fn pasted(left: &Token, right: &Token) -> Read<Token> {
    let text = format!("{}{}", left.text, right.text);
    match &tokenize(&text)[..] {
        [one] if text.len() <= MAX_PASTED_BYTES => Ok(left.replaced(one.kind, &text)),
        _ => Err(Unreadable::at(left, "`##` does not make one token here")),
    }
}

/// Pasting can double a word's length at each level.
const MAX_PASTED_BYTES: usize = 4096;
