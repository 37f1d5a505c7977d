//! The *manifest* of a recorded folder: what kernlit wrote there, so that an update can tell that
//! from what the user did. The tests run without it.

use super::versioned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const FILE: &str = ".kernlit-recorded.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// They count from the folder.
    pub source_roots: Vec<String>,
    pub is_exact: bool,
    /// The digest of each stored file that is not named by its content, by its path.
    pub files: BTreeMap<String, String>,
    /// By the file's name.
    pub tests: BTreeMap<String, RecordedTest>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RecordedTest {
    /// A digest of the application's command line. It is empty if that is not known.
    pub command: String,
    /// The test as it was recorded.
    pub lines: Vec<String>,
}

impl versioned::Format for Manifest {
    const VERSION: u32 = 1;
}
