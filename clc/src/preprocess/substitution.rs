//! Puts arguments into a macro's body, and obeys `#`, `##` and `__VA_OPT__` (C23 6.10.5).

use super::driver::Question;
use super::macros::Macro;
use super::{Preprocessor, ReadResult, length_of_arguments};
use crate::program::Snag;
use crate::token::{Token, TokenKind, spelling, tokenize};

/// Pasting can double a word's length at each level.
const MAX_PASTED_BYTES: usize = 4096;

/// One argument of a macro. It is expanded when that is first needed.
#[derive(Default)]
pub struct MacroArgument {
    pub written: Vec<Token>,
    expanded: Option<Vec<Token>>,
}

pub struct MacroCall<'a> {
    pub name: &'a Token,
    pub called: &'a Macro,
    pub arguments: &'a mut [MacroArgument],
}

/// What the driver's macros are expanded for.
#[derive(Clone, Copy)]
enum Purpose {
    Quoting,
    Pasting,
}

impl Preprocessor<'_> {
    /// `body` is that of the macro, or what stands within its `__VA_OPT__`.
    pub(super) fn substituted(
        &mut self,
        call: &mut MacroCall,
        mut body: &[Token],
    ) -> ReadResult<Vec<Token>> {
        let (name, called) = (call.name, call.called);
        let mut result = Vec::with_capacity(body.len());
        // Whether a `##` came before, and whether it has anything on its left.
        let (mut is_pasted, mut has_left) = (false, false);
        while let Some(token) = body.split_off_first() {
            if token.is("##") {
                is_pasted = true;
                continue;
            }
            let start = result.len();
            if token.is("#")
                && called.parameters.is_some()
                && let Some(operand) = body.split_off_first()
            {
                self.push_operand(call, operand, &mut body, true, &mut result)?;
                let text =
                    quoted(self.as_the_driver_has(&result.split_off(start), Purpose::Quoting));
                self.count_tokens(name, text.len())?;
                let mut string = token.replaced(TokenKind::String, &text);
                string.used = name.used;
                result.push(string);
            } else {
                let is_raw = is_pasted || body.first().is_some_and(|next| next.is("##"));
                self.push_operand(call, token, &mut body, is_raw, &mut result)?;
            }
            self.count_tokens(name, result.len() - start)?;
            if let Some(first) = result.get_mut(start) {
                first.follows_space = token.follows_space;
            }
            let has_right = result.len() > start;
            if is_pasted && has_left && start > 0 {
                let is_rest = called.parameter(token).is_some_and(|at| called.is_rest(at));
                match (is_rest && result[start - 1].is(","), has_right) {
                    // In `, ## __VA_ARGS__` the comma goes if there are no such arguments.
                    (true, false) => {
                        result.pop();
                        has_left = false;
                    }
                    (false, true) => self.paste(name, &mut result, start)?,
                    _ => {}
                }
            } else {
                has_left = has_right;
            }
            is_pasted = false;
        }
        Ok(result)
    }

    /// Adds what one token of the body stands for. `rest` is what follows it there. A raw argument
    /// is not expanded.
    fn push_operand(
        &mut self,
        call: &mut MacroCall,
        token: &Token,
        rest: &mut &[Token],
        is_raw: bool,
        result: &mut Vec<Token>,
    ) -> ReadResult<()> {
        match call.called.parameter(token) {
            Some(index) if is_raw => result.extend_from_slice(&call.arguments[index].written),
            Some(index) => {
                result.extend_from_slice(self.expanded_once(&mut call.arguments[index])?)
            }
            None if call.called.is_variadic && token.is("__VA_OPT__") => {
                let inside = match rest.split_off(..length_of_arguments(rest)) {
                    Some([_, inside @ .., _])
                        if !inside.iter().any(|inner| inner.is(&token.text)) =>
                    {
                        inside
                    }
                    _ => return Err(Snag::OptionalArguments.at(call.name)),
                };
                if let Some(last) = call.arguments.last_mut()
                    && !self.expanded_once(last)?.is_empty()
                {
                    result.extend(self.substituted(call, inside)?);
                }
            }
            None => result.push(Token {
                used: call.name.used,
                ..token.clone()
            }),
        }
        Ok(())
    }

    fn expanded_once<'t>(&mut self, argument: &'t mut MacroArgument) -> ReadResult<&'t [Token]> {
        if argument.expanded.is_none() {
            argument.expanded = Some(self.expanded(&argument.written)?);
        }
        Ok(argument.expanded.as_deref().unwrap_or_default())
    }

    /// Makes one token of the two that meet at `seam`.
    fn paste(&mut self, name: &Token, tokens: &mut Vec<Token>, seam: usize) -> ReadResult<()> {
        let mut joined = self.as_the_driver_has(&tokens[seam - 1..seam], Purpose::Pasting);
        let answer = self.drivers_expansion(&tokens[seam], &tokens[seam + 1..], Purpose::Pasting);
        let (mut right, taken) = answer.unwrap_or_else(|| (vec![tokens[seam].clone()], 0));
        if let (Some(left), Some(first)) = (joined.last(), right.first_mut()) {
            let text = format!("{}{}", left.spelling(), first.spelling());
            *first = match &tokenize(&text)[..] {
                [one] if text.len() <= MAX_PASTED_BYTES => left.replaced(one.kind, &one.text),
                _ => return Err(Snag::Paste.at(left)),
            };
            first.used = name.used;
            joined.pop();
        }
        tokens.splice(seam - 1..=seam + taken, joined.into_iter().chain(right));
        Ok(())
    }

    /// `tokens` with the driver's macros expanded where an outer macro has expanded its argument.
    fn as_the_driver_has(&mut self, mut tokens: &[Token], purpose: Purpose) -> Vec<Token> {
        let mut result = Vec::new();
        while let Some(token) = tokens.split_off_first() {
            let answer = self.drivers_expansion(token, tokens, purpose);
            let (expansion, taken) = answer.unwrap_or_else(|| (vec![token.clone()], 0));
            result.extend(expansion);
            tokens = &tokens[taken..];
        }
        result
    }

    /// What the driver would have made of `word` by now, if that is a macro of its own, and how
    /// many of the tokens that follow it would have taken with it.
    fn drivers_expansion(
        &mut self,
        word: &Token,
        after: &[Token],
        purpose: Purpose,
    ) -> Option<(Vec<Token>, usize)> {
        if !word.is_scanned || word.kind != TokenKind::Word || self.macros.contains_key(&word.text)
        {
            return None;
        }
        let mut ask = |arguments: &str| {
            let question = Question::new(&word.text, arguments);
            match purpose {
                Purpose::Quoting if self.answers.refused.contains(&question) => None,
                _ => self.ask(&word.text, arguments),
            }
        };
        // A macro that takes arguments stands for itself without them.
        let (mut answer, mut taken) = (ask("")?, 0);
        if word.is(answer) || !Question::new(&word.text, "").can_be_spelt() {
            taken = length_of_arguments(after);
            answer = ask(&spelling(&after[..taken]))?;
        }
        let in_place = |(index, part): (usize, &Token)| Token {
            follows_space: part.follows_space || (index == 0 && word.follows_space),
            ..word.replaced(part.kind, &part.text)
        };
        let parts = tokenize(answer);
        Some((parts.iter().enumerate().map(in_place).collect(), taken))
    }
}

/// The string literal that `#` makes of an argument.
fn quoted(mut argument: Vec<Token>) -> String {
    for token in &mut argument {
        if matches!(token.kind, TokenKind::String | TokenKind::Character) {
            token.text = token.text.replace('\\', "\\\\").replace('"', "\\\"").into();
        }
    }
    format!("\"{}\"", spelling(&argument))
}
