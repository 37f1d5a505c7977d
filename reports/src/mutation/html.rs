//! Renders one page that shows each file with the mutants that were not caught. It has no script.

use super::{Fate, LineIndex, MutantResult, MutatedFile, MutationReport, Score};
use crate::source_view::{self, Mark, SourceView, Tone};
use crate::{Status, text};
use askama::Template;
use itertools::Itertools;
use std::io;

#[derive(Template)]
#[template(path = "mutants.html")]
struct Page {
    score: Score,
    /// The status whose colour the score has.
    tone: Status,
    warnings: Vec<String>,
    style: String,
    files: Vec<SourceView>,
}

/// The whole page.
pub fn render(report: &MutationReport) -> io::Result<String> {
    let score = report.score();
    let is_perfect = score.total > 0 && score.is_whole() && report.warnings().count() == 0;
    let warning = |words: String| text::line(&words).into_owned();
    let page = Page {
        score,
        tone: if is_perfect {
            Status::Pass
        } else {
            Status::Flaky
        },
        warnings: report.warnings().map(warning).collect(),
        style: [
            include_str!("../../templates/report.css"),
            source_view::STYLE,
        ]
        .concat(),
        files: Vec::from_iter(report.files.iter().map(|(name, file)| view(name, file))),
    };
    page.render().map_err(io::Error::other)
}

fn view(name: &str, file: &MutatedFile) -> SourceView {
    let lines = LineIndex::of(&file.text);
    let counted = file.mutants.iter().filter(|mutant| mutant.fate.counts());
    let by_line = counted.into_group_map_by(|mutant| lines.line_at(mutant.bytes.start) as u32);
    let marks = by_line.iter().map(|(line, all)| (*line, mark(all, &lines)));
    let score = Score::of(&file.mutants);
    let view = SourceView::new(name, &score.to_string(), &file.text, marks.collect());
    view.opened(!score.is_whole())
}

fn mark(mutants: &[&MutantResult], lines: &LineIndex) -> Mark {
    let score = Score::of(mutants.iter().copied());
    let note = |mutant: &&MutantResult| {
        let reason = match &mutant.fate {
            Fate::Survived(reason) => reason,
            Fate::NotReached => return Some("no case runs this".into()),
            Fate::NotTried(reason) => return Some(format!("not tried: {reason}")),
            _ => return None,
        };
        let [_, after] = lines.before_and_after(mutant);
        let reason = reason.as_ref().map(|reason| format!("\n({reason})"));
        Some(format!(
            "survived: {}{}",
            after.trim(),
            reason.unwrap_or_default()
        ))
    };
    Mark {
        tone: match score.caught {
            _ if score.is_whole() => Tone::Good,
            0 => Tone::Bad,
            _ => Tone::Doubt,
        },
        margin: format!("{}/{}", score.caught, score.total),
        notes: mutants.iter().filter_map(note).unique().collect(),
    }
}
