//! Expands macros.
//!
//! An expansion is put in front of what is still to be read, with a mark at its end. Until that
//! mark is reached the macro is active, and its name is not expanded again.

use super::macros::{Macro, pasted, quoted};
use super::{Preprocessor, Read, Unreadable};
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

/// One argument of a macro. It is expanded when that is first needed.
#[derive(Default)]
struct Argument {
    written: Vec<Token>,
    expanded: Option<Vec<Token>>,
}

impl Preprocessor<'_> {
    /// The next token that is no macro to be expanded.
    pub(super) fn next_expanded(&mut self) -> Read<Option<Token>> {
        while let Some(token) = self.next_unexpanded()? {
            if token.kind != TokenKind::Word || token.is_painted {
                return Ok(Some(token));
            }
            match self.find_macro(&token) {
                Some(found) if found.parameters.is_none() => self.expand(&token, found, &mut [])?,
                Some(found) if self.accept_parenthesis()? => {
                    let mut arguments = self.arguments(&token, &found)?;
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

    pub(super) fn next_unexpanded(&mut self) -> Read<Option<Token>> {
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
            token.is_painted |= self.find_macro(&token).is_some_and(|it| it.is_active.get());
        }
        Ok(Some(token))
    }

    pub(super) fn count_tokens(&mut self, at: &Token, more: usize) -> Read<()> {
        self.tokens_read += more;
        if self.tokens_read > MAX_TOKENS_READ {
            let message = format!("the source expands to more than {MAX_TOKENS_READ} tokens");
            return Err(Unreadable::at(at, message));
        }
        Ok(())
    }

    /// Expands `tokens` as if nothing came after them.
    pub(super) fn expanded(&mut self, tokens: &[Token]) -> Read<Vec<Token>> {
        if let Some(first) = tokens.first().filter(|_| self.depth == MAX_DEPTH) {
            return Err(Unreadable::at(first, "macros are nested too deeply"));
        }
        self.depth += 1;
        self.pending.push(Pending::Wall);
        let reversed = tokens.iter().rev().cloned();
        self.pending.extend(reversed.map(Pending::Token));
        let mut result = Vec::new();
        while let Some(token) = self.next_expanded()? {
            result.push(token);
        }
        self.pending.pop();
        self.depth -= 1;
        Ok(result)
    }

    fn find_macro(&self, name: &Token) -> Option<Rc<Macro>> {
        self.macros.get(&name.text)?.clone()
    }

    pub(super) fn accept_parenthesis(&mut self) -> Read<bool> {
        match self.next_unexpanded()? {
            Some(token) if token.is("(") => return Ok(true),
            Some(token) => self.pending.push(Pending::Token(token)),
            None => {}
        }
        Ok(false)
    }

    /// Reads up to the parenthesis that closes the arguments.
    fn arguments(&mut self, name: &Token, called: &Macro) -> Read<Vec<Argument>> {
        let mut arguments = Vec::new();
        let mut current = Argument::default();
        let mut open = 0;
        loop {
            let Some(token) = self.next_unexpanded()? else {
                return Err(Unreadable::at(name, "the macro's arguments do not end"));
            };
            match &*token.text {
                ")" if open == 0 => break,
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
            arguments.push(Argument::default());
        }
        if arguments.len() != wanted {
            let message = format!("the macro `{}` takes {wanted} arguments", name.text);
            return Err(Unreadable::at(name, message));
        }
        Ok(arguments)
    }

    fn expand(&mut self, name: &Token, used: Rc<Macro>, arguments: &mut [Argument]) -> Read<()> {
        let mut result: Vec<Token> = Vec::new();
        let mut body = used.body.iter().peekable();
        // Whether a `##` came before, and whether it has anything on its left.
        let (mut is_pasted, mut has_left) = (false, false);
        while let Some(token) = body.next() {
            if token.is("##") {
                is_pasted = true;
                continue;
            }
            let own = Token {
                place: name.place,
                ..token.clone()
            };
            let quoted_parameter = body.peek().and_then(|next| used.parameter(next));
            let mut piece = match (used.parameter(token), quoted_parameter) {
                (None, Some(index)) if token.is("#") => {
                    body.next();
                    let text = quoted(&arguments[index].written);
                    self.count_tokens(name, text.len())?;
                    vec![own.replaced(TokenKind::String, &text)]
                }
                (None, _) => vec![own],
                (Some(index), _) if is_pasted || body.peek().is_some_and(|it| it.is("##")) => {
                    arguments[index].written.clone()
                }
                (Some(index), _) => self.expanded_argument(&mut arguments[index])?,
            };
            self.count_tokens(name, piece.len())?;
            if let Some(first) = piece.first_mut() {
                first.follows_space = token.follows_space;
            }
            let had_left = is_pasted && has_left;
            has_left = had_left || !piece.is_empty();
            is_pasted = false;
            if had_left && let Some(left) = result.pop() {
                let is_rest = used.parameter(token).is_some_and(|it| used.is_rest(it));
                match piece.first_mut() {
                    // In `, ## __VA_ARGS__` the comma goes if there are no such arguments.
                    None if is_rest && left.is(",") => has_left = false,
                    Some(right) if !(is_rest && left.is(",")) => *right = pasted(&left, right)?,
                    _ => result.push(left),
                }
            }
            result.extend(piece);
        }
        if let Some(first) = result.first_mut() {
            first.follows_space = name.follows_space;
        }
        used.is_active.set(true);
        self.pending.push(Pending::EndOf(used));
        let reversed = result.into_iter().rev();
        self.pending.extend(reversed.map(Pending::Token));
        Ok(())
    }

    fn expanded_argument(&mut self, argument: &mut Argument) -> Read<Vec<Token>> {
        if argument.expanded.is_none() {
            argument.expanded = Some(self.expanded(&argument.written)?);
        }
        Ok(argument.expanded.clone().unwrap_or_default())
    }

    /// The value of a macro that every compiler has, or else the token itself.
    fn built_in(&mut self, token: Token) -> Token {
        let number = match &*token.text {
            "__LINE__" => token.place.line as usize,
            "__COUNTER__" => {
                self.counter += 1;
                self.counter - 1
            }
            _ => return token,
        };
        token.replaced(TokenKind::Number, &number.to_string())
    }

    /// `_Pragma("text")` is `#pragma text`.
    fn pragma_operator(&mut self, operator: &Token) -> Read<Option<Token>> {
        self.depth += 1;
        let operand = [self.next_expanded()?, self.next_expanded()?];
        let closing = self.next_expanded()?;
        self.depth -= 1;
        match (operand, closing) {
            ([_, Some(text)], Some(_)) if text.kind == TokenKind::String => {
                let inside = text.text.trim_matches('"').replace("\\\"", "\"");
                Ok(self.pragma(operator, &tokenize(&inside)))
            }
            _ => Err(Unreadable::at(operator, "`_Pragma` needs a string")),
        }
    }
}
