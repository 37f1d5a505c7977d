//! Decides where the comment on a header's line starts.
//!
//! A `#` starts one unless it stands between quotes. The compiler's options may also hold a `#`
//! inside a word, as the macro `-DNAME(x)=#x` does.

/// The part of `line` before its comment. `key` is the key whose value the line holds, if any.
pub fn without_comment<'a>(line: &'a str, key: &str) -> &'a str {
    if !line.contains('#') {
        return line;
    }
    let words_may_hold_one = key.eq_ignore_ascii_case("build_options");
    let mut quoted = false;
    let mut escaped = false;
    // The first `#` after an opening quote starts the comment if that quote is never closed.
    let mut hash_in_quotes = None;
    for (at, byte) in line.bytes().enumerate() {
        match byte {
            b'#' if words_may_hold_one && is_in_word(&line[..at], key) => {}
            b'#' if !quoted => return &line[..at],
            b'#' if hash_in_quotes.is_none() => hash_in_quotes = Some(at),
            b'"' if !escaped => {
                quoted = !quoted;
                hash_in_quotes = None;
            }
            _ => {}
        }
        escaped = quoted && !escaped && byte == b'\\';
    }
    &line[..hash_in_quotes.unwrap_or(line.len())]
}

/// Whether a word of the value is under way after `before`. Neither the key's own colon nor the
/// `\` that continues a line is a part of one.
fn is_in_word(before: &str, key: &str) -> bool {
    match before.chars().next_back() {
        None | Some('\\') => false,
        Some(':') => {
            let name = before[..before.len() - 1].trim_end();
            let start = name.len().saturating_sub(key.len());
            name.get(start..) != Some(key)
        }
        Some(last) => !last.is_whitespace(),
    }
}

/// Advice for the comment between `before` and `after`, if its `#` touches a word of an expected
/// text. That text is then shorter than it seems, and may match what it should not.
pub(crate) fn advice_if_doubtful(before: &str, after: &str, key: &str) -> Option<&'static str> {
    let stands_apart = (before.is_empty() || before.ends_with(char::is_whitespace))
        && !after.starts_with(|c: char| !c.is_whitespace() && c != '#');
    if stands_apart {
        None
    } else if key.eq_ignore_ascii_case("expect_stdout") {
        Some("put the text in quotes, or spaces around the `#`")
    } else if key.eq_ignore_ascii_case("expect_build_log") {
        Some("write `\\x23` to match it, or put spaces around the `#`")
    } else {
        None
    }
}
