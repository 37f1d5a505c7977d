//! The part of the HTML report that shows each file's source with its counts.

use super::{FileCoverage, RunCoverage, shares};
use crate::source_view::{Mark, SourceView, Tone};
use askama::Template;
use itertools::Itertools;

#[derive(Template)]
#[template(path = "coverage.html")]
pub struct Section {
    shares: String,
    files: Vec<SourceView>,
}

impl Section {
    pub fn of(coverage: &RunCoverage) -> Self {
        let all = &coverage.counts;
        let view = |(name, file): (&String, &FileCoverage)| {
            let text = coverage.texts.get(name).map_or("", String::as_str);
            let marks = (file.lines.iter()).map(|(&line, &count)| (line, mark(file, line, count)));
            let shares = shares(file.line_share(), file.branch_share());
            SourceView::new(name, &shares, text, marks.collect())
        };
        Section {
            shares: shares(all.line_share(), all.branch_share()),
            files: all.files.iter().map(view).collect(),
        }
    }
}

fn mark(file: &FileCoverage, line: u32, count: u64) -> Mark {
    let branches = file.branches_at(line).iter();
    let missed = branches.filter(|branch| branch.is_missed());
    let notes = Vec::from_iter(missed.map(|branch| branch.kind.to_string()).unique());
    let tone = match count {
        0 => Tone::Bad,
        _ if notes.is_empty() => Tone::Good,
        _ => Tone::Doubt,
    };
    let margin = count.to_string();
    Mark {
        tone,
        margin,
        notes,
    }
}
