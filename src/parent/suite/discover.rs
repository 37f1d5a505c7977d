//! Turns the paths that the user gave into a sorted list of test files, with each file once.
//!
//! A file or folder that cannot be read stays in the list with its problem. It thus becomes a
//! failure, and a run cannot pass because some of its tests were overlooked.

use crate::common::parallel;
use crate::common::sys::{FileId, files};
use crate::parent::error::Error;
use kernlit_parser::FileKind;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// A file that may be a test. It has not been read yet.
pub struct Found {
    /// The absolute path.
    pub path: PathBuf,
    /// The path from the project's root, as ids give it.
    pub name: String,
    /// Whether the user named this very file, and not just a folder that holds it.
    pub is_named: bool,
    /// Why it cannot be a test, if that is clear without reading it.
    pub problem: Option<String>,
    /// The places, among the paths that were given, of those that lead to it.
    pub origins: Vec<usize>,
}

/// All that was met under some paths.
#[derive(Default)]
pub struct Search {
    /// In the order of reports.
    pub files: Vec<Found>,
    /// The names of the links that lead to nothing. Each may have led to a folder of tests.
    pub dangling: Vec<String>,
    /// Every folder that was searched.
    pub folders: Vec<PathBuf>,
}

/// The kind of test file that the extension of `path` stands for, if any.
pub fn kind_of(path: &Path) -> Option<FileKind> {
    let extension = path.extension()?.to_string_lossy().to_lowercase();
    match extension.as_str() {
        "cl" => Some(FileKind::Source),
        "program_test" => Some(FileKind::Header),
        _ => None,
    }
}

/// The endings of files with OpenCL C, be they tests or not.
pub const SOURCE_ENDINGS: [&str; 3] = ["cl", "clc", "ocl"];

pub fn is_named_as_source(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    SOURCE_ENDINGS
        .iter()
        .any(|own| ending.eq_ignore_ascii_case(own))
}

/// Makes `path` absolute and free of `..`. Symbolic links below `root` stay as they were typed, so
/// that ids are the same on every machine.
pub fn anchored(path: &Path, root: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let goes_up = absolute
        .components()
        .any(|part| part == Component::ParentDir);
    if absolute.starts_with(root) && !goes_up {
        return Ok(files::in_true_case(absolute));
    }
    // Only the folder is resolved, so that a file keeps its own name even if it is a link.
    if let Some(name) = absolute.file_name()
        && !absolute.is_dir()
    {
        let folder = files::canonical(files::folder_of(&absolute))?;
        return Ok(files::in_true_case(folder.join(name)));
    }
    files::canonical(&absolute)
}

/// The files that `paths` name, and the test files in the folders that they name, in the order of
/// reports. It is an error if one of `paths` does not exist.
pub fn search(paths: &[PathBuf], root: &Path) -> Result<Search, Error> {
    let mut all = Search::default();
    for (origin, given) in paths.iter().enumerate() {
        let not_found = |error| Error::cannot("find", given, error);
        given.symlink_metadata().map_err(not_found)?;
        let start = &anchored(given, root).map_err(not_found)?;
        let walk = Walk {
            start,
            origin,
            root,
        };
        walk.add_to(&mut all);
    }
    let mut files = all.files;
    files.sort_by(|a, b| kernlit_reports::compare_files(&a.name, &b.name));
    all.files = each_once(files);
    all.dangling.sort();
    all.dangling.dedup();
    Ok(all)
}

/// The search from one path that the user gave.
struct Walk<'a> {
    start: &'a Path,
    origin: usize,
    root: &'a Path,
}

impl Walk<'_> {
    fn add_to(&self, search: &mut Search) {
        // Links can give a folder any number of paths. In a sorted walk the first one also comes
        // first in reports, so that is the one that its files keep.
        let walk = WalkDir::new(self.start).follow_links(true);
        let mut folders = HashSet::new();
        let is_worth_a_visit = |entry: &DirEntry| {
            let is_ignored = entry.depth() > 0 && is_ignored(entry.file_name());
            let mut is_new = || FileId::of(entry.path()).is_none_or(|id| folders.insert(id));
            !is_ignored && (!entry.file_type().is_dir() || is_new())
        };
        let entries = walk.sort_by_file_name().into_iter();
        for entry in entries.filter_entry(is_worth_a_visit) {
            match entry {
                Ok(entry) if may_be_test(&entry) => {
                    search.files.push(self.found(entry.path(), None));
                }
                Ok(entry) if entry.file_type().is_dir() => search.folders.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => self.add_unreadable(&error, search),
            }
        }
    }

    fn found(&self, path: &Path, mut problem: Option<String>) -> Found {
        let name = files::relative(path, self.root);
        if problem.is_none() && name.to_str().is_none() {
            problem = Some("its name is not UTF-8, so no report could hold it; rename it".into());
        }
        Found {
            path: path.into(),
            name: escaped(&name),
            is_named: path == self.start,
            problem,
            origins: vec![self.origin],
        }
    }

    fn add_unreadable(&self, error: &walkdir::Error, search: &mut Search) {
        let path = error.path().unwrap_or(self.start);
        let is_given = path == self.start;
        if !is_given && path.file_name().is_some_and(is_ignored) {
            return;
        }
        let problem = match error.io_error() {
            None => "this symbolic link leads back to a folder that holds it, in a loop".into(),
            // A broken link in a folder is a failure only if it has the name of a test.
            Some(cause)
                if cause.kind() == io::ErrorKind::NotFound
                    && kind_of(path).is_none()
                    && !is_given =>
            {
                search.dangling.push(self.found(path, None).name);
                return;
            }
            Some(cause) => format!("cannot read it: {cause}"),
        };
        search.files.push(self.found(path, Some(problem)));
    }
}

/// Whether `name` is Git's own folder, or one of the hidden files that Emacs and macOS put beside
/// a file. Those keep the file's extension, so they would pass for tests.
fn is_ignored(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name == b".git" || name.starts_with(b".#") || name.starts_with(b"._")
}

/// A file that the user named may have any extension, but one in a folder needs that of a test.
fn may_be_test(entry: &DirEntry) -> bool {
    let is_named = entry.depth() == 0;
    !entry.file_type().is_dir() && (is_named || kind_of(entry.path()).is_some())
}

/// `path` as text. Bytes that are not UTF-8 are spelt out, so that two such names stay different.
fn escaped(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += &files::with_slashes(chunk.valid());
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text
}

/// Keeps the first of the entries that lead to one file, by whichever paths and links.
fn each_once(all: Vec<Found>) -> Vec<Found> {
    let identities = parallel::map(all.iter(), identity);
    let mut kept: Vec<Found> = Vec::new();
    let mut places: HashMap<PathBuf, usize> = HashMap::new();
    for (found, identity) in all.into_iter().zip(identities) {
        match places.entry(identity) {
            Entry::Occupied(place) => {
                let first = &mut kept[*place.get()];
                first.is_named |= found.is_named;
                first.origins.extend(found.origins);
            }
            Entry::Vacant(place) => {
                place.insert(kept.len());
                kept.push(found);
            }
        }
    }
    kept
}

/// The path with its links resolved. An entry with a problem keeps its own path, so that the
/// problem is not lost by merging the entry with another.
fn identity(found: &Found) -> PathBuf {
    if found.problem.is_none()
        && let Ok(real) = files::canonical(&found.path)
    {
        return real;
    }
    found.path.clone()
}
