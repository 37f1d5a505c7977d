//! Spells words for PowerShell, which is the shell that kernlit's commands are written for on
//! Windows.

use kernlit_reports::text;

/// PowerShell takes typographic quotes for plain ones.
const QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

/// One word of a command line, in characters that are safe to show.
pub fn quoted(word: &str) -> String {
    // It splits a word such as `-DX.Y` at the dot.
    let signs = if word.starts_with('-') { "_-" } else { "_-./" };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || signs.contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    let mut spelt = String::new();
    if text::line(word) == word {
        for c in word.chars() {
            spelt.extend(QUOTES.contains(&c).then_some(c));
            spelt.push(c);
        }
        return format!("'{spelt}'");
    }
    for unit in word.encode_utf16() {
        match char::from_u32(unit.into()).filter(|&c| is_plain(c)) {
            Some(plain) => spelt.push(plain),
            None => spelt += &format!("$([char]{unit})"),
        }
    }
    format!("\"{spelt}\"")
}

#[test]
fn no_word_is_expanded_split_or_left_unsafe_to_show() {
    for (word, spelt) in [
        ("tests/a.cl", "tests/a.cl"),
        ("--seed", "--seed"),
        ("", "''"),
        ("-DX.Y", "'-DX.Y'"),
        ("::a $b$", "'::a $b$'"),
        ("it's ‘so’", "'it''s ‘‘so’’'"),
        ("a\n$", "\"a$([char]10)$([char]36)\""),
    ] {
        assert_eq!(quoted(word), spelt);
    }
}
