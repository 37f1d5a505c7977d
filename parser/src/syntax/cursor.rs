//! Walks along one entry's value, and knows where in the file each piece of it stands.

use super::lines::JOINT;
use crate::diagnostics::{Diagnostic, Span, Spanned};
use nom::bytes::complete::{take_till1, take_while};
use nom::character::complete::satisfy;
use nom::combinator::recognize;
use nom::{IResult, Parser};

pub(crate) type Parsed<T> = Result<T, Diagnostic>;

pub(crate) fn identifier(input: &str) -> IResult<&str, &str, ()> {
    let first = satisfy(|c| c.is_ascii_alphabetic() || c == '_');
    recognize((
        first,
        take_while(|c: char| c.is_ascii_alphanumeric() || c == '_'),
    ))
    .parse(input)
}

/// Maps offsets in a value to offsets in the file, across the `${NAME}`s that were replaced.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    start: usize,
    pub replacements: Vec<Replacement>,
}

#[derive(Clone)]
pub(crate) struct Replacement {
    pub in_value: Span,
    pub in_file: Span,
}

impl Origin {
    pub fn at(start: usize) -> Self {
        Origin {
            start,
            replacements: Vec::new(),
        }
    }

    fn locate(&self, offset: usize, edge_of_replaced: fn(Span) -> u32) -> usize {
        let before = self
            .replacements
            .partition_point(|it| (it.in_value.start as usize) < offset);
        match self.replacements[..before].last() {
            None => self.start + offset,
            Some(it) => match offset.checked_sub(it.in_value.end as usize) {
                Some(past) => it.in_file.end as usize + past,
                None => edge_of_replaced(it.in_file) as usize,
            },
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    whole: &'a str,
    /// What is still to be read. It never starts with white space.
    rest: &'a str,
    origin: &'a Origin,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, origin: &'a Origin) -> Self {
        Cursor {
            whole: text,
            rest: text.trim_end().trim_start(),
            origin,
        }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    /// Whether a comma stands directly before the cursor.
    pub fn follows_comma(&self) -> bool {
        self.whole[..self.rest.as_ptr() as usize - self.whole.as_ptr() as usize].ends_with(',')
    }

    pub fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr() as usize - self.whole.as_ptr() as usize;
        let end = self
            .origin
            .locate(start + part.len(), |replaced| replaced.end);
        Span::new(self.origin.locate(start, |replaced| replaced.start), end)
    }

    /// From where `earlier` stood to the end of the last thing read.
    pub fn span_since(&self, earlier: &Cursor) -> Span {
        self.span_of(earlier.rest[..earlier.rest.len() - self.rest.len()].trim_end())
    }

    pub fn spanned(&self, part: &str) -> Spanned<String> {
        Spanned {
            value: part.into(),
            span: self.span_of(part),
        }
    }

    /// Runs a nom parser, and moves on only if it succeeds.
    pub fn read<T>(
        &mut self,
        mut parser: impl Parser<&'a str, Output = T, Error = ()>,
    ) -> Option<T> {
        let (rest, value) = parser.parse(self.rest).ok()?;
        self.rest = rest.trim_start();
        Some(value)
    }

    pub fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    pub fn symbol(&mut self, symbol: &str) -> bool {
        self.read(nom::bytes::complete::tag(symbol)).is_some()
    }

    pub fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.symbol(symbol) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{symbol}`")))
        }
    }

    /// Everything up to the next white space or comma.
    pub fn word(&mut self) -> Option<&'a str> {
        self.read(take_till1(|c: char| c.is_whitespace() || c == ','))
    }

    pub fn identifier(&mut self, what: &str) -> Parsed<&'a str> {
        self.read(identifier).ok_or_else(|| self.expected(what))
    }

    pub fn at_keyword(&self, keyword: &str) -> bool {
        identifier(self.rest).is_ok_and(|(_, word)| word.eq_ignore_ascii_case(keyword))
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.at_keyword(keyword) && self.read(identifier).is_some()
    }

    /// One of `choices`, by its name in any letter case.
    pub fn choice<T: Copy>(&mut self, what: &str, choices: &[(&'static str, T)]) -> Parsed<T> {
        let word = self.word().ok_or_else(|| self.expected(what))?;
        let names = || choices.iter().map(|&(name, _)| name);
        let chosen = choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word));
        chosen.map(|&(_, value)| value).ok_or_else(|| {
            Diagnostic::new(self.span_of(word), format!("`{word}` is not {what}"))
                .help(format!(
                    "use one of {}",
                    names().collect::<Vec<_>>().join(", ")
                ))
                .suggest(word, names())
        })
    }

    pub fn boolean(&mut self) -> Parsed<bool> {
        self.choice(
            "a truth value",
            &[("true", true), ("false", false), ("1", true), ("0", false)],
        )
    }

    /// A word, or any text between quotes. Backslashes are kept.
    pub fn path(&mut self) -> Parsed<Spanned<String>> {
        let start = *self;
        let path = match self.rest.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let unclosed =
                    || Diagnostic::new(self.span_of(self.rest), "this quote is never closed");
                let (inside, _) = self.rest[1..].split_once(quote).ok_or_else(unclosed)?;
                self.advance(inside.len() + 2);
                inside
            }
            _ => self
                .read(take_till1(char::is_whitespace))
                .ok_or_else(|| self.expected("a path"))?,
        };
        Ok(Spanned {
            value: path.into(),
            span: self.span_since(&start),
        })
    }

    /// All that is left, with continued lines joined by one space.
    pub fn text(&mut self) -> Spanned<String> {
        let all = self.rest;
        self.advance(all.len());
        let value = all
            .split(JOINT)
            .map(str::trim)
            .collect::<Vec<_>>()
            .join(" ");
        Spanned {
            value,
            span: self.span_of(all),
        }
    }

    /// Words to the end of the value.
    pub fn words(&mut self) -> Vec<String> {
        let text = self.text().value;
        text.split(|c: char| c.is_whitespace() || c == ',')
            .filter(|word| !word.is_empty())
            .map(Into::into)
            .collect()
    }

    fn next_word(&self) -> &'a str {
        self.rest
            .split(char::is_whitespace)
            .next()
            .unwrap_or(self.rest)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = self.next_word();
        let message = match found {
            "" => format!("expected {what}, but the line ends"),
            _ => format!("expected {what}, found `{found}`"),
        };
        Diagnostic::new(self.span_of(found), message)
    }

    /// Succeeds at the end of the value. `could_follow` is what a leftover word may be a slip for.
    pub fn finish(&self, could_follow: &[&str]) -> Parsed<()> {
        match self.next_word() {
            "" => Ok(()),
            word => Err(
                Diagnostic::new(self.span_of(word), format!("unexpected `{word}`"))
                    .suggest(word, could_follow.iter().copied()),
            ),
        }
    }
}
