//! The words for a kernel that breaks the flag of a buffer or an image.
//!
//! Applications do that without harm on many devices, so the message itself says how to accept it.

use super::{Scrutiny, Words, inputs};
use crate::common::model::{Breach, BrokenFlag};
use kernlit_parser::{Check, MemoryFlag};

/// Such as "read-only (CL_MEM_READ_ONLY)".
pub(super) fn name(flag: MemoryFlag) -> &'static str {
    match flag {
        MemoryFlag::ReadOnly => "read-only (CL_MEM_READ_ONLY)",
        MemoryFlag::WriteOnly => "write-only (CL_MEM_WRITE_ONLY)",
    }
}

pub(super) const ADVICE: &str =
    "OpenCL leaves that undefined; mend the kernel, or make that memory with CL_MEM_READ_WRITE";

pub(super) fn words(broken: &BrokenFlag, scrutiny: Scrutiny) -> Words {
    let (kernel, parameter, flag) = (&broken.kernel, &broken.parameter, name(broken.flag));
    let mut detail = String::new();
    let deed = match &broken.breach {
        Breach::Changed(change) => format!("{}, which is {flag}", inputs::what_changed(change)),
        Breach::Followed { by, element } => {
            detail = format!("{by}[{element}] changes with what it held before the launch\n");
            format!("the result of `{kernel}` depends on {parameter}, which is {flag}")
        }
        Breach::Qualifier => {
            let qualifier = match (parameter.is_read_only, parameter.is_read_write) {
                (true, _) => "read_only",
                (_, true) => "read_write",
                _ => "write_only",
            };
            format!("`{kernel}` takes {parameter} as `{qualifier}`, but its image is {flag}")
        }
    };
    match broken.breach {
        Breach::Qualifier => detail += ADVICE,
        _ if scrutiny.has_cleared(Check::Flags) => detail += &Scrutiny::not_in_source("access"),
        _ => {
            detail += ADVICE;
            detail += &scrutiny.advice("\n", Check::Flags, "finds the line");
        }
    }
    let accepted = parameter.short_name();
    Words::new(format!(
        "{deed}; if that does no harm, add `allow: flags({accepted})`"
    ))
    .with_detail(&detail)
}
