//! Where drivers keep the programs that they have compiled.
//!
//! A cache seldom knows of every variable that changes its compiler, so it may answer for one
//! setting with what was compiled under another.

use crate::common::sys::Environment;
use std::path::Path;

/// Each names the folder of a cache. Most other drivers put theirs below the last one.
const FOLDERS: [&str; 9] = [
    "POCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "AMD_COMGR_CACHE_DIR",
    "NEO_CACHE_DIR",
    "cl_cache_dir",
    "MESA_SHADER_CACHE_DIR",
    "MESA_GLSL_CACHE_DIR",
    "CLVK_CACHE_DIR",
    "XDG_CACHE_HOME",
];

/// The variables that move every known cache to `folder`.
pub fn caches_in(folder: &Path) -> Environment {
    Vec::from_iter(FOLDERS.map(|name| (name.into(), folder.into())))
}

/// The same, and those that turn off each cache which holds only the programs of a run. Mesa's also
/// holds its library of built-ins, and limits its own size.
pub fn fewest_caches(folder: &Path) -> Environment {
    let switches = [("POCL_KERNEL_CACHE", "0"), ("CUDA_CACHE_DISABLE", "1")];
    let mut variables = caches_in(folder);
    variables.extend(switches.map(|(name, value)| (name.into(), value.into())));
    variables
}
