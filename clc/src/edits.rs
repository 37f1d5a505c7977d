//! Changes a user's file at the spans of its tokens and nodes, and keeps all its other bytes.

use crate::span::Span;
use crate::token::{Token, tokenize};
use crate::tree::{Tokens, Unit};

/// Why a node has no span, or an edit is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("the node has no tokens")]
    NoTokens,
    #[error("the node starts in one file and ends in another")]
    SeveralFiles,
    #[error("the node holds only a part of what the macro on line {} expands to", .0.line)]
    SplitsMacro(Span),
    #[error("the node on line {} holds only a part of an `#if`", .0.line)]
    SplitsConditional(Span),
    #[error("the span does not lie in the file that is edited")]
    Elsewhere,
    #[error("the edit overlaps the one on line {}", .0.line)]
    Overlaps(Span),
}

impl Unit {
    /// The one stretch of one file that expands to exactly these tokens.
    ///
    /// It holds whole calls of macros, or lies within one argument. An edit of an argument changes
    /// each of its copies. For a part of a macro's body, use [`Token::written`].
    pub fn span_of(&self, node: &Tokens) -> Result<Span, EditError> {
        let calls = self.outermost.get(node.clone()).unwrap_or_default();
        let (&first, &last) = calls.first().zip(calls.last()).ok_or(EditError::NoTokens)?;
        let in_file = calls.iter().filter(|call| call.file == first.file);
        if first.file != last.file || !in_file.is_sorted() {
            return Err(EditError::SeveralFiles);
        }
        let mut beside = self.beside(node).map(|at| self.outermost[at]);
        let span = match beside.find(|call| [first, last].contains(call)) {
            None => first.joined(last),
            Some(call) => {
                let span = self.span_in_argument(node).filter(|_| first == last);
                span.ok_or(EditError::SplitsMacro(call))?
            }
        };
        let text = &self.files[span.file as usize].text[span.bytes()];
        match splits_conditional(&tokenize(text)) {
            true => Err(EditError::SplitsConditional(span)),
            false => Ok(span),
        }
    }

    /// The whole call of the outermost macro that a token came from, or else its own span.
    pub fn macro_call_of(&self, token: usize) -> Span {
        self.outermost[token]
    }

    /// The tokens just before and just after a node.
    fn beside(&self, node: &Tokens) -> impl Iterator<Item = usize> {
        let after = Some(node.end).filter(|&end| end < self.tokens.len());
        node.start.checked_sub(1).into_iter().chain(after)
    }

    /// It is `None` unless the node is one copy of a stretch that gives no other token.
    fn span_in_argument(&self, node: &Tokens) -> Option<Span> {
        let (first, rest) = self.tokens[node.clone()].split_first()?;
        let is_copy = |token: &Token| (token.used, token.written) == (first.used, first.written);
        let mut spans = Vec::from_iter(rest.iter().chain([first]).map(|token| token.used));
        spans.sort();
        let (mut whole, text) = (spans[0], &self.files[first.used.file as usize].text);
        for span in spans {
            // A comma or a parenthesis here would belong to the call of a macro.
            let gap = text.get(whole.end as usize..span.start as usize);
            tokenize(gap.unwrap_or_default()).is_empty().then_some(())?;
            whole = whole.joined(span);
        }
        let mut beside = self.beside(node).map(|at| self.tokens[at].used);
        let gives_more = beside.any(|span| whole.contains(span));
        (!gives_more && !rest.iter().any(is_copy)).then_some(whole)
    }
}

fn splits_conditional(tokens: &[Token]) -> bool {
    let mut open = 0;
    for (hash, name) in tokens.iter().zip(tokens.iter().skip(1)) {
        match &*name.text {
            _ if !hash.starts_line || !hash.is("#") => {}
            "if" | "ifdef" | "ifndef" => open += 1,
            "elif" | "elifdef" | "elifndef" | "else" | "endif" if open == 0 => return true,
            "endif" => open -= 1,
            _ => {}
        }
    }
    open > 0
}

/// Changes to one file, of which no two overlap. New text goes in exactly as it is given, so it
/// must bring the spaces or the parentheses that it needs.
pub struct Edits<'a> {
    file: u32,
    text: &'a str,
    /// In the order of the file. Insertions at one offset stay in the order of their making.
    changes: Vec<(Span, String)>,
}

impl<'a> Edits<'a> {
    /// `file` is the index of `text` among the program's files, as in [`Span::file`].
    pub fn new(file: u32, text: &'a str) -> Self {
        let changes = Vec::new();
        Edits {
            file,
            text,
            changes,
        }
    }

    pub fn replace(&mut self, span: Span, text: impl Into<String>) -> Result<(), EditError> {
        if span.file != self.file || span.line == 0 || self.text.get(span.bytes()).is_none() {
            return Err(EditError::Elsewhere);
        }
        let is_before = |(other, _): &(Span, _)| (other.start, other.end) <= (span.start, span.end);
        let index = self.changes.partition_point(is_before);
        let mut neighbours = self.changes[index.saturating_sub(1)..].iter().take(2);
        if let Some((other, _)) = neighbours.find(|(other, _)| other.overlaps(span)) {
            return Err(EditError::Overlaps(*other));
        }
        self.changes.insert(index, (span, text.into()));
        Ok(())
    }

    pub fn insert_before(&mut self, span: Span, text: impl Into<String>) -> Result<(), EditError> {
        let end = span.start;
        self.replace(Span { end, ..span }, text)
    }

    pub fn insert_after(&mut self, span: Span, text: impl Into<String>) -> Result<(), EditError> {
        let start = span.end;
        self.replace(Span { start, ..span }, text)
    }

    /// The file's text with all the changes.
    pub fn applied(&self) -> String {
        let (mut result, mut at) = (String::with_capacity(self.text.len()), 0);
        for (span, text) in &self.changes {
            result += &self.text[at..span.bytes().start];
            result += text;
            at = span.bytes().end;
        }
        result + &self.text[at..]
    }
}
