//! Writes what kernels produced into their tests, where all results agree on it.

use crate::common::model::TestSource;
use crate::common::sys::files;
use crate::parent::session::Proposed;
use crate::worker::execute::{Change, Edit};
use kernlit_parser::{Source, Span};
use kernlit_reports::text::counted;
use kernlit_reports::{Run, Status, TestResult};
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

/// A new list is wrapped to about this many characters a line.
const LIST_WIDTH: usize = 72;
/// This many of one list's changes are spelt out.
const MAX_SHOWN: usize = 4;

/// What was done about one expectation.
pub struct Note {
    pub is_written: bool,
    pub text: String,
}

/// What a change would be written to.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Target<'a> {
    Header { file: &'a str, span: Span },
    DataFile(PathBuf),
}

/// The proposals for one target, of which one at least is a change.
struct Verdict<'a> {
    first: &'a Proposed,
    change: Result<&'a Change, &'a str>,
}

pub fn apply(proposals: &[Proposed], run: &Run) -> Vec<Note> {
    let is_unheard = |result: &&TestResult| {
        result.whole_file && result.status != Status::Skip
            || result.observed.unwrap_or(result.status) > Status::Fail
    };
    let unheard: HashSet<_> = run
        .results
        .iter()
        .filter(is_unheard)
        .map(|result| (result.file.as_str(), result.case))
        .collect();
    let mut by_target: BTreeMap<Target, Vec<&Proposed>> = BTreeMap::new();
    for proposed @ Proposed { test, proposal, .. } in proposals {
        let target = match proposal.file.as_ref().map(|file| test.folder().join(file)) {
            Some(path) => Target::DataFile(path.canonicalize().unwrap_or(path)),
            None => Target::Header {
                file: &test.name,
                span: proposal.span,
            },
        };
        by_target.entry(target).or_default().push(proposed);
    }
    let mut verdicts: Vec<Verdict> = by_target
        .values()
        .filter_map(|alike| agree(alike, &unheard))
        .collect();
    verdicts.sort_by_key(|verdict| (&verdict.first.test.name, verdict.first.proposal.span));
    verdicts
        .chunk_by(|a, b| a.first.test.name == b.first.test.name)
        .flat_map(|of_file| apply_to_file(&of_file[0].first.test, of_file))
        .collect()
}

/// `unheard` are the files and cases of which some variant gave no outputs.
fn agree<'a>(alike: &[&'a Proposed], unheard: &HashSet<(&str, u32)>) -> Option<Verdict<'a>> {
    let first = *alike.iter().find(|it| it.proposal.change != Change::None)?;
    let refusal = alike.iter().find_map(|it| {
        if let Change::Refused(why) = &it.proposal.change {
            Some(why.as_str())
        } else {
            None
        }
    });
    let disagreement = alike
        .iter()
        .any(|it| it.proposal.change != first.proposal.change)
        .then_some("its variants, sizes or devices disagree on the values");
    let silence = alike
        .iter()
        .any(|it| unheard.contains(&(it.test.name.as_str(), it.case)))
        .then_some("another of its variants, sizes or devices gave no values");
    Some(Verdict {
        first,
        change: refusal
            .or(silence)
            .or(disagreement)
            .map_or(Ok(&first.proposal.change), Err),
    })
}

fn apply_to_file(test: &TestSource, verdicts: &[Verdict]) -> Vec<Note> {
    let Ok(source) = Source::decode(&test.bytes) else {
        return Vec::new();
    };
    let mut edits: Vec<Edit> = Vec::new();
    let mut apply = |verdict: &Verdict| -> Result<String, String> {
        let proposal = &verdict.first.proposal;
        let old = |span: Span| &source.text()[span.range()];
        match (verdict.change?, &proposal.file) {
            (Change::File(bytes), Some(file)) => {
                files::write(&test.folder().join(file), bytes)
                    .map_err(|error| format!("cannot write {file}: {error}"))?;
                Ok(format!("wrote {file}, {}", counted(bytes.len(), "byte")))
            }
            (Change::List(elements), _) if old(proposal.span) == "?" => {
                edits.push(Edit {
                    span: proposal.span,
                    text: wrapped(elements, &source, proposal.span),
                });
                Ok(format!("wrote {}", counted(elements.len(), "element")))
            }
            (Change::Values(values), _)
                if !values.iter().any(|edit| old(edit.span).contains("${")) =>
            {
                edits.extend_from_slice(values);
                let shown: Vec<_> = values
                    .iter()
                    .take(MAX_SHOWN)
                    .map(|edit| format!("{} -> {}", old(edit.span), edit.text))
                    .collect();
                Ok(format!(
                    "changed {}: {}{}",
                    counted(values.len(), "value"),
                    shown.join(", "),
                    if values.len() > MAX_SHOWN {
                        ", ..."
                    } else {
                        ""
                    }
                ))
            }
            _ => Err("a value that is wrong comes from the matrix".into()),
        }
    };
    let outcomes: Vec<_> = verdicts.iter().map(&mut apply).collect();
    let saved = if edits.is_empty() {
        Ok(())
    } else {
        save(test, &source, edits)
    };
    let note = |(verdict, outcome): (&Verdict, Result<String, String>)| {
        let proposal = &verdict.first.proposal;
        let outcome = outcome.and_then(|done| {
            if proposal.file.is_some() {
                Ok(done)
            } else {
                saved.clone().map(|()| done)
            }
        });
        let place = format!(
            "{}:{}",
            test.name,
            source.line(proposal.span.start as usize)
        );
        Note {
            is_written: outcome.is_ok(),
            text: format!("{place}: {}", outcome.unwrap_or_else(|why| why)),
        }
    };
    verdicts.iter().zip(outcomes).map(note).collect()
}

/// A list on continued lines, with the line end and the margin of the line that it starts on.
fn wrapped(elements: &[String], source: &Source, at: Span) -> String {
    let line = source.line_span(source.line(at.start as usize));
    let (text, after) = (
        &source.text()[line.range()],
        &source.text()[line.end as usize..],
    );
    let margin = &text[..text.len()
        - text
            .trim_start_matches(|c: char| c.is_whitespace() || c == '*')
            .len()];
    let line_end = ["\r\n", "\r"]
        .into_iter()
        .find(|end| after.starts_with(end))
        .unwrap_or("\n");
    let (mut list, mut width) = (String::new(), (at.start - line.start) as usize);
    for element in elements {
        if !list.is_empty() && width + element.len() > LIST_WIDTH {
            list += &format!(" \\{line_end}{margin}    ");
            width = 0;
        } else if !list.is_empty() {
            list.push(' ');
        }
        list += element;
        width += element.len() + 1;
    }
    list
}

fn save(test: &TestSource, source: &Source, mut edits: Vec<Edit>) -> Result<(), String> {
    edits.sort_by_key(|edit| edit.span);
    let (mut text, mut copied) = (String::new(), 0);
    for Edit { span, text: new } in &edits {
        text += source
            .text()
            .get(copied..span.start as usize)
            .ok_or("two expectations share one list")?;
        text += new;
        copied = span.end as usize;
    }
    text += &source.text()[copied..];
    if files::read(test.path()).ok().as_ref() != Some(&test.bytes) {
        return Err("the file changed during the run".into());
    }
    files::write(test.path(), &source.encode(&text))
        .map_err(|error| format!("cannot write the file: {error}"))
}
