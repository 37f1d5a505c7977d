//! What can be done with the OpenCL loader of Windows.
//!
//! It always loads every driver that is registered, so no worker can be given only one. Oclgrind
//! and the recorder are not supported here.

use crate::common::sys::Environment;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub const HOW_TO_INSTALL_A_DRIVER: &str = "\
Install your GPU's driver from its maker, or Intel's CPU Runtime for OpenCL Applications.";

pub const HOW_TO_INSTALL_OCLGRIND: &str = "\
kernlit cannot use it on Windows; --sanitize makes most of its checks on any device";

/// The variable with which the loader takes a driver, though it keeps the registered ones too.
pub fn only_driver(library: impl Into<OsString>) -> Environment {
    vec![("OCL_ICD_FILENAMES".into(), library.into())]
}

/// The drivers that are worth trying alone. None can be had alone here.
pub fn driver_libraries() -> Vec<String> {
    Vec::new()
}

/// It is asked only about [`driver_libraries`].
pub fn is_loaded(_: &str) -> bool {
    false
}

pub fn oclgrind_library() -> Option<PathBuf> {
    None
}

/// `kernlit record` is refused before it asks for this.
pub fn with_recorder(_: &Path) -> Environment {
    Environment::new()
}
