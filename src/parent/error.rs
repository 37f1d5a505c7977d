//! Why a command could not do its job.
//!
//! A failing test is a result, and never an error.

use crate::common::model::Broken;
use std::fmt::Display;
use std::path::Path;

/// What kind of thing stood in the way of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option, the configuration, or a file that one of them names is wrong.
    Usage,
    /// There is no device, or none that may be used.
    NoDevice,
    /// No test was found or selected.
    NoTests,
}

/// Why there are no results. Its text is ready to be shown.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// Whether it is about a signal, and says how far the command had come.
    is_interruption: bool,
}

impl Error {
    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Error {
            kind,
            message: message.to_string(),
            is_interruption: false,
        }
    }

    pub(crate) fn usage(message: impl ToString) -> Self {
        Error::new(ErrorKind::Usage, message)
    }

    pub(crate) fn no_device(message: impl ToString) -> Self {
        Error::new(ErrorKind::NoDevice, message)
    }

    pub(crate) fn no_tests(message: impl ToString) -> Self {
        Error::new(ErrorKind::NoTests, message)
    }

    /// For a signal that came before there was a test to run.
    pub(crate) fn interrupted() -> Self {
        Error::interrupted_at("before any test ran")
    }

    /// For a signal that came before there were results to report. `moment` follows "interrupted".
    pub(crate) fn interrupted_at(moment: &str) -> Self {
        Error {
            is_interruption: true,
            ..Error::no_tests(format!("interrupted {moment}"))
        }
    }

    pub(crate) fn is_interruption(&self) -> bool {
        self.is_interruption
    }

    pub(crate) fn cannot(verb: &str, path: &Path, cause: impl Display) -> Self {
        Error::usage(format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// For a command that cannot go on without the test in `file`.
    pub(crate) fn broken_test(broken: &Broken, file: &str) -> Self {
        Error::usage(broken.explanation(file).trim_start_matches("error: "))
    }

    pub(crate) fn in_file(path: &Path, mistake: LineMistake<impl Display>) -> Self {
        let LineMistake { line, cause } = mistake;
        Error::usage(format!("{}:{line}: {cause}", path.display()))
    }
}

/// A mistake in a file that is read line by line.
#[derive(Debug, PartialEq, Eq)]
pub struct LineMistake<Cause> {
    pub line: usize,
    pub cause: Cause,
}
