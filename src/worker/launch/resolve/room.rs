//! Checks that the device has room for a launch: for its sizes, its buffers and its local memory.
//!
//! This comes before any data is made.

use super::binding::{Binding, is_null};
use super::launch::{self, BoundLaunch};
use super::scope::Scope;
use super::{CaseContext, arguments, fit, named, overlay, portable, sizing};
use crate::common::model::{Finding, Guards, SkipReason, Warning};
use crate::worker::launch::types::Extent;
use crate::worker::launch::{guards, limits};
use kernlit_parser::{ArgumentKind, Data, ImageSpec, NamedBuffer, Span};

/// The extent of a named buffer that fits the device.
pub fn for_named_buffer(
    scope: &Scope,
    buffer: &NamedBuffer,
    is_in_buffer: bool,
    warnings: &mut Vec<Warning>,
) -> Result<Extent, Finding> {
    let span = buffer.name.span;
    let Some(spec) = &buffer.image else {
        let extent = arguments::buffer_extent(scope, &buffer.array)?;
        warnings.extend(missing_guards(scope.context, &extent, span));
        return Ok(extent);
    };
    let extent = arguments::image_extent(scope, &buffer.array.ty, spec, is_in_buffer, span)?;
    if !is_in_buffer {
        check_format(scope, spec, true)?;
    }
    Ok(extent)
}

/// Checks one launch against the device, on which the named buffers have the extents `named`.
pub fn for_launch(
    scope: &Scope,
    named: &[Extent],
    warnings: &mut Vec<Warning>,
) -> Result<(), Finding> {
    let (context, launch) = (scope.context, scope.launch);
    let range = scope.range()?;
    limits::check_range(context.device, &range, launch.written.span)?;
    let mut total = named.iter().map(Extent::bytes).sum();
    let mut sizes = Vec::new();
    for binding in &launch.bindings {
        check_read_write_format(scope, binding)?;
        let own = check_memory(scope, binding, warnings)?;
        total += own;
        let bytes = match binding.named_buffer() {
            Some(buffer) => check_part(scope, binding, &named[buffer])?,
            None => own,
        };
        if let Some(overlay) = overlay::check(scope, binding, bytes)? {
            check_format(scope, overlay.spec, overlay.is_written)?;
            // It may need a copy.
            total += overlay.bytes();
        }
        sizes.push(bytes);
    }
    portable::require_promised_memory(scope, &sizes)?;
    limits::check_total_memory(context.device, total)?;
    check_constant_memory(launch, &sizes)?;

    let mut local = Vec::new();
    for binding in &launch.bindings {
        local.extend(arguments::local_argument(scope, binding)?);
    }
    match arguments::check_local_memory(context, launch.program, &launch.kernel, &local) {
        // The user asked for this very size, so a skip would hide that it cannot work.
        Err(reason) if launch.rules.is_forced && sizing::depends_on_local_size(launch) => {
            let span = launch.written.span;
            Err(Finding::ForcedSizeTooLarge { span, reason })
        }
        checked => Ok(checked?),
    }
}

/// Checks the launch's kernel and its references. `sizes` has the bytes of each argument's buffer.
fn check_constant_memory(launch: &BoundLaunch, sizes: &[u128]) -> Result<(), SkipReason> {
    let device = launch.context.device;
    let mut kernels = vec![launch.kernel.clone()];
    for binding in &launch.bindings {
        if let Some(expected) = binding.output.and_then(|output| output.contents())
            && let Data::Reference(name) = &expected.data
        {
            // A reference that does not exist is reported when it is about to run.
            kernels.extend(launch::find_kernel(launch.program, Some(name), name.span).ok());
        }
    }
    for kernel in kernels {
        let mut count = 0;
        for (parameter, &bytes) in kernel.parameters.iter().zip(sizes) {
            if parameter.is_constant {
                limits::check_constant_buffer(device, bytes)?;
                count += 1;
            }
        }
        limits::check_constant_arguments(device, count)?;
    }
    Ok(())
}

/// Checks the buffer or image that is made for a parameter, if one is, and gives its bytes.
fn check_memory(
    scope: &Scope,
    binding: &Binding,
    warnings: &mut Vec<Warning>,
) -> Result<u128, Finding> {
    let given = binding.given;
    let image = match &given.kind {
        ArgumentKind::Buffer { .. } if !is_null(given) => None,
        ArgumentKind::Image { spec, .. } => Some(spec).filter(|_| !binding.is_buffer_image),
        _ => return Ok(0),
    };
    let extent = scope.extent(binding.parameter.index, given.span)?;
    if let Some(spec) = image {
        check_format(scope, spec, binding.is_written())?;
    } else {
        warnings.extend(missing_guards(scope.context, &extent, given.span));
    }
    if let Some(output) = binding.output.filter(|_| binding.has_input()) {
        let after = arguments::extent_of(scope, output)?;
        if after.bytes() != extent.bytes() || after.along[1..] != extent.along[1..] {
            let message = format!(
                "this `arg_out` ({} bytes) and its `arg_in` ({} bytes) are one object, \
                 but differ in size or shape",
                after.bytes(),
                extent.bytes()
            );
            return Err(Finding::mistake(output.span, message));
        }
    }
    Ok(extent.bytes())
}

fn missing_guards(context: CaseContext, extent: &Extent, span: Span) -> Option<Warning> {
    let wanted = context.point.guards;
    let length = guards::length_for(context.device, wanted, extent.bytes());
    (wanted == Guards::On && length.is_none()).then_some(Warning::NoGuards(span))
}

fn check_format(scope: &Scope, spec: &ImageSpec, is_written: bool) -> Result<(), SkipReason> {
    let is_supported = scope.launch.program.supports_image(spec, is_written);
    SkipReason::unless(is_supported, || lacks_format(spec))
}

/// Checks the image of a `read_write` parameter, be it the launch's own or a named one.
fn check_read_write_format(scope: &Scope, binding: &Binding) -> Result<(), SkipReason> {
    let image = fit::image_given(scope.context.case, binding.given);
    let Some(spec) = image.filter(|_| binding.parameter.is_read_write) else {
        return Ok(());
    };
    let is_supported = scope.launch.program.supports_read_write_image(spec);
    SkipReason::unless(is_supported, || lacks_format(spec) + " as `read_write`")
}

fn lacks_format(spec: &ImageSpec) -> String {
    let (kind, order, channels) = (spec.kind.name(), spec.order.name, spec.channel_type.name);
    format!("the device does not support {kind} images of {order} {channels}")
}

/// Checks what a parameter is given of a named buffer with the extent `whole`, and gives its bytes.
fn check_part(scope: &Scope, binding: &Binding, whole: &Extent) -> Result<u128, Finding> {
    let passed = named::passed(scope, binding.given, whole)?;
    if let Some(output) = binding.output
        && named::passed(scope, output, whole)?.part != passed.part
    {
        let message = "this `arg_out` and its `arg_in` must name the same part of the buffer";
        return Err(Finding::mistake(output.span, message));
    }
    Ok(passed.extent.bytes())
}
