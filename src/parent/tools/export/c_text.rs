//! Puts text and lists into C. Whatever a user has written stays text there.

use itertools::Itertools;

const LINE_WIDTH: usize = 100;

/// A string literal in plain ASCII.
pub fn string(text: &str) -> String {
    let (mut literal, mut last) = (String::from('"'), 0);
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' => literal.extend(['\\', byte as char]),
            // Two of them start a trigraph.
            b'?' if last == b'?' => literal += "\\?",
            b'\n' => literal += "\\n",
            b' '..=b'~' => literal.push(byte as char),
            // Unlike a hex escape, this ends after three digits.
            _ => literal += &format!("\\{byte:03o}"),
        }
        last = byte;
    }
    literal + "\""
}

/// What may stand within one line of a comment.
pub fn comment(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        if matches!(
            (safe.chars().last(), c),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            safe.push(' ');
        }
        match c {
            ' '..='~' => safe.push(c),
            _ => safe.extend(c.escape_default()),
        }
    }
    safe
}

/// The letters and digits of `text`, for the end of an identifier or of a file's name.
pub fn word(text: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    text.chars().take(40).map(plain).collect()
}

/// The `items` with commas between them. If they are long, they take lines of their own.
pub fn list(items: &[String]) -> String {
    let whole = items.join(", ");
    if whole.len() <= LINE_WIDTH / 2 {
        return whole;
    }
    format!("\n    {}", filled(items, LINE_WIDTH - 20, "    "))
}

/// The `items` with commas between them, in lines of this `width`. `indent` starts each new line.
fn filled(items: &[String], width: usize, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() + 2 <= width && !item.contains('\n') => {
                *line += &format!(", {item}")
            }
            _ => lines.push(item.clone()),
        }
    }
    lines.join(",\n").replace('\n', &format!("\n{indent}"))
}

/// The `items` between braces, on one line if they are short, and else each on its own.
pub fn braces(items: &[String]) -> String {
    let whole = items.join(", ");
    if whole.len() <= LINE_WIDTH / 2 && !whole.contains('\n') {
        return format!("{{{whole}}}");
    }
    let indented = |item: &String| format!("    {},\n", item.replace('\n', "\n    "));
    format!("{{\n{}}}", items.iter().map(indented).join(""))
}

/// The designated initializers of a struct.
#[derive(Default)]
pub struct Fields(Vec<String>);

impl Fields {
    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.0.push(format!(".{name} = {}", value.to_string()));
        self
    }

    /// Leaves the field zero if there is no value.
    pub fn maybe(&mut self, name: &str, value: Option<impl ToString>) -> &mut Self {
        if let Some(value) = value {
            self.set(name, value);
        }
        self
    }

    /// Sets a pointer and the count that follows it, if there is an `array`.
    pub fn list(&mut self, name: &str, array: Option<String>) -> &mut Self {
        self.maybe(name, array.map(|array| format!("ALL({array})")))
    }

    /// For a struct within an array or within another struct.
    pub fn text(&self) -> String {
        format!("{{{}}}", filled(&self.0, LINE_WIDTH - 10, " "))
    }

    /// For a struct that has a definition of its own.
    pub fn block(&self) -> String {
        format!("{{\n    {},\n}}", filled(&self.0, LINE_WIDTH - 5, "    "))
    }
}

#[test]
fn text_cannot_leave_a_string_or_a_comment() {
    assert_eq!(string("a\"\\??/\n\u{e9}1%"), r#""a\"\\?\?/\n\303\2511%""#);
    assert_eq!(comment("/*/ ???/\n\u{e9}"), r"/ * / ? ? ?/\n\u{e9}");
}
