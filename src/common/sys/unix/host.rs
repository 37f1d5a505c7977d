//! This system's name, folders, signals, shell and memory.
//!
//! Each item is safe to use in the parent and in a worker alike.

use std::env;
use std::ffi::CStr;
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// What the system calls itself.
#[derive(Clone, Debug, Default)]
pub struct System {
    /// Such as `Linux`.
    pub name: String,
    /// The kernel's release.
    pub version: String,
    /// The machine's name on its network.
    pub host: String,
}

pub fn system() -> System {
    let names = rustix::system::uname();
    let text = |field: &CStr| field.to_string_lossy().into_owned();
    System {
        name: if cfg!(target_os = "macos") {
            "macOS".into()
        } else {
            text(names.sysname())
        },
        version: text(names.release()),
        host: text(names.nodename()),
    }
}

/// The folder in the user's cache that is kernlit's own.
pub fn cache_folder() -> Option<PathBuf> {
    let cache = match env::var_os("XDG_CACHE_HOME").map(PathBuf::from) {
        Some(chosen) if chosen.is_absolute() => chosen,
        _ if cfg!(target_os = "macos") => env::home_dir()?.join("Library/Caches"),
        _ => env::home_dir()?.join(".cache"),
    };
    Some(cache.join("kernlit"))
}

/// The permissions that a new file asks for. The user's mask narrows them.
pub fn new_file_permissions() -> Permissions {
    Permissions::from_mode(0o666)
}

/// Tells a file from all others, by whichever path or link it is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId {
    device: u64,
    number: u64,
}

impl FileId {
    /// `None` if `path` leads to nothing. The file is not opened, since a pipe would block that.
    pub fn of(path: &Path) -> Option<Self> {
        Some(FileId::from_metadata(&path.metadata().ok()?))
    }

    fn from_metadata(metadata: &Metadata) -> Self {
        FileId {
            device: metadata.dev(),
            number: metadata.ino(),
        }
    }
}

/// Calls `handler` on Ctrl-C, SIGTERM and SIGHUP. Under `nohup`, SIGHUP stays ignored.
pub fn on_termination(handler: impl FnMut() + Send + 'static) -> io::Result<()> {
    // SAFETY: only the disposition changes, and no handler of ours is involved.
    let ignore_hang_up = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let was_ignored = ignore_hang_up() == libc::SIG_IGN;
    ctrlc::set_handler(handler).map_err(io::Error::other)?;
    if was_ignored {
        ignore_hang_up();
    }
    Ok(())
}

/// One word of a command line. Single quotes keep a pattern's backslashes readable.
pub fn shell_quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A name without spaces for a folder. It is good in this process while the value lives.
pub struct FolderAlias(File);

impl FolderAlias {
    pub fn new(folder: &Path) -> io::Result<Self> {
        File::open(folder).map(FolderAlias)
    }

    pub fn name(&self) -> String {
        format!("/dev/fd/{}", self.0.as_raw_fd())
    }
}

/// Zeroed bytes.
pub fn zeros(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    ask_for_huge_pages(&mut bytes);
    bytes
}

/// Touching a large buffer one small page at a time costs more than filling it.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(bytes: &mut [u8]) {
    use rustix::mm::{Advice, madvise};
    const LARGE: usize = 8 << 20;
    const LARGEST_PAGE: usize = 1 << 16;
    if bytes.len() >= LARGE {
        let start = bytes.as_mut_ptr();
        let pages = start.map_addr(|address| address.next_multiple_of(LARGEST_PAGE));
        let length = bytes.len() - 2 * LARGEST_PAGE;
        // SAFETY: the range lies within the slice, and this advice changes none of its bytes.
        let _ = unsafe { madvise(pages.cast(), length, Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [u8]) {}
