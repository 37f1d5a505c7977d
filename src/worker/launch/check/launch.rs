//! Checks that a launch stayed within its buffers, and left its inputs alone.
//!
//! If it did not, its outputs mean nothing and are not compared.

use crate::common::model::{Finding, GuardDamage, InputChange, Overrun};
use crate::worker::launch::fills::Holder;
use crate::worker::launch::types::{Observed, Resolved};
use kernlit_parser::Type;

/// The inputs that the kernel changed where it may, or else why the launch does not count.
pub fn require_sound(
    resolved: &Resolved,
    observed: &Observed,
) -> Result<Vec<InputChange>, Finding> {
    require_within_bounds(resolved, observed)?;
    let changes = changed_inputs(resolved, observed);
    match changes.iter().find(|change| change.parameter.is_read_only) {
        Some(change) => Err(Finding::ConstInputChanged(change.clone().into())),
        None => Ok(changes),
    }
}

pub fn require_within_bounds(resolved: &Resolved, observed: &Observed) -> Result<(), Finding> {
    for (index, memory) in observed.memories.iter().enumerate() {
        if let Some(damage) = memory.damage {
            return Err(out_of_bounds(resolved, index, damage));
        }
    }
    Ok(())
}

fn out_of_bounds(resolved: &Resolved, index: usize, damage: GuardDamage) -> Finding {
    let argument = &resolved.arguments[index];
    // An `arg_out` may give the buffer another type than its `arg_in`, and is about the writes.
    let (span, extent) = match resolved.output_for(index) {
        Some(output) => (output.span, &output.extent),
        None => (
            argument.span,
            resolved.extent(index).expect("only buffers have guards"),
        ),
    };
    let ty = &extent.layout.ty;
    Finding::OutOfBounds(Box::new(Overrun {
        span,
        kernel: resolved.kernel.name.clone(),
        parameter: resolved.parameter(index).clone(),
        element_type: ty.to_string(),
        element_bytes: extent.layout.size,
        length: extent.length(),
        layout: match ty {
            Type::Struct(layout) => Some(layout.describe_layout()),
            Type::Vector { .. } => None,
        },
        damage,
    }))
}

/// The inputs that the kernel changed, but for those in which that breaks a flag.
fn changed_inputs(resolved: &Resolved, observed: &Observed) -> Vec<InputChange> {
    let indices = (0..observed.memories.len()).filter(|&at| !resolved.is_read_only_by_flag(at));
    Vec::from_iter(indices.filter_map(|index| change_in(resolved, observed, index)))
}

/// How the argument with this index has changed, if it has and should not.
pub(super) fn change_in(
    resolved: &Resolved,
    observed: &Observed,
    index: usize,
) -> Option<InputChange> {
    let (elements, extent) = (observed.memories[index].change?, resolved.extent(index)?);
    let argument = &resolved.arguments[index];
    let is_own = matches!(resolved.holder(index), Holder::Argument { .. });
    Some(InputChange {
        span: argument.span,
        kernel: resolved.kernel.name.clone(),
        parameter: resolved.parameter(index).clone(),
        is_image: resolved.image(index).is_some() || (is_own && argument.overlay.is_some()),
        element_type: extent.layout.ty.to_string(),
        length: extent.length(),
        changed: elements.count,
        first: elements.first,
    })
}
