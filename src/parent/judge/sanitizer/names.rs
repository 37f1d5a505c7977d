//! What the words for a fault call work-items, objects and places.

use kernlit_sanitizer::{Access, Location, Object, SourceLine, WorkItem};

/// What happens where, over the source line and that of any macro.
pub fn placed(deed: &str, at: &Location) -> String {
    let quoted =
        |line: &SourceLine| format!("at {}:{}:\n    {}\n", line.file, line.number, line.text);
    let mut text = format!("{deed} {}", quoted(&at.line));
    if let Some(line) = &at.in_macro {
        text += &format!("in a macro, {}", quoted(line));
    }
    text
}

pub fn verb(access: Access) -> &'static str {
    match access {
        Access::Read => "reads",
        Access::Write => "writes",
        Access::Update => "updates",
        Access::Atomic => "atomically accesses",
        Access::None => "waits",
    }
}

pub fn item(item: &WorkItem) -> String {
    let [global, local, group] = [&item.global, &item.local, &item.group].map(tuple);
    format!("work-item {global} (item {local} of group {group})")
}

pub fn copy(group: &[u64]) -> String {
    format!("an asynchronous copy of group {}", tuple(group))
}

/// One number stands alone, and several in parentheses.
pub fn tuple(numbers: impl IntoIterator<Item: ToString>) -> String {
    let numbers: Vec<String> = numbers.into_iter().map(|own| own.to_string()).collect();
    match &numbers[..] {
        [only] => only.clone(),
        _ => format!("({})", numbers.join(", ")),
    }
}

pub fn name(object: &Object) -> String {
    let named = object.name.as_ref().map(|name| format!("`{name}`"));
    named.unwrap_or("a literal".into())
}

/// The elements that hold these bytes. Those of a table or an image are counted through all of its
/// rows.
pub fn elements(object: &Object, offset: i64, size: u64) -> String {
    let index_at = |byte: i128| byte.div_euclid(object.element_bytes.into());
    let first = index_at(offset.into());
    let last = index_at(i128::from(offset) + i128::from(size) - 1);
    let name = object.name.as_deref().unwrap_or("literal");
    match object.dimensions {
        _ if object.is_image => format!("pixel {first} of `{name}`"),
        0 if (first, last) == (0, 0) => format!("`{name}`"),
        0 | 1 if first == last => format!("{name}[{first}]"),
        0 | 1 => format!("{name}[{first}] to {name}[{last}]"),
        _ if first == last => format!("element {first} of `{name}`"),
        _ => format!("elements {first} to {last} of `{name}`"),
    }
}
