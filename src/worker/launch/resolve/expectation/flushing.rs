//! Decides where OpenCL lets a zero stand for a denormal, which is where `ftz` holds.
//!
//! Arithmetic may flush on a device that reports no denormals for the type. A write to an image of
//! floats or halves may flush on any device. `vstore_half` never may.

use crate::common::model::{DeviceFacts, Flushing};
use crate::worker::launch::resolve::ProgramFacts;
use kernlit_parser::{ImageSpec, Scalar};

/// What `ftz` does for the components of the type `scalar` in a buffer, or else in `image`.
pub fn rule_for(
    scalar: Scalar,
    image: Option<&ImageSpec>,
    device: &DeviceFacts,
    program: &dyn ProgramFacts,
) -> Flushing {
    let has = |extension| device.extensions.iter().any(|name| name == extension);
    let is_computed_in = || match scalar {
        Scalar::Half => has("cl_khr_fp16") && program.may_compute_in_half(),
        Scalar::Double => has("cl_khr_fp64"),
        _ => true,
    };
    if image.is_some_and(|spec| matches!(spec.channel_type.name, "HALF_FLOAT" | "FLOAT")) {
        Flushing::Allowed
    } else if device.denormals.contains(&scalar) {
        Flushing::DeviceHasDenormals
    } else if is_computed_in() {
        Flushing::Allowed
    } else {
        Flushing::OnlyStored
    }
}
