//! What `--bless` would have to write for one `arg_out` to match.

use crate::compare::{Expectation, Subject, Suspects};
use crate::data;
use kernlit_parser::{Contents, Data, Span, Values};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    /// Of the expected data.
    pub span: Span,
    /// The data file that it names, relative to the test's folder.
    pub file: Option<String>,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// It matches already.
    None,
    Values(Vec<Edit>),
    /// Elements to stand in place of a `?`.
    List(Vec<String>),
    File(#[serde(with = "serde_bytes")] Vec<u8>),
    Refused(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Proposal {
    /// `None` for data that is not written out, and so cannot be blessed.
    pub fn new(contents: &Contents, change: impl FnOnce() -> Change) -> Option<Self> {
        let file = match &contents.data {
            Data::File(path) => Some(path.clone()),
            Data::List(_) | Data::Pending => None,
            _ => return None,
        };
        Some(Proposal { span: contents.span, file, change: change() })
    }
}

pub fn propose(
    contents: &Contents,
    expectation: Option<&Expectation>,
    subject: &Subject,
    is_wrong: bool,
    unwritten: &Suspects,
    folder: &Path,
) -> Option<Proposal> {
    let actual = subject.actual;
    Proposal::new(contents, || match (&contents.data, expectation, unwritten.first()) {
        _ if !is_wrong => Change::None,
        (_, _, Some(first)) => Change::Refused(format!(
            "{} of its values were never written, the first being {}",
            unwritten.count(),
            subject.place(first)
        )),
        (Data::File(path), ..) => data::file_bytes(&folder.join(path), actual)
            .map_or_else(|problem| Change::Refused(problem.to_string()), Change::File),
        (Data::List(values), Some(expectation), _) => edits(values, expectation, subject),
        _ => {
            let width = actual.layout.width();
            let element = |at: usize| {
                let parts: Vec<_> =
                    (at * width..(at + 1) * width).map(|index| actual.get(index).to_string()).collect();
                if width == 1 { parts.concat() } else { format!("{{{}}}", parts.join(" ")) }
            };
            Change::List((0..actual.length()).map(element).collect())
        }
    })
}

/// Only the values that are wrong change, so comments and layout stay.
fn edits(values: &Values, expectation: &Expectation, subject: &Subject) -> Change {
    let is_wrong = |index: usize| {
        !expectation.is_wildcard(index) && !expectation.accepts(index, subject.actual.get(index).bits)
    };
    if expectation.unordered && !values.wildcards.is_empty() {
        return Change::Refused("with `_` in an unordered list, no value has a place of its own".into());
    }
    if values.computed.iter().any(|computed| is_wrong(computed.index)) {
        return Change::Refused("a value that is wrong is written as an expression".into());
    }
    let edit = |index: usize| Edit { span: values.spans[index], text: subject.actual.get(index).to_string() };
    Change::Values((0..values.spans.len()).filter(|&index| is_wrong(index)).map(edit).collect())
}
