//! Writes what kernels produced into their tests.
//!
//! A value is written only if all variants, sizes and devices agree on it, and a test that changed
//! during the run is left alone.

use crate::common::model::{Change, Edit, Proposal, TestSource};
use crate::common::sys::files;
use crate::parent::session::Proposed;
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

/// What the proposals for one target come to, if one at least is a change.
struct Decision<'a> {
    /// The first that is a change.
    proposed: &'a Proposed,
    /// Why it is not to be made.
    refusal: Option<&'a str>,
}

/// A case, whatever its matrix values.
#[derive(PartialEq, Eq, Hash)]
struct CaseOfFile<'a> {
    file: &'a str,
    case: u32,
}

pub fn apply(proposals: &[Proposed], run: &Run) -> Vec<Note> {
    let mut incomplete = HashSet::new();
    for result in run.results.iter().filter(|it| gave_no_values(it)) {
        let (file, case) = (result.file.as_str(), result.case);
        incomplete.insert(CaseOfFile { file, case });
    }
    let mut by_target: BTreeMap<Target, Vec<&Proposed>> = BTreeMap::new();
    for proposed in proposals {
        let alike = by_target.entry(target_of(proposed)).or_default();
        alike.push(proposed);
    }
    let mut decisions = Vec::new();
    for alike in by_target.values() {
        decisions.extend(decide(alike, &incomplete));
    }
    decisions.sort_by_key(|it| (&it.proposed.test.name, it.proposed.proposal.span));
    let mut notes = Vec::new();
    for of_file in decisions.chunk_by(|a, b| a.proposed.test.name == b.proposed.test.name) {
        notes.extend(apply_to_file(&of_file[0].proposed.test, of_file));
    }
    notes
}

/// Whether the result is of a case that should have run, but never got as far as its outputs.
fn gave_no_values(result: &TestResult) -> bool {
    let failed_to_build = result.whole_file && result.status != Status::Skip;
    failed_to_build || result.observed.unwrap_or(result.status) > Status::Fail
}

fn target_of(proposed: &Proposed) -> Target<'_> {
    let Proposed { test, proposal, .. } = proposed;
    match &proposal.file {
        Some(file) => {
            let path = test.folder().join(file);
            Target::DataFile(path.canonicalize().unwrap_or(path))
        }
        None => Target::Header {
            file: &test.name,
            span: proposal.span,
        },
    }
}

/// `incomplete` are the cases of which some variant, size or device gave no values.
fn decide<'a>(alike: &[&'a Proposed], incomplete: &HashSet<CaseOfFile>) -> Option<Decision<'a>> {
    if !alike.iter().any(|it| it.is_selected) {
        return None;
    }
    let proposed = *alike.iter().find(|it| it.proposal.change != Change::None)?;
    let is_incomplete = |it: &&Proposed| {
        let (file, case) = (it.test.name.as_str(), it.case);
        incomplete.contains(&CaseOfFile { file, case })
    };
    let differs = |it: &&Proposed| it.proposal.change != proposed.proposal.change;
    let mut refusal = alike.iter().find_map(|it| match &it.proposal.change {
        Change::Refused(reason) => Some(reason.as_str()),
        _ => None,
    });
    if refusal.is_none() {
        if alike.iter().any(is_incomplete) {
            refusal = Some("another of its variants, sizes or devices gave no values");
        } else if alike.iter().any(differs) {
            refusal = Some("its variants, sizes or devices disagree on the values");
        }
    }
    Some(Decision { proposed, refusal })
}

fn apply_to_file(test: &TestSource, decisions: &[Decision]) -> Vec<Note> {
    let Ok(source) = Source::decode(&test.bytes) else {
        return Vec::new();
    };
    let mut editor = Editor {
        test,
        source: &source,
        edits: Vec::new(),
    };
    let mut outcomes = Vec::new();
    for decision in decisions {
        outcomes.push(match decision.refusal {
            Some(reason) => Err(reason.into()),
            None => editor.make(&decision.proposed.proposal),
        });
    }
    let saved = editor.save();

    let mut notes = Vec::new();
    for (decision, mut outcome) in decisions.iter().zip(outcomes) {
        let proposal = &decision.proposed.proposal;
        if outcome.is_ok()
            && proposal.file.is_none()
            && let Err(reason) = &saved
        {
            outcome = Err(reason.clone());
        }
        let line = source.line(proposal.span.start as usize);
        let (Ok(words) | Err(words)) = &outcome;
        notes.push(Note {
            is_written: outcome.is_ok(),
            text: format!("{}:{line}: {words}", test.name),
        });
    }
    notes
}

/// Gathers the edits to one test file, so that it is written once.
struct Editor<'a> {
    test: &'a TestSource,
    source: &'a Source,
    edits: Vec<Edit>,
}

impl Editor<'_> {
    fn text_at(&self, span: Span) -> &str {
        &self.source.text()[span.range()]
    }

    /// Writes a data file, or notes edits. It says what it did, or why it could not.
    fn make(&mut self, proposal: &Proposal) -> Result<String, String> {
        let span = proposal.span;
        let is_from_matrix = |edit: &Edit| self.text_at(edit.span).contains("${");
        match (&proposal.change, &proposal.file) {
            (Change::File(bytes), Some(file)) => {
                files::write(&self.test.folder().join(file), bytes)
                    .map_err(|error| format!("cannot write {file}: {error}"))?;
                Ok(format!("wrote {file}, {}", counted(bytes.len(), "byte")))
            }
            (Change::List(elements), _) if self.text_at(span) == "?" => {
                let text = wrapped(elements, self.source, span);
                self.edits.push(Edit { span, text });
                Ok(format!("wrote {}", counted(elements.len(), "element")))
            }
            (Change::Values(edits), _) if !edits.iter().any(is_from_matrix) => {
                self.edits.extend_from_slice(edits);
                Ok(self.describe(edits))
            }
            _ => Err("a value that is wrong comes from the matrix".into()),
        }
    }

    fn describe(&self, edits: &[Edit]) -> String {
        let mut shown = Vec::new();
        for edit in edits.iter().take(MAX_SHOWN) {
            shown.push(format!("{} -> {}", self.text_at(edit.span), edit.text));
        }
        if edits.len() > MAX_SHOWN {
            shown.push("...".into());
        }
        let count = counted(edits.len(), "value");
        format!("changed {count}: {}", shown.join(", "))
    }

    fn save(mut self) -> Result<(), String> {
        if self.edits.is_empty() {
            return Ok(());
        }
        self.edits.sort_by_key(|edit| edit.span);
        let old = self.source.text();
        let mut new = String::new();
        let mut copied = 0;
        for edit in &self.edits {
            let between = old.get(copied..edit.span.start as usize);
            new += between.ok_or("two expectations share one list")?;
            new += &edit.text;
            copied = edit.span.end as usize;
        }
        new += &old[copied..];
        let path = self.test.path();
        if files::read(path).ok().as_ref() != Some(&self.test.bytes) {
            return Err("the file changed during the run".into());
        }
        files::write(path, &self.source.encode(&new))
            .map_err(|error| format!("cannot write the file: {error}"))
    }
}

/// A list on continued lines, with the line end and the margin of the line that it starts on.
fn wrapped(elements: &[String], source: &Source, at: Span) -> String {
    let line = source.line_span(source.line(at.start as usize));
    let text = &source.text()[line.range()];
    let content = text.trim_start_matches(|c: char| c.is_whitespace() || c == '*');
    let margin = &text[..text.len() - content.len()];
    let after = &source.text()[line.end as usize..];
    let line_end = ["\r\n", "\r"].into_iter().find(|it| after.starts_with(it));
    let line_end = line_end.unwrap_or("\n");

    let mut list = String::new();
    let mut width = (at.start - line.start) as usize;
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
