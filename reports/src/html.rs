//! Renders a run as one HTML file that needs no network.
//!
//! The page's script draws it from the embedded run. The script decides nothing: what it needs to
//! know beyond the run is worked out here.

use crate::{Run, TestResult};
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
    /// The id of the case that each swept result belongs to, by the result's place in the run.
    swept_cases: BTreeMap<usize, &'a str>,
}

/// The whole page.
pub fn render(run: &Run) -> io::Result<String> {
    let data = Data {
        run,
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

fn swept_cases(results: &[TestResult]) -> BTreeMap<usize, &str> {
    let numbered = results.iter().enumerate();
    numbered
        .filter(|(_, result)| result.swept_size.is_some())
        .map(|(place, result)| (place, result.case_id()))
        .collect()
}
