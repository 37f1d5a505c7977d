//! Checks that a launch ran to its end, stayed within its buffers, and left its inputs alone.
//!
//! If it did not, its outputs mean nothing and are not compared.

use crate::common::model::{
    DriverFailure, Finding, GuardDamage, InputChange, Operation, Overrun, RefusalCause, SkipReason,
    divides, items,
};
use crate::worker::launch::types::{Observed, Resolved};
use crate::worker::values::array::Array;
use kernlit_parser::Type;

/// What a launch left in one output.
pub struct Produced {
    pub array: Array,
    /// Whether the expectation refuses every value that the output started with.
    pub fill_cannot_match: bool,
}

/// The inputs that the kernel changed where it may, or else why the launch does not count.
pub fn require_sound(
    resolved: &Resolved,
    observed: &Observed,
) -> Result<Vec<InputChange>, Finding> {
    require_finished(resolved, observed)?;
    let changes = changed_inputs(resolved, observed);
    match changes.iter().find(|it| it.parameter.is_read_only) {
        Some(change) => Err(Finding::ConstInputChanged(change.clone().into())),
        None => Ok(changes),
    }
}

fn require_finished(resolved: &Resolved, observed: &Observed) -> Result<(), Finding> {
    let memories = match observed {
        Observed::Finished { memories, .. } => memories,
        Observed::Refused(failure) => return Err(refusal(resolved, failure.clone())),
        Observed::Failed(failure) => {
            let operation = Operation::Run(resolved.kernel.name.clone());
            return Err(Finding::driver(resolved.span, operation, failure.clone()));
        }
    };
    for (index, memory) in memories.iter().enumerate() {
        if let Some(damage) = memory.damage {
            return Err(out_of_bounds(resolved, index, damage));
        }
    }
    Ok(())
}

/// What is in each of the launch's outputs, or else why the launch does not count.
pub fn produced(resolved: &Resolved, observed: Observed) -> Result<Vec<Produced>, Finding> {
    require_finished(resolved, &observed)?;
    let Observed::Finished { mut memories, .. } = observed else {
        unreachable!("the launch has finished")
    };
    let mut all = Vec::new();
    for output in &resolved.outputs {
        let memory = std::mem::take(&mut memories[output.index]);
        all.push(Produced {
            array: Array {
                layout: output.extent.layout.clone(),
                bytes: memory.bytes,
            },
            fill_cannot_match: memory.fill_cannot_match,
        });
    }
    Ok(all)
}

fn refusal(resolved: &Resolved, failure: DriverFailure) -> Finding {
    match cause_of_refusal(resolved) {
        Ok(cause) => {
            let range = resolved.range;
            Finding::driver(resolved.span, Operation::Launch { range, cause }, failure)
        }
        Err(reason) => reason.into(),
    }
}

/// The error is for the one refusal that is no failure: a group that only this kernel cannot have.
fn cause_of_refusal(resolved: &Resolved) -> Result<Option<RefusalCause>, SkipReason> {
    let (kernel, range, rules) = (&resolved.kernel, &resolved.range, &resolved.group_rules);
    if let Some(Err(reason)) = range.local.map(|local| rules.device.check(local)) {
        return Ok(Some(RefusalCause::GroupTooLarge(reason)));
    }
    if let Some(required) = kernel.limits.required
        && range.local != Some(required)
    {
        let kernel = kernel.name.clone();
        return Ok(Some(RefusalCause::RequiredSize { kernel, required }));
    }
    let Some(local) = range.local else {
        return Ok(None);
    };
    let is_divided = divides(local, range.global);
    if !is_divided && !rules.allows_non_uniform {
        return Ok(Some(RefusalCause::UniformGroupsOnly));
    }
    let limit = kernel.limits.max_group_size;
    if items(local) > limit.into() {
        let reason = SkipReason(format!(
            "a work-group of {} items exceeds the limit of {limit} that `{}` has on this device",
            items(local),
            kernel.name
        ));
        if !rules.is_forced {
            return Err(reason);
        }
        return Ok(Some(RefusalCause::GroupTooLarge(reason)));
    }
    Ok((!is_divided).then_some(RefusalCause::Undivided))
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

/// The inputs that the kernel changed.
fn changed_inputs(resolved: &Resolved, observed: &Observed) -> Vec<InputChange> {
    let Observed::Finished { memories, .. } = observed else {
        return Vec::new();
    };
    let mut changes = Vec::new();
    for (index, memory) in memories.iter().enumerate() {
        let (Some(elements), Some(extent)) = (memory.change, resolved.extent(index)) else {
            continue;
        };
        let argument = &resolved.arguments[index];
        changes.push(InputChange {
            span: argument.span,
            kernel: resolved.kernel.name.clone(),
            parameter: resolved.parameter(index).clone(),
            is_image: resolved.image(index).is_some(),
            element_type: extent.layout.ty.to_string(),
            length: extent.length(),
            changed: elements.count,
            first: elements.first,
        });
    }
    changes
}
