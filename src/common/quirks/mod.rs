//! What each driver does that OpenCL does not lead one to expect, and how kernlit works around it.
//!
//! Each driver has one file, which names all of its quirks. A workaround that does no harm
//! elsewhere applies to every driver, since another may share the quirk. None may change a verdict.

pub mod intel;
pub mod nvidia;
pub mod oclgrind;
pub mod pocl;

/// Drivers add the value of each to the options of every build, and do not say so.
const BUILD_OPTION_VARIABLES: [&str; 6] = [
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "OCLGRIND_BUILD_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
];

/// Each of those that is set, with its value.
fn set_variables() -> impl Iterator<Item = (&'static str, String)> {
    BUILD_OPTION_VARIABLES.into_iter().filter_map(|name| {
        let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
        Some((name, value.to_string_lossy().into()))
    })
}

/// The variables that change what is built, as `NAME=VALUE`, for each that is set.
pub fn build_option_variables() -> Vec<String> {
    let shown = |(name, value): (_, String)| format!("{name}={}", super::sys::shell_quoted(&value));
    set_variables().map(shown).collect()
}

/// The options that those variables may add to a build.
pub fn added_build_options() -> String {
    set_variables().map(|(_, value)| value + " ").collect()
}
