//! Takes OpenCL C out of the raw strings of a C++ file, such as `R"CLC(kernel void ...)CLC"`.
//!
//! OpenCL C has no such strings, so a file that has one is never source itself. The code keeps the
//! lines that it has in the file.

use kernlit_parser::did_you_mean;
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

/// One piece of C++. Anything else lies between these and does not matter.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"(?<comment>//.*|/\*(?s:.*?)\*/)",
        r#"(?:u8)?R"(?<delimiter>[^\s()\\]{0,16})\("#,
        r#"(?<plain>"(?:\\(?s:.)|[^"\\\n])*")"#,
        r"(?<word>[A-Za-z_][A-Za-z0-9_]*)",
        r"\[[^\[\]\n]*\]|[0-9][0-9A-Za-z_']*|'(?:\\.|[^'\\\n])*'|\S",
    ];
    Regex::new(&kinds.join("|")).unwrap()
});

/// Why a file gives no code. It prints as the end of a sentence about that file.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RawStringError {
    #[error("the raw string on line {0} is never closed")]
    Unclosed(usize),
    #[error("it has no C++ raw string, so `::{0}` picks nothing")]
    NoneAtAll(String),
    #[error("it has several raw strings; pick one by adding `::NAME`, where NAME is one of {0}")]
    Several(String),
    #[error("it has no raw string `{wanted}`; {advice}")]
    Unknown { wanted: String, advice: String },
    #[error("more than one of its raw strings is called `{0}`")]
    Ambiguous(String),
    #[error("the raw string on line {0} is joined to a plain one, which kernlit does not read")]
    Mixed(usize),
}

/// Raw strings that stand next to each other, and so are one.
struct Literal<'a> {
    /// The variable, the constant or the macro that holds it. It may be empty.
    name: &'a str,
    /// What stands between the first `R"` and its `(`.
    delimiter: &'a str,
    pieces: Vec<Range<usize>>,
    is_joined_to_plain: bool,
}

/// The code in `file`. `wanted` is the name or the delimiter of one of several strings.
pub fn unwrap(file: String, wanted: Option<&str>) -> Result<String, RawStringError> {
    // Compiling the pattern would cost a short run more than all else here.
    let all = if file.contains("R\"") {
        literals(&file)?
    } else {
        Vec::new()
    };
    let labels = || {
        all.iter().map(|it| {
            if it.name.is_empty() {
                it.delimiter
            } else {
                it.name
            }
        })
    };
    let listed = || Vec::from_iter(labels()).join(", ");
    let chosen = match (wanted, &all[..]) {
        (None, []) => return Ok(file),
        (Some(wanted), []) => return Err(RawStringError::NoneAtAll(wanted.into())),
        (None, [only]) => only,
        (None, _) => return Err(RawStringError::Several(listed())),
        (Some(wanted), _) => {
            let mut called_so = all
                .iter()
                .filter(|it| wanted == it.name || wanted == it.delimiter);
            match (called_so.next(), called_so.next()) {
                (Some(only), None) => only,
                (Some(_), Some(_)) => return Err(RawStringError::Ambiguous(wanted.into())),
                (None, _) => {
                    let advice = match did_you_mean(wanted, labels()) {
                        Some(close) => format!("did you mean `{close}`?"),
                        None => format!("it has {}", listed()),
                    };
                    let wanted = wanted.into();
                    return Err(RawStringError::Unknown { wanted, advice });
                }
            }
        }
    };
    if chosen.is_joined_to_plain {
        return Err(RawStringError::Mixed(line_at(
            &file,
            chosen.pieces[0].start,
        )));
    }
    Ok(on_their_lines(&file, &chosen.pieces))
}

fn line_at(file: &str, offset: usize) -> usize {
    file[..offset].matches('\n').count() + 1
}

fn literals(file: &str) -> Result<Vec<Literal<'_>>, RawStringError> {
    /// What the last token was, comments aside.
    #[derive(PartialEq)]
    enum Last {
        Raw,
        Plain,
        Other,
    }
    let mut all: Vec<Literal> = Vec::new();
    let (mut at, mut last) = (0, Last::Other);
    // The last word, and the one before the `=` of the statement that is under way.
    let (mut word, mut assigned) = ("", None);
    while let Some(token) = TOKEN.captures_at(file, at) {
        let whole = token.get_match();
        at = whole.end();
        if let Some(delimiter) = token.name("delimiter").map(|it| it.as_str()) {
            let closing = format!("){delimiter}\"");
            let length = file[at..].find(&closing);
            let piece =
                at..at + length.ok_or_else(|| RawStringError::Unclosed(line_at(file, at)))?;
            at = piece.end + closing.len();
            match all.last_mut() {
                Some(literal) if last == Last::Raw => literal.pieces.push(piece),
                _ => all.push(Literal {
                    name: assigned.unwrap_or(word),
                    delimiter,
                    pieces: vec![piece],
                    is_joined_to_plain: last == Last::Plain,
                }),
            }
            last = Last::Raw;
        } else if token.name("plain").is_some() {
            if let Some(literal) = all.last_mut().filter(|_| last == Last::Raw) {
                literal.is_joined_to_plain = true;
            }
            // The name of an included file is no string.
            last = if word == "include" {
                Last::Other
            } else {
                Last::Plain
            };
            word = "";
        } else if token.name("comment").is_none() {
            last = Last::Other;
            match whole.as_str() {
                "=" => assigned = Some(word),
                ";" | "#" => (word, assigned) = ("", None),
                text if token.name("word").is_some() => word = text,
                _ => {}
            }
        }
    }
    Ok(all)
}

/// The text of `pieces`, with the line ends that lie before and between them. C++ adds nothing
/// between two pieces, so those go to the next place where a line ends anyway.
fn on_their_lines(file: &str, pieces: &[Range<usize>]) -> String {
    let (mut text, mut owed, mut end) = (String::new(), 0, 0);
    for piece in pieces {
        owed += file[end..piece.start].matches('\n').count();
        end = piece.end;
        for line in file[piece.clone()].split_inclusive('\n') {
            if text.is_empty() || (text.ends_with('\n') && !text.ends_with("\\\n")) {
                text += &"\n".repeat(std::mem::take(&mut owed));
            }
            text += line;
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unwrapped(file: &str, wanted: Option<&str>) -> String {
        unwrap(file.into(), wanted).unwrap_or_else(|problem| problem.to_string())
    }

    #[test]
    fn plain_source_stays_as_it_is() {
        for source in [
            "int a;",
            "// R\"(\nint a;",
            "/* R\"( */",
            "printf(\"ERROR\"(a));",
        ] {
            assert_eq!(unwrapped(source, None), source);
        }
    }

    #[test]
    fn code_keeps_its_lines() {
        assert_eq!(unwrapped("// it's\nR\"(\na\n)\"\n", None), "\n\na\n");
        assert_eq!(unwrapped("R\"x(a)\" b)x\"", None), "a)\" b");
        assert_eq!(
            unwrapped("R\"(a\n)\" // more\nR\"(b\nc)\"", None),
            "a\n\nb\nc"
        );
        assert_eq!(unwrapped("R\"(in)\"\nR\"(t a;\nb)\"", None), "int a;\n\nb");
        assert_eq!(unwrapped("#include \"a.h\"\nR\"(a)\"", None), "\na");
    }

    #[test]
    fn a_name_picks_one_of_several() {
        let file = "const char one[N] = R\"(1)\"; auto two = std::string(u8R\"(2)\");\
                    std::string three{R\"(3)\"}; f(1'000, R\"FOUR(4)FOUR\"); x = R\"(5)\" \"6\";";
        for (name, code) in [("one", "1"), ("two", "2"), ("three", "3"), ("FOUR", "4")] {
            assert_eq!(unwrapped(file, Some(name)), code);
        }
        assert!(unwrapped(file, None).ends_with("one of one, two, three, f, x"));
        assert!(unwrapped(file, Some("tree")).ends_with("did you mean `three`?"));
        assert!(unwrapped(file, Some("x")).contains("joined to a plain one"));
        assert!(unwrapped("int a;", Some("x")).contains("no C++ raw string"));
        assert!(unwrapped("\nR\"a()\"", None).contains("line 2 is never closed"));
    }
}
