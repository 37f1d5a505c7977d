//! The extents and the contents of a launch's arguments, and what is expected of them.
//!
//! An extent is checked against the device before any data of that size is made.

use super::binding::{Binding, is_null};
use super::scope::{Scope, Stage};
use super::{CaseContext, LocalArgument, ReadNamed};
use crate::common::model::{Finding, ParameterKind, Signature, SkipReason};
use crate::worker::trial::limits;
use crate::worker::trial::types::{Extent, ImageUse, NewMemory, Value};
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::data::{self, Site};
use kernlit_parser::{Argument, ArgumentKind, Contents, Data, Span};

/// What `NULL` gives a local parameter whose declared size is smaller.
const LEAST_NULL_LOCAL_BYTES: u128 = 8;

const SIZE_IN_BYTES: &str = "the size in bytes";

/// It skips the case if the argument is too large for the device.
pub fn extent_of(scope: &Scope, argument: &Argument) -> Result<Extent, Finding> {
    match &argument.kind {
        ArgumentKind::Value { ty, .. } => Ok(Extent::line(ty, 1)),
        ArgumentKind::Local(array) => array_extent(scope, array, 1),
        ArgumentKind::Buffer { array, .. } if is_null(argument) => array_extent(scope, array, 0),
        ArgumentKind::Buffer { array, .. } => buffer_extent(scope, array),
        ArgumentKind::Named { buffer, .. } => {
            let (extents, _) = named_buffers(scope, argument.span)?;
            Ok(extents[*buffer].clone())
        }
        ArgumentKind::Sampler(_) => {
            Err(Finding::mistake(argument.span, "a sampler holds no values"))
        }
        ArgumentKind::Image { pixel, spec, .. } => {
            let mut along = [1; 3];
            for (axis, name) in spec.kind.axes().iter().enumerate() {
                along[axis] = scope.count(&spec.extent[axis], name, 1)?;
            }
            let layout = Layout::new(pixel);
            let extent = Extent { layout, along };
            limits::check_overflow(extent.bytes(), SIZE_IN_BYTES, argument.span)?;
            limits::check_image(scope.context.device, spec.kind, along)?;
            limits::check_allocation(scope.context.device, extent.bytes())?;
            Ok(extent)
        }
    }
}

/// `least` is the shortest length that is no mistake.
fn array_extent(
    scope: &Scope,
    array: &kernlit_parser::Array,
    least: u64,
) -> Result<Extent, Finding> {
    let extent = Extent::line(&array.ty, scope.count(&array.length, "a length", least)?);
    limits::check_overflow(extent.bytes(), SIZE_IN_BYTES, array.length.span)?;
    Ok(extent)
}

pub fn buffer_extent(scope: &Scope, array: &kernlit_parser::Array) -> Result<Extent, Finding> {
    let extent = array_extent(scope, array, 1)?;
    limits::check_allocation(scope.context.device, extent.bytes())?;
    Ok(extent)
}

fn named_buffers<'s>(
    scope: &Scope<'s, '_>,
    used_at: Span,
) -> Result<(&'s [Extent], ReadNamed<'s>), Finding> {
    match scope.stage {
        Stage::Launching { extents, read } => Ok((extents, read)),
        Stage::Searching | Stage::Planning => Err(Finding::mistake(
            used_at,
            "this is settled before the first launch, so it cannot read a named buffer",
        )),
    }
}

/// `stream` makes `random` without a seed differ from one argument to the next.
pub fn expand(
    scope: &Scope,
    contents: &Contents,
    extent: &Extent,
    stream: usize,
) -> Result<Array, Finding> {
    let site = Site {
        layout: extent.layout.clone(),
        length: extent.length(),
        folder: scope.context.folder,
        stream: stream as u64,
    };
    data::expand(contents, site, scope)
}

/// What an argument holds before the launch.
pub fn input_of(scope: &Scope, binding: &Binding, used_at: Span) -> Result<Array, Finding> {
    let parameter = &binding.parameter;
    if let Some(buffer) = binding.named_buffer() {
        let (extents, read) = named_buffers(scope, used_at)?;
        let layout = extents[buffer].layout.clone();
        let bytes = read(buffer)?;
        return Ok(Array { layout, bytes });
    }
    match binding.given.contents() {
        Some(contents) if contents.data != Data::Null => {
            let extent = scope.extent(parameter.index, used_at)?;
            expand(scope, contents, &extent, parameter.index)
        }
        _ => {
            let message = format!("{parameter} holds no values that the host knows");
            Err(Finding::mistake(used_at, message))
        }
    }
}

/// The local memory that a parameter is given, if it is given any.
pub fn local_argument(scope: &Scope, binding: &Binding) -> Result<Option<LocalArgument>, Finding> {
    let (index, given) = (binding.parameter.index, binding.given);
    let least = match given.kind {
        ArgumentKind::Local(_) => 1,
        _ if is_null(given) && binding.parameter.kind == ParameterKind::Local => {
            LEAST_NULL_LOCAL_BYTES
        }
        _ => return Ok(None),
    };
    let bytes = scope.extent(index, given.span)?.bytes().max(least);
    Ok(Some(LocalArgument { index, bytes }))
}

/// Drivers abort on too much local memory rather than refuse it, so the refusal is made here.
pub fn check_local_memory(
    context: CaseContext,
    kernel: &Signature,
    arguments: &[LocalArgument],
) -> Result<(), SkipReason> {
    let sizes = arguments.iter().map(|argument| argument.bytes);
    let sum = sizes.fold(kernel.limits.own_local_memory.into(), u128::saturating_add);
    limits::check_local_memory(context.device, sum)?;
    // The driver may need more than the sum, to align the arguments.
    if !arguments.is_empty()
        && let Some(needed) = context.program.local_memory(&kernel.name, arguments)
    {
        limits::check_local_memory(context.device, needed.into())?;
    }
    Ok(())
}

/// What the kernel is given for a parameter. `is_blank` says which named buffers are untouched.
pub fn value_of<'a>(
    scope: &Scope<'_, 'a>,
    binding: &Binding<'a>,
    is_blank: &dyn Fn(usize) -> bool,
) -> Result<Value<'a>, Finding> {
    if let Some(local) = local_argument(scope, binding)? {
        return Ok(Value::Local(local.bytes as u64));
    }
    let (index, given) = (binding.parameter.index, binding.given);
    let extent = || scope.extent(index, given.span);
    let image = match &given.kind {
        ArgumentKind::Value { .. } => return Ok(Value::Plain(scope.input(index, given.span)?)),
        ArgumentKind::Sampler(sampler) => return Ok(Value::Sampler(*sampler)),
        &ArgumentKind::Named { buffer, .. } => {
            return Ok(Value::Named {
                buffer,
                extent: extent()?,
                is_blank: is_blank(buffer),
            });
        }
        _ if is_null(given) && binding.parameter.kind == ParameterKind::Unknown => {
            let most = scope.context.device.local_memory.into();
            let bytes = extent()?.bytes().min(most).max(LEAST_NULL_LOCAL_BYTES);
            return Ok(Value::LocalOrNull(bytes as u64));
        }
        _ if is_null(given) => return Ok(Value::Null),
        ArgumentKind::Image { spec, .. } => Some(ImageUse {
            spec,
            is_written: binding.is_written(),
        }),
        ArgumentKind::Buffer { .. } | ArgumentKind::Local(_) => None,
    };
    let contents = if binding.has_input() {
        Some(scope.input(index, given.span)?)
    } else {
        None
    };
    Ok(Value::New(NewMemory {
        extent: extent()?,
        image,
        contents,
    }))
}
