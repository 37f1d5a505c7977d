//! Writes text for people: a line for each case, and the summary of a run.
//!
//! The text always holds colour codes, and the stream that prints it drops them where they do not
//! belong. All that a test or a driver wrote passes through [`crate::text`] first, so that it
//! cannot drive the terminal.

use crate::notices::{self, Notice, Weight};
use crate::text::{block, capped, counted, indented, line, with_short_lines};
use crate::{Counts, Ending, LargestError, Run, Status, TestResult, coverage, disagreement, sweep};
use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use std::cmp::Reverse;
use std::iter::repeat;

/// Lists of ids and reasons stop after this many entries. The report files hold them all.
const MAX_LISTED: usize = 20;
/// A summary shows this many warnings of one kind, so that a common kind cannot bury a rare one.
const MAX_LISTED_OF_A_KIND: usize = 5;
/// The most that is shown of a result's detail, beside a test to paste.
const MAX_DETAIL_BYTES: usize = 64 << 10;

/// A message on one line of a length that a console can show.
pub(crate) fn short_line(message: &str) -> String {
    with_short_lines(&line(message)).into_owned()
}

/// `text` in bold, in the colour of `status`.
pub fn paint(status: Status, text: impl std::fmt::Display) -> String {
    let colour = if status == Status::Pass {
        AnsiColor::Green
    } else if status.is_failure() {
        AnsiColor::Red
    } else {
        AnsiColor::Yellow
    };
    let style = Style::new().bold().fg_color(Some(colour.into()));
    format!("{style}{text}{style:#}")
}

/// The line that shows `text` as a warning.
pub fn warning(text: &str) -> String {
    format!("{} {}\n", paint(Status::Skip, "warning:"), short_line(text))
}

/// The line that counts warnings by kind, from the most common. `kinds` has the name of each
/// warning's kind. Without any, the text is empty.
pub fn warning_counts<'a>(kinds: impl IntoIterator<Item = &'a str>) -> String {
    let groups = largest_first(kinds.into_iter().map(|kind| (kind, ())));
    if groups.is_empty() {
        return String::new();
    }
    let mut entries = groups
        .iter()
        .map(|(kind, all)| format!("{} {}", all.len(), line(kind)));
    let title = paint(Status::Skip, "warnings by kind:");
    format!("{title} {}\n", entries.join(", "))
}

/// The items in groups that have one key, from the largest. Equal ones are in the order of the keys.
fn largest_first<'a, T>(items: impl Iterator<Item = (&'a str, T)>) -> Vec<(&'a str, Vec<T>)> {
    let mut groups = Vec::from_iter(items.into_group_map());
    groups.sort_by_key(|(key, group)| (Reverse(group.len()), *key));
    groups
}

/// The name of a status, padded so that what follows it forms a column.
fn status_column(status: Status) -> String {
    paint(status, format!("{status:7}"))
}

/// The worst status among the results of one case, and the case's id.
fn title(results: &[TestResult], name_device: bool) -> String {
    let worst = sweep::worst(results);
    let mut title = format!("{} {}", status_column(worst.status), line(worst.case_id()));
    if name_device {
        title += &format!(" on {}", line(&worst.device));
    }
    title
}

/// One line for the results of one case. A case has several results if it is swept.
pub fn case_line(results: &[TestResult], name_device: bool) -> String {
    let Some(first) = results.first() else {
        return String::new();
    };
    let message = match first.swept_size {
        Some(_) => sweep::pattern(results),
        None => first.message.clone(),
    };
    let mut text = title(results, name_device);
    if !message.is_empty() {
        text += &format!(": {}", short_line(&message));
    }
    // A failure has its own words for what is wrong.
    let errors = results.iter().filter_map(|own| own.largest_error.clone());
    if sweep::worst(results).status == Status::Pass
        && let Some(error) = LargestError::among(errors)
    {
        text += if message.is_empty() { ": " } else { "; " };
        text += &error.briefly();
    }
    text + "\n"
}

/// The place, message and detail of one result, and the command that repeats it.
pub fn explanation(result: &TestResult) -> String {
    let mut text = format!(
        "{}: {}\n",
        line(&result.place()),
        short_line(&result.message)
    );
    // A test to paste ends the detail, and must stay whole.
    let test = result
        .trials
        .as_ref()
        .map_or("", |trials| trials.failing_test.trim_end());
    let (words, kept) = match result.detail.strip_suffix(test) {
        Some(words) => (words, test),
        None => (result.detail.as_str(), ""),
    };
    let words = with_short_lines(words);
    text += &indented(&format!("{}{kept}", capped(&words, MAX_DETAIL_BYTES)), 0);
    // What follows a test to paste must not look like one more of its keys.
    if !test.is_empty() {
        text += "\n";
    }
    if !result.repeat.is_empty() {
        text += &format!("to repeat: {}\n", line(&result.repeat));
    }
    text
}

/// The failures in full, then the skips by reason, the warnings, the tests on which the devices
/// disagree, the coverage, and the totals. An empty line comes before each part.
pub fn summary(run: &Run) -> String {
    let parts = [
        failures(run),
        skips(run),
        warnings(run),
        disagreements(run),
        (run.coverage.as_ref()).map_or_else(String::new, coverage::terminal::summary),
        totals(run),
    ];
    let shown = parts.iter().filter(|part| !part.is_empty());
    shown.flat_map(|part| ["\n", part]).collect()
}

/// Explains each case that failed or was flaky.
fn failures(run: &Run) -> String {
    let cases: Vec<&[TestResult]> = sweep::by_case(&run.results)
        .filter(|results| sweep::worst(results).status >= Status::Flaky)
        .collect();
    let name_device = run.devices.len() > 1;
    cases
        .chunk_by(|a, b| have_one_cause(&a[0], &b[0]))
        .map(|alike| failure(alike[0], alike.len() - 1, name_device))
        .join("\n")
}

/// Whether both results come from one fault of their whole file, such as a failed build. Such a
/// fault is explained once, however many cases it costs.
fn have_one_cause(a: &TestResult, b: &TestResult) -> bool {
    a.whole_file
        && b.whole_file
        && a.file == b.file
        && a.device == b.device
        && a.status == b.status
        && start_of(&a.message).eq(start_of(&b.message))
}

/// Only the first result of a fault is sure to have all of a long message.
fn start_of(message: &str) -> impl Iterator<Item = u8> {
    message.bytes().take(300)
}

/// Explains the worst result of one case. `others` more cases failed for the same cause.
fn failure(results: &[TestResult], others: usize, name_device: bool) -> String {
    let worst = sweep::worst(results);
    let mut text = title(results, name_device);
    if others > 0 {
        text += &format!(", and {others} more in this file");
    }
    text += "\n";
    if let Some(size) = &worst.swept_size {
        let pattern = sweep::pattern(results);
        text += &indented(&format!("{pattern}\n\nat local size {size}:"), 4);
    }
    text + &indented(&explanation(worst), 4)
}

/// Lists the reasons to skip, from the most common one, each with one test as an example.
fn skips(run: &Run) -> String {
    let results = run.results.iter();
    let skipped = results.filter(|result| result.status == Status::Skip);
    let groups = largest_first(skipped.map(|result| (&*result.message, result)));
    let entries = groups.iter().map(|(_, results)| skip(results));
    listed(entries, MAX_LISTED, "more reasons to skip")
}

/// The entry for results that were all skipped for one reason.
fn skip(results: &[&TestResult]) -> String {
    let count = paint(Status::Skip, format!("{} skipped:", results.len()));
    let first = results[0];
    let mut text = format!(
        "{count} {}\n    {}",
        short_line(&first.message),
        line(&first.id)
    );
    if results.len() > 1 {
        text += &format!(" and {} more", results.len() - 1);
    }
    text + "\n"
}

/// Lists the distinct warnings of the results by kind, and counts them.
fn warnings(run: &Run) -> String {
    let all = run.results.iter().flat_map(|result| {
        // An older report does not name the kinds.
        let kinds = result.warning_kinds.iter().map(String::as_str);
        kinds.chain(repeat("")).zip(&result.warnings)
    });
    let distinct = Vec::from_iter(all.unique_by(|&(_, message)| message));
    let mut text = String::new();
    for (kind, messages) in largest_first(distinct.iter().copied()) {
        let entries = messages.into_iter().map(|message| warning(message));
        text += &match kind {
            "" => listed(entries, MAX_LISTED, "more warnings"),
            _ => listed(entries, MAX_LISTED_OF_A_KIND, "more of this kind"),
        };
    }
    let kinds = distinct.iter().map(|&(kind, _)| kind);
    text + &warning_counts(kinds.filter(|kind| !kind.is_empty()))
}

/// The first `most` entries of a list, and a line that counts the others and calls them `rest`.
fn listed(entries: impl ExactSizeIterator<Item = String>, most: usize, rest: &str) -> String {
    let left_out = entries.len().saturating_sub(most);
    let mut text: String = entries.take(most).collect();
    if left_out > 0 {
        text += &format!("... and {left_out} {rest}; --json and --html list them all\n");
    }
    text
}

/// Lists the tests that came out differently on different devices.
fn disagreements(run: &Run) -> String {
    let tests = disagreement::find(run);
    if tests.is_empty() {
        return String::new();
    }
    let entries = tests.iter().map(|places| disagreement(run, places));
    let list = listed(entries, MAX_LISTED, "more");
    let tests = counted(tests.len(), "test");
    format!("The devices disagree on {tests}:\n{list}")
}

/// The id of one test, and its status on each device.
fn disagreement(run: &Run, places: &[usize]) -> String {
    let mut text = format!("    {}\n", line(&run.results[places[0]].id));
    for result in places.iter().map(|&place| &run.results[place]) {
        let status = status_column(result.status);
        text += &format!("        {status} {}\n", line(&result.device));
    }
    if disagreement::is_only_in_values(run, places) {
        text += "        they fail with different values\n";
    }
    text
}

/// The counts of each device if the run has several, the notices, and the line with the ending.
fn totals(run: &Run) -> String {
    let mut text = String::new();
    if run.devices.len() > 1 {
        for device in &run.devices {
            let on_device = run.results.iter().filter(|it| it.device == device.name);
            let counts: Counts = on_device.map(|result| result.status).collect();
            text += &format!("{}: {counts}\n", line(&device.name));
        }
    }
    let suspects = run
        .results
        .iter()
        .filter_map(|result| result.suspect)
        .counts();
    if !suspects.is_empty() {
        let mut entries = (suspects.iter().sorted()).map(|(name, count)| format!("{count} {name}"));
        text += &format!("suspects: {}\n", entries.join(", "));
    }
    text.extend(notices::of(run).iter().map(notice));
    let counts = run.counts();
    let results = counted(counts.total(), "result");
    text += &format!("{}: {results}: {counts}", last_word(run.ending()));
    if run.not_run > 0 {
        text += &format!("; {} not run", counted(run.not_run, "case"));
    }
    text + "\n"
}

fn notice(Notice { weight, text }: &Notice) -> String {
    match weight {
        Weight::Note => format!("{}\n", line(text)),
        Weight::Warning => warning(text),
        Weight::Error => format!(
            "{} {}\n",
            paint(Status::Fail, "error:"),
            block(&with_short_lines(text))
        ),
    }
}

fn last_word(ending: Ending) -> String {
    match ending {
        Ending::Passed | Ending::FailedAsExpected => paint(Status::Pass, "OK"),
        Ending::AllSkipped | Ending::NothingToRun => paint(Status::Skip, "NOTHING CHECKED"),
        Ending::Failed(_) | Ending::Unfinished => paint(Status::Fail, "FAILED"),
        Ending::Interrupted => paint(Status::Fail, "INTERRUPTED"),
    }
}
