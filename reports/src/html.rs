//! Renders a run as one HTML file that needs no network.
//!
//! The page's script draws it from the embedded run. The script decides nothing: what it needs to
//! know beyond the run is worked out here.

use crate::notices::{self, Notice};
use crate::{Ending, Run, Status, TestResult, coverage, disagreement, source_view, text};
use askama::Template;
use itertools::Itertools;
use serde::Serialize;
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

/// A page holds pictures of at most this many cells in all, which take up to 48 MB.
const MAX_CELLS: u64 = 1 << 20;

/// The parts share one scope, and the last one starts the page.
const SCRIPT: &str = concat!(
    include_str!("../templates/elements.js"),
    include_str!("../templates/run.js"),
    include_str!("../templates/address.js"),
    include_str!("../templates/filters.js"),
    include_str!("../templates/canvas.js"),
    include_str!("../templates/pictures.js"),
    include_str!("../templates/map.js"),
    include_str!("../templates/copy.js"),
    include_str!("../templates/result.js"),
    include_str!("../templates/reading.js"),
    include_str!("../templates/report.js"),
);

/// The heading and the notices are in the markup, so they show where scripts are forbidden.
#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    heading: Heading,
    counts: String,
    shard: String,
    notices: Vec<ShownNotice>,
    coverage: Option<coverage::html::Section>,
    style: &'a str,
    script: &'a str,
    data: String,
}

/// All that the script is given.
#[derive(Serialize)]
struct ScriptData<'a> {
    run: &'a Run,
    /// Whether the run ended before all of its work was done.
    is_cut_short: bool,
    /// The id of the case that each swept result belongs to, by the result's place in the run.
    swept_cases: BTreeMap<usize, &'a str>,
    /// For each test on which the devices disagree, the places of its results.
    disagreements: Vec<Vec<usize>>,
}

/// The words in the page's heading that say how the run ended.
struct Heading {
    /// The status whose colour the words have.
    tone: Status,
    text: String,
}

struct ShownNotice {
    /// It is also the notice's class in the style sheet.
    label: &'static str,
    first_line: String,
    /// They may point at a place in a quoted line, so they wrap only on a narrow screen.
    other_lines: String,
}

/// The whole page.
pub fn render(run: &Run) -> io::Result<String> {
    let notices = notices::of(run);
    let mut for_script = with_pictures_up_to(MAX_CELLS, run);
    // The markup has it already.
    if run.coverage.is_some() {
        for_script.to_mut().coverage = None;
    }
    let data = ScriptData {
        run: &for_script,
        is_cut_short: !run.is_whole(),
        swept_cases: swept_cases(&run.results),
        disagreements: disagreement::find(run),
    };
    let shard = run.shard.as_ref();
    let shard = shard.map(|shard| format!("only shard {} of {}", shard.index, shard.count));
    let page = Page {
        heading: heading(run),
        counts: run.counts().to_string(),
        shard: shard.unwrap_or_default(),
        notices: shown_notices(&notices),
        coverage: run.coverage.as_ref().map(coverage::html::Section::of),
        style: &[include_str!("../templates/report.css"), source_view::STYLE].concat(),
        script: SCRIPT,
        // Without a `<`, no name or log can end the script element that holds it.
        data: serde_json::to_string(&data)?.replace('<', "\\u003c"),
    };
    page.render().map_err(io::Error::other)
}

fn heading(run: &Run) -> Heading {
    let counts = run.counts();
    let results = match counts.total() {
        0 => "no results".into(),
        1 => "1 result".into(),
        total => format!("{} results", with_commas(total)),
    };
    let failed = format!("{} of {results} failed", with_commas(counts.failures()));
    let (tone, text) = match run.ending() {
        Ending::Passed | Ending::FailedAsExpected => {
            (Status::Pass, format!("{results}, none failed"))
        }
        Ending::AllSkipped | Ending::NothingToRun => (Status::Flaky, "nothing was checked".into()),
        Ending::Failed(_) => (Status::Fail, failed),
        Ending::Interrupted if counts.failures() > 0 => {
            (Status::Fail, format!("interrupted, and {failed}"))
        }
        Ending::Interrupted => (Status::Fail, format!("interrupted, with {results}")),
        Ending::Unfinished if run.is_whole() => {
            (Status::Fail, format!("too little coverage, with {results}"))
        }
        Ending::Unfinished => (Status::Fail, format!("unfinished, with {results}")),
    };
    Heading { tone, text }
}

/// The weightiest come first, because a page is read from its top.
fn shown_notices(all: &[Notice]) -> Vec<ShownNotice> {
    let shown = |notice: &Notice| {
        let text = text::block(notice.text.trim_end());
        let (first_line, other_lines) = text.split_once('\n').unwrap_or((&text, ""));
        ShownNotice {
            label: notice.weight.into(),
            first_line: first_line.into(),
            other_lines: other_lines.into(),
        }
    };
    let sorted = all.iter().sorted_by_key(|notice| Reverse(notice.weight));
    sorted.map(shown).collect()
}

/// `run` with only as many pictures as have `most` cells. The worst results keep theirs. An output
/// that lost its pictures keeps an empty set, so that the page can say so.
fn with_pictures_up_to(most: u64, run: &Run) -> Cow<'_, Run> {
    let mut places: Vec<usize> = (0..run.results.len()).collect();
    places.sort_by_key(|&place| Reverse(run.results[place].status));
    let mut kept = Cow::Borrowed(run);
    let mut cells: u64 = 0;
    for place in places {
        let maps = run.results[place].mismatches.iter();
        let pictures = maps.filter_map(|map| map.pictures.as_ref());
        let sizes = pictures.map(|pair| u64::from(pair.width) * u64::from(pair.height));
        let needed = sizes.fold(0, u64::saturating_add);
        if needed <= most - cells {
            cells += needed;
            continue;
        }
        let result = &mut kept.to_mut().results[place];
        result.picture_guides.clear();
        for map in &mut result.mismatches {
            map.pictures = map.pictures.take().map(|_| Default::default());
        }
    }
    kept
}

/// Writes 1234567 as `1,234,567`, as the script does with the page's other numbers.
fn with_commas(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1000),
    }
}

fn swept_cases(results: &[TestResult]) -> BTreeMap<usize, &str> {
    let all = results.iter().enumerate();
    let swept = all.filter(|(_, result)| result.swept_size.is_some());
    BTreeMap::from_iter(swept.map(|(place, result)| (place, result.case_id())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MismatchMap, Pictures};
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
        let Heading { tone, text } = heading(run);
        format!("{tone}: {text}")
    }

    #[test]
    fn the_heading_of_a_finished_run_counts_its_failures() {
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
    fn the_heading_of_a_run_that_was_cut_short_is_a_failure() {
        let mut run = run_of(&[]);
        run.not_run = 1;
        assert_eq!(said(&run), "fail: unfinished, with no results");
        run.results = run_of(&[Pass, Skip]).results;
        assert_eq!(said(&run), "fail: unfinished, with 2 results");
        run.interrupted = true;
        assert_eq!(said(&run), "fail: interrupted, with 2 results");
        run.results[0].status = Fail;
        assert_eq!(said(&run), "fail: interrupted, and 1 of 2 results failed");
    }

    /// The command tells a page that it wrote from a user's file by this.
    #[test]
    fn the_title_is_near_the_start_whatever_the_run_holds() {
        let mut run = run_of(&[Fail]);
        run.warnings.push("long ".repeat(1000));
        let page = render(&run).unwrap();
        assert!(page.find("<title>kernlit: ").unwrap() < 1000);
    }

    #[test]
    fn when_pictures_do_not_all_fit_the_worst_results_keep_theirs() {
        let mut run = run_of(&[Xfail, Fail, Fail]);
        for result in &mut run.results {
            let pictures = Pictures {
                width: 5,
                height: 2,
                ..Default::default()
            };
            result.mismatches.push(MismatchMap {
                pictures: Some(pictures),
                ..Default::default()
            });
        }
        let widths = |most| -> Vec<u32> {
            let kept = with_pictures_up_to(most, &run);
            let width = |result: &TestResult| result.mismatches[0].pictures.as_ref().unwrap().width;
            kept.results.iter().map(width).collect()
        };
        assert_eq!(widths(30), [5, 5, 5]);
        assert_eq!(widths(29), [0, 5, 5]);
        assert_eq!(widths(10), [0, 5, 0]);
    }
}
