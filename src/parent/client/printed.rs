//! Reads what a worker printed: the build's log, the simulator's reports and the kernels' lines.
//!
//! This is the parent's work, since a worker's output goes straight to the parent.

use super::capture::Printed;
use crate::common::model::{Finding, LineShortfall, Outcome};
use crate::common::quirks::oclgrind;
use crate::parent::judge::Observation;
use itertools::Itertools;
use kernlit_parser::{Span, Spanned};
use kernlit_reports::text;

const MAX_LOG_BYTES: usize = 16 << 10;

/// The build log, and whatever the compiler printed beside it.
pub fn whole_log(log: &str, printed: &Printed) -> String {
    let mut parts = vec![
        text::capped(log, MAX_LOG_BYTES).into_owned(),
        printed.stdout.excerpt(),
        printed.stderr.excerpt(),
    ];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// Unless a kernel `may_print`, standard output is the driver's too.
pub fn with_excerpts(outcome: Outcome, printed: &Printed, may_print: bool) -> Observation {
    let (stdout, stderr) = match may_print {
        true => (printed.stdout.excerpt(), printed.stderr.excerpt()),
        false => (String::new(), whole_log("", printed)),
    };
    Observation {
        outcome,
        stdout,
        stderr,
        ..Default::default()
    }
}

/// Adds the findings that the simulator printed, and says whether it gave up on the kernel.
pub fn add_simulator_findings(
    observation: &mut Observation,
    printed: &Printed,
    file: &str,
) -> bool {
    let (outcome, said) = (&mut observation.outcome, printed.stderr.text());
    // It sets up a program's variables during the build, and can give up there too.
    let reason = oclgrind::reason_for_giving_up(&observation.build_log)
        .or_else(|| oclgrind::reason_for_giving_up(&said));
    let has_given_up = reason.is_some();
    if let Some(reason) = reason {
        // The kernel did not run to its end, so its outputs say nothing about it.
        outcome.findings = vec![Finding::Skipped(reason)];
        outcome.proposals.clear();
    }
    if let Some(report) = oclgrind::read_report(&said, file) {
        // It is the likeliest cause of wrong values, and such values are not to be blessed.
        outcome.findings.insert(0, Finding::Simulator(report));
        outcome.proposals.clear();
    }
    observation.stderr.clear();
    has_given_up
}

/// Checks `expect_stdout`, unless something else is wrong already.
pub fn add_missing_line(outcome: &mut Outcome, printed: &Printed, expected: &[Spanned<String>]) {
    let is_about_sanitizer = |finding: &Finding| matches!(finding, Finding::NotSanitized(_));
    if !expected.is_empty() && outcome.findings.iter().all(is_about_sanitizer) {
        outcome
            .findings
            .extend(missing_line(expected, &printed.stdout.text()));
    }
}

/// The first expected line that was not printed. Work-items print in any order, so only the lines
/// and their number count.
fn missing_line(expected: &[Spanned<String>], printed: &str) -> Option<Finding> {
    let mut lines: Vec<(&str, Span)> = Vec::new();
    for text in expected {
        lines.extend(text.value.split('\n').map(|line| (line.trim(), text.span)));
    }
    let wanted = lines.iter().map(|(line, _)| *line).counts();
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
