//! Takes the header out of what the compiler gets, so that a driver's cache still has the program
//! after an edit to the header alone.
//!
//! Blank lines or a `#line` in its place would change with its length. So the code below it moves
//! up, and the lines in the compiler's log are moved down again. Only a program that could notice
//! the move gets blank lines.

use super::LoadedTest;
use crate::common::model::DeviceFacts;
use crate::common::quirks::oclgrind;
use clc::{TokenKind, scan};
use kernlit_parser::Program;
use regex::{Captures, Regex};
use std::path::Path;
use std::sync::LazyLock;

/// The lines of a test file that the compiler does not get.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    /// They follow this line.
    after: usize,
    count: usize,
}

/// The test's own code without its header. It is `None` if the header has no whole line, or is in
/// another file than the `program`. `home` is the user's working directory.
pub fn without_header(
    test: &LoadedTest,
    program: &Program,
    facts: &DeviceFacts,
    home: &Path,
) -> Option<(String, Cut)> {
    let source = &test.parsed.source;
    let header = test.parsed.file.header.unwrap_or_default();
    let (whole, after, first_kept) = match program {
        Program::WholeFile => {
            let [first, last] = [header.start, header.end].map(|at| source.line(at as usize));
            (source.for_compiler(0), first, last)
        }
        Program::InlineSource(start) => (source.for_compiler(*start), 0, source.line(*start)),
        _ => return None,
    };
    let count = first_kept.checked_sub(after + 1)?;
    // The simulator's reports have lines too, and it has no cache.
    let must_stay = oclgrind::simulates(facts)
        || *test
            .knows_its_lines
            .get_or_init(|| knows_its_lines(test, &whole, home));
    let (blanks, cut) = match must_stay {
        true => ("\n".repeat(count), Cut::default()),
        false => (String::new(), Cut { after, count }),
    };
    let lines = || whole.split_inclusive('\n');
    let (above, below) = (lines().take(after), lines().skip(after + count));
    Some((above.chain([&*blanks]).chain(below).collect(), cut))
}

/// Whether the test, or any source that it may use, reads a line number, or its `code` sets one.
fn knows_its_lines(test: &LoadedTest, code: &str, home: &Path) -> bool {
    let own = test.parsed.source.text();
    let texts = [own, &test.source.run_options, &test.source.last_options];
    texts.into_iter().any(reads_line) || sets_line(code) || test.has_source_that(home, reads_line)
}

/// A piece of `__LINE__` counts too, since a macro may paste it to the rest.
fn reads_line(text: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:__LIN?E?_*|_*L?I?NE__|(?:__builtin_)?LINE)\b").unwrap()
    });
    // Compiling the pattern would cost a short run more than all else here.
    scan::may_hold(text, &["LI", "NE__"]) && WORD.is_match(&clc::joined_lines(text))
}

fn sets_line(code: &str) -> bool {
    let directives = scan::directives(code, &["#", "%:"]);
    let mut names = directives.iter().filter_map(|directive| directive.first());
    names.any(|name| name.is("line") || name.kind == TokenKind::Number)
}

impl Cut {
    /// The log with the lines that the file `name` really has.
    pub fn restored(self, log: &str, name: &str) -> String {
        if self.count == 0 || log.is_empty() {
            return log.into();
        }
        let pattern = format!(r"(^|[\s=])({}:)(\d+)", regex::escape(name));
        let Ok(place) = Regex::new(&pattern) else {
            return log.into();
        };
        let (mut restored, mut is_about_file) = (String::new(), false);
        for line in log.split_inclusive('\n') {
            match numbered_excerpt(line) {
                Some((number, rest)) if is_about_file => {
                    let width = line.len() - rest.len();
                    restored += &format!("{:>width$}{rest}", self.real_line(number));
                }
                Some(_) => restored += line,
                None => {
                    if ["error: ", "warning: ", "note: "]
                        .iter()
                        .any(|kind| line.contains(kind))
                    {
                        is_about_file = place.is_match(line);
                    }
                    restored += &place.replace_all(line, |found: &Captures| {
                        let number = found[3].parse().map(|number| self.real_line(number));
                        let number = number.map_or(found[3].into(), |real| real.to_string());
                        format!("{}{}{number}", &found[1], &found[2])
                    });
                }
            }
        }
        restored
    }

    fn real_line(self, in_log: usize) -> usize {
        match in_log > self.after {
            true => in_log.saturating_add(self.count),
            false => in_log,
        }
    }
}

/// The number and the rest of a line such as `   12 | int a;`, with which clang quotes the code.
fn numbered_excerpt(line: &str) -> Option<(usize, &str)> {
    let end = line.find(" | ")?;
    Some((line[..end].trim_start().parse().ok()?, &line[end..]))
}

#[test]
fn only_the_file_s_own_lines_below_the_header_move() {
    let log = |own: &str, quoted: &str| {
        format!(
            "a.cl:1:1: warning: above\n    1 | int a;\n\
             In file included from a.cl:{own}:\n./data.cl:4:2: error: no\n    4 | b\n\
             error: a.cl:{own}:3 <Spelling=a.cl:{own}:9>: no\n{quoted} | c | 7\n      | ^\n"
        )
    };
    let cut = Cut { after: 2, count: 9 };
    assert_eq!(cut.restored(&log("4", "    4"), "a.cl"), log("13", "   13"));
}
