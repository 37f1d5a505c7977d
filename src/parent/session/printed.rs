//! Judges what a worker printed during a case, and adds it to the outcome.

use crate::parent::session::Printed;
use crate::parent::suite::CaseOutline;
use crate::worker::execute::{Health, Outcome};
use kernlit_reports::{Status, text};
use std::collections::{HashMap, HashSet};

pub fn add_printed(outcome: &mut Outcome, printed: &Printed, with_stderr: bool) {
    let stderr = with_stderr.then_some(("the driver said", &printed.stderr));
    for (title, capture) in [("the kernel printed", &printed.stdout)]
        .into_iter()
        .chain(stderr)
    {
        let text = capture.excerpt();
        if !text.is_empty() {
            outcome.add_detail(&format!("{title}:\n{text}"));
        }
    }
}

/// A line that is expected twice must be printed twice.
pub fn judge_stdout(outcome: &mut Outcome, printed: &Printed, case: &CaseOutline) {
    if outcome.status != Status::Pass || case.stdout_lines.is_empty() {
        return;
    }
    let mut missing: HashMap<&str, usize> = HashMap::new();
    let expected = || {
        case.settings.expect_stdout.iter().flat_map(|it| {
            it.value
                .split('\n')
                .map(str::trim)
                .zip(std::iter::repeat(it.span))
        })
    };
    expected().for_each(|(line, _)| *missing.entry(line).or_default() += 1);
    for line in printed.stdout.text().lines() {
        missing
            .get_mut(line.trim())
            .into_iter()
            .for_each(|count| *count = count.saturating_sub(1));
    }
    if let Some((line, span)) = expected().find(|(line, _)| missing[line] > 0) {
        let often = if expected().filter(|it| it.0 == line).count() > 1 {
            " as often as expected"
        } else {
            ""
        };
        let nothing = if printed.stdout.text().is_empty() {
            "; it printed nothing"
        } else {
            ""
        };
        outcome.line = case
            .settings
            .expect_stdout
            .iter()
            .position(|it| it.span == span)
            .map_or(0, |at| case.stdout_lines[at]);
        (outcome.status, outcome.message) = (
            Status::Fail,
            format!("the kernel did not print the line `{line}`{often}{nothing}"),
        );
    }
}

/// Oclgrind leaves every status at success, and says what it found on standard error.
pub fn judge_oclgrind(outcome: &mut Outcome, printed: &Printed, file: &str) {
    let said = printed.stderr.text();
    let mut kinds = HashSet::new();
    // One bug is reported for every work-item, so the first report of each kind says it all.
    let mut reports: Vec<&str> = paragraphs(&said)
        .filter(|report| kinds.insert(report.split("address").next()))
        .take(4)
        .collect();
    // A race often brings uninitialised values with it, and is their cause.
    reports.sort_by_key(|report| report.starts_with("Uninitialized"));
    let Some(first) = reports.first() else { return };
    let place = first
        .lines()
        .find_map(|line| line.trim().strip_prefix("At line "));
    let line: Option<u32> = place.and_then(|place| place.split(' ').next()?.parse().ok());
    let source = place
        .and_then(|place| place.rsplit_once(" of "))
        .map(|(_, source)| source.trim_end_matches(':'))
        .filter(|it| *it != "input.cl");
    let mut found = Outcome::new(
        Status::Fail,
        format!("Oclgrind: {}", first.lines().next().unwrap_or_default()),
    );
    if let Some(line) = line {
        found.message += &format!(", at line {line} of {}", source.unwrap_or(file));
        found.line = if source.is_none() { line } else { 0 };
    }
    found.add_detail(
        &text::capped(
            &reports
                .iter()
                .map(|report| without_false_quotes(report))
                .collect::<Vec<_>>()
                .join("\n\n"),
            16 << 10,
        )
        .replace(" of input.cl:", &format!(" of {file}:")),
    );
    if outcome.status != Status::Pass {
        found.add_detail(&format!("{}\n{}", outcome.message, outcome.detail));
    }
    // It stops reporting after so many findings, which would hide those of later cases.
    *outcome = Outcome {
        health: Health::Tainted,
        times: outcome.times,
        mismatches: std::mem::take(&mut outcome.mismatches),
        ..found
    };
}

/// Oclgrind quotes a line of the main file even where it names a line of an included one.
fn without_false_quotes(report: &str) -> String {
    let is_elsewhere =
        |line: &str| line.trim().starts_with("At line ") && !line.ends_with(" of input.cl:");
    let after_each = report
        .lines()
        .zip(std::iter::once("").chain(report.lines()));
    after_each
        .filter(|(_, before)| !is_elsewhere(before))
        .map(|(line, _)| line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Each report starts at the margin, and its other lines are indented.
fn paragraphs(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let starts_another = |&at: &usize| text[at + 1..].starts_with(|c: char| !c.is_whitespace());
        let (report, rest) = text.split_at(
            text.match_indices('\n')
                .map(|(at, _)| at)
                .find(starts_another)
                .unwrap_or(text.len()),
        );
        text = rest;
        (!report.is_empty()).then(|| report.trim_end())
    })
}
