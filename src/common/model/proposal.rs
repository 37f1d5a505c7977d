//! What `--bless` would have to write for one `arg_out` to match.
//!
//! A worker only proposes. The parent writes, once all variants, sizes and devices agree.

use kernlit_parser::{Contents, Data, Span};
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
    /// New text for the values of a list that are wrong.
    Values(Vec<Edit>),
    /// Elements to stand in place of a `?`.
    List(Vec<String>),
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
    /// `None` for data that is not written out, such as a formula, and so cannot be blessed.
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

    pub fn is_to_be_written(&self) -> bool {
        self.change != Change::None && !self.is_refused()
    }

    pub fn is_refused(&self) -> bool {
        matches!(self.change, Change::Refused(_) | Change::NoOutput)
    }
}
