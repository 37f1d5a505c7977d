//! This system's name, folders, signals, shell and memory.
//!
//! Each item is safe to use in the parent and in a worker alike.

use crate::common::sys::System;
use kernlit_reports::text;
use rustix::fs::OFlags;
use rustix::io::FdFlags;
use std::env;
use std::ffi::CStr;
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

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
pub fn new_file_permissions() -> Option<Permissions> {
    Some(Permissions::from_mode(0o666))
}

/// A new file in `folder` that has no name, and so ends with this process. Only Linux has such
/// files, and not on every file system.
#[cfg(target_os = "linux")]
pub fn unnamed_file_in(folder: &Path) -> Option<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let mut options = File::options();
    options.write(true).custom_flags(libc::O_TMPFILE);
    options.open(folder).ok()
}

#[cfg(not(target_os = "linux"))]
pub fn unnamed_file_in(_: &Path) -> Option<File> {
    None
}

/// Puts a file from [`unnamed_file_in`] at `path`, unless something is there.
pub fn give_name(file: &File, path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let opened = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, opened, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// The stream to the file at `path` that this process was started with, if there is one. Replacing
/// that file would lose what others write to it, as with `--json /dev/stdout > log`.
pub fn inherited_stream(path: &Path) -> Option<File> {
    let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
    let wanted = identity(path.metadata().ok()?);
    let mut numbers = vec![libc::STDOUT_FILENO, libc::STDERR_FILENO];
    // Any other stream counts only if it is asked for, by a link such as `/dev/fd/3`.
    if path.is_symlink() {
        let open = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
        numbers.extend(open.filter_map(|entry| entry.file_name().to_str()?.parse::<RawFd>().ok()));
    }
    let mut streams = numbers.into_iter().filter_map(inherited_for_writing);
    streams.find(|it| it.metadata().is_ok_and(|it| identity(it) == wanted))
}

fn inherited_for_writing(number: RawFd) -> Option<File> {
    // SAFETY: the descriptor is only asked about and copied. If it is closed, that fails cleanly.
    let stream = unsafe { BorrowedFd::borrow_raw(number) };
    // All that kernlit opens itself has this flag.
    let is_own = rustix::io::fcntl_getfd(stream)
        .ok()?
        .contains(FdFlags::CLOEXEC);
    let mode = rustix::fs::fcntl_getfl(stream).ok()?;
    if is_own || !mode.intersects(OFlags::WRONLY | OFlags::RDWR) {
        return None;
    }
    stream.try_clone_to_owned().ok().map(File::from)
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

/// One word of a command line, in characters that are safe to show. Single quotes keep a pattern's
/// backslashes readable.
pub fn shell_quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else if text::line(word) == word {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else if let Some(start) = word.strip_suffix('\n') {
        // `$(...)` would drop a last line end.
        format!(r"{}$'\n'", shell_quoted(start))
    } else {
        // Every shell has `printf`, and not every shell has `$'...'`.
        let spelt = |byte: u8| match byte {
            b' ' | b'.' | b'/' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).into(),
            _ => format!(r"\{byte:03o}"),
        };
        let format: String = word.bytes().map::<String, _>(spelt).collect();
        format!(r#""$(printf '{format}')""#)
    }
}

/// A name for a folder that can follow `-I`, although its own has a space. It is good in this
/// process while the value lives.
pub struct FolderAlias {
    opened: File,
    path: PathBuf,
}

impl FolderAlias {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let (opened, path) = (File::open(folder)?, folder.into());
        Ok(FolderAlias { opened, path })
    }

    /// Only Linux lets a path go on through an open folder. Elsewhere quotes are all that is left.
    pub fn name(&self) -> String {
        match cfg!(target_os = "linux") {
            true => format!("/dev/fd/{}", self.opened.as_raw_fd()),
            false => format!("\"{}\"", self.path.display()),
        }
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

/// Asks a child to end, as SIGTERM does. It may have ended already.
pub fn ask_to_end(child: &std::process::Child) {
    let process = rustix::process::Pid::from_child(child);
    let _ = rustix::process::kill_process(process, rustix::process::Signal::TERM);
}

/// The exit code that a shell would give for `status`.
pub fn exit_code(status: std::process::ExitStatus) -> u8 {
    let by_signal = std::os::unix::process::ExitStatusExt::signal(&status).map(|it| 128 + it);
    status.code().or(by_signal).unwrap_or(1) as u8
}
