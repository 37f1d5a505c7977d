//! The words for a launch that the driver refused or lost, or that left its buffers.
//!
//! A driver's error code is always given, but never alone.

use super::{Scrutiny, Words};
use crate::common::model::{DriverCall, Operation, Overrun, Range, RefusalCause, shape_name};
use kernlit_parser::Check;

pub(super) fn failed_call(call: &DriverCall, scrutiny: Scrutiny) -> Words {
    let what = match &call.operation {
        Operation::Rebuild => "cannot build the program again, to reset its variables".into(),
        Operation::FillLocalMemory => "cannot fill local memory before the launch".into(),
        Operation::Sanitize => "cannot set the instrumented kernel up for this launch".into(),
        Operation::MakeKernel(name) => format!("cannot make the kernel `{name}`"),
        Operation::MakeBuffer { bytes } => format!("cannot make a buffer of {bytes} bytes"),
        Operation::MakeImage => "cannot make this image".into(),
        Operation::SetArgument(parameter) | Operation::SetValueOfRightSize { parameter, .. } => {
            format!("the driver refuses {parameter}")
        }
        Operation::Launch { range, cause } => refused_launch(range, cause.as_ref()),
        Operation::Run(kernel) => format!("the device failed while it ran `{kernel}`"),
        Operation::ReadBack => "cannot read this argument back".into(),
    };
    let mut words = Words::new(format!("{what}: {}", call.failure));
    match &call.operation {
        Operation::Run(_) if !scrutiny.has_cleared(Check::Bounds) => words.add_detail(&format!(
            "on a GPU, an access far outside a buffer can cause this{}",
            scrutiny.advice("; ", Check::Bounds, "looks for one")
        )),
        Operation::SetValueOfRightSize { parameter, bytes } => words.add_detail(&format!(
            "the value has {bytes} bytes, and so has `{}` for the driver's own compiler, so this \
             is a fault of the driver",
            parameter.type_name
        )),
        _ => {}
    }
    words
}

fn refused_launch(range: &Range, cause: Option<&RefusalCause>) -> String {
    let name = |shape| shape_name(shape, range.dimensions);
    let (global, local) = (name(range.global), range.local.map_or("NULL".into(), name));
    let refusal = format!("the driver refused global size {global} with local size {local}");
    let undivided = "the local size does not divide the global size";
    match cause {
        None => refusal,
        Some(RefusalCause::GroupTooLarge(reason)) => format!("{refusal}, as {reason}"),
        Some(RefusalCause::RequiredSize { kernel, required }) => {
            let required = shape_name(*required, 3);
            format!("{refusal}, as `{kernel}` has reqd_work_group_size {required}")
        }
        Some(RefusalCause::UniformGroupsOnly) => {
            format!("{refusal}, as {undivided}; if that is meant, set `non_uniform`")
        }
        Some(RefusalCause::Undivided) => format!("{refusal}, as {undivided}; see `non_uniform`"),
    }
}

pub(super) fn out_of_bounds(overrun: &Overrun, scrutiny: Scrutiny) -> Words {
    let (parameter, damage) = (&overrun.parameter, overrun.damage);
    let element_at = |offset: i64| {
        let index = offset.div_euclid(overrun.element_bytes as i64);
        format!("{}[{index}]", parameter.short_name())
    };
    let (first, last) = (element_at(damage.first), element_at(damage.last));
    let place = if first == last {
        format!("at {first}")
    } else {
        format!("from {first} to {last}")
    };
    let message = format!(
        "the launch of `{}` wrote out of bounds: {place}, but {parameter} is {}[{}]",
        overrun.kernel, overrun.element_type, overrun.length
    );
    let mut detail = format!(
        "the buffer has {} bytes, and bytes between offsets {} and {} have changed",
        overrun.length * overrun.element_bytes,
        damage.first,
        damage.last
    );
    if let Some(layout) = &overrun.layout {
        detail += &format!("\n{layout}");
    }
    if scrutiny.has_cleared(Check::Bounds) {
        detail += &format!("\n{}", Scrutiny::not_in_source("write"));
    }
    Words::new(message).with_detail(&detail)
}
