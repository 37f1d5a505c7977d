//! Works out what an `arg_out` expects.
//!
//! A formula sees the inputs as they are before the launch.

use super::CaseContext;
use super::arguments::expand;
use super::binding::Binding;
use super::scope::Scope;
use crate::common::model::{Finding, Goal};
use crate::worker::trial::types::Extent;
use crate::worker::values::array::Array;
use crate::worker::values::compare::Expectation;
use crate::worker::values::data;
use kernlit_parser::{Contents, Data, Span};
use std::sync::Arc;

/// What an `arg_out` expects, as far as the header and its files say.
pub fn expectation_of(
    scope: &Scope,
    binding: &Binding,
    contents: &Contents,
    extent: &Extent,
) -> Result<Option<Expectation>, Finding> {
    let array = match &contents.data {
        Data::Pending | Data::Reference(_) => return Ok(None),
        Data::Unchanged => before_launch(scope, binding, contents.span, extent)?,
        // Blessing may make the file. If it is there but does not fit, blessing says so.
        Data::File(path) if scope.context.goal == Goal::Bless => {
            let path = scope.context.folder.join(path);
            match data::read_file(&path, extent.layout.clone(), extent.length()) {
                Ok(array) => array.into(),
                Err(_) => return Ok(None),
            }
        }
        _ => expand(scope, contents, extent, binding.parameter.index)?.into(),
    };
    let mut expectation = on_device(scope.context, array, contents);
    if contents.needs_unrounded() {
        let unrounded = data::unrounded(contents, &expectation.array, scope.context.folder, scope)?;
        expectation.unrounded = unrounded.map(Arc::new);
    }
    // Few expectations come this far, so the others do not pay for a second look at the formula.
    if expectation.would_take_zeros() {
        expectation.is_rounding_noise =
            data::is_rounding_noise(contents, &expectation.array, scope);
    }
    Ok(Some(expectation))
}

/// The input's bytes, read as the output's type.
fn before_launch(
    scope: &Scope,
    binding: &Binding,
    span: Span,
    extent: &Extent,
) -> Result<Arc<Array>, Finding> {
    if !binding.has_input() {
        let message = format!("`unchanged` needs an `arg_in` for {}", binding.parameter);
        return Err(Finding::mistake(span, message));
    }
    let input = scope.input(binding.parameter.index, span)?;
    if input.layout.ty == extent.layout.ty {
        return Ok(input);
    }
    Ok(Arc::new(Array {
        layout: extent.layout.clone(),
        bytes: input.bytes.clone(),
    }))
}

/// What an `arg_out` expects, once a reference kernel has supplied its values.
pub fn expectation_from(context: CaseContext, values: Array, contents: &Contents) -> Expectation {
    on_device(context, values.into(), contents)
}

fn on_device(context: CaseContext, values: Arc<Array>, contents: &Contents) -> Expectation {
    Expectation::new(values, contents).on_device_with_denormals(&context.device.denormals)
}
