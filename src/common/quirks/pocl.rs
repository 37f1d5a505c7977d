//! The quirks of PoCL.
//!
//! Three of them are met by checks that every driver gets:
//!
//! - It aborts on too much local memory. So the sum is checked before a launch.
//! - It takes a value of any size for a struct or a typedef, and crashes on a value for a pointer.
//!   So arguments are checked against the signature first.
//! - It lists garbage for the kernels of a program that has none. So their number is asked first.

use crate::common::model::DeviceFacts;
use kernlit_parser::Version;
use std::ffi::OsStr;
use std::path::Path;

const PLATFORM: &str = "Portable Computing Language";

/// It puts this before any name that a built-in function has too, such as `length` or `step`. It
/// does so by macros, so the fields of structs are renamed as well.
const RENAMED: &str = "_cl_";

/// The name that the source gives a kernel or a parameter.
pub fn name_as_written(reported: &str) -> &str {
    reported.strip_prefix(RENAMED).unwrap_or(reported)
}

/// The type that the source gives a parameter, such as `struct step*` for `struct _cl_step*`.
pub fn type_as_written(reported: &str) -> String {
    let words: Vec<&str> = reported.split(' ').map(name_as_written).collect();
    words.join(" ")
}

/// The name under which the driver may know the kernel that the source calls `written`.
pub fn renamed(written: &str) -> String {
    format!("{RENAMED}{written}")
}

/// The option that keeps the image functions when kernlit asks for this language version.
///
/// PoCL 7 declares them only where a macro of OpenCL C 3.0 is defined. Without a `-cl-std` it
/// builds as 3.0, so a program that it takes as it stands would fail for kernlit's option alone.
pub fn option_to_keep_images(facts: &DeviceFacts, language: Version) -> Option<&'static str> {
    let is_needed = facts.platform == PLATFORM
        && facts.features.iter().any(|it| it == "__opencl_c_images")
        && language < Version(30);
    is_needed.then_some("-D__opencl_c_images=1")
}

/// PoCL 3 crashes when it launches a kernel that may write an `image1d_buffer_t`, and PoCL 7 does
/// not. It takes a plain 1-D image for such a parameter, which a kernel cannot tell apart.
pub fn cannot_write_buffer_images(facts: &DeviceFacts) -> bool {
    let major = facts.driver_version.split('.').next().unwrap_or_default();
    facts.platform == PLATFORM && major.parse().is_ok_and(|major: u32| major < 7)
}

/// Whether it is the default device, whose kernels are the host's own code and whose threads all
/// join every launch. That is `pthread` in PoCL 3, and `cpu` later. TBB's threads need not join.
pub fn runs_on_host_threads(facts: &DeviceFacts) -> bool {
    let is_named = |start| facts.name.starts_with(start);
    facts.platform == PLATFORM && (is_named("pthread-") || is_named("cpu-")) && !is_named("cpu-tbb")
}

/// Source that defines `GIVE_WAY()`, with which a kernel on host threads lets another thread have
/// its core. OpenCL C has nothing for that, so it calls Linux's `sched_yield`, which is number 24.
pub const GIVE_WAY: &str = r#"
#if defined(__x86_64__) && defined(__linux__)
#define GIVE_WAY() { long call = 24; __asm__ volatile("syscall" : "+a"(call) :: "rcx", "r11", "memory"); }
#endif
"#;

/// Whether the log says that the build failed, and nothing else.
///
/// PoCL gives such a log, with the error code of a rejected program, when it cannot write the
/// source to its cache. Its compiler and its linker always give their reasons.
pub fn gives_no_reason(log: &str) -> bool {
    let log = log.trim();
    log.starts_with("Device ")
        && log.ends_with(" failed to build the program")
        && !log.contains('\n')
}

/// Whether a folder's path can follow `-I` as it stands.
///
/// PoCL fails on any quoted `-I`, and the other drivers need quotes for a space. So builds run in
/// the test's folder, and any other folder that would need quotes gets another name.
pub fn can_follow_include_option(path: &str) -> bool {
    let needs_quotes = |c: char| c.is_whitespace() || "\"'\\".contains(c);
    !path.contains(needs_quotes)
}

/// Whether this library is one that it has made from a kernel, as `CACHE/.../NAME/4-1-1/NAME.so`.
pub fn is_compiled_kernel(library: &Path, symbol: Option<&str>) -> bool {
    let name_at = |height| library.ancestors().nth(height)?.file_name();
    let is_size = |name: &str| name.starts_with(|c: char| c.is_ascii_digit()) && name.contains('-');
    let has_size = name_at(1).and_then(OsStr::to_str).is_some_and(is_size);
    symbol.is_some_and(|name| name.starts_with("_pocl_kernel_"))
        || (has_size && name_at(2) == library.file_stem())
}

/// It compiles at a launch, and leaves `KERNEL.dot` in the working folder if an assertion fails.
/// But it needs the folder of the build if its cache has a relative path.
pub fn is_better_launched_elsewhere(facts: &DeviceFacts) -> bool {
    let paths = ["POCL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"].into_iter();
    let mut paths = paths.filter_map(std::env::var_os);
    facts.platform == PLATFORM && paths.all(|path| Path::new(&path).is_absolute())
}
