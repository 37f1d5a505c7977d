//! Tells whether a file has changed, without reading it.

use crate::common::sys::FileId;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file or a folder, as it was at one moment.
#[derive(Clone, PartialEq)]
pub struct Seen {
    pub path: PathBuf,
    /// `None` if it did not exist.
    state: Option<State>,
}

#[derive(Clone, PartialEq)]
struct State {
    /// Another file may take its place and bring its own time along.
    id: Option<FileId>,
    bytes: u64,
    changed: Option<SystemTime>,
}

impl Seen {
    pub fn now(path: &Path) -> Self {
        let state = path.metadata().ok().map(|it| State {
            id: FileId::of(path),
            bytes: it.len(),
            changed: it.modified().ok(),
        });
        let path = path.into();
        Seen { path, state }
    }

    pub fn has_changed(&self) -> bool {
        Seen::now(&self.path) != *self
    }
}
