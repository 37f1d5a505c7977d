//! The *manifest* of a recorded folder: what kernlit wrote there, so that an update can tell that
//! from what the user did. The tests run without it.

use super::update::Sheet;
use super::versioned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const FILE: &str = ".kernlit-recorded.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The digest of each stored file that is not named by its content, by its path.
    pub files: BTreeMap<String, String>,
    /// By the file's name.
    pub tests: BTreeMap<String, RecordedTest>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordedTest {
    /// A digest of the application's command line. It is empty if several commands have a share.
    pub command: String,
    /// They count from the folder.
    pub source_roots: Vec<String>,
    pub is_exact: bool,
    /// The test as it was recorded.
    pub lines: Vec<String>,
}

impl versioned::Format for Manifest {
    const VERSION: u32 = 1;
}

impl RecordedTest {
    pub fn sheet(&self) -> Sheet {
        Sheet::of_text(&self.lines.join("\n"))
    }
}

impl Manifest {
    /// The tests whose flags an update by this command takes over: its own, or else all.
    pub fn precedents(&self, command: &str) -> Vec<&RecordedTest> {
        let own = Vec::from_iter(self.tests.values().filter(|test| test.command == command));
        if own.is_empty() {
            self.tests.values().collect()
        } else {
            own
        }
    }
}
