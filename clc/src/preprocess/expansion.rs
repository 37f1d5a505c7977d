//! Expands macros.
//!
//! An expansion is put in front of what is still to be read, with a mark at its end. Until that
//! mark is reached the macro is active, and its name is not expanded again.

use super::macros::Macro;
use super::substitution::{MacroArgument, MacroCall};
use super::{Preprocessor, ReadResult};
use crate::program::Snag;
use crate::token::{Token, TokenKind, tokenize};
use std::rc::Rc;

/// Macros can multiply a source without bound. This is about ten times what hashcat's largest read.
const MAX_TOKENS_READ: usize = if cfg!(fuzzing) { 100_000 } else { 50_000_000 };
const MAX_DEPTH: usize = 500;

pub enum Pending {
    Token(Token),
    EndOf(Rc<Macro>),
    /// The end of tokens that are expanded by themselves, such as an argument.
    Wall,
}

impl Preprocessor<'_> {
    /// The next token that is no macro to be expanded.
    pub(super) fn next_expanded(&mut self) -> ReadResult<Option<Token>> {
        while let Some(mut token) = self.next_unexpanded()? {
            if token.kind != TokenKind::Word || token.is_painted {
                return Ok(Some(token));
            }
            match self.macros.get(&token.text).cloned().flatten() {
                Some(found) if found.parameters.is_none() => self.expand(&token, found, &mut [])?,
                Some(found) if self.accept_parenthesis()? => {
                    let mut arguments = self.arguments(&mut token, &found)?;
                    self.expand(&token, found, &mut arguments)?;
                }
                Some(_) => return Ok(Some(token)),
                None if token.is("_Pragma") && self.depth == 0 => {
                    if let Some(pragma) = self.pragma_operator(&token)? {
                        return Ok(Some(pragma));
                    }
                }
                None if token.is("defined") && self.is_in_condition => {
                    return self.defined_operator(&token).map(Some);
                }
                None => return Ok(Some(self.built_in(token))),
            }
        }
        Ok(None)
    }

    pub(super) fn next_unexpanded(&mut self) -> ReadResult<Option<Token>> {
        let mut token = loop {
            match self.pending.pop() {
                Some(Pending::Token(token)) => break token,
                Some(Pending::EndOf(ended)) => ended.is_active.set(false),
                Some(Pending::Wall) => {
                    self.pending.push(Pending::Wall);
                    return Ok(None);
                }
                None => match self.next_of_files()? {
                    Some(token) => break token,
                    None => return Ok(None),
                },
            }
        };
        self.count_tokens(&token, 1)?;
        if token.kind == TokenKind::Word {
            let found = self.macros.get(&token.text).and_then(Option::as_ref);
            token.is_painted |= found.is_some_and(|found| found.is_active.get());
        }
        Ok(Some(token))
    }

    pub(super) fn count_tokens(&mut self, at: &Token, more: usize) -> ReadResult<()> {
        self.tokens_read += more;
        if self.tokens_read > MAX_TOKENS_READ {
            return Err(Snag::TooManyTokens(MAX_TOKENS_READ).at(at));
        }
        Ok(())
    }

    /// Expands `tokens` as if nothing came after them.
    pub(super) fn expanded(&mut self, tokens: &[Token]) -> ReadResult<Vec<Token>> {
        if let Some(first) = tokens.first().filter(|_| self.depth == MAX_DEPTH) {
            return Err(Snag::DeepMacros.at(first));
        }
        self.depth += 1;
        self.pending.push(Pending::Wall);
        let reversed = tokens.iter().rev().cloned();
        self.pending.extend(reversed.map(Pending::Token));
        let mut result = Vec::new();
        while let Some(mut token) = self.next_expanded()? {
            token.is_scanned = true;
            result.push(token);
        }
        self.pending.pop();
        self.depth -= 1;
        Ok(result)
    }

    pub(super) fn accept_parenthesis(&mut self) -> ReadResult<bool> {
        match self.next_unexpanded()? {
            Some(token) if token.is("(") => return Ok(true),
            Some(token) => self.pending.push(Pending::Token(token)),
            None => {}
        }
        Ok(false)
    }

    /// Reads up to the parenthesis that closes the arguments, and widens the span of `name` to it.
    fn arguments(&mut self, name: &mut Token, called: &Macro) -> ReadResult<Vec<MacroArgument>> {
        let mut arguments = Vec::new();
        let mut current = MacroArgument::default();
        let mut open = 0;
        loop {
            let Some(token) = self.next_unexpanded()? else {
                return Err(Snag::OpenArguments.at(name));
            };
            match &*token.text {
                ")" if open == 0 => {
                    name.used = name.used.joined(token.used);
                    break;
                }
                "," if open == 0 && !called.is_rest(arguments.len()) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => open += 1,
                ")" => open -= 1,
                _ => {}
            }
            current.written.push(token);
        }
        let wanted = called.parameters.as_ref().map_or(0, Vec::len);
        if wanted > 0 || !current.written.is_empty() {
            arguments.push(current);
        }
        if called.is_rest(arguments.len()) {
            arguments.push(MacroArgument::default());
        }
        if arguments.len() != wanted {
            return Err(Snag::ArgumentCount(name.text.to_string(), wanted).at(name));
        }
        Ok(arguments)
    }

    fn expand(
        &mut self,
        name: &Token,
        called: Rc<Macro>,
        arguments: &mut [MacroArgument],
    ) -> ReadResult<()> {
        if self.depth == 0 {
            // A macro's last token may name one whose arguments follow in the file.
            self.outermost_call = match self.outermost_call.overlaps(name.used) {
                true => self.outermost_call.joined(name.used),
                false => name.used,
            };
        }
        let mut call = MacroCall {
            name,
            called: &called,
            arguments,
        };
        let mut result = self.substituted(&mut call, &called.body)?;
        if let Some(first) = result.first_mut() {
            first.follows_space = name.follows_space;
        }
        called.is_active.set(true);
        self.pending.push(Pending::EndOf(called));
        let reversed = result.into_iter().rev();
        self.pending.extend(reversed.map(Pending::Token));
        Ok(())
    }

    /// The value of a macro that every compiler has, or else the token itself.
    fn built_in(&mut self, token: Token) -> Token {
        let file = self.open.last();
        let number = match &*token.text {
            "__FILE__" => match file.and_then(|file| file.presumed_name.as_ref()) {
                Some(name) => return token.replaced(TokenKind::String, name),
                None => return token,
            },
            "__LINE__" => {
                let shift = file.map_or(0, |file| file.line_shift);
                token.used.line.wrapping_add(shift)
            }
            "__COUNTER__" => {
                self.counter += 1;
                self.counter - 1
            }
            _ => return token,
        };
        token.replaced(TokenKind::Number, &number.to_string())
    }

    /// `_Pragma("text")` is `#pragma text`.
    fn pragma_operator(&mut self, operator: &Token) -> ReadResult<Option<Token>> {
        self.depth += 1;
        let operand = [self.next_expanded()?, self.next_expanded()?];
        let closing = self.next_expanded()?;
        self.depth -= 1;
        match (operand, closing) {
            ([_, Some(text)], Some(_)) if text.kind == TokenKind::String => {
                let inside = text.text.trim_matches('"').replace("\\\"", "\"");
                Ok(self.pragma(operator, &tokenize(&inside)))
            }
            _ => Err(Snag::PragmaOperator.at(operator)),
        }
    }
}
