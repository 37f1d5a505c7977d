//! Renders a run as one HTML file that needs no network. The page's script draws it from the JSON report.

use crate::Run;
use askama::Template;
use std::io;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    headline: String,
    style: &'a str,
    script: &'a str,
    data: String,
}

pub fn render(run: &Run) -> io::Result<String> {
    let page = Page {
        headline: run.counts().to_string(),
        style: include_str!("../templates/report.css"),
        script: include_str!("../templates/report.js"),
        // Without a `<`, no name or log can end the script element that holds it.
        data: serde_json::to_string(run)?.replace('<', "\\u003c"),
    };
    page.render().map_err(io::Error::other)
}
