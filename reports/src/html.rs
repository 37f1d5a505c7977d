//! Renders a run as one HTML file that needs no network.
//!
//! The page's script draws it from the embedded run. The script decides nothing: what it needs to
//! know beyond the run is worked out here.

use crate::{Ending, Run, Status, TestResult};
use askama::Template;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    headline: String,
    style: &'a str,
    script: &'a str,
    data: String,
}

/// All that the script is given.
#[derive(Serialize)]
struct Data<'a> {
    run: &'a Run,
    verdict: Verdict,
    /// The id of the case that each swept result belongs to, by the result's place in the run.
    swept_cases: BTreeMap<usize, &'a str>,
}

/// The words in the page's heading that say how the run ended.
#[derive(Serialize)]
struct Verdict {
    /// The status whose colour the words have.
    tone: Status,
    text: String,
}

/// The whole page.
pub fn render(run: &Run) -> io::Result<String> {
    let data = Data {
        run,
        verdict: verdict(run),
        swept_cases: swept_cases(&run.results),
    };
    let page = Page {
        headline: run.counts().to_string(),
        style: include_str!("../templates/report.css"),
        script: include_str!("../templates/report.js"),
        // Without a `<`, no name or log can end the script element that holds it.
        data: serde_json::to_string(&data)?.replace('<', "\\u003c"),
    };
    page.render().map_err(io::Error::other)
}

fn verdict(run: &Run) -> Verdict {
    let counts = run.counts();
    let failures = with_commas(counts.failures());
    let total = with_commas(counts.total());
    let some_failed = Verdict {
        tone: Status::Fail,
        text: format!("{failures} of {total} results failed"),
    };
    match run.ending() {
        Ending::Passed | Ending::FailedAsExpected => Verdict {
            tone: Status::Pass,
            text: format!("{total} results, none failed"),
        },
        Ending::AllSkipped | Ending::NothingToRun => Verdict {
            tone: Status::Flaky,
            text: "nothing was checked".into(),
        },
        Ending::Failed(_) => some_failed,
        // The heading has room for one fact, and failures matter more than the interruption.
        Ending::Interrupted if counts.failures() > 0 => some_failed,
        Ending::Interrupted | Ending::Unfinished => Verdict {
            tone: Status::Fail,
            text: format!("stopped early after {total} results"),
        },
    }
}

/// Writes 1234567 as `1,234,567`, as the script does with the page's other numbers.
fn with_commas(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1000),
    }
}

fn swept_cases(results: &[TestResult]) -> BTreeMap<usize, &str> {
    let mut cases = BTreeMap::new();
    for (place, result) in results.iter().enumerate() {
        if result.swept_size.is_some() {
            cases.insert(place, result.case_id());
        }
    }
    cases
}

#[cfg(test)]
mod tests {
    use super::*;
    use Status::*;

    fn run_of(statuses: &[Status]) -> Run {
        let mut run = Run::default();
        for &status in statuses {
            run.results.push(TestResult {
                status,
                ..Default::default()
            });
        }
        run
    }

    fn said(run: &Run) -> String {
        let Verdict { tone, text } = verdict(run);
        format!("{tone}: {text}")
    }

    #[test]
    fn the_verdict_of_a_finished_run_counts_its_failures() {
        let cases: [(&[Status], &str); 5] = [
            (&[Pass; 1005], "pass: 1,005 results, none failed"),
            (&[Skip, Xfail], "pass: 2 results, none failed"),
            (&[Pass, Xpass, Crash], "fail: 2 of 3 results failed"),
            (&[Skip], "flaky: nothing was checked"),
            (&[], "flaky: nothing was checked"),
        ];
        for (statuses, words) in cases {
            assert_eq!(said(&run_of(statuses)), words);
        }
    }

    #[test]
    fn the_verdict_names_an_early_stop_only_if_nothing_failed() {
        let mut run = run_of(&[Pass, Skip]);
        run.not_run = 1;
        assert_eq!(said(&run), "fail: stopped early after 2 results");
        run.interrupted = true;
        assert_eq!(said(&run), "fail: stopped early after 2 results");
        run.results[0].status = Fail;
        assert_eq!(said(&run), "fail: 1 of 2 results failed");
    }
}
