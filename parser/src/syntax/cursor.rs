//! Walks along one entry's value, and knows where in the file each piece of it stands.
//!
//! Every piece that a cursor returns is a slice of that value, so its address gives its offset.
//! [`Cursor::span_of`] relies on this, and must not be given any other text.

use super::header::JOINT;
use crate::diagnostics::{Diagnostic, Span, Spanned};
use itertools::Itertools;
use nom::bytes::complete::{take_till1, take_while};
use nom::character::complete::satisfy;
use nom::combinator::recognize;
use nom::{IResult, Parser};
use unicode_ident::{is_xid_continue, is_xid_start};

/// What was read, or the mistake that ended the reading of an entry.
pub(crate) type Parsed<T> = Result<T, Diagnostic>;

/// The quotes that people type, and those that editors make of them.
pub(crate) const QUOTES: [char; 8] = ['"', '\'', '`', '“', '”', '„', '‘', '’'];

/// Where `part`, which is a slice of `text`, starts in it.
pub(crate) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr() as usize - text.as_ptr() as usize
}

/// Parses a name as C spells it, which may be in any script.
pub(crate) fn identifier(input: &str) -> IResult<&str, &str, ()> {
    let first = satisfy(|c| is_xid_start(c) || c == '_');
    recognize((first, take_while(is_xid_continue))).parse(input)
}

/// The entry of `table` that has this name, in any letter case.
pub(crate) fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let mut entries = table.iter();
    let found = entries.find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value)
}

/// An origin maps offsets in a value to offsets in the file, across any replaced `${NAME}`.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// The offset in the file at which the value starts.
    start: usize,
    /// The replacements from left to right.
    pub replacements: Vec<Replacement>,
}

/// Where a matrix value stands in the expanded text, and where its `${NAME}` stands in the file.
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

    /// The offset in the file of `offset` in the value.
    ///
    /// Text that replaced a `${NAME}` is not in the file. An offset within it is moved to the edge
    /// of the `${NAME}` that `edge` picks.
    fn locate(&self, offset: usize, edge: fn(Span) -> u32) -> usize {
        let before = self
            .replacements
            .partition_point(|earlier| (earlier.in_value.start as usize) < offset);
        let Some(nearest) = self.replacements[..before].last() else {
            return self.start + offset;
        };
        match offset.checked_sub(nearest.in_value.end as usize) {
            Some(past) => nearest.in_file.end as usize + past,
            None => edge(nearest.in_file) as usize,
        }
    }
}

/// A cursor is a position in one entry's value. A copy of it marks a place to come back to.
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
        self.whole[..offset_in(self.whole, self.rest)].ends_with(',')
    }

    /// Where in the file `part`, a slice of the value, stands.
    pub fn span_of(&self, part: &str) -> Span {
        let offset = offset_in(self.whole, part);
        let start = self.origin.locate(offset, |name| name.start);
        let end = self.origin.locate(offset + part.len(), |name| name.end);
        Span::new(start, end)
    }

    /// The span from where `earlier` stood to the end of the last thing read.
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

    /// Skips `bytes`, and the white space after them.
    pub fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    /// Reads `symbol` if it is next, and says whether it was.
    pub fn symbol(&mut self, symbol: &str) -> bool {
        self.read(nom::bytes::complete::tag(symbol)).is_some()
    }

    /// Reads `symbol`, which must be next.
    pub fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.symbol(symbol) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{symbol}`")))
        }
    }

    /// Reads everything up to the next white space or comma.
    pub fn word(&mut self) -> Option<&'a str> {
        self.read(take_till1(|c: char| c.is_whitespace() || c == ','))
    }

    /// What [`Cursor::word`] would read, or an empty string. The cursor does not move.
    pub fn peek_word(&self) -> &'a str {
        let mut ahead = *self;
        ahead.word().unwrap_or_default()
    }

    /// Reads a name, which must be next. `what` describes the name in the message if it is not.
    pub fn identifier(&mut self, what: &str) -> Parsed<&'a str> {
        self.read(identifier).ok_or_else(|| self.expected(what))
    }

    /// Whether the next name is `keyword`, in any letter case.
    pub fn at_keyword(&self, keyword: &str) -> bool {
        identifier(self.rest).is_ok_and(|(_, word)| word.eq_ignore_ascii_case(keyword))
    }

    /// Reads `keyword` if it is next, and says whether it was.
    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.at_keyword(keyword) && self.read(identifier).is_some()
    }

    /// Reads one of `keywords` if it is next, and returns it as the list spells it.
    pub fn any_keyword(&mut self, keywords: &[&'static str]) -> Option<&'static str> {
        let keyword = keywords.iter().find(|keyword| self.at_keyword(keyword))?;
        self.advance(keyword.len());
        Some(keyword)
    }

    /// Reads one of `choices` by its name, in any letter case.
    pub fn choice<T: Copy>(&mut self, what: &str, choices: &[(&'static str, T)]) -> Parsed<T> {
        let word = self.word().ok_or_else(|| self.expected(what))?;
        if let Some(value) = named(choices, word) {
            return Ok(value);
        }
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        let mistake = Diagnostic::new(self.span_of(word), format!("`{word}` is not {what}"));
        let help = format!("use one of {}", names.join(", "));
        Err(mistake.help(help).suggest(word, names))
    }

    pub fn boolean(&mut self) -> Parsed<bool> {
        self.choice(
            "a truth value",
            &[("true", true), ("false", false), ("1", true), ("0", false)],
        )
    }

    /// Reads a word, or any text between quotes. Backslashes are kept.
    pub fn path(&mut self) -> Parsed<Spanned<String>> {
        let start = *self;
        let path = match self.rest.chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let Some((inside, _)) = self.rest[1..].split_once(quote) else {
                    let span = self.span_of(self.rest);
                    return Err(Diagnostic::new(span, "this quote is never closed"));
                };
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

    /// Reads all that is left, with continued lines joined by one space.
    pub fn text(&mut self) -> Spanned<String> {
        let all = self.rest;
        self.advance(all.len());
        Spanned {
            value: all.split(JOINT).map(str::trim).join(" "),
            span: self.span_of(all),
        }
    }

    /// Reads all that is left as words, which white space or commas separate. Quotes are dropped.
    pub fn words(&mut self) -> Vec<String> {
        let words = self.peek_words().map(Into::into).collect();
        self.advance(self.rest.len());
        words
    }

    /// What [`Cursor::words`] would read. The cursor does not move.
    pub fn peek_words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let words = self.rest.split(|c: char| c.is_whitespace() || c == ',');
        let unquoted = words.map(|word| word.trim_matches(QUOTES));
        unquoted.filter(|word| !word.is_empty())
    }

    /// The text up to the next white space, which is what a message quotes.
    fn next_word(&self) -> &'a str {
        self.rest.split_whitespace().next().unwrap_or(self.rest)
    }

    /// The mistake that `what` should be next, but is not.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = self.next_word();
        let message = match found {
            "" => format!("expected {what}, but the line ends"),
            _ => format!("expected {what}, found `{found}`"),
        };
        Diagnostic::new(self.span_of(found), message)
    }

    /// Checks that the value has ended. A word that is left over is a mistake, for which a close
    /// name from `could_follow` is suggested.
    pub fn finish(&self, could_follow: &[&str]) -> Parsed<()> {
        let word = self.next_word();
        if word.is_empty() {
            return Ok(());
        }
        let mistake = Diagnostic::new(self.span_of(word), format!("unexpected `{word}`"));
        Err(mistake.suggest(word, could_follow.iter().copied()))
    }
}
