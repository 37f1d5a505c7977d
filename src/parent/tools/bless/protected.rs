//! Says which files blessing must not replace.
//!
//! A file is known by what it is, so no link or other spelling of its path gets around this.

use crate::common::dependencies::Role;
use crate::common::sys::FileId;
use crate::parent::suite::UsedFile;
use std::collections::HashMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

/// Why a file stays as it is. It prints as the end of a sentence about that file.
#[derive(Debug, thiserror::Error)]
pub enum Protection {
    #[error("is an input too, of {0}")]
    Input(String),
    #[error("is part of the program of {0}")]
    Program(String),
    #[error("is read-only")]
    ReadOnly,
}

/// The files that tests take for something else than expected values, each with one such test.
#[derive(Default)]
pub struct Protected {
    inputs: HashMap<FileId, String>,
    programs: HashMap<FileId, String>,
}

impl Protected {
    pub fn among(used: Vec<UsedFile>) -> Self {
        let mut protected = Protected::default();
        for UsedFile { file, test } in used {
            let users = match file.role {
                Role::Input => &mut protected.inputs,
                Role::Source | Role::Binary => &mut protected.programs,
                Role::Expected => continue,
            };
            if let Some(id) = FileId::of(&file.path) {
                users.entry(id).or_insert(test);
            }
        }
        protected
    }

    pub fn check_data(&self, path: &Path) -> Result<(), Protection> {
        match FileId::of(path).and_then(|id| self.programs.get(&id)) {
            Some(test) => Err(Protection::Program(test.clone())),
            None => self.check_test(path),
        }
    }

    /// A test may be part of another's program, since its header is only a comment there.
    pub fn check_test(&self, path: &Path) -> Result<(), Protection> {
        match FileId::of(path).and_then(|id| self.inputs.get(&id)) {
            Some(test) => Err(Protection::Input(test.clone())),
            None if is_read_only(path) => Err(Protection::ReadOnly),
            None => Ok(()),
        }
    }
}

/// A file is replaced through its folder, so its own permissions would not stop the write.
pub fn is_read_only(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else {
        return false;
    };
    let is_denied = || {
        let opened = File::options().write(true).open(path);
        opened.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    };
    // The mode comes first, because an administrator may open any file.
    metadata.permissions().readonly() || (metadata.is_file() && is_denied())
}
