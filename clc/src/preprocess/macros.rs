//! A macro's definition.

use super::ReadResult;
use crate::program::Snag;
use crate::token::Token;
use std::cell::Cell;
use std::rc::Rc;

#[derive(Default)]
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
    pub fn new(name: &Token, rest: &[Token]) -> ReadResult<Self> {
        let mut made = Macro {
            body: rest.to_vec(),
            ..Macro::default()
        };
        if !matches!(rest, [open, ..] if open.is("(") && !open.follows_space) {
            return Ok(made);
        }
        let Some(end) = rest.iter().position(|token| token.is(")")) else {
            return Err(Snag::OpenParameters.at(name));
        };
        let mut parameters = Vec::new();
        for parameter in rest[1..end].split(|token| token.is(",")) {
            made.is_variadic = parameter.last().is_some_and(|last| last.is("..."));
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
        parameters.iter().position(|name| *name == token.text)
    }

    pub fn is_rest(&self, parameter: usize) -> bool {
        self.is_variadic && self.parameters.as_ref().map(Vec::len) == Some(parameter + 1)
    }
}
