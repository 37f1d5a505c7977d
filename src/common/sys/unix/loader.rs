//! Where this system keeps its OpenCL drivers, and how its loader is told which to use.
//!
//! Nothing here loads a driver, so the parent may call it.

use crate::common::sys::Environment;
use itertools::Itertools;
use std::env;
use std::ffi::{CString, OsString};
use std::path::{Path, PathBuf};

#[cfg(target_os = "macos")]
pub const HOW_TO_INSTALL_A_DRIVER: &str = "\
kernlit uses Apple's OpenCL framework, which a virtual machine may have no device for.
To use another loader, set OPENCL_DYLIB_PATH to the path of its library.";

#[cfg(not(target_os = "macos"))]
pub const HOW_TO_INSTALL_A_DRIVER: &str = "\
Install your GPU's OpenCL driver, or PoCL, which runs on any CPU:
  Debian, Ubuntu  sudo apt-get install pocl-opencl-icd
  Fedora          sudo dnf install pocl ocl-icd
  Arch            sudo pacman -S pocl ocl-icd";

pub const HOW_TO_INSTALL_OCLGRIND: &str = "\
Install it (Debian, Ubuntu: sudo apt-get install oclgrind), \
or set KERNLIT_OCLGRIND to the path of its liboclgrind-rt-icd.so";

/// Makes the OpenCL loader see one driver, named by its library.
pub fn only_driver(library: impl Into<OsString>) -> Environment {
    let library = library.into();
    // Loaders differ in which of the two they obey.
    vec![
        ("OCL_ICD_VENDORS".into(), library.clone()),
        ("OCL_ICD_FILENAMES".into(), library),
    ]
}

/// The libraries of the drivers that the loader would load, each once.
pub fn driver_libraries() -> Vec<String> {
    let named = env::var("OCL_ICD_FILENAMES").unwrap_or_default();
    let named = named.split(':').map(String::from);
    let all = named.chain(registered_libraries());
    all.filter(|library| !library.is_empty()).unique().collect()
}

/// Where the loader looks for `.icd` files. The variables are in the order of its own preference.
fn vendors_folder() -> OsString {
    let mut named = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"]
        .into_iter()
        .filter_map(env::var_os);
    let folder = named.find(|folder| !folder.is_empty());
    folder.unwrap_or("/etc/OpenCL/vendors".into())
}

/// Each `.icd` file in the vendors' folder names one library.
fn registered_libraries() -> Vec<String> {
    // `OCL_ICD_VENDORS` may name a single driver instead, and then no other is wanted.
    let Ok(entries) = std::fs::read_dir(vendors_folder()) else {
        return Vec::new();
    };
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "icd"));
    files.sort();
    let texts = files.iter().flat_map(std::fs::read_to_string);
    texts.map(|text| text.trim().to_owned()).collect()
}

/// Whether this process has loaded the library.
pub fn is_loaded(library: &str) -> bool {
    let Ok(name) = CString::new(library) else {
        return false;
    };
    // SAFETY: the name ends in a NUL, and with this flag no code is loaded or run.
    let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    !handle.is_null()
}

/// Oclgrind's driver: the one that `KERNLIT_OCLGRIND` names, or the one beside its command.
pub fn oclgrind_library() -> Option<PathBuf> {
    if let Some(named) = env::var_os("KERNLIT_OCLGRIND").filter(|path| !path.is_empty()) {
        return Path::new(&named).canonicalize().ok();
    }
    let search = env::var_os("PATH").unwrap_or_default();
    for bin in env::split_paths(&search).filter(|bin| bin.join("oclgrind").is_file()) {
        for folder in ["lib/oclgrind", "lib", "lib64/oclgrind", "lib64"] {
            let library = bin.join("..").join(folder).join("liboclgrind-rt-icd.so");
            if let Ok(library) = library.canonicalize() {
                return Some(library);
            }
        }
    }
    None
}

/// The variables that make any loader take `library` as a layer, or else as one more driver.
pub fn with_recorder(library: &Path) -> Environment {
    let in_front = |name: &str| {
        let mut value = library.as_os_str().to_owned();
        if let Some(others) = env::var_os(name).filter(|list| !list.is_empty()) {
            value.extend([":".as_ref(), others.as_os_str()]);
        }
        (name.into(), value)
    };
    vec![in_front("OPENCL_LAYERS"), in_front("OCL_ICD_FILENAMES")]
}
