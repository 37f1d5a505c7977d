//! Turns paths into a sorted list of test files, each once.

use crate::common::sys::files;
use crate::parent::error::Error;
use kernlit_parser::FileKind;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub struct Found {
    /// Absolute.
    pub path: PathBuf,
    /// As ids give it.
    pub name: String,
    /// Whether it was named itself, as opposed to met in a folder.
    pub is_named: bool,
    /// Why it cannot be a test, if that is clear without reading it.
    pub problem: Option<String>,
}

pub fn kind_of(path: &Path) -> Option<FileKind> {
    match &*path.extension()?.to_string_lossy().to_lowercase() {
        "cl" => Some(FileKind::Source),
        "program_test" => Some(FileKind::Header),
        _ => None,
    }
}

/// Git's own folder, and the shadows that Emacs and macOS put beside a file.
fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    entry.depth() > 0 && (name == b".git" || name.starts_with(b".#") || name.starts_with(b"._"))
}

/// Absolute and without `..`. Links below `root` stay as they were typed, so that ids are the same everywhere.
pub fn anchored(path: &Path, root: &Path) -> std::io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    match absolute.file_name() {
        _ if absolute.starts_with(root)
            && !absolute.components().any(|it| it == Component::ParentDir) =>
        {
            Ok(absolute)
        }
        Some(name) if !absolute.is_dir() => {
            Ok(files::folder_of(&absolute).canonicalize()?.join(name))
        }
        _ => absolute.canonicalize(),
    }
}

pub fn discover(paths: &[PathBuf], root: &Path) -> Result<Vec<Found>, Error> {
    let mut all = Vec::new();
    for given in paths {
        let start = given
            .symlink_metadata()
            .and_then(|_| anchored(given, root))
            .map_err(|error| Error::cannot("find", given, error))?;
        let found = |path: &Path, problem: Option<String>| {
            let name = files::relative(path, root);
            let problem = problem.or_else(|| {
                name.to_str()
                    .is_none()
                    .then(|| "its name is not UTF-8, so no report could hold it; rename it".into())
            });
            Found {
                name: escaped(&name),
                path: path.into(),
                is_named: path == start,
                problem,
            }
        };
        for entry in WalkDir::new(&start)
            .follow_links(true)
            .into_iter()
            .filter_entry(|entry| !is_litter(entry))
        {
            match entry {
                Ok(entry)
                    if entry.file_type().is_dir()
                        || (entry.depth() > 0 && kind_of(entry.path()).is_none()) => {}
                Ok(entry) => all.push(found(entry.path(), None)),
                Err(error) => {
                    let path = error.path().unwrap_or(&start);
                    match error.io_error() {
                        None => all.push(found(
                            path,
                            Some("this symbolic link leads back to a folder that holds it, in a loop".into()),
                        )),
                        Some(cause)
                            if cause.kind() == std::io::ErrorKind::NotFound
                                && kind_of(path).is_none()
                                && path != start => {}
                        Some(cause) => all.push(found(path, Some(format!("cannot read it: {cause}")))),
                    }
                }
            }
        }
    }
    all.sort_by(|a, b| kernlit_reports::compare_files(&a.name, &b.name));
    Ok(each_once(all))
}

/// Bytes that are not UTF-8 are spelt out, so that two such names stay different.
fn escaped(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect()
}

fn each_once(all: Vec<Found>) -> Vec<Found> {
    let real_paths = crate::common::parallel::map(all.iter(), |found| {
        found
            .path
            .canonicalize()
            .ok()
            .filter(|_| found.problem.is_none())
    });
    let (mut once, mut seen) = (Vec::<Found>::new(), HashMap::new());
    for (found, real) in all.into_iter().zip(real_paths) {
        let first = *seen
            .entry(real.unwrap_or_else(|| found.path.clone()))
            .or_insert(once.len());
        match once.get_mut(first) {
            Some(earlier) => earlier.is_named |= found.is_named,
            None => once.push(found),
        }
    }
    once
}
