//! What `--bless` would have to write for one `arg_out` to match.

use super::scope::Scope;
use crate::worker::values::compare::{self, Expectation, Subject, Suspects};
use crate::worker::values::data::{self, Array};
use kernlit_parser::{Contents, Data, Direction, Span, Values};
use serde::{Deserialize, Serialize};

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
        Some(Proposal {
            span: contents.span,
            file,
            change: change(),
        })
    }
}

impl Scope<'_> {
    pub fn propose(
        &self,
        contents: &Contents,
        expectation: Option<&Expectation>,
        subject: &Subject,
        is_wrong: bool,
        unwritten: &Suspects,
    ) -> Option<Proposal> {
        Proposal::new(contents, || match unwritten.first() {
            _ if !is_wrong => Change::None,
            Some(first) => Change::Refused(format!(
                "{} of its values were never written, the first being {}",
                unwritten.count(),
                subject.place(first)
            )),
            // The order may differ from run to run, and variants must agree.
            None if contents.unordered => {
                self.change(contents, expectation, &compare::sorted(subject.actual))
            }
            None => self.change(contents, expectation, subject.actual),
        })
    }

    fn change(
        &self,
        contents: &Contents,
        expectation: Option<&Expectation>,
        actual: &Array,
    ) -> Change {
        match (&contents.data, expectation) {
            (Data::File(path), _) if self.is_input(path) => {
                Change::Refused(format!("{path} is an input too"))
            }
            (Data::File(path), _) => {
                data::file_bytes(&self.bench.loaded.test.folder().join(path), actual)
                    .map_or_else(|problem| Change::Refused(problem.to_string()), Change::File)
            }
            (Data::List(values), Some(expectation)) => edits(values, expectation, actual),
            _ => Change::List(
                (0..actual.length())
                    .map(|at| actual.element_text(at, usize::MAX, |_| false))
                    .collect(),
            ),
        }
    }

    /// Whether any case of this test file reads the data file at `path`.
    fn is_input(&self, path: &str) -> bool {
        let cases = self
            .bench
            .loaded
            .parsed
            .file
            .variants
            .iter()
            .flat_map(|variant| &variant.cases);
        let real = |path: &str| {
            self.bench
                .loaded
                .test
                .folder()
                .join(path)
                .canonicalize()
                .unwrap_or_else(|_| path.into())
        };
        cases
            .flat_map(|case| case.contents(Direction::In))
            .any(|it| matches!(&it.data, Data::File(read) if real(read) == real(path)))
    }
}

/// Only the values that are wrong change, so comments and layout stay.
fn edits(values: &Values, expectation: &Expectation, actual: &Array) -> Change {
    let is_wrong = |index: usize| {
        !expectation.is_wildcard(index) && !expectation.accepts(index, actual.get(index).bits)
    };
    if expectation.unordered && !values.wildcards.is_empty() {
        return Change::Refused(
            "with `_` in an unordered list, no value has a place of its own".into(),
        );
    }
    if values
        .computed
        .iter()
        .any(|computed| is_wrong(computed.index))
    {
        return Change::Refused("a value that is wrong is written as an expression".into());
    }
    let edit = |index: usize| Edit {
        span: values.spans[index],
        text: actual.get(index).to_string(),
    };
    Change::Values(
        (0..values.spans.len())
            .filter(|&index| is_wrong(index))
            .map(edit)
            .collect(),
    )
}
