//! Takes the header out of what the compiler gets, so that a driver's cache still has the program
//! after an edit to the header alone.
//!
//! Blank lines or a `#line` in its place would change with its length. So the code below it moves
//! up, and the lines in the compiler's log are moved down again. A program that could notice the
//! move keeps its header.

use super::LoadedTest;
use crate::common::dependencies::{Mentions, Role, Scanner};
use crate::common::sys::files;
use kernlit_parser::Program;
use regex::{Captures, Regex};
use std::path::Path;
use std::sync::LazyLock;

/// What gives a program the number of its own line.
const OWN_LINE: [&str; 2] = ["__LINE__", "__builtin_LINE"];

/// The lines of a test file that the compiler does not get.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    /// They follow this line.
    after: usize,
    count: usize,
}

/// The test's own code without its header. It is `None` if the header must stay, or is in another
/// file than the `program`. `home` is the user's working directory.
pub fn without_header(test: &LoadedTest, program: &Program, home: &Path) -> Option<(String, Cut)> {
    let (source, header) = (&test.parsed.source, test.parsed.file.header);
    let whole = source.for_compiler(0);
    let (after, first_kept) = match program {
        Program::WholeFile => (
            source.line(header.start as usize),
            source.line(header.end as usize),
        ),
        Program::InlineSource(start) => (0, source.line(*start)),
        _ => return None,
    };
    let count = first_kept.checked_sub(after + 1)?;
    if *test
        .knows_its_lines
        .get_or_init(|| knows_its_lines(test, home))
    {
        return None;
    }
    let code = match program {
        Program::InlineSource(start) => source.for_compiler(*start).split_off(count),
        _ => {
            let lines = || whole.split_inclusive('\n');
            let (above, below) = (lines().take(after), lines().skip(after + count));
            above.chain(below).collect()
        }
    };
    Some((code, Cut { after, count }))
}

/// Whether the test, or any source that it may use, reads or sets a line number.
fn knows_its_lines(test: &LoadedTest, home: &Path) -> bool {
    static SETS_LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m-u)^[ \t]*#[ \t]*(?:line\b|\d)").unwrap());
    let reads_line = |text: &str| OWN_LINE.iter().any(|word| text.contains(word));
    let (own, header) = (test.parsed.source.text(), test.parsed.file.header);
    // In a header, `#` starts a comment.
    let code = match test.source.kind {
        kernlit_parser::FileKind::Source => {
            [&own[..header.start as usize], &own[header.end as usize..]]
        }
        _ => ["", own],
    };
    let options = [&test.source.run_options, &test.source.last_options];
    if reads_line(own)
        || options.iter().any(|it| reads_line(it))
        || code
            .iter()
            .any(|it| it.contains('#') && SETS_LINE.is_match(it))
    {
        return true;
    }
    let mentions = Mentions::of(&test.source, &test.parsed, home);
    let all = Scanner::default().dependencies(&mentions).files;
    let mut sources = all.iter().filter(|file| file.role == Role::Source);
    sources.any(|file| files::read_text(&file.path).is_ok_and(|text| reads_line(&text)))
}

impl Cut {
    /// The log with the lines that the file `name` really has.
    pub fn restored(self, log: &str, name: &str) -> String {
        if self.count == 0 || log.is_empty() {
            return log.into();
        }
        let pattern = format!(r"(^|\s)({}:)(\d+)", regex::escape(name));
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
                        .any(|it| line.contains(it))
                    {
                        is_about_file = place.is_match(line);
                    }
                    restored += &place.replace_all(line, |found: &Captures| {
                        let number = found[3].parse().map(|it| self.real_line(it));
                        let number = number.map_or(found[3].into(), |it| it.to_string());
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
             error: a.cl:{own}:3: no\n{quoted} | c | 7\n      | ^\n"
        )
    };
    let cut = Cut { after: 2, count: 9 };
    assert_eq!(cut.restored(&log("4", "    4"), "a.cl"), log("13", "   13"));
}
