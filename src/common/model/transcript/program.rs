//! A program of a transcript.

use super::Bytes;
use crate::common::model::Finding;
use kernlit_parser::Version;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscribedProgram {
    pub code: ProgramCode,
    /// Those of the run, the file and the launch, without any `-I` and anything that kernlit adds.
    pub options: String,
    /// The absolute paths of the folders that an `#include` searches, in order.
    pub folders: Vec<OsString>,
    /// The version of OpenCL C that the options ask for, if they do.
    pub stated_language: Option<Version>,
    /// Whether it has variables that last from one launch to the next.
    pub has_variables: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProgramCode {
    /// As the compiler gets it: after the files of `sources`, and without the header's lines.
    Source(String),
    Binary(Bytes),
    /// SPIR-V.
    Il(Bytes),
}

/// The programs of one case, which need not build.
#[derive(Debug, Serialize, Deserialize)]
pub struct Flattened(pub Result<Vec<FlatProgram>, Finding>);

#[derive(Debug, Serialize, Deserialize)]
pub struct FlatProgram {
    pub written: TranscribedProgram,
    /// What the device's preprocessor makes of it. It is `None` if kernlit cannot follow that.
    pub expanded: Option<String>,
}
