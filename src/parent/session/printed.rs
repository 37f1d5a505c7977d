//! Checks what a case's kernels printed against its `expect_stdout`.
//!
//! Work-items print in any order, so only the lines and their number count. This is the parent's
//! check, since a worker's output goes straight to the parent.

use crate::common::model::{Finding, LineShortfall};
use kernlit_parser::{Span, Spanned};
use std::collections::HashMap;

/// The first expected line that was not printed. One that is expected twice must be printed twice.
pub fn missing_line(expected: &[Spanned<String>], printed: &str) -> Option<Finding> {
    if expected.is_empty() {
        return None;
    }
    let mut lines: Vec<(&str, Span)> = Vec::new();
    for text in expected {
        lines.extend(text.value.split('\n').map(|line| (line.trim(), text.span)));
    }
    let mut wanted: HashMap<&str, usize> = HashMap::new();
    for (line, _) in &lines {
        *wanted.entry(line).or_default() += 1;
    }
    let mut missing = wanted.clone();
    for line in printed.lines() {
        if let Some(count) = missing.get_mut(line.trim()) {
            *count = count.saturating_sub(1);
        }
    }
    let (line, span) = lines.into_iter().find(|(line, _)| missing[line] > 0)?;
    Some(Finding::NotPrinted {
        span,
        line: line.into(),
        shortfall: LineShortfall {
            is_expected_again: wanted[line] > 1,
            printed_nothing: printed.is_empty(),
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The missing line, and whether it is expected more than once.
    fn missing(expected: &str, printed: &str) -> Option<(String, bool)> {
        let expected = Spanned {
            value: expected.into(),
            span: Span::default(),
        };
        match missing_line(&[expected], printed)? {
            Finding::NotPrinted {
                line, shortfall, ..
            } => Some((line, shortfall.is_expected_again)),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn order_margins_and_other_lines_do_not_matter() {
        assert_eq!(missing("a\n b", "c\nb \n  a\na\n"), None);
    }

    #[test]
    fn each_line_must_be_whole_and_come_as_often_as_expected() {
        assert_eq!(missing("a\nb", "a\nbb\n"), Some(("b".into(), false)));
        assert_eq!(missing("a\nb\na", "a\nb\n"), Some(("a".into(), true)));
    }
}
