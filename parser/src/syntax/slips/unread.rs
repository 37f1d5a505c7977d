//! Finds the lines of a test where no header holds them: behind `//` or `#`, or among the code.
//!
//! Such a file would pass as a mere build, or be passed over in a folder.

use crate::diagnostics::{Collector, Diagnostic, Span, WarningKind};
use crate::syntax::cursor::offset_in;
use crate::syntax::keys;
use crate::syntax::section_line::{SectionKind, section_line};

/// The line without the marks that people put before each line of a comment.
pub(crate) fn without_margin(line: &str) -> &str {
    line.trim_start_matches(|c: char| c.is_whitespace() || "/*!#;>|-".contains(c))
}

/// Warns of the first section in this part of `text`, which is no header.
///
/// A line that starts like a section may be prose or code. So it counts only if a key follows, or
/// if it is all that a plain `//` comment holds. Doxygen marks a snippet with `//! [name]`.
pub(crate) fn warn_of_section(text: &str, part: Span, collector: &mut Collector) {
    let mut lines = lines(&text[part.range()]);
    let Some(section) = lines.find(|line| kind_of(line).is_some()) else {
        return;
    };
    let span = span_in(text, section);
    let margin = text[..span.start as usize].rsplit(['\r', '\n']).next();
    let is_whole_comment =
        margin.map(str::trim) == Some("//") && section_line(section.trim_end()).is_some();
    if is_whole_comment || lines.any(|line| keys::starting(line).is_some()) {
        let message = "this section is not in the header, so it never runs";
        let help = "a header starts with `/*!` and ends with `!*/`, or stands above \
                    `[program source]`";
        let warning = Diagnostic::new(span, message).help(help);
        collector.warn_of(WarningKind::IgnoredHeader, warning);
    }
}

/// Warns of the first case or output in the comments of a header that has no case left.
pub(crate) fn warn_of_disabled_case(text: &str, header: Span, collector: &mut Collector) {
    let is_of_case = |line: &&str| {
        kind_of(line) == Some(SectionKind::Test) || keys::starting(line) == Some("arg_out")
    };
    if let Some(line) = lines(&text[header.range()]).find(is_of_case) {
        let message = "this line is a comment: without a [test], only the build is tested";
        collector.warn(WarningKind::NothingRuns, span_in(text, line), message);
    }
}

/// The lines that hold more than a margin.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\r', '\n']).map(without_margin);
    lines.filter(|line| !line.is_empty())
}

/// The kind of the known section that `line` starts.
fn kind_of(line: &str) -> Option<SectionKind> {
    let brackets = line.split_inclusive(']').next()?;
    let kind = section_line(brackets)?.kind;
    kind.is_sign_of_test().then_some(kind)
}

fn span_in(text: &str, part: &str) -> Span {
    let start = offset_in(text, part);
    Span::new(start, start + part.len())
}
