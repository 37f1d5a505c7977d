//! What the user wants done with a recording. It is kept in the spool, for `--finish`.

use super::SPOOL;
use super::versioned::Format;
use crate::common::sys::files;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::{Path, PathBuf};

const FILE: &str = "intent.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Intent {
    /// They count from the folder of the tests.
    pub source_roots: Vec<String>,
    /// A digest of the application's command line, and of the folder in which it ran.
    pub command: String,
    pub is_update: bool,
    /// Whether the application ran to its end, and succeeded.
    pub is_whole: bool,
    /// Whether the folder had no tests of its kernels, so that any which it has now are its own.
    pub is_admitted: bool,
}

impl Format for Intent {
    const VERSION: u32 = 1;
}

/// In each method, `folder` is that of the tests.
impl Intent {
    pub fn load(folder: &Path) -> io::Result<Self> {
        Intent::read(&folder.join(SPOOL).join(FILE))
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        self.write(&folder.join(SPOOL).join(FILE))
    }

    /// They are absolute, and have no links.
    pub fn roots_from(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let folder = files::resolved(folder);
        self.source_roots
            .iter()
            .map(move |root| files::resolved(&folder.join(root)))
    }
}

#[test]
fn a_stored_intent_opens() {
    let intent = Intent::read(Path::new("tests/fixtures/intent-v1.json")).unwrap();
    assert_eq!(intent.source_roots, ["../src"]);
    assert!(intent.is_update && intent.is_admitted && !intent.is_whole);
}
