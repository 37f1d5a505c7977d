//! Text for people: a line for each case, and the summary of a run.
//!
//! It holds colour codes; the stream that prints it drops them where they do not belong.

use crate::text::{counted, indented, line};
use crate::{Counts, Ending, Run, Status, TestResult, sweep};
use anstyle::{AnsiColor, Style};
use std::collections::{BTreeMap, HashSet};

/// Lists of ids and warnings stop after this many. Reports hold them all.
const MAX_LISTED: usize = 20;

pub fn paint(status: Status, text: impl std::fmt::Display) -> String {
    let colour = match status {
        Status::Pass => AnsiColor::Green,
        _ if status.is_failure() => AnsiColor::Red,
        _ => AnsiColor::Yellow,
    };
    let style = Style::new().bold().fg_color(Some(colour.into()));
    format!("{style}{text}{style:#}")
}

pub fn warning(text: &str) -> String {
    format!("{} {}\n", paint(Status::Skip, "warning:"), line(text))
}

fn title(results: &[TestResult], name_device: bool) -> String {
    let worst = sweep::worst(results);
    let device = if name_device {
        format!(" on {}", line(&worst.device))
    } else {
        String::new()
    };
    format!(
        "{} {}{device}",
        paint(worst.status, format!("{:7}", worst.status)),
        line(worst.case_id())
    )
}

/// One line for the results of one case, of which a sweep has many.
pub fn case_line(results: &[TestResult], name_device: bool) -> String {
    let Some(first) = results.first() else {
        return String::new();
    };
    let said = if first.swept_size.is_some() {
        sweep::pattern(results)
    } else {
        first.message.clone()
    };
    format!(
        "{}{}{}\n",
        title(results, name_device),
        if said.is_empty() { "" } else { ": " },
        line(&said)
    )
}

/// All that is known of one result.
pub fn explanation(result: &TestResult) -> String {
    let mut text = format!("{}: {}\n", line(&result.place()), line(&result.message));
    text += &indented(&result.detail, 0);
    if !result.repeat.is_empty() {
        text += &format!("to repeat: {}\n", line(&result.repeat));
    }
    text
}

/// Failures in full, then skips by reason, warnings, and the totals.
pub fn summary(run: &Run) -> String {
    [
        failures(run),
        skips(run),
        warnings(run),
        disagreements(run),
        totals(run),
    ]
    .into_iter()
    .filter(|part| !part.is_empty())
    .map(|part| format!("\n{part}"))
    .collect()
}

fn failures(run: &Run) -> String {
    let is_shown = |results: &&[TestResult]| sweep::worst(results).status >= Status::Flaky;
    let cases: Vec<&[TestResult]> = sweep::by_case(&run.results).filter(is_shown).collect();
    // A failed build is one failure, however many cases it costs.
    let same_cause = |a: &&[TestResult], b: &&[TestResult]| {
        let (a, b) = (&a[0], &b[0]);
        a.whole_file
            && b.whole_file
            && (&a.file, &a.device, a.status, &a.message)
                == (&b.file, &b.device, b.status, &b.message)
    };
    let show = |alike: &[&[TestResult]]| {
        let (results, worst) = (alike[0], sweep::worst(alike[0]));
        let others = if alike.len() > 1 {
            format!(", and {} more in this file", alike.len() - 1)
        } else {
            String::new()
        };
        let mut text = format!("{}{others}\n", title(results, run.devices.len() > 1));
        if let Some(size) = &worst.swept_size {
            text += &indented(
                &format!("{}\n\nat local size {size}:", sweep::pattern(results)),
                4,
            );
        }
        text + &indented(&explanation(worst), 4)
    };
    cases
        .chunk_by(same_cause)
        .map(show)
        .collect::<Vec<_>>()
        .join("\n")
}

fn skips(run: &Run) -> String {
    let mut by_reason: BTreeMap<&str, Vec<&TestResult>> = BTreeMap::new();
    for result in run
        .results
        .iter()
        .filter(|result| result.status == Status::Skip)
    {
        by_reason.entry(&result.message).or_default().push(result);
    }
    let mut groups: Vec<_> = by_reason.into_iter().collect();
    groups.sort_by_key(|(_, results)| std::cmp::Reverse(results.len()));
    let show = |(reason, results): &(&str, Vec<&TestResult>)| {
        let more = if results.len() > 1 {
            format!(" and {} more", results.len() - 1)
        } else {
            String::new()
        };
        let count = paint(Status::Skip, format!("{} skipped:", results.len()));
        format!(
            "{count} {}\n    {}{more}\n",
            line(reason),
            line(&results[0].id)
        )
    };
    listed(groups.iter().map(show), "more reasons to skip")
}

fn warnings(run: &Run) -> String {
    let mut seen = HashSet::new();
    let of_results = run
        .results
        .iter()
        .flat_map(|result| &result.warnings)
        .filter(|text| seen.insert(*text));
    let of_run: String = run.warnings.iter().map(|text| warning(text)).collect();
    listed(of_results.map(|text| warning(text)), "more warnings") + &of_run
}

fn listed(mut lines: impl Iterator<Item = String>, rest: &str) -> String {
    let shown: String = lines.by_ref().take(MAX_LISTED).collect();
    match lines.count() {
        0 => shown,
        more => format!("{shown}... and {more} {rest}; --json and --html list them all\n"),
    }
}

/// Tests that are right on one device and wrong on another. A skip is no opinion.
fn disagreements(run: &Run) -> String {
    if run.devices.len() < 2 {
        return String::new();
    }
    let observed = |result: &TestResult| result.observed.unwrap_or(result.status);
    let mut by_id: BTreeMap<_, Vec<&TestResult>> = BTreeMap::new();
    for result in run
        .results
        .iter()
        .filter(|result| observed(result) != Status::Skip)
    {
        by_id
            .entry((&result.id, result.key()))
            .or_default()
            .push(result);
    }
    by_id.retain(|_, results| {
        results
            .iter()
            .any(|result| observed(result) != observed(results[0]))
    });
    if by_id.is_empty() {
        return String::new();
    }
    let show = |results: &Vec<&TestResult>| {
        let verdict = |it: &&TestResult| {
            format!(
                "        {} {}\n",
                paint(it.status, format!("{:7}", it.status)),
                line(&it.device)
            )
        };
        format!(
            "    {}\n{}",
            line(&results[0].id),
            results.iter().map(verdict).collect::<String>()
        )
    };
    format!(
        "The devices disagree on {}:\n{}",
        counted(by_id.len(), "test"),
        listed(by_id.values().map(show), "more")
    )
}

fn totals(run: &Run) -> String {
    let mut text = String::new();
    for device in &run.devices {
        let results = || {
            run.results
                .iter()
                .filter(|result| result.device == device.name)
        };
        if run.devices.len() > 1 {
            text += &format!(
                "{}: {}\n",
                line(&device.name),
                results().map(|result| result.status).collect::<Counts>()
            );
        }
        if let rounded @ 1.. = results().filter(|result| result.rounded_up).count() {
            let (name, results) = (line(&device.name), counted(rounded, "result"));
            text += &format!(
                "{name} has no non-uniform work-groups, so the global size was rounded up for {results}\n"
            );
        }
    }
    if run.not_tests > 0 {
        text += &format!(
            "{} without a header: not tests, not run\n",
            counted(run.not_tests, ".cl file")
        );
    }
    let counts = run.counts();
    // A run that stopped early gets this warning too, so only the results are asked.
    if Ending::of(&run.results, 0) == Ending::AllSkipped {
        let loud = "WARNING: every case was skipped, so nothing was checked. --fail-on-skip makes this a failure.";
        text += &format!("{}\n", paint(Status::Skip, loud));
    }
    let verdict = match run.ending() {
        Ending::Passed | Ending::FailedAsExpected => paint(Status::Pass, "OK"),
        Ending::AllSkipped | Ending::NothingToRun => paint(Status::Skip, "NOTHING CHECKED"),
        Ending::Failed(_) | Ending::Unfinished => paint(Status::Fail, "FAILED"),
        Ending::Interrupted => paint(Status::Fail, "INTERRUPTED"),
    };
    let not_run = if run.not_run > 0 {
        format!("; {} not run", counted(run.not_run, "case"))
    } else {
        String::new()
    };
    format!(
        "{text}{verdict}: {}: {counts}{not_run}\n",
        counted(counts.total(), "result")
    )
}
