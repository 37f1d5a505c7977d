//! Turns changes of the tree into mutants of the user's files.
//!
//! A macro can put one piece of a file into many places. A mutant there must make the same change
//! in each, or else pasting it would give another program than its switch does.

use crate::change::{Change, Edit};
use crate::mutant::{Mutant, MutantKey};
use clc::tree::Unit;
use clc::{Span, Spelt, TokenKind, tokenize};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// In a comment, this keeps mutants from its line, or from the function that is named there.
const UNWANTED: &str = "kernlit: no mutants";

pub struct PlacedMutant {
    pub mutant: Mutant,
    /// One for each copy that the preprocessor has made of it.
    pub changes: Vec<Change>,
}

/// A stretch of a file with its new text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Patch {
    span: Span,
    text: String,
    is_in_macro_body: bool,
}

/// In the order of the files.
pub fn mutants(unit: &Unit, changes: Vec<Change>) -> Vec<PlacedMutant> {
    let mut by_patch: BTreeMap<Patch, Vec<Change>> = BTreeMap::new();
    for change in changes {
        if let Some(patch) = patch_for(unit, &change) {
            let same = by_patch.entry(patch).or_default();
            if same.iter().all(|other| other.anchor() != change.anchor()) {
                same.push(change);
            }
        }
    }
    let (copies, unwanted) = (Copies::in_unit(unit), unwanted_lines(unit));
    let mut all = Vec::new();
    for (patch, changes) in by_patch {
        let first = &changes[0];
        if !copies.are_all_changed(unit, &patch, &changes) {
            continue;
        }
        let (span, function) = (patch.span, &unit.functions[first.function]);
        let name = &unit.files[span.file as usize].name;
        let identity = (name, span.line, span.bytes(), &patch.text);
        let is_unwanted = |place: Span| unwanted.contains(&(place.file, place.line));
        let name_of = |change: &Change| unit.functions[change.function].name.to_string();
        let mutant = Mutant {
            key: MutantKey(BuildHasherDefault::<DefaultHasher>::new().hash_one(identity)),
            file: span.file as usize,
            bytes: span.bytes(),
            replacement: patch.text,
            kind: first.kind,
            functions: changes.iter().map(name_of).unique().collect(),
            clue: first.clue.clone().filter(|_| changes.len() == 1),
            is_unwanted: is_unwanted(span) || is_unwanted(unit.tokens[function.at].used),
        };
        all.push(PlacedMutant { mutant, changes });
    }
    all
}

/// Each with the index of its file.
fn unwanted_lines(unit: &Unit) -> HashSet<(u32, u32)> {
    let mut all = HashSet::new();
    for (index, file) in (0..).zip(&unit.files) {
        let lines = (1..).zip(clc::lines(&file.text));
        let marked = lines.filter(|(_, line)| line.contains(UNWANTED));
        all.extend(marked.map(|(number, _)| (index, number)));
    }
    all
}

/// How often each written token stands in the program.
struct Copies {
    by_writing: HashMap<Span, usize>,
    /// By where it is used, and where it is written.
    by_use: HashMap<(Span, Span), usize>,
    /// The calls of macros in which `##` has made a name.
    pasting_calls: HashSet<Span>,
}

impl Copies {
    fn in_unit(unit: &Unit) -> Self {
        let tokens = || unit.tokens.iter();
        let pasted = tokens().positions(|token| {
            token.spelt == Spelt::Nowhere && token.kind == TokenKind::Word && token.written.line > 0
        });
        Copies {
            by_writing: tokens().counts_by(|token| token.written),
            by_use: tokens().counts_by(|token| (token.used, token.written)),
            pasting_calls: pasted.map(|at| unit.macro_call_of(at)).collect(),
        }
    }

    fn are_all_changed(&self, unit: &Unit, patch: &Patch, changes: &[Change]) -> bool {
        let at = changes[0].anchor();
        let (token, call) = (&unit.tokens[at], unit.macro_call_of(at));
        let may_be_pasted = token.kind != TokenKind::Punctuator
            && patch.span != call
            && self.pasting_calls.contains(&call);
        let copies = match patch.is_in_macro_body {
            true => self.by_writing[&token.written],
            false => self.by_use[&(token.used, token.written)],
        };
        copies == changes.len() && !may_be_pasted
    }
}

/// It is `None` if no stretch of a file gives just the tokens that are changed. In a macro's body
/// only single tokens are sure to.
fn patch_for(unit: &Unit, change: &Change) -> Option<Patch> {
    let spans = change.edits.iter().map(|edit| unit.span_of(edit.tokens()));
    let (spans, is_in_macro_body) = match (spans.try_collect(), &change.edits[..]) {
        (Ok(spans), _) => (spans, false),
        (Err(_), [Edit::Replace(tokens, _)]) if tokens.len() == 1 => {
            let token = &unit.tokens[tokens.start];
            (token.spelt == Spelt::AsWritten).then_some(())?;
            (vec![token.written], true)
        }
        _ => return None,
    };
    let whole = spans.iter().copied().reduce(Span::joined)?;
    if whole.line == 0 || spans.iter().any(|span| span.file != whole.file) {
        return None;
    }
    let file = &unit.files[whole.file as usize].text;
    let (span, text) = match spliced(file, whole, &change.edits, &spans)? {
        text if text.is_empty() => (with_a_space(file, whole), text),
        text => (whole, text),
    };
    Some(Patch {
        text: set_apart(file, span, text),
        span,
        is_in_macro_body,
    })
}

/// The text of `whole` with these edits, each of which has one of `spans`.
fn spliced(file: &str, whole: Span, edits: &[Edit], spans: &[Span]) -> Option<String> {
    let (mut text, mut at) = (String::new(), whole.bytes().start);
    for (edit, span) in edits.iter().zip(spans) {
        let bytes = span.bytes();
        let (replaced, new) = match edit {
            Edit::Replace(_, new) => (bytes, new.as_str()),
            Edit::Before(_, new) => (bytes.start..bytes.start, *new),
            Edit::After(_, new) => (bytes.end..bytes.end, *new),
        };
        append(&mut text, file.get(at..replaced.start)?);
        append(&mut text, new);
        at = replaced.end;
    }
    append(&mut text, file.get(at..whole.bytes().end)?);
    Some(text)
}

fn append(text: &mut String, piece: &str) {
    if needs_space(text, piece) {
        text.push(' ');
    }
    *text += piece;
}

/// Whether the two would have other tokens if they touched.
fn needs_space(before: &str, after: &str) -> bool {
    let last = before
        .rsplit(char::is_whitespace)
        .next()
        .unwrap_or_default();
    let first = after.split(char::is_whitespace).next().unwrap_or_default();
    let words = |text: &str| Vec::from_iter(tokenize(text).into_iter().map(|token| token.text));
    words(&format!("{last}{first}")) != [words(last), words(first)].concat()
}

/// What is deleted takes one space beside it along, so that the line looks as if it was so written.
fn with_a_space(file: &str, mut span: Span) -> Span {
    let (before, after) = (&file[..span.bytes().start], &file[span.bytes().end..]);
    if after.starts_with(' ') {
        span.end += 1;
    } else if before.ends_with(' ') && after.starts_with([')', ']', ';', ',']) {
        span.start -= 1;
    }
    span
}

/// `text` with the spaces that keep it from making one token with its neighbours at `span`.
fn set_apart(file: &str, span: Span, mut text: String) -> String {
    let (before, after) = (&file[..span.bytes().start], &file[span.bytes().end..]);
    if needs_space(before, if text.is_empty() { after } else { &text }) {
        text.insert(0, ' ');
    }
    if needs_space(&text, after) {
        text.push(' ');
    }
    text
}
