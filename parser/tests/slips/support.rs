//! Parses headers, and compares a slip with its twin.

use kernlit_parser::{FileKind, Source, TestFile, WarningKind, parse};

/// A line that keeps a case from checking nothing.
pub const CHECK: &str = "arg_out: out buffer int[1] 1";

/// The file, or its mistakes. `CHECK` in the text stands for that line.
pub fn parsed(text: &str, kind: FileKind) -> Result<TestFile, String> {
    let source = Source::new(text.replace("CHECK", CHECK));
    parse(&source, kind).map_err(|mistakes| mistakes.render("a.cl", &source))
}

pub fn header(lines: &str) -> Result<TestFile, String> {
    parsed(&format!("/*!\n{lines}\n!*/"), FileKind::Source)
}

/// The kind of each warning of the file's first variant.
#[track_caller]
pub fn kinds(file: Result<TestFile, String>) -> Vec<WarningKind> {
    let file = file.unwrap_or_else(|mistakes| panic!("{mistakes}"));
    let variant = &file.variants[0];
    let of_cases = variant.cases.iter().flat_map(|case| &case.warnings);
    let all = variant.warnings.iter().chain(of_cases);
    all.map(|warning| warning.kind.unwrap()).collect()
}

/// The header draws one warning with `slip` in place of its `%`, and none with `twin`.
#[track_caller]
pub fn assert_warns(kind: WarningKind, lines: &str, slip: &str, twin: &str) {
    assert_eq!(kinds(header(&lines.replace('%', slip))), [kind], "{slip}");
    assert_eq!(kinds(header(&lines.replace('%', twin))), [], "{twin}");
}

/// The header is refused in these words with `slip` in place of its `%`, and is clean with `twin`.
#[track_caller]
pub fn assert_refuses(words: &str, lines: &str, slip: &str, twin: &str) {
    let mistakes = header(&lines.replace('%', slip)).unwrap_err();
    assert!(mistakes.contains(words), "{mistakes}");
    assert_eq!(kinds(header(&lines.replace('%', twin))), [], "{twin}");
}
