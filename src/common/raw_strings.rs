//! Takes OpenCL C out of the raw strings of a C++ file, such as `R"CLC(kernel void ...)CLC"`.
//!
//! OpenCL C has no such strings, so a file that has one is never source itself. The code keeps the
//! lines that it has in the file.

use kernlit_parser::{did_you_mean, is_name};
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

/// The most characters between `R"` and `(`.
const MAX_DELIMITER: usize = 16;

/// One piece of C++. Anything else lies between these and does not matter.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"(?<comment>//.*|/\*(?s:.*?)\*/|\\\r?\n)",
        r"(?m:^)[ \t]*#[ \t]*define[ \t]+(?<defined>[A-Za-z0-9_]+)(?:\([^)]*\))?",
        r"(?m:^)[ \t]*#[ \t]*(?<directive>[a-z]+)(?:\\\r?\n|//.*|/\*(?s:.*?)\*/|.)*",
        r#"(?:u8)?R"(?<delimiter>[^\s()\\]{0,16})\("#,
        r#"(?<plain>"(?:\\(?s:.)|[^"\\\n])*")"#,
        r"(?<word>[A-Za-z_][A-Za-z0-9_]*)",
        r"\[[^\[\]\n]*\]|[0-9][0-9A-Za-z_']*|'(?:\\.|[^'\\\n])*'|\S",
    ];
    Regex::new(&kinds.join("|")).unwrap()
});

/// The words that may stand next to a string, or before a `(` that does, and are no macros.
const KEYWORDS: [&str; 8] = [
    "return",
    "co_return",
    "co_yield",
    "throw",
    "if",
    "else",
    "for",
    "while",
];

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
    #[error("the raw string on line {0} is joined to {1}, which kernlit does not read")]
    Joined(usize, Unread),
}

/// Text that C++ joins to a raw string, and that kernlit would lose.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unread {
    #[error("a plain one")]
    Plain,
    #[error("the macro `{0}`")]
    Macro(String),
    #[error("an included file")]
    Included,
    #[error("text under an `#if`")]
    Conditional,
}

/// Raw strings that stand next to each other, and so are one.
struct RawString<'a> {
    /// The variable, the constant or the macro that holds it. It may be empty.
    name: &'a str,
    /// What stands between the first `R"` and its `(`.
    delimiter: &'a str,
    pieces: Vec<Range<usize>>,
    joined_to: Option<Unread>,
}

impl RawString<'_> {
    fn is_called(&self, wanted: &str) -> bool {
        wanted == self.name || wanted == self.delimiter
    }
}

/// One text that a test can take from a file.
pub struct Code {
    /// What picks it, if anything must.
    pub name: Option<String>,
    pub text: String,
}

/// The code of a file.
pub struct Unwrapped {
    pub text: String,
    /// `None` if that is the whole file.
    pub holder: Option<Holder>,
}

/// A C++ file, and where it has the code that was taken out of it.
pub struct Holder {
    pub text: String,
    /// In the order of the code.
    stretches: Vec<Stretch>,
}

/// Where some bytes start that the code and its file have alike.
struct Stretch {
    in_code: usize,
    in_file: usize,
}

impl Holder {
    /// Makes some `bytes` of the code those of the file. It is false if they lie apart there.
    pub fn move_into(&self, bytes: &mut Range<usize>) -> bool {
        let in_file = |offset: usize| {
            let mut stretches = self.stretches.iter();
            let own = stretches.rfind(|stretch| stretch.in_code <= offset);
            own.map_or(0, |stretch| stretch.in_file + offset - stretch.in_code)
        };
        let moved = in_file(bytes.start)..in_file(bytes.end - 1) + 1;
        std::mem::replace(bytes, moved).len() == bytes.len()
    }
}

/// The code in `file`. `wanted` is the name or the delimiter of one of several strings.
pub fn unwrap(file: String, wanted: Option<&str>) -> Result<Unwrapped, RawStringError> {
    let all = literals(&file)?;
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
        (None, []) => {
            let (text, holder) = (file, None);
            return Ok(Unwrapped { text, holder });
        }
        (Some(wanted), []) => return Err(RawStringError::NoneAtAll(wanted.into())),
        (None, [only]) => only,
        (None, _) => return Err(RawStringError::Several(listed())),
        (Some(wanted), _) => {
            let mut called_so = all.iter().filter(|raw| raw.is_called(wanted));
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
    if let Some(unread) = &chosen.joined_to {
        let line = line_at(&file, chosen.pieces[0].start);
        return Err(RawStringError::Joined(line, unread.clone()));
    }
    let (text, stretches) = on_their_lines(&file, &chosen.pieces);
    let holder = Some(Holder {
        text: file,
        stretches,
    });
    Ok(Unwrapped { text, holder })
}

/// Each text that [`unwrap`] can take from `file`.
pub fn all_code(file: String) -> Vec<Code> {
    let Ok(all) = literals(&file) else {
        return Vec::new();
    };
    if all.is_empty() {
        let (name, text) = (None, file);
        return vec![Code { name, text }];
    }
    let picks_one = |name: &&str| {
        let is_apt = is_name(name) && !KEYWORDS.contains(name);
        is_apt && all.iter().filter(|raw| raw.is_called(name)).count() == 1
    };
    let code_of = |raw: &RawString| {
        // With a name, the test still works once the file gets a second string.
        let name = [raw.name, raw.delimiter].into_iter().find(picks_one);
        (raw.joined_to.is_none() && (name.is_some() || all.len() == 1)).then(|| Code {
            name: name.map(String::from),
            text: on_their_lines(&file, &raw.pieces).0,
        })
    };
    all.iter().filter_map(code_of).collect()
}

fn line_at(file: &str, offset: usize) -> usize {
    file[..offset].matches('\n').count() + 1
}

fn literals(file: &str) -> Result<Vec<RawString<'_>>, RawStringError> {
    // Compiling the pattern would cost a short run more than all else here.
    let opens_one = |(at, _): (usize, &str)| {
        let mut delimiter = file[at + 2..].bytes().take(MAX_DELIMITER + 1);
        delimiter.find(|byte| b"( \n".contains(byte)) == Some(b'(')
    };
    if !file.match_indices("R\"").any(opens_one) {
        return Ok(Vec::new());
    }
    let (mut scan, mut at) = (Scan::default(), 0);
    while let Some(token) = TOKEN.captures_at(file, at) {
        let found = token.get_match();
        let (whole, gap) = (found.as_str(), &file[at..found.start()]);
        let part = |kind| token.name(kind).map(|found| found.as_str());
        at = found.end();
        if scan.is_in_definition && gap.contains('\n') {
            scan.end_statement();
            scan.is_in_definition = false;
        }
        if let Some(delimiter) = part("delimiter") {
            let closing = format!("){delimiter}\"");
            let length = file[at..].find(&closing);
            let piece =
                at..at + length.ok_or_else(|| RawStringError::Unclosed(line_at(file, at)))?;
            at = piece.end + closing.len();
            scan.raw_string(delimiter, piece);
        } else if let Some(name) = part("defined") {
            scan.end_statement();
            (scan.word, scan.is_in_definition) = (name, true);
        } else if let Some(directive) = part("directive") {
            scan.directive(directive);
        } else if part("plain").is_some() {
            scan.word = "";
            scan.unread(Unread::Plain);
        } else if part("word").is_some() {
            // A suffix such as the `sv` of `R"(...)"sv` touches its string.
            let is_suffix =
                gap.is_empty() && (matches!(whole, "s" | "sv") || whole.starts_with('_'));
            if !is_suffix || scan.last != Last::Raw {
                scan.word(whole);
            }
        } else if part("comment").is_none() {
            scan.symbol(whole);
        }
    }
    Ok(scan.all)
}

/// What a raw string would be joined to, if it came next.
#[derive(Clone, Default, PartialEq)]
enum Last {
    /// Nothing, since no statement is under way.
    #[default]
    Start,
    /// Nothing, since an operator or a keyword stands in between.
    Separator,
    Raw,
    /// A raw string, with an `#if` or an `#endif` in between.
    RawBeyondCondition,
    Unread(Unread),
}

/// What is known of a file, up to some token.
#[derive(Default)]
struct Scan<'a> {
    all: Vec<RawString<'a>>,
    last: Last,
    /// The last word.
    word: &'a str,
    /// The word before the `=` of the statement that is under way.
    assigned: Option<&'a str>,
    /// What stood before each `(` that is still open.
    before_parentheses: Vec<Last>,
    is_in_definition: bool,
}

impl<'a> Scan<'a> {
    fn raw_string(&mut self, delimiter: &'a str, piece: Range<usize>) {
        if self.last == Last::RawBeyondCondition {
            self.unread(Unread::Conditional);
        }
        let last = std::mem::replace(&mut self.last, Last::Raw);
        match (last, self.all.last_mut()) {
            (Last::Raw, Some(literal)) => literal.pieces.push(piece),
            (last, _) => self.all.push(RawString {
                name: self.assigned.unwrap_or(self.word),
                delimiter,
                pieces: vec![piece],
                joined_to: match last {
                    Last::Unread(unread) => Some(unread),
                    _ => None,
                },
            }),
        }
    }

    /// Notes text that is joined to the raw string before it, and to the one after it.
    fn unread(&mut self, unread: Unread) {
        if matches!(self.last, Last::Raw | Last::RawBeyondCondition)
            && let Some(literal) = self.all.last_mut()
        {
            literal.joined_to.get_or_insert_with(|| unread.clone());
        }
        self.last = Last::Unread(unread);
    }

    /// C++ allows no name next to a string, so any word there but a keyword is a macro.
    fn word(&mut self, word: &'a str) {
        self.word = word;
        if KEYWORDS.contains(&word) {
            self.last = Last::Separator;
        } else {
            self.unread(Unread::Macro(word.into()));
        }
    }

    fn directive(&mut self, name: &str) {
        match (name, &self.last) {
            (_, Last::Start) => {}
            ("include", _) => self.unread(Unread::Included),
            // The branches are alternatives, of which a test may pick one.
            ("else" | "elif", _) => self.last = Last::Separator,
            ("if" | "ifdef" | "ifndef" | "endif", Last::Raw) => {
                self.last = Last::RawBeyondCondition
            }
            _ => {}
        }
    }

    fn symbol(&mut self, symbol: &str) {
        let before = std::mem::replace(&mut self.last, Last::Separator);
        match symbol {
            "=" => self.assigned = Some(self.word),
            ";" => self.end_statement(),
            "}" => self.last = Last::Start,
            "(" => self.before_parentheses.push(before),
            // This ends a macro with arguments, and not a cast, if a word stood before the `(`.
            ")" => {
                if let Some(call @ Last::Unread(Unread::Macro(_))) = self.before_parentheses.pop() {
                    self.last = call;
                }
            }
            _ => {}
        }
    }

    fn end_statement(&mut self) {
        (self.last, self.word, self.assigned) = (Last::Start, "", None);
    }
}

/// The text of `pieces`, with the line ends that lie before and between them. C++ adds nothing
/// between two pieces, so those go to the next place where a line ends anyway.
fn on_their_lines(file: &str, pieces: &[Range<usize>]) -> (String, Vec<Stretch>) {
    let mut stretches = Vec::new();
    let (mut text, mut owed, mut end) = (String::new(), 0, 0);
    for piece in pieces {
        owed += file[end..piece.start].matches('\n').count();
        end = piece.start;
        for line in file[piece.clone()].split_inclusive('\n') {
            if text.is_empty() || (text.ends_with('\n') && !text.ends_with("\\\n")) {
                text += &"\n".repeat(std::mem::take(&mut owed));
            }
            let (in_code, in_file) = (text.len(), end);
            stretches.push(Stretch { in_code, in_file });
            text += line;
            end += line.len();
        }
    }
    (text, stretches)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unwrapped(file: &str, wanted: Option<&str>) -> String {
        unwrap(file.into(), wanted).map_or_else(|problem| problem.to_string(), |code| code.text)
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
    fn a_string_is_refused_if_text_that_is_joined_to_it_would_be_lost() {
        for (value, joined_to) in [
            ("SETTINGS R\"(a)\"", "the macro `SETTINGS`"),
            ("R\"(a)\" /* and */ TAIL", "the macro `TAIL`"),
            ("R\"(a)\" STEP R\"(b)\"", "the macro `STEP`"),
            ("DEFINE(STEP, (2)) R\"(a)\"", "the macro `DEFINE`"),
            ("R\"(a)\"TEXT(2)", "the macro `TEXT`"),
            ("\"b\" R\"(a)\"", "a plain one"),
            ("\n#include \"a.h\"\nR\"(a)\"", "an included file"),
            ("R\"(a)\"\n#include <a.h>\n", "an included file"),
            ("R\"(a)\"\n#ifdef B\nR\"(b)\"\n#endif\n", "under an `#if`"),
            (
                "\n#if B\nSETTINGS\n#endif\nR\"(a)\"",
                "the macro `SETTINGS`",
            ),
        ] {
            // The delimiter picks the piece `a`.
            let value = value.replace("\"(a)\"", "\"A(a)A\"");
            let said = unwrapped(&format!("auto code = {value};"), Some("A"));
            assert!(said.contains(joined_to), "{value}: {said}");
        }
        let definition = "#define CODE SETTINGS \\\n R\"(a)\"";
        assert!(unwrapped(definition, None).contains("the macro `SETTINGS`"));
    }

    #[test]
    fn a_word_next_to_a_string_is_not_always_a_macro() {
        for file in [
            "const char *code() { return R\"(a)\"; }",
            "auto code() { return (const char *) R\"(a)\"; }",
            "auto code = R\"(a)\"sv;",
            "#define CODE R\"(a)\"\nint next;",
            "#define CODE(unused) \\\r\n R\"(a)\" // done\r\nint next;",
            "#pragma once\n#ifndef GUARD\n#define GUARD\nR\"(a)\"\n#endif // GUARD",
        ] {
            assert_eq!(unwrapped(file, None).trim(), "a", "{file}");
        }
        let continued = "#define CODE R\"(a)\" \\\n R\"(b)\"";
        assert_eq!(unwrapped(continued, Some("CODE")), "ab");
        let either = "auto code =\n#if NEW\nR\"A(a)A\"\n#else\nR\"B(b)B\"\n#endif\n;";
        assert_eq!(unwrapped(either, Some("B")).trim(), "b");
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
