//! The quirks of NVIDIA's driver.
//!
//! Two of them need no code of their own, but rule out the obvious way to do something:
//!
//! - Guards around a sub-buffer see nothing if its parent was made from a host pointer. So buffers
//!   are always filled by writing to them.
//! - It launches groups that are larger than `CL_KERNEL_WORK_GROUP_SIZE`. So a case skips for that
//!   limit only after the driver has refused the launch.

use crate::common::digest::Digest;
use crate::common::model::DeviceFacts;
use clc::options::Options;
use kernlit_parser::Variant;

/// It starts one context at a time, so starting more workers at once only delays the first.
pub const MAX_STARTING_WORKERS: usize = 3;

/// The variable, with its value, that gives a context one connection to the GPU in place of eight.
/// A worker has only one queue, and its context then starts in a third of the time.
pub const ONE_CONNECTION: (&str, &str) = ("CUDA_DEVICE_MAX_CONNECTIONS", "1");

/// A kernel's own local memory, from the driver's figure. That is 1 for a kernel that has none.
pub fn without_overhead(reported_bytes: u64) -> u64 {
    if reported_bytes > 1 {
        reported_bytes
    } else {
        0
    }
}

/// The most by which that figure is too high. The variables follow the one byte at their alignment.
pub fn most_local_overhead(facts: &DeviceFacts) -> u128 {
    if is_nvidia(facts) { 16 } else { 0 }
}

fn is_nvidia(facts: &DeviceFacts) -> bool {
    facts.platform.starts_with("NVIDIA")
}

/// Whether a build log gives the places in the text that the compiler got, whatever `#line` says.
pub fn logs_ignore_line_directives(facts: &DeviceFacts) -> bool {
    is_nvidia(facts)
}

/// Whether the driver may have kept variables for a program although it reports 0 bytes of them.
pub fn hides_variables(facts: &DeviceFacts) -> bool {
    is_nvidia(facts)
}

/// Whether the program with this binary has variables. The binary is PTX, in which each is declared
/// `.global` at the start of a line, as are the string literals.
pub fn binary_has_variables(ptx: &[u8]) -> bool {
    let text = String::from_utf8_lossy(ptx);
    let is_variable = |line: &str| {
        let mut directives = line.split(' ').take_while(|word| word.starts_with('.'));
        directives.any(|word| word == ".global") && !line.contains("$_str")
    };
    text.lines().any(is_variable)
}

/// What a build makes of the compiler's warnings.
///
/// One build's `-w` or `-Werror` lasts for the whole process. So a worker builds only programs of
/// one mode.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum WarningMode {
    #[default]
    Ignored,
    /// It has `-w`, which would hide the undefined behaviour of later programs.
    Silenced,
    Matched,
    Errors,
}

impl WarningMode {
    pub fn of(variant: &Variant) -> Self {
        let config = &variant.config;
        let launches = variant.cases.iter().flat_map(|case| &case.launches);
        let added = launches.flat_map(|launch| &launch.build_options);
        let mut all = Vec::from_iter(added.map(|options| Options::new(options)));
        all.push(Options::new(&config.build_options));
        if all.iter().any(Options::makes_warnings_errors) {
            WarningMode::Errors
        } else if config.expect_build_log.is_some() {
            WarningMode::Matched
        } else if all.iter().any(|options| options.has("-w")) {
            WarningMode::Silenced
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

/// The option that keeps a kernel's registers few enough for the largest group. An instrumented
/// kernel would otherwise be refused at a local size that the plain one takes.
pub fn option_for_any_group(facts: &DeviceFacts) -> &'static str {
    match is_nvidia(facts) {
        true => " -cl-nv-maxrregcount=64",
        false => "",
    }
}

/// The source with a parameter added to each kernel that has none.
///
/// `-cl-kernel-arg-info` breaks the build of a program with such a kernel. The other kernels'
/// signatures can be read from this one.
pub fn with_a_parameter_for_each_kernel(source: &str) -> String {
    let tokens = clc::tokenize(source);
    let words = Vec::from_iter(tokens.iter().map(|token| &*token.text));
    let (mut text, mut copied, mut is_kernel) = (String::new(), 0, false);
    for at in 0..words.len() {
        let close = match words[at..] {
            ["void", _, "(", ")", ..] if is_kernel => at + 3,
            ["void", _, "(", "void", ")", ..] if is_kernel => at + 4,
            _ => {
                // Attributes may stand between `kernel` and `void`.
                is_kernel =
                    words[at].ends_with("kernel") || (is_kernel && !matches!(words[at], ";" | "{"));
                continue;
            }
        };
        text += &source[copied..tokens[at + 2].written.end as usize];
        text += "int kernlit_unused";
        (copied, is_kernel) = (tokens[close].written.start as usize, false);
    }
    text + &source[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_global_that_is_no_literal_is_a_variable() {
        let rest = ".const .b8 t[1];\n.global .align 1 .b8 _$_str[1];\n\
            \t.param .u64 .ptr .global .align 4 k_param_0\n\tst.global.u32 [%rd1], %r1;\n";
        assert!(!binary_has_variables(rest.as_bytes()));
        for variable in [".global .align 4 .u32 n;", ".visible .global .u32 k_$_n;"] {
            assert!(binary_has_variables(format!("{rest}{variable}").as_bytes()));
        }
    }

    #[test]
    fn only_kernels_without_parameters_get_one() {
        let with = |a: &str, c: &str| {
            format!(
                "kernel void a({a}) {{}} void b() {{}} __kernel __attribute__((x(1)))\n\
                 void c({c}); kernel void d(int n) {{ b(); }}"
            )
        };
        assert_eq!(
            with_a_parameter_for_each_kernel(&with("/* none */", " void ")),
            with("int kernlit_unused", "int kernlit_unused")
        );
    }
}
