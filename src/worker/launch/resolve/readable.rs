//! Finds what a name with brackets or fields reads: a parameter's argument, or a named buffer.
//!
//! A parameter and a named buffer may have one name. A plain name then means the parameter, as it
//! always has, and `initial` and `until` mean the buffer. `final` refuses to guess.

use super::built_in::BuiltIn;
use super::scope::Scope;
use super::{arguments, named};
use crate::common::model::Finding;
use crate::worker::launch::types::Extent;
use crate::worker::values::array::Array;
use crate::worker::values::expression::{Held, Readable, Storage};
use kernlit_parser::{ArgumentKind, Diagnostic, ImageSpec, Moment, Read, Span};
use std::sync::Arc;

pub fn find(scope: &Scope, read: &Read, span: Span) -> Result<Readable, Finding> {
    let name = read.name.as_str();
    let mut buffers = scope.context.case.buffers.iter();
    let buffer = buffers.position(|buffer| buffer.name.value == name);
    let parameter = scope.launch.kernel.parameter_named(name);
    let parameter = parameter.filter(|_| !read.is_named_buffer);
    let moment = match read.moment {
        Moment::Before if scope.is_for_until => Moment::Final,
        moment => moment,
    };
    match (buffer, parameter.map(|parameter| parameter.index)) {
        _ if moment == Moment::Before && BuiltIn::named(name).is_some() => {
            let message =
                format!("`{name}` is a built-in number; call a parameter of that name `argN`");
            Err(Finding::mistake(span, message))
        }
        (Some(buffer), None) => of_buffer(scope, buffer, moment, span),
        (Some(buffer), Some(_)) if moment == Moment::Initial || scope.is_for_until => {
            of_buffer(scope, buffer, moment, span)
        }
        (Some(buffer), Some(index))
            if moment == Moment::Final && !scope.launch.bindings[index].has_whole(buffer) =>
        {
            let message =
                format!("`{name}` is both a named buffer and a parameter that is given another");
            let help = format!("write `final(@{name})` for the buffer, or `final(arg{index})`");
            Err(Diagnostic::new(span, message).help(help).into())
        }
        (_, Some(index)) => of_parameter(scope, index, moment, span),
        (None, None) => Err(scope.unknown_name(name, span)),
    }
}

fn of_buffer(
    scope: &Scope,
    buffer: usize,
    moment: Moment,
    span: Span,
) -> Result<Readable, Finding> {
    let held = match moment {
        Moment::Final => Held::Later(Storage::Named(buffer)),
        Moment::Initial => Held::Now(initial(scope, buffer, span)?),
        Moment::Before => Held::Now(named::before_launch(scope, buffer, span)?.into()),
    };
    let extent = &scope.named_buffers(span)?.extents[buffer];
    let image = scope.context.case.buffers[buffer].image.as_deref();
    Ok(readable(extent, image, held))
}

fn initial(scope: &Scope, buffer: usize, span: Span) -> Result<Arc<Array>, Finding> {
    (scope.named_buffers(span)?.initial)(buffer)?.ok_or_else(|| {
        let name = &scope.context.case.buffers[buffer].name.value;
        let message =
            format!("the buffer `{name}` has no data, so it held nothing as the case began");
        Finding::mistake(span, message)
    })
}

fn of_parameter(
    scope: &Scope,
    index: usize,
    moment: Moment,
    span: Span,
) -> Result<Readable, Finding> {
    let binding = &scope.launch.bindings[index];
    let (given, parameter) = (binding.given, &binding.parameter);
    let image = scope.context.case.image_of(given);
    let is_value = matches!(given.kind, ArgumentKind::Value { .. } | ArgumentKind::Zero);
    let array = match (moment, binding.named_buffer()) {
        (Moment::Final, _) if scope.is_for_until && is_value => scope.input(index, span)?,
        (Moment::Final, Some(buffer)) if scope.is_for_until && binding.has_whole(buffer) => {
            return of_buffer(scope, buffer, moment, span);
        }
        (Moment::Final, _) if scope.is_for_until => {
            let message =
                format!("`until` reads named buffers, and {parameter} is not given a whole one");
            return Err(Finding::mistake(span, message));
        }
        (Moment::Final, _) if !binding.is_given_memory() => {
            let message =
                format!("{parameter} is given no buffer or image, so it has nothing final");
            return Err(Finding::mistake(span, message));
        }
        (Moment::Final, _) => {
            // An `arg_out` may give the buffer another type than its `arg_in`.
            let extent = arguments::extent_of(scope, binding.output.unwrap_or(given))?;
            let held = Held::Later(Storage::Argument(index));
            return Ok(readable(&extent, image, held));
        }
        (Moment::Initial, Some(buffer)) => {
            let whole = Arc::unwrap_or_clone(initial(scope, buffer, span)?);
            named::part_of(scope, given, whole)?.into()
        }
        _ => {
            scope.require_input(index, span)?;
            scope.input(index, span)?
        }
    };
    let extent = match image {
        Some(_) => scope.extent(index, span)?,
        None => Extent::line(&array.layout.ty, array.length() as u64),
    };
    Ok(readable(&extent, image, Held::Now(array)))
}

fn readable(extent: &Extent, image: Option<&ImageSpec>, held: Held) -> Readable {
    Readable {
        layout: extent.layout.clone(),
        length: extent.length(),
        pixels: extent.view(image).map(|view| view.pixels(&extent.layout)),
        held,
    }
}
