//! Reads and writes whole files.
//!
//! A read never takes more than the limit on size, and a write never leaves half a file.

use super::drafts::Draft;
use super::native::host::inherited_stream;
use kernlit_parser::{MAX_FILE_BYTES, Source};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

/// How the small file starts that Git LFS leaves in place of one that it has not fetched.
pub const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// Whether this system's usual file system takes `a` and `A` for one name.
const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// No system follows a longer chain of symbolic links.
const MAX_LINKS: usize = 64;

/// Opens a regular file. It refuses a pipe or a device, because reading one might never end.
pub fn open(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.is_file() {
        File::open(path)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// Reads a regular file that is within the limit on size.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_whole(open(path)?)
}

fn read_whole(file: File) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    if length > MAX_FILE_BYTES as u64 {
        return Err(io::Error::other(kernlit_parser::DecodeError::TooLarge));
    }
    let mut bytes = Vec::with_capacity(length as usize);
    // A pipe states no length, so the read itself is limited too.
    file.take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads text in any of the encodings and line ends that people save it in. Unlike [`read`], this
/// also reads from a pipe.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read_whole(File::open(path)?)?;
    let source = Source::decode(&bytes).map_err(io::Error::other)?;
    Ok(source.for_compiler(0))
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// The file that a write to `path` replaces or makes. A symbolic link is followed, even to a file
/// that does not exist yet, so that it stays a link.
pub fn target_of(path: &Path) -> PathBuf {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        match target.read_link() {
            Ok(next) => target = folder_of(&target).join(next),
            Err(_) => break,
        }
    }
    target
}

/// Tells a file from all others, by whichever path or link it is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(file_id::FileId);

impl FileId {
    /// `None` if `path` leads to nothing. The file is not read, since a pipe would block that.
    pub fn of(path: &Path) -> Option<Self> {
        file_id::get_file_id(path).ok().map(FileId)
    }
}

/// Which file a path means, however it is spelt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    Existing(FileId),
    /// It does not exist yet, and would be at this place.
    New(PathBuf),
}

impl Identity {
    pub fn of(path: &Path) -> Self {
        let place = resolved(&target_of(path));
        match FileId::of(path).or_else(|| FileId::of(&place)) {
            Some(id) => Identity::Existing(id),
            None if IGNORES_CASE => Identity::New(place.to_string_lossy().to_lowercase().into()),
            None => Identity::New(place),
        }
    }
}

/// The absolute path of an existing file, without links and `..`. Unlike the standard library's, it
/// has no `\\?\` on Windows, so it can be compared with a path that was typed.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// `path` with the letter case that its names have on the disk. No link is resolved.
pub fn in_true_case(path: PathBuf) -> PathBuf {
    if !IGNORES_CASE {
        return path;
    }
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase();
    let mut spelt = PathBuf::new();
    for typed in path.iter() {
        let entries = spelt.read_dir().into_iter().flatten().flatten();
        let alike = entries
            .map(|entry| entry.file_name())
            .filter(|name| folded(name) == folded(typed));
        // A file system that does mind the case may have several.
        let best = alike.max_by_key(|name| name == typed);
        spelt.push(best.as_deref().unwrap_or(typed));
    }
    spelt
}

/// `text` is a path. This gives it with `/` between its parts, as ids and headers have on every
/// system.
pub fn with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

/// `path` without links and `..`, as it will be once its missing folders are made.
pub fn resolved(path: &Path) -> PathBuf {
    let mut place = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_default().components() {
        if part == Component::ParentDir {
            place.pop();
        } else {
            place.push(part);
            place = canonical(&place).unwrap_or(place);
        }
    }
    place
}

/// Whether `path` must be written to and not replaced: it is a pipe, a device, or the file that
/// standard output goes to.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
        || inherited_stream(path).is_some()
}

/// `path` spelt so that a command cannot take it for a flag.
pub fn as_argument(path: &str) -> String {
    match path.is_empty() || path.starts_with('-') {
        true => format!("./{path}"),
        false => path.into(),
    }
}

/// Finds out ahead of time whether [`write()`] can work.
pub fn check_writable(path: &Path) -> io::Result<()> {
    if !is_stream(path) {
        Draft::beside(&target_of(path), |_| Ok(()))?;
    }
    Ok(())
}

/// Replaces the file whole or not at all, and makes its folders.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(mut stream) = inherited_stream(path) {
        return stream.write_all(bytes);
    }
    if is_stream(path) {
        return File::options().write(true).open(path)?.write_all(bytes);
    }
    let target = target_of(path);
    let draft = Draft::beside(&target, |mut file| {
        file.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&target) {
            file.set_permissions(old.permissions())?;
        }
        file.sync_data()
    })?;
    draft.replace(&target)
}

/// Writes a file that must not exist yet.
pub fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Draft::beside(path, |mut file| file.write_all(bytes))?.become_new(path)
}

/// Whether `path` is only names, and so leads nowhere but below the folder from which it counts.
pub fn stays_below(path: &Path) -> bool {
    let mut parts = path.components();
    parts.all(|part| matches!(part, Component::Normal(_)))
}

/// The way from the folder `base` to `path`. Both are absolute and have no `..`.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    pathdiff::diff_paths(path, base).unwrap_or_else(|| path.into())
}

/// What reports call the file at `path`, which has no link in it.
pub fn name_from(root: &Path, path: &Path) -> String {
    with_slashes(&relative(path, &resolved(root)).to_string_lossy())
}
