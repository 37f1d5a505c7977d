//! Answers small questions about a text as it is written, at less cost than reading all of it.
//!
//! None of them fails, so they also serve a source that the parser cannot read.

use crate::token::{Token, tokens};
use std::iter;

/// It is false only if none of `signs` is anywhere in `source`, even across a continued line.
pub fn may_hold(source: &str, signs: &[&str]) -> bool {
    last_sign(source, signs).is_some()
}

/// Where the last of `signs` may be. A word that a backslash continues could be any of them.
fn last_sign(source: &str, signs: &[&str]) -> Option<usize> {
    let mut backslashes = source.rmatch_indices('\\').map(|(at, _)| at);
    let broken_word = backslashes.find(|&at| {
        source[..at].ends_with(|c: char| c.is_alphabetic() || "_#%".contains(c))
            && source[at + 1..].starts_with(char::is_whitespace)
    });
    // Searching forwards is several times faster, and most texts have no sign.
    let present = signs.iter().filter(|sign| source.contains(**sign));
    present
        .filter_map(|sign| source.rfind(sign))
        .chain(broken_word)
        .max()
}

/// The tokens of the directives, each without its `#`. Reading stops after the last line that may
/// hold one of `signs`.
pub fn directives(source: &str, signs: &[&str]) -> Vec<Vec<Token>> {
    let mut all = Vec::new();
    let Some(last) = last_sign(source, signs) else {
        return all;
    };
    let is_needed = |token: &Token| !token.starts_line || token.written.start as usize <= last;
    let mut rest = tokens(source, 0).take_while(is_needed).peekable();
    while let Some(token) = rest.next() {
        if token.starts_line && token.is("#") {
            all.push(iter::from_fn(|| rest.next_if(|next| !next.starts_line)).collect());
        }
    }
    all
}
