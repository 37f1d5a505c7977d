//! Finds the items of lists, which the tree has only in part.

use clc::tree::{Declared, Tokens, Unit};

/// By how much this token deepens the brackets.
pub fn depth_of(text: &str) -> isize {
    match text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// What stands between the commas within these brackets.
pub fn items_in(unit: &Unit, brackets: &Tokens) -> Vec<Tokens> {
    let (mut items, mut start, mut depth) = (Vec::new(), brackets.start + 1, 0);
    for at in brackets.start + 1..brackets.end {
        depth += depth_of(&unit.tokens[at].text);
        if depth < 0 || depth == 0 && unit.tokens[at].is(",") {
            items.extend((start < at).then_some(start..at));
            start = at + 1;
        }
    }
    items
}

/// The token after the bracket that closes the one at `open`.
pub fn end_of_brackets(unit: &Unit, open: usize) -> usize {
    let mut depth = 0;
    let is_closing = |token: &clc::Token| {
        depth += depth_of(&token.text);
        depth <= 0
    };
    open + 1 + unit.tokens[open..].iter().position(is_closing).unwrap_or(0)
}

/// Each declarator with its stars and its initializer.
pub fn declarators(unit: &Unit, all: &[Declared]) -> Vec<Tokens> {
    let Some(first) = all.first() else {
        return Vec::new();
    };
    let name = unit.variable(first.variable).at;
    let is_sign = |at: &usize| matches!(&*unit.tokens[*at].text, "*" | "(");
    let is_qualifier = |at: &usize| {
        let word = unit.tokens[*at].text.trim_matches('_');
        matches!(word, "const" | "volatile" | "restrict")
    };
    let before = (0..name)
        .rev()
        .take_while(|at| is_sign(at) || is_qualifier(at));
    let mut start = before.filter(is_sign).last().unwrap_or(name);
    let next = |declared: &Declared| std::mem::replace(&mut start, declared.end + 1)..declared.end;
    all.iter().map(next).collect()
}

/// The whole of `items`, its halves, their halves and so on, down to each item.
pub fn halvings<T>(items: &[T]) -> Vec<&[T]> {
    let mut all = Vec::from_iter((!items.is_empty()).then_some(items));
    let mut next = 0;
    while let Some(part) = all.get(next) {
        if part.len() > 1 {
            all.extend(<[_; 2]>::from(part.split_at(part.len() / 2)));
        }
        next += 1;
    }
    all
}
