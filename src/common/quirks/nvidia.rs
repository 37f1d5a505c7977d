//! The quirks of NVIDIA's driver.
//!
//! Two of them need no code of their own, but rule out the obvious way to do something:
//!
//! - Guards around a sub-buffer see nothing if its parent was made from a host pointer. So buffers
//!   are always filled by writing to them.
//! - It launches groups that are larger than `CL_KERNEL_WORK_GROUP_SIZE`. So a case skips for that
//!   limit only after the driver has refused the launch.

use crate::common::digest::Digest;
use kernlit_parser::Config;
use regex::Regex;
use std::sync::LazyLock;

/// It starts one context at a time, so starting more workers at once only delays the first.
pub const MAX_STARTING_WORKERS: usize = 3;

/// What a build makes of the compiler's warnings.
///
/// One build's `-w` or `-Werror` lasts for the whole process. So a worker builds only programs of
/// one mode.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum WarningMode {
    #[default]
    Ignored,
    Matched,
    Errors,
}

impl WarningMode {
    pub fn of(config: &Config) -> Self {
        if config.makes_warnings_errors() {
            WarningMode::Errors
        } else if config.expect_build_log.is_some() {
            WarningMode::Matched
        } else {
            WarningMode::Ignored
        }
    }
}

/// The source with one more declaration, and the same line numbers.
///
/// A program from the driver's cache comes without its warnings. With a new `salt` it is compiled
/// again.
pub fn salted(source: &str, salt: Digest) -> String {
    format!("typedef int kernlit_{salt};\n#line 1\n{source}")
}

/// The source with a parameter added to each kernel that has none.
///
/// `-cl-kernel-arg-info` breaks the build of a program with such a kernel. The other kernels'
/// signatures can be read from this one.
pub fn with_a_parameter_for_each_kernel(source: &str) -> String {
    // `kernel`, any attributes, `void`, the name, and empty parentheses.
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)(kernel\b[ -:<-z\s]*?\bvoid\s+\w+\s*)\(\s*(?:void\s*)?\)").unwrap()
    });
    BARE.replace_all(source, "${1}(int kernlit_unused)").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_kernels_without_parameters_get_one() {
        let with = |a: &str, c: &str| {
            format!(
                "kernel void a({a}) {{}} void b() {{}} __kernel __attribute__((x(1)))\n\
                 void c({c}); kernel void d(int n) {{ b(); }}"
            )
        };
        assert_eq!(
            with_a_parameter_for_each_kernel(&with("", " void ")),
            with("int kernlit_unused", "int kernlit_unused")
        );
    }
}
