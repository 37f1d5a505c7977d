//! Holds a launch's memory to what OpenCL promises, for the check `portable`.
//!
//! This comes before the device's own limits, so that a launch fails alike on every device.

use super::arguments;
use super::scope::{Group, Scope, Stage};
use crate::common::model::{Excess, Finding, Unportable};
use crate::common::quirks::nvidia;
use kernlit_parser::{Check, LocalSize};

/// `sizes` has the bytes of each argument's buffer.
pub fn require_promised_memory(scope: &Scope, sizes: &[u128]) -> Result<(), Finding> {
    let (context, launch, kernel) = (scope.context, scope.launch, &scope.launch.kernel);
    let settings = &context.case.settings;
    if !context.point.must_be_portable || settings.accepts(Check::Portable, &kernel.name) {
        return Ok(());
    }
    let exceeding = |span, excess| {
        let kernel = kernel.name.clone();
        Err(Finding::Unportable(Box::new(Unportable {
            span,
            kernel,
            excess,
        })))
    };
    let own = nvidia::without_overhead(kernel.limits.own_local_memory);
    let given = least_local_arguments(scope);
    let allowed = Unportable::MAX_LOCAL_BYTES + nvidia::most_local_overhead(context.device);
    if given.saturating_add(own.into()) > allowed {
        return exceeding(launch.written.span, Excess::LocalMemory { own, given });
    }
    for (binding, &bytes) in launch.bindings.iter().zip(sizes) {
        if binding.parameter.is_constant && bytes > Unportable::MAX_CONSTANT_BYTES {
            let (name, at) = (binding.parameter.short_name(), None);
            return exceeding(
                binding.given.span,
                Excess::ConstantBytes { name, bytes, at },
            );
        }
    }
    Ok(())
}

/// `max` and `sweep` choose only groups that fit the device, so they are judged by the smallest.
fn least_local_arguments(scope: &Scope) -> u128 {
    let launch = scope.launch;
    let smallest = Group::Chosen(launch.kernel.limits.required.unwrap_or([1; 3]));
    let in_smallest = Scope::new(launch, smallest, Stage::Planning);
    let scope = match launch.work.local {
        Some(LocalSize::Max | LocalSize::Sweep(_)) => &in_smallest,
        _ => scope,
    };
    let bindings = launch.bindings.iter();
    let local = bindings.filter_map(|binding| arguments::local_argument(scope, binding).ok()?);
    local
        .map(|argument| argument.bytes)
        .fold(0, u128::saturating_add)
}
