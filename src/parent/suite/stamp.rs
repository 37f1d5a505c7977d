//! Tells whether a file has changed, without reading it.

use crate::common::sys::FileId;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file or a folder, as it was at one moment.
#[derive(Clone, PartialEq)]
pub struct FileStamp {
    pub path: PathBuf,
    /// `None` if it did not exist.
    marks: Option<Marks>,
}

#[derive(Clone, PartialEq)]
struct Marks {
    /// Another file may take its place and bring its own time along.
    id: Option<FileId>,
    bytes: u64,
    changed: Option<SystemTime>,
}

impl FileStamp {
    pub fn now(path: &Path) -> Self {
        let marks = path.metadata().ok().map(|metadata| Marks {
            id: FileId::of(path),
            bytes: metadata.len(),
            changed: metadata.modified().ok(),
        });
        let path = path.into();
        FileStamp { path, marks }
    }

    pub fn has_changed(&self) -> bool {
        FileStamp::now(&self.path) != *self
    }
}
