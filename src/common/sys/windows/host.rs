//! This system's name, folders, signals, shell and memory.
//!
//! Each item is safe to use in the parent and in a worker alike.

pub use crate::common::sys::powershell::quoted as shell_quoted;

use crate::common::sys::{System, files};
use std::fs::{File, Permissions};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::AsHandle;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::{env, io};
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;

/// No path has more UTF-16 units.
const LONGEST_PATH: usize = 1 << 15;

pub fn system() -> System {
    let version = windows_version::OsVersion::current();
    System {
        name: "Windows".into(),
        version: format!("{}.{}.{}", version.major, version.minor, version.build),
        host: env::var("COMPUTERNAME").unwrap_or_default(),
    }
}

/// The folder in the user's cache that is kernlit's own.
pub fn cache_folder() -> Option<PathBuf> {
    Some(Path::new(&env::var_os("LOCALAPPDATA")?).join("kernlit"))
}

/// A new file inherits the permissions of its folder.
pub fn new_file_permissions() -> Option<Permissions> {
    None
}

/// Every file has a name here.
pub fn unnamed_file_in(_: &Path) -> Option<File> {
    None
}

pub fn give_name(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The stream that `path` stands for, if it is no file. Windows has no path for a redirected
/// stream, so those of Unix serve.
pub fn inherited_stream(path: &Path) -> Option<File> {
    let stream = match path.to_str()? {
        "/dev/stdout" => io::stdout().as_handle().try_clone_to_owned(),
        "/dev/stderr" => io::stderr().as_handle().try_clone_to_owned(),
        _ if path.file_name()?.eq_ignore_ascii_case("nul") => {
            File::options().write(true).open("NUL").map(Into::into)
        }
        _ => return None,
    };
    stream.ok().map(File::from)
}

/// Calls `handler` on Ctrl-C and Ctrl-Break.
pub fn on_termination(handler: impl FnMut() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(handler).map_err(io::Error::other)
}

/// A name for a folder that can follow `-I`, although its own has a space.
pub struct FolderAlias(String);

impl FolderAlias {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let long = Vec::from_iter(folder.as_os_str().encode_wide().chain([0]));
        let mut short = vec![0; LONGEST_PATH];
        // SAFETY: `long` ends in a NUL, and `short` has the room that is stated.
        let length =
            unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), LONGEST_PATH as u32) };
        match short.get(..length as usize) {
            Some([]) | None => Err(io::Error::last_os_error()),
            Some(name) => Ok(FolderAlias(String::from_utf16_lossy(name))),
        }
    }

    /// A volume may keep no short names. Quotes are then all that is left.
    pub fn name(&self) -> String {
        let name = files::with_slashes(&self.0);
        match name.contains([' ', '\'']) {
            true => format!("\"{name}\""),
            false => name,
        }
    }
}

/// Zeroed bytes.
pub fn zeros(length: usize) -> Vec<u8> {
    vec![0; length]
}

/// Windows has no such request. A child on the same console has had the user's Ctrl-C itself.
pub fn ask_to_end(_: &Child) {}

/// The exit code to pass on for `status`.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().and_then(|it| it.try_into().ok()).unwrap_or(1)
}
