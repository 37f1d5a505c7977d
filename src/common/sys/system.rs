//! What this system is called, and where it keeps things.

use std::env;
use std::ffi::{CStr, CString, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Variables to set in a worker.
pub type Environment = Vec<(OsString, OsString)>;

pub const HOW_TO_INSTALL_A_DRIVER: &str =
    "Install your GPU's OpenCL driver, or PoCL, which runs on any CPU:
  Debian, Ubuntu  sudo apt-get install pocl-opencl-icd
  Fedora          sudo dnf install pocl ocl-icd
  Arch            sudo pacman -S pocl ocl-icd";

pub const HOW_TO_INSTALL_OCLGRIND: &str = "Install it (Debian, Ubuntu: sudo apt-get install oclgrind), \
or set KERNLIT_OCLGRIND to the path of its liboclgrind-rt-icd.so";

#[derive(Clone, Debug, Default)]
pub struct System {
    /// Such as `Linux`.
    pub name: String,
    /// The kernel's release.
    pub version: String,
    pub host: String,
}

pub fn system() -> System {
    // SAFETY: zeros are a valid `utsname`, and `uname` leaves each of its fields ended by a NUL.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        let text = |field: &[libc::c_char]| {
            CStr::from_ptr(field.as_ptr())
                .to_string_lossy()
                .into_owned()
        };
        let name = if cfg!(target_os = "macos") {
            "macOS".into()
        } else {
            text(&names.sysname)
        };
        System {
            name,
            version: text(&names.release),
            host: text(&names.nodename),
        }
    }
}

pub fn cache_folder() -> Option<PathBuf> {
    let in_home = if cfg!(target_os = "macos") {
        "Library/Caches"
    } else {
        ".cache"
    };
    let chosen = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    Some(
        chosen
            .or_else(|| Some(env::home_dir()?.join(in_home)))?
            .join("kernlit"),
    )
}

/// The permissions that a new file asks for; the user's mask narrows them.
pub fn new_file_permissions() -> std::fs::Permissions {
    std::fs::Permissions::from_mode(0o666)
}

/// Makes the OpenCL loader see one driver, named by its library. Loaders differ in which variable they obey.
pub fn only_driver(library: impl Into<OsString>) -> Environment {
    let library = library.into();
    vec![
        ("OCL_ICD_VENDORS".into(), library.clone()),
        ("OCL_ICD_FILENAMES".into(), library),
    ]
}

/// The libraries of the drivers that the loader would load.
pub fn driver_libraries() -> Vec<String> {
    let folder = env::var_os("OCL_ICD_VENDORS")
        .filter(|it| !it.is_empty())
        .unwrap_or("/etc/OpenCL/vendors".into());
    let mut files: Vec<_> = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
        .collect();
    files.retain(|file| file.extension().is_some_and(|it| it == "icd"));
    files.sort();
    let named = env::var("OCL_ICD_FILENAMES").unwrap_or_default();
    let registered = files
        .iter()
        .filter_map(|file| Some(std::fs::read_to_string(file).ok()?.trim().to_owned()));
    let mut libraries: Vec<String> = Vec::new();
    for library in named.split(':').map(String::from).chain(registered) {
        if !library.is_empty() && !libraries.contains(&library) {
            libraries.push(library);
        }
    }
    libraries
}

pub fn is_loaded(library: &str) -> bool {
    let Ok(name) = CString::new(library) else {
        return false;
    };
    // SAFETY: the name ends in a NUL, and with this flag no code is loaded or run.
    let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    !handle.is_null()
}

pub fn oclgrind_library() -> Option<PathBuf> {
    if let Some(named) = env::var_os("KERNLIT_OCLGRIND").filter(|it| !it.is_empty()) {
        return Path::new(&named).canonicalize().ok();
    }
    let search = env::var_os("PATH").unwrap_or_default();
    let prefixes = env::split_paths(&search)
        .filter(|bin| bin.join("oclgrind").is_file())
        .map(|bin| bin.join(".."));
    let folders = prefixes.flat_map(|prefix| {
        ["lib/oclgrind", "lib", "lib64/oclgrind", "lib64"].map(|it| prefix.join(it))
    });
    folders
        .into_iter()
        .find_map(|folder| folder.join("liboclgrind-rt-icd.so").canonicalize().ok())
}

/// A name without spaces for a folder, good in this process while the value lives. Compilers disagree on quotes.
pub struct FolderAlias(File);

impl FolderAlias {
    pub fn new(folder: &Path) -> io::Result<Self> {
        File::open(folder).map(FolderAlias)
    }

    pub fn name(&self) -> String {
        format!("/dev/fd/{}", self.0.as_raw_fd())
    }
}

/// Zeroed bytes. Large ones ask for huge pages, since touching them a small page at a time costs more than filling them.
pub fn zeros(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    #[cfg(target_os = "linux")]
    if length >= 8 << 20 {
        let pages = bytes
            .as_mut_ptr()
            .map_addr(|address| address.next_multiple_of(1 << 16));
        // SAFETY: the range lies within the vector, and this advice changes none of its bytes.
        unsafe { libc::madvise(pages.cast(), length - (2 << 16), libc::MADV_HUGEPAGE) };
    }
    bytes
}
