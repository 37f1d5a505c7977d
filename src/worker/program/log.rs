//! Reads a compiler's log.
//!
//! Besides what it says of the code, a log repeats the names of files and the options. Those are
//! the test's own words, so they must not be what meets its `expect_build_log`.

use regex::{Captures, Regex};
use std::sync::LazyLock;

/// Intel's runtime repeats the options on a line that starts so.
const OPTIONS_LINE: &str = "Options used by";

/// Each compiler has its own name for source that it got as a string.
pub fn with_file_name(log: &str, name: &str) -> String {
    static UNNAMED: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"[!-~]*tempfile[-\w]*\.cl|<kernel>|^\d+";
        // With a folder before it, this is a file of the user's.
        let input = r"(^|[ =])input\.cl";
        // The place of an `#include` has no column.
        let place = r":\d+:\d+|:\d+:$";
        // Intel's name is a number, so within a line only the words before it show it.
        let numbered = r"(included from |unnamed at |anonymous at )\d+";
        Regex::new(&format!(
            r"(?m-u)(?:(?:{names})()|{input}|{numbered})({place})"
        ))
        .unwrap()
    });
    // Most logs are empty, and the pattern then need not be compiled.
    if log.is_empty() {
        return String::new();
    }
    let renamed = |found: &Captures| {
        let (_, [before, place]) = found.extract();
        format!("{before}{name}{place}")
    };
    UNNAMED.replace_all(log, renamed).into()
}

/// The compilers of Oclgrind and NVIDIA give the place in the `source` that they got, whatever
/// `#line` says. This gives the places that other compilers would.
pub fn with_line_directives_obeyed(log: &str, source: &str) -> String {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)(^|from )(input\.cl|<kernel>):(\d+)").unwrap());
    // Nearly every log is without a place, and the patterns then need not be compiled.
    if !log.contains("input.cl:") && !log.contains("<kernel>:") {
        return log.into();
    }
    let directives = line_directives(source);
    let moved = |found: &Captures| {
        let (whole, [before, own_name, number]) = found.extract();
        let number = number.parse().unwrap_or(0);
        let earlier = directives.partition_point(|directive| directive.next_line <= number);
        let Some(last) = directives[..earlier].last() else {
            return whole.to_owned();
        };
        let line = last.number.saturating_add(number - last.next_line);
        format!(
            "{before}{}:{line}",
            last.file.as_deref().unwrap_or(own_name)
        )
    };
    PLACE.replace_all(log, moved).into()
}

struct LineDirective {
    /// Where the line after it really is, counted from 1.
    next_line: usize,
    /// What that line is called.
    number: usize,
    /// The last name that it or an earlier one has given.
    file: Option<String>,
}

fn line_directives(source: &str) -> Vec<LineDirective> {
    let (mut all, mut file) = (Vec::new(), None);
    for directive in clc::scan::directives(source, &["line"]) {
        if let [word, last] | [word, _, last] = &directive[..]
            && word.is("line")
            && let Ok(number) = directive[1].text.parse()
        {
            if last.kind == clc::TokenKind::String {
                file = Some(last.text[1..last.text.len() - 1].to_owned());
            }
            all.push(LineDirective {
                next_line: last.written.line as usize + 1,
                number,
                file: file.clone(),
            });
        }
    }
    all
}

/// The log without the options, and with `_` for the name of each file.
///
/// A name stays if `pattern` spells it out with its extension, and the options stay if it names
/// their line. `source_name` is what the log calls the source.
pub fn without_echoes(log: &str, source_name: &str, pattern: &str) -> String {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([^\s:<>='"]+)(:\d+[:>]|' file not found)"#).unwrap());
    let spelt = pattern.replace("[.]", ".").replace('\\', "");
    let hidden = |path: &str| {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        match name.rsplit_once('.') {
            Some(_) if spelt.contains(name) => path.to_owned(),
            Some((_, extension)) => format!("_.{extension}"),
            None => "_".to_owned(),
        }
    };
    let mut kept = String::new();
    for line in log.split_inclusive('\n') {
        if !line.starts_with(OPTIONS_LINE) || spelt.contains(OPTIONS_LINE) {
            kept += line;
        }
    }
    // The source's own name may hold spaces, at which the search for other paths stops.
    let place = format!("{source_name}:");
    let kept = kept.replace(&place, &format!("{}:", hidden(source_name)));
    let replaced = |found: &Captures| format!("{}{}", hidden(&found[1]), &found[2]);
    PATH.replace_all(&kept, replaced).into()
}

/// The first line on which the compiler reports an error.
pub fn first_error(log: &str) -> Option<&str> {
    log.lines().find(|line| line.contains("error: "))
}

/// The file that this error says an `#include` cannot find.
pub fn missing_include(error: &str) -> Option<&str> {
    let (before, _) = error.split_once("' file not found")?;
    Some(before.rsplit_once('\'')?.1)
}

/// Whether this error says that an included file cannot be opened, or has another encoding.
pub fn is_about_reading(error: &str) -> bool {
    error.contains("byte order mark detected") || error.contains("cannot open file")
}

/// The file in which this error lies.
pub fn file_of(error: &str) -> Option<&str> {
    let (file, _) = error.trim_start_matches("error: ").split_once(':')?;
    Some(file)
}

/// Whether the log quotes the system's words for a file that could not be written.
pub fn blames_the_disk(log: &str) -> bool {
    let causes = [
        "No space left on device",
        "Disk quota exceeded",
        "Read-only file system",
        "File too large",
    ];
    causes.iter().any(|cause| log.contains(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_ignores_line_directives_gets_their_places() {
        let source = "#pragma x\n#line 1\nown\n#line 1 \"a.cl\"\n\nsecond\n#line 9\nninth\n";
        let log = "<kernel>:1:2: a\n<kernel>:3:2: b\n<kernel>:6:2: c\nfrom input.cl:8:\nb.h:6:2: d";
        assert_eq!(
            with_line_directives_obeyed(log, source),
            "<kernel>:1:2: a\n<kernel>:1:2: b\na.cl:2:2: c\nfrom a.cl:9:\nb.h:6:2: d"
        );
    }

    #[test]
    fn each_compiler_s_name_for_the_source_becomes_the_file_s() {
        for log in [
            "error: /home/me/.cache/pocl/kcache/tempfile_Ab3x.cl:9:46: no",
            "<kernel>:9:46: no",
            "input.cl:9:46: no",
            "12:9:46: no",
        ] {
            assert_eq!(
                with_file_name(log, "$1.cl").trim_start_matches("error: "),
                "$1.cl:9:46: no"
            );
        }
        for log in ["./header.h:1:2: no", "../src/input.cl:1:2: no"] {
            assert_eq!(with_file_name(log, "a.cl"), log);
        }
    }

    #[test]
    fn a_file_s_name_is_hidden_unless_the_pattern_spells_it_out() {
        let log = "In file included from my tests/a.cl:3:\n./deep/b.h:1:2: error: no\n";
        let seen = |pattern| without_echoes(log, "my tests/a.cl", pattern);
        assert_eq!(
            seen("deep"),
            "In file included from _.cl:3:\n_.h:1:2: error: no\n"
        );
        assert!(seen(r"a\.cl:3").contains("my tests/a.cl:3"));
        assert!(seen(r"b\.h").contains("./deep/b.h:1"));
    }
}
