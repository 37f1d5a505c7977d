//! Splits a source into the tokens of the C preprocessor.
//!
//! It never fails. A character that starts no token is a token by itself, since it may stand in a
//! part that a conditional leaves out.

use crate::span::Span;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// The longer come first.
const LONG_PUNCTUATORS: [&str; 23] = [
    "...", "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "*=",
    "/=", "%=", "+=", "-=", "&=", "^=", "|=", "##",
];

/// Each with the punctuator that it stands for. The longer comes first.
const DIGRAPHS: [(&str, &str); 6] = [
    ("%:%:", "##"),
    ("%:", "#"),
    ("<:", "["),
    (":>", "]"),
    ("<%", "{"),
    ("%>", "}"),
];

/// How a token's text differs from the bytes where it is written, apart from continued lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelt {
    AsWritten,
    /// It is written as a digraph, and its text is the usual punctuator.
    AsDigraph,
    /// The preprocessor has made it, as with `##`, `__LINE__` or a build option.
    Nowhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    Character,
    String,
    Punctuator,
    /// A whole `#pragma` line that the compiler must still see.
    Pragma,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub text: Rc<str>,
    /// Where it takes effect. For a token of a macro's body, that is the macro's name and arguments
    /// where they are written outside any `#define`.
    pub used: Span,
    /// Where it is written, which may be in a `#define`.
    pub written: Span,
    pub spelt: Spelt,
    pub follows_space: bool,
    pub starts_line: bool,
    /// Whether it names a macro that was met within its own expansion, and so is never expanded.
    pub(crate) is_painted: bool,
    /// Whether it has been through expansion, where the driver would have replaced its own macro.
    pub(crate) is_scanned: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    /// Another token in this one's place.
    pub(crate) fn replaced(&self, kind: TokenKind, text: &str) -> Token {
        Token {
            kind,
            text: text.into(),
            spelt: Spelt::Nowhere,
            is_painted: false,
            is_scanned: false,
            ..*self
        }
    }

    /// Its text, with a digraph as it is written.
    pub fn spelling(&self) -> &str {
        let is_meant = |(_, usual): &&(_, &str)| self.spelt == Spelt::AsDigraph && self.is(usual);
        let digraph = DIGRAPHS.iter().find(is_meant);
        digraph.map_or(&self.text, |(digraph, _)| digraph)
    }
}

/// The tokens as they were written, with one space for any white space.
pub fn spelling(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text += token.spelling();
    }
    text
}

/// The lines of `text`, whatever their ends are.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split('\n');
    lines.flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// The tokens of one text as it is written: no directive is obeyed, and no macro is expanded.
pub fn tokenize(source: &str) -> Vec<Token> {
    tokens(source, 0).collect()
}

/// Makes each token only when it is asked for. `file` is the number of the text among the program's
/// files.
pub fn tokens(source: &str, file: u32) -> impl Iterator<Item = Token> + use<> {
    let (text, line_starts) = with_continued_lines_joined(source);
    let (mut at, mut line, mut texts) = (0, 0, FxHashSet::default());
    let mut message_end = 0;
    std::iter::from_fn(move || {
        let (mut follows_space, mut starts_line) = (false, at == 0);
        while let Some(length) = length_of_space(&text[at..], at < message_end) {
            starts_line |= text[at..].starts_with('\n');
            follows_space = true;
            at += length;
        }
        let rest = Some(&text[at..]).filter(|rest| !rest.is_empty())?;
        while line_starts.get(line).is_some_and(|next| next.joined <= at) {
            line += 1;
        }
        let digraph = DIGRAPHS
            .iter()
            .find(|(written, _)| rest.starts_with(written));
        let (kind, length) = match digraph {
            Some((written, _)) => (TokenKind::Punctuator, written.len()),
            None => first_token(rest),
        };
        let token_text = digraph.map_or(&rest[..length], |(_, usual)| usual);
        let later_lines = line_starts[line..].iter();
        let continued = later_lines.take_while(|next| next.joined < at + length);
        let first_line = &line_starts[line - 1];
        let last_line = continued.last().unwrap_or(first_line);
        let span = Span {
            file,
            start: first_line.in_source(at),
            end: last_line.in_source(at + length),
            line: line as u32,
        };
        at += length;
        if starts_line && token_text == "#" {
            message_end = at + length_of_message(&text[at..]);
        }
        Some(Token {
            kind,
            text: match kind {
                // Those of a table are mostly unlike.
                TokenKind::Number if length > 4 => token_text.into(),
                _ => shared(&mut texts, token_text),
            },
            used: span,
            written: span,
            spelt: digraph.map_or(Spelt::AsWritten, |_| Spelt::AsDigraph),
            follows_space,
            starts_line,
            is_painted: false,
            is_scanned: false,
        })
    })
}

/// Equal tokens share their text, which saves most allocations.
fn shared(texts: &mut FxHashSet<Rc<str>>, text: &str) -> Rc<str> {
    texts.get(text).cloned().unwrap_or_else(|| {
        let new = Rc::<str>::from(text);
        texts.insert(new.clone());
        new
    })
}

/// The offsets of a line in the source, and in the text whose continued lines are joined.
struct LineStart {
    source: usize,
    joined: usize,
}

impl LineStart {
    /// The offset in the source of what the joined text has at `at`, on this line.
    fn in_source(&self, at: usize) -> u32 {
        (self.source + at - self.joined) as u32
    }
}

/// The text without its byte order mark, with its continued lines joined, and with `\n` for every
/// line end.
pub fn joined_lines(source: &str) -> String {
    with_continued_lines_joined(source).0
}

fn with_continued_lines_joined(source: &str) -> (String, Vec<LineStart>) {
    let mut text = String::with_capacity(source.len() + 1);
    let mut line_starts = Vec::new();
    for line in lines(source.trim_start_matches('\u{feff}')) {
        line_starts.push(LineStart {
            source: line.as_ptr().addr() - source.as_ptr().addr(),
            joined: text.len(),
        });
        match line.trim_end().strip_suffix('\\') {
            Some(start) => text += start,
            None => {
                text += line;
                text.push('\n');
            }
        }
    }
    (text, line_starts)
}

/// The comments of a text as it is written, each with its marks. They are slices of that text, so
/// a `//` comment ends with its line even if that is continued.
pub fn comments(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.bytes().position(|byte| b"/\"'".contains(&byte))?..];
            if let Some(length) = length_of_comment(rest) {
                let comment;
                (comment, rest) = rest.split_at(length);
                return Some(comment);
            }
            // As for a compiler, a quote that is not closed hides the rest of its line.
            let (Ok(length) | Err(length)) = length_of_quoted(rest);
            rest = &rest[length.max(1)..];
        }
    })
}

/// The length of the comment that `text` starts with. One that is never closed takes all of it.
fn length_of_comment(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        let line_end = text.bytes().position(|byte| matches!(byte, b'\r' | b'\n'));
        return Some(line_end.unwrap_or(text.len()));
    }
    let comment = text.strip_prefix("/*")?;
    Some(comment.find("*/").map_or(text.len(), |end| end + 4))
}

/// The length of the comment or the white space character that `text` starts with.
fn length_of_space(text: &str, is_in_message: bool) -> Option<usize> {
    match text.chars().next()? {
        space if space.is_whitespace() || space == '\0' => Some(space.len_utf8()),
        _ if is_in_message => None,
        _ => length_of_comment(text),
    }
}

/// The length of what follows a `#`, if that is a message for people. No comment starts in one.
fn length_of_message(directive: &str) -> usize {
    let line = directive.lines().next().unwrap_or_default();
    let mut words = line.split_whitespace();
    match (words.next(), words.next()) {
        (Some("warning" | "error"), _) | (Some("pragma"), Some("mark")) => line.len(),
        _ => 0,
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The kind and the length of the token that `text` starts with.
fn first_token(text: &str) -> (TokenKind, usize) {
    let first = text.chars().next().unwrap_or_default();
    let digits = text.strip_prefix('.').unwrap_or(text);
    if digits.starts_with(|c: char| c.is_ascii_digit()) {
        return (TokenKind::Number, length_of_number(text));
    }
    if is_in_word(first) {
        let length = text.find(|c| !is_in_word(c)).unwrap_or(text.len());
        return (TokenKind::Word, length);
    }
    match (first, length_of_quoted(text)) {
        ('"', Ok(length)) => return (TokenKind::String, length),
        ('\'', Ok(length)) => return (TokenKind::Character, length),
        // As for a compiler, a quote that is not closed takes the rest of its line.
        ('"' | '\'', Err(length)) => return (TokenKind::Punctuator, length),
        // No long punctuator has any other second character.
        _ if !text[first.len_utf8()..]
            .starts_with(['=', '<', '>', '+', '-', '&', '|', '#', '.']) =>
        {
            return (TokenKind::Punctuator, first.len_utf8());
        }
        _ => {}
    }
    let long = LONG_PUNCTUATORS
        .into_iter()
        .find(|long| text.starts_with(long));
    let length = long.map_or(first.len_utf8(), str::len);
    (TokenKind::Punctuator, length)
}

fn length_of_number(text: &str) -> usize {
    let mut before = ' ';
    for (at, c) in text.char_indices() {
        let is_sign = matches!(c, '+' | '-') && matches!(before, 'e' | 'E' | 'p' | 'P');
        if !is_in_word(c) && c != '.' && !is_sign {
            return at;
        }
        before = c;
    }
    text.len()
}

/// Unless `text` starts with a quote that closes on its own line, the error says where the search
/// has stopped.
fn length_of_quoted(text: &str) -> Result<usize, usize> {
    let mut bytes = text.bytes().enumerate();
    let Some((_, quote @ (b'"' | b'\''))) = bytes.next() else {
        return Err(0);
    };
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\r' | b'\n' => return Err(at),
            b'\\' => drop(bytes.next()),
            _ if byte == quote => return Ok(at + 1),
            _ => {}
        }
    }
    Err(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_hide_comments_and_any_line_end_ends_one() {
        let source = "a / b \"/*\\\"\" '\"' /* c */ // d\r'e /* f */\n/*/ g";
        assert_eq!(
            Vec::from_iter(comments(source)),
            ["/* c */", "// d", "/*/ g"]
        );
    }
}
