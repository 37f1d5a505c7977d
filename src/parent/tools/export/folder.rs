//! Writes an export's files, and replaces none that is there.

use crate::common::sys::files;
use crate::parent::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

pub struct ExportedFile {
    /// Within the folder.
    pub name: PathBuf,
    pub bytes: Vec<u8>,
}

/// It is an error if `folder` has something of this name, or is no folder.
pub fn require_room(folder: &Path, name: &Path) -> Result<(), Error> {
    let path = folder.join(name);
    let obstacle = match (folder.exists() && !folder.is_dir(), path.symlink_metadata()) {
        (true, _) => format!("{} is no folder", folder.display()),
        (_, Ok(_)) => format!("{} exists, and is never replaced", path.display()),
        _ => return Ok(()),
    };
    Err(Error::usage(format!("{obstacle}; give -o a new folder")))
}

/// Writes all of them, or else none.
pub fn write(folder: &Path, all: &[ExportedFile]) -> Result<(), Error> {
    for file in all {
        require_room(folder, &file.name)?;
    }
    for (done, file) in all.iter().enumerate() {
        let path = folder.join(&file.name);
        if let Err(error) = files::write_new(&path, &file.bytes) {
            for written in &all[..done] {
                let _ = fs::remove_file(folder.join(&written.name));
            }
            return Err(Error::cannot("write", &path, error));
        }
    }
    Ok(())
}
