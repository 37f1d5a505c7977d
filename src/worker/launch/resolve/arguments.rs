//! The extents and the contents of a launch's arguments, and what is expected of them.
//!
//! An extent is checked against the device before any data of that size is made.

use super::binding::{Binding, is_null};
use super::scope::Scope;
use super::{CaseContext, LocalArgument, ProgramFacts, named};
use crate::common::model::{Finding, ParameterKind, Shape, Signature, SkipReason, TypeFacts};
use crate::worker::launch::limits;
use crate::worker::launch::types::{Extent, ImageUse, NewMemory, Value};
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::data::{self, DataSite};
use kernlit_parser::{Argument, ArgumentKind, Data, Direction, ImageSpec, Scalar, Span, Type};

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
            let whole = &scope.named_buffers(argument.span)?.extents[*buffer];
            Ok(named::passed(scope, argument, whole)?.extent)
        }
        ArgumentKind::Sampler(_) | ArgumentKind::Zero => Err(Finding::mistake(
            argument.span,
            "this argument holds no values",
        )),
        ArgumentKind::Image { pixel, spec, .. } => {
            let is_in_buffer = scope.launch.bindings.iter().any(|binding| {
                let mut lines = binding.output.into_iter().chain([binding.given]);
                binding.is_buffer_image && lines.any(|line| std::ptr::eq(line, argument))
            });
            image_extent(scope, pixel, spec, is_in_buffer, argument.span)
        }
    }
}

/// An image that `is_in_buffer` has the limits of its overlay, which are checked with that.
pub fn image_extent(
    scope: &Scope,
    pixel: &Type,
    spec: &ImageSpec,
    is_in_buffer: bool,
    span: Span,
) -> Result<Extent, Finding> {
    let (layout, along) = (Layout::new(pixel), image_size(scope, spec)?);
    let extent = Extent { layout, along };
    limits::check_overflow(extent.bytes(), SIZE_IN_BYTES, span)?;
    if !is_in_buffer {
        limits::check_image(scope.context.device, spec.kind, along)?;
    }
    limits::check_allocation(scope.context.device, extent.bytes())?;
    Ok(extent)
}

pub fn image_size(scope: &Scope, spec: &ImageSpec) -> Result<Shape, Finding> {
    let mut along = [1; 3];
    for (axis, name) in spec.kind.axes().iter().enumerate() {
        along[axis] = scope.count(&spec.extent[axis], name, 1)?;
    }
    Ok(along)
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

/// Where the data of `argument` goes, which is for the parameter with this index.
pub fn site_of<'a>(
    context: CaseContext<'a>,
    argument: &'a Argument,
    index: usize,
    extent: &Extent,
) -> DataSite<'a> {
    let image = context.case.image_of(argument);
    site(context, extent, image, index, argument.direction)
}

/// `stream` makes `random` without a seed differ from one argument to the next.
pub fn site<'a>(
    context: CaseContext<'a>,
    extent: &Extent,
    image: Option<&'a ImageSpec>,
    stream: usize,
    direction: Direction,
) -> DataSite<'a> {
    let trial = context.point.trial.as_ref();
    DataSite {
        trial_seed: trial.map_or(context.case.exploration.seed, |trial| trial.seed),
        simplified: trial.map_or(&[], |trial| &trial.simplified),
        redrawn: context.point.redrawn.as_ref(),
        layout: extent.layout.clone(),
        length: extent.length(),
        folder: context.folder,
        stream: stream as u64,
        image: extent.view(image),
        direction,
    }
}

/// What an argument holds before the launch.
pub fn input_of(scope: &Scope, binding: &Binding, used_at: Span) -> Result<Array, Finding> {
    let (parameter, given) = (&binding.parameter, binding.given);
    if let Some(buffer) = binding.named_buffer()
        && !binding.sets_named_buffer()
    {
        return named::part_of(scope, given, named::before_launch(scope, buffer, used_at)?);
    }
    match given.contents() {
        Some(contents) if contents.data != Data::Null => {
            let extent = scope.extent(parameter.index, used_at)?;
            let site = site_of(scope.context, given, parameter.index, &extent);
            data::expand(contents, &site, scope)
        }
        None if given.kind == ArgumentKind::Zero && parameter.kind == ParameterKind::Value => {
            zeros_for(scope, binding)
        }
        _ => {
            let message = format!("{parameter} holds no values that the host knows");
            Err(Finding::mistake(used_at, message))
        }
    }
}

/// A value of the parameter's own type, or of as many bytes, in which every bit is zero.
fn zeros_for(scope: &Scope, binding: &Binding) -> Result<Array, Finding> {
    let parameter = &binding.parameter;
    let named_type = || match scope.launch.program.type_facts(&parameter.type_name)? {
        TypeFacts::Alias(name) => Some(Extent::line(&Type::built_in(&name)?, 1)),
        TypeFacts::Opaque { bytes, .. } => Some(Extent::line(&Type::of(Scalar::UChar), bytes)),
    };
    let built_in = parameter.built_in_type().map(|ty| Extent::line(&ty, 1));
    let Some(extent) = built_in.or_else(named_type) else {
        let message =
            format!("{parameter} needs an `arg_in`, since the compiler does not tell its size");
        return Err(Finding::mistake(binding.given.span, message));
    };
    Ok(Array::zeros(extent.layout.clone(), extent.length()))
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
    program: &dyn ProgramFacts,
    kernel: &Signature,
    arguments: &[LocalArgument],
) -> Result<(), SkipReason> {
    let sizes = arguments.iter().map(|argument| argument.bytes);
    let sum = sizes.fold(kernel.limits.own_local_memory.into(), u128::saturating_add);
    limits::check_local_memory(context.device, sum)?;
    // The driver may need more than the sum, to align the arguments.
    if !arguments.is_empty()
        && let Some(needed) = program.local_memory(&kernel.name, arguments)
    {
        limits::check_local_memory(context.device, needed.into())?;
    }
    Ok(())
}

/// What the kernel is given for a parameter. `is_blank` says which named buffers are untouched, and
/// `images` has the image of each that is held as one.
pub fn value_of<'a>(
    scope: &Scope<'_, 'a>,
    binding: &Binding<'a>,
    is_blank: &dyn Fn(usize) -> bool,
    images: &[Option<ImageUse<'a>>],
) -> Result<Value<'a>, Finding> {
    if let Some(local) = local_argument(scope, binding)? {
        return Ok(Value::Local(local.bytes as u64));
    }
    let (index, given) = (binding.parameter.index, binding.given);
    let extent = || scope.extent(index, given.span);
    let input = || scope.input(index, given.span);
    let image = match &given.kind {
        ArgumentKind::Sampler(sampler) => return Ok(Value::Sampler(*sampler)),
        ArgumentKind::Zero if binding.parameter.kind == ParameterKind::Buffer => {
            return Ok(Value::Null);
        }
        ArgumentKind::Value { .. } | ArgumentKind::Zero => return Ok(Value::Plain(input()?)),
        &ArgumentKind::Named { buffer, .. } => {
            let named = named::use_of(scope, binding, buffer, is_blank(buffer), images[buffer]);
            return named.map(Value::Named);
        }
        _ if is_null(given) && binding.parameter.kind == ParameterKind::Unknown => {
            let most = scope.context.device.local_memory.into();
            let bytes = extent()?.bytes().min(most).max(LEAST_NULL_LOCAL_BYTES);
            return Ok(Value::LocalOrNull(bytes as u64));
        }
        _ if is_null(given) => return Ok(Value::Null),
        ArgumentKind::Image { spec, .. } if !binding.is_buffer_image => Some(ImageUse {
            spec,
            is_written: binding.is_written(),
        }),
        ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. } | ArgumentKind::Local(_) => None,
    };
    let contents = binding.has_input().then(input).transpose()?;
    Ok(Value::New(NewMemory {
        extent: extent()?,
        image,
        contents,
    }))
}
