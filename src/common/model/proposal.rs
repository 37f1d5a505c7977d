//! What `--bless` would have to write for one `arg_out` to match.
//!
//! A worker only proposes. The parent writes, once all variants, sizes and devices agree.

use crate::common::content_name;
use kernlit_parser::{Contents, Data, Span};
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
    /// New text for the values of a list that are wrong.
    Values(Vec<Edit>),
    /// The words of a list, to stand in place of the data.
    List(Vec<String>),
    /// The same for the values of a `repeat`.
    Repeat(Vec<String>),
    /// The same for the contents of a new file, which is to be named after them.
    NewFile(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The new contents of the data file.
    File(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The output is not to be trusted, or cannot be written down, for this reason.
    Refused(String),
    /// The case stopped before this output was read. Its finding says why.
    NoOutput,
}

/// New text for one place in the test file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Proposal {
    pub fn new(contents: &Contents, change: Change) -> Self {
        let file = match &contents.data {
            Data::File(path) => Some(path.clone()),
            _ => None,
        };
        let span = contents.span;
        Proposal { span, file, change }
    }

    /// The data file, if the change is to that file and not to the header.
    pub fn file_to_change(&self) -> Option<&str> {
        let file = self.file.as_deref();
        file.filter(|_| self.recorded_file().is_none())
    }

    /// The data file, if it is named by its content. The header then gets other data in its place.
    pub fn recorded_file(&self) -> Option<&str> {
        let file = self.file.as_deref();
        file.filter(|file| content_name::has_form(Path::new(file)))
    }

    pub fn is_to_be_written(&self) -> bool {
        self.change != Change::None && !self.is_refused()
    }

    pub fn is_refused(&self) -> bool {
        matches!(self.change, Change::Refused(_) | Change::NoOutput)
    }
}
