//! The quirks of Intel's runtime for CPUs.
//!
//! One needs no code here: it counts constants and `printf`'s formats among a program's variables,
//! so the source is asked too before a program is built again for each run.

use crate::common::model::{DeviceFacts, DeviceKind};
use clc::tree::Unit;

/// Local memory lies on its threads' stacks, and it overwrites the first few hundred bytes between
/// two kernels. So a fill does not reach a small local array.
pub fn loses_local_fill(facts: &DeviceFacts) -> bool {
    is_cpu_runtime(facts)
}

/// Its vectorizer crashes on some instrumented loops, and leaves a kernel alone that says it is
/// written in vectors. Sub-groups are the vectorizer's lanes, so a program with those needs it.
/// There the sanitizer must take the addresses of private variables in a way that it cannot move.
pub fn options_against_vectorizer(facts: &DeviceFacts, unit: &Unit) -> &'static str {
    let has_sub_groups = || {
        unit.tokens
            .iter()
            .any(|token| token.text.contains("sub_group"))
    };
    match is_cpu_runtime(facts) {
        true if has_sub_groups() => " -DKERNLIT_PINS_VARIABLES",
        true => " -Dkernel=__kernel -D__kernel=__attribute__((vec_type_hint(float4)))__kernel",
        false => "",
    }
}

fn is_cpu_runtime(facts: &DeviceFacts) -> bool {
    facts.kind == DeviceKind::Cpu && facts.platform.starts_with("Intel(R) OpenCL")
}
