//! The quirks of Intel's runtime for CPUs.
//!
//! One needs no code here: it counts constants and `printf`'s formats among a program's variables,
//! so the source is asked too before a program is built again for each run.

use crate::common::model::{DeviceFacts, DeviceKind};

/// Local memory lies on its threads' stacks, and it overwrites the first few hundred bytes between
/// two kernels. So a fill does not reach a small local array.
pub fn loses_local_fill(facts: &DeviceFacts) -> bool {
    facts.kind == DeviceKind::Cpu && facts.platform.starts_with("Intel(R) OpenCL")
}
