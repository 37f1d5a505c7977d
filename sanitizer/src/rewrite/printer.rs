//! Prints tokens as they are, apart from those that are patched or replaced.

use clc::Token;
use clc::tree::Tokens;
use std::collections::HashMap;

pub struct Printer<'a> {
    tokens: &'a [Token],
    /// What stands for a token wherever it is printed, by its index.
    patches: HashMap<usize, String>,
}

/// Code in place of a range of tokens.
pub struct Replacement {
    pub tokens: Tokens,
    pub code: String,
}

impl<'a> Printer<'a> {
    pub fn new(tokens: &'a [Token]) -> Self {
        let patches = HashMap::new();
        Printer { tokens, patches }
    }

    pub fn patch(&mut self, token: usize, text: impl Into<String>) {
        self.patches.insert(token, text.into());
    }

    pub fn text(&self, tokens: Tokens) -> String {
        self.spliced(tokens, Vec::new())
    }

    /// The replacements lie within `tokens`, and do not overlap.
    pub fn spliced(&self, tokens: Tokens, mut replacements: Vec<Replacement>) -> String {
        replacements.sort_by_key(|it| it.tokens.start);
        let mut replacements = replacements.into_iter().peekable();
        let mut text = String::new();
        let mut at = tokens.start;
        while at < tokens.end {
            let token = &self.tokens[at];
            if let Some(replacement) = replacements.next_if(|it| it.tokens.start == at) {
                append(&mut text, &replacement.code, token.follows_space);
                at = replacement.tokens.end;
            } else {
                let patch = self.patches.get(&at).map(String::as_str);
                append(&mut text, patch.unwrap_or(&token.text), token.follows_space);
                at += 1;
            }
        }
        text
    }
}

/// A space also goes between any two pieces that could otherwise be read as one token.
fn append(text: &mut String, piece: &str, wants_space: bool) {
    let (Some(last), Some(first)) = (text.chars().next_back(), piece.chars().next()) else {
        *text += piece;
        return;
    };
    let is_bracket = |c: char| "()[]{},;".contains(c);
    let is_in_word = |c: char| c.is_alphanumeric() || "_$\"'".contains(c);
    let could_join = match (last, first) {
        _ if is_bracket(last) || is_bracket(first) => false,
        ('e' | 'E' | 'p' | 'P', '+' | '-') | ('0'..='9', '.') => true,
        _ => is_in_word(last) == is_in_word(first),
    };
    if wants_space || could_join {
        text.push(' ');
    }
    *text += piece;
}

/// Indents each line by the braces that end and start the lines before it.
pub fn indented(text: &str) -> String {
    const MOST_LEVELS: usize = 20;
    let mut result = String::with_capacity(text.len());
    let mut depth = 0usize;
    for line in text.lines().map(str::trim).filter(|it| !it.is_empty()) {
        depth = depth.saturating_sub(line.starts_with('}').into());
        result.extend(std::iter::repeat_n("    ", depth.min(MOST_LEVELS)));
        result += line;
        result.push('\n');
        depth += usize::from(line.ends_with('{'));
    }
    result
}
