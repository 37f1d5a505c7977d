//! A program as a driver is given it, and why one may not be readable.

use crate::preprocess::driver::Question;
use std::path::Path;

/// A program to be read. The driver must have accepted it as it is.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    /// What messages call the main file.
    pub name: &'a str,
    /// The text of the main file.
    pub source: &'a str,
    /// The files that are read before it, in order.
    pub preceding: &'a [SourceFile],
    /// The options that it is built with.
    pub options: &'a str,
    /// Gives an included file, or `None` if there is no such file.
    pub read_file: &'a (dyn Fn(&Path) -> Option<SourceFile> + Sync),
}

impl<'a> Program<'a> {
    /// One that has no options, and can include no file.
    pub fn new(name: &'a str, source: &'a str) -> Self {
        Program {
            name,
            source,
            preceding: &[],
            options: "",
            read_file: &|_| None,
        }
    }
}

/// One of a program's files.
#[derive(Clone, PartialEq, Eq)]
pub struct SourceFile {
    /// What messages call it.
    pub name: String,
    /// All of it, with its byte order mark if it has one.
    pub text: String,
}

impl SourceFile {
    /// `name` is what messages call it. One file must have one name, by whatever path it is
    /// reached.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        SourceFile {
            name: name.into(),
            text: text.into(),
        }
    }
}

/// Why a program is not read.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    /// Its conditionals depend on the driver. Have a questionnaire answer these, and try again.
    #[error("the driver does not say which macros it defines")]
    Unanswered(Vec<Question>),
    /// It is built with this option.
    #[error("kernlit cannot follow the build option `{0}`")]
    Option(String),
    /// Its source has something that cannot be read.
    #[error("kernlit cannot read {file}:{line}: {snag}")]
    Unreadable { file: String, line: u32, snag: Snag },
    /// A struct has more fields than are worth asking a compiler about.
    #[error("a struct has more than {0} fields at all of its depths")]
    TooManyFields(usize),
    /// The thread that does the work could not start, or failed.
    #[error("kernlit failed on this source")]
    Failed,
}

/// A mistake in a source, or something in it that this crate cannot read.
#[derive(Debug, thiserror::Error)]
pub enum Snag {
    #[error("this directive has no `#if`")]
    NoIf,
    #[error("this condition has no value")]
    Condition,
    #[error("`defined` needs a name")]
    Defined,
    #[error("the macro's parameters do not end")]
    OpenParameters,
    #[error("the macro's arguments do not end")]
    OpenArguments,
    #[error("macros are nested too deeply")]
    DeepMacros,
    #[error("includes are nested too deeply")]
    DeepIncludes,
    #[error("`_Pragma` needs a string")]
    PragmaOperator,
    #[error("`__VA_OPT__` is malformed")]
    OptionalArguments,
    #[error("`##` does not make one token here")]
    Paste,
    #[error("the included file {0} is not found")]
    NotFound(String),
    #[error("the directive `#{0}` cannot be obeyed")]
    Directive(String),
    #[error("the macro `{0}` takes {1} arguments")]
    ArgumentCount(String, usize),
    #[error("the source expands to more than {0} tokens")]
    TooManyTokens(usize),
    #[error("the code is more than {0} levels deep")]
    DeepCode(usize),
    #[error("{0} is expected before `{1}`")]
    Expected(String, String),
    #[error("{0} is expected at the end")]
    EarlyEnd(String),
    #[error("the member `{0}` is not known")]
    Member(String),
    #[error("the choice of this `_Generic` is not known")]
    GenericChoice,
}
