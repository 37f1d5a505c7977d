//! Decides `#if` and its relatives.
//!
//! A name that the source has not defined may be the driver's. Until the driver has answered, it is
//! taken as undefined, so that one pass gathers many questions.

use super::driver::Question;
use super::{Preprocessor, ReadResult, length_of_arguments};
use crate::constant;
use crate::program::Snag;
use crate::token::{Token, TokenKind, spelling, tokenize};

/// How far an `#if` has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conditional {
    /// No branch has been taken yet.
    Searching,
    Taken,
    /// An earlier branch was taken, or the whole `#if` is left out.
    Over,
}

impl<'a> Preprocessor<'a> {
    /// `line` is a directive without its `#`. It says whether that was a conditional.
    pub(super) fn obey_conditional(&mut self, line: &[Token]) -> ReadResult<bool> {
        let ([name, rest @ ..], Some(file)) = (line, self.open.last_mut()) else {
            return Ok(false);
        };
        let may_be_taken = match &*name.text {
            "if" | "ifdef" | "ifndef" => !file.is_left_out(),
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => match file.conditionals.pop() {
                Some(_) if name.is("endif") => return Ok(true),
                Some(before) => before == Conditional::Searching,
                None => return Err(Snag::NoIf.at(name)),
            },
            _ => return Ok(false),
        };
        let state = if !may_be_taken {
            Conditional::Over
        } else if self.holds(name, rest)? {
            Conditional::Taken
        } else {
            Conditional::Searching
        };
        if let Some(file) = self.open.last_mut() {
            file.conditionals.push(state);
        }
        Ok(true)
    }

    fn holds(&mut self, directive: &Token, rest: &[Token]) -> ReadResult<bool> {
        match (&*directive.text, rest.first()) {
            ("else", _) => Ok(true),
            ("ifdef" | "elifdef", Some(name)) => Ok(self.is_defined(name)),
            ("ifndef" | "elifndef", Some(name)) => Ok(!self.is_defined(name)),
            _ => {
                self.is_in_condition = true;
                let expanded = self.expanded(rest)?;
                self.is_in_condition = false;
                let value = constant::evaluate(&self.with_drivers_macros(&expanded));
                Ok(value.ok_or_else(|| Snag::Condition.at(directive))? != 0)
            }
        }
    }

    /// Reads what follows `defined`, and gives 1 or 0.
    pub(super) fn defined_operator(&mut self, operator: &Token) -> ReadResult<Token> {
        let has_parentheses = self.accept_parenthesis()?;
        let Some(name) = self.next_unexpanded()? else {
            return Err(Snag::Defined.at(operator));
        };
        if has_parentheses {
            self.next_unexpanded()?;
        }
        Ok(truth(operator, self.is_defined(&name)))
    }

    fn is_defined(&mut self, name: &Token) -> bool {
        match self.macros.get(&name.text) {
            Some(known) => known.is_some(),
            None => name.kind == TokenKind::Word && self.ask(&name.text, "").is_some(),
        }
    }

    /// What the driver expands a name with these arguments to, if it has that macro.
    pub(super) fn ask(&mut self, name: &str, arguments: &str) -> Option<&'a str> {
        let question = Question::new(name, arguments);
        let answer = self.answers.get(&question);
        if answer.is_none() {
            self.unanswered.insert(question);
        }
        answer.flatten()
    }

    /// Replaces each word that is left by what the driver makes of it, or else by 0.
    fn with_drivers_macros(&mut self, mut tokens: &[Token]) -> Vec<Token> {
        let mut result = Vec::new();
        while let Some(token) = tokens.split_off_first() {
            if token.kind != TokenKind::Word {
                result.push(token.clone());
                continue;
            }
            let (arguments, rest) = tokens.split_at(length_of_arguments(tokens));
            tokens = rest;
            if let ("__has_include", [_, inside @ .., _]) = (&*token.text, arguments) {
                result.push(truth(token, self.find_include(inside).is_some()));
                continue;
            }
            let answer = match self.macros.contains_key(&token.text) {
                true => None,
                false => self.ask(&token.text, &spelling(arguments)),
            };
            for part in answer.map_or_else(|| vec![token.clone()], tokenize) {
                result.push(match part.kind {
                    TokenKind::Word => truth(&part, part.is("true")),
                    _ => part,
                });
            }
        }
        result
    }

    /// Notes the names in all of a file's conditionals, also in those that are left out so far.
    pub(super) fn foresee_questions(&mut self, tokens: &[Token]) {
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            if let [hash, directive, rest @ ..] = line
                && hash.is("#")
                && (directive.text.starts_with("if") || directive.text.starts_with("elif"))
            {
                let words = rest.iter().filter(|token| token.kind == TokenKind::Word);
                for word in words.filter(|word| !word.is("defined")) {
                    let question = Question::new(&word.text, "");
                    if self.answers.get(&question).is_none() {
                        self.foreseen.insert(question);
                    }
                }
            }
        }
    }
}

fn truth(at: &Token, holds: bool) -> Token {
    at.replaced(TokenKind::Number, if holds { "1" } else { "0" })
}
