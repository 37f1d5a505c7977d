//! Writes an item as a line that changes only when its users would notice.

use public_api::PublicItem;
use public_api::tokens::Token;

/// The item's signature. It has no parameter names, and `Self` is spelled out. Only the path that
/// the item declares has its modules, since rustdoc gives other crates' types by private paths.
pub fn of(item: &PublicItem) -> String {
    let mut line = String::new();
    // The type whose method this is, once its name has gone by.
    let mut owner: Option<String> = None;
    // Where the path that is being read starts in `line`.
    let mut path_start = None;
    let mut is_own_path_next = declares_type(item);
    for token in item.tokens() {
        match token {
            Token::Identifier(_) if path_start.is_none() => path_start = Some(line.len()),
            Token::Identifier(_) => {}
            Token::Symbol(symbol) if symbol == "::" => {}
            Token::Type(_) => {
                if let Some(start) = path_start.take()
                    && !is_own_path_next
                {
                    keep_only_crate(&mut line, start);
                }
                is_own_path_next = false;
            }
            Token::Function(_) => {
                let (_, path) = line.split_once("fn ").unwrap_or_default();
                owner = path.strip_suffix("::").map(String::from);
                path_start = None;
            }
            _ => path_start = None,
        }
        match (token, &owner) {
            (Token::Generic(name), Some(owner)) if name == "Self" => line += owner,
            _ => line += token.text(),
        }
    }
    // A tuple struct that shows no field may as well become a struct with named ones.
    match line.split_once("(_") {
        Some((name, rest)) if declares_type(item) && !rest.contains("pub ") => name.into(),
        _ => line,
    }
}

/// Whether the item is a type or a trait, as opposed to a member of one, or a function.
fn declares_type(item: &PublicItem) -> bool {
    let kinds = ["struct", "enum", "union", "trait", "type"];
    item.tokens()
        .any(|token| matches!(token, Token::Kind(kind) if kinds.contains(&kind.as_str())))
}

/// Cuts the `crate::module::module::` at `start` down to `crate::`.
fn keep_only_crate(line: &mut String, start: usize) {
    if let Some(length) = line[start..].find("::") {
        line.truncate(start + length + "::".len());
    }
}
