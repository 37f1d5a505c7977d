//! Works out what an `arg_out` expects.
//!
//! A formula sees the inputs as they are before the launch.

mod flushing;
mod widening;

use super::arguments::site_of;
use super::binding::Binding;
use super::scope::Scope;
use super::{CaseContext, ProgramFacts, other_side};
use crate::common::model::{Expected, Finding, SavedOutput};
use crate::worker::launch::types::{Extent, OutputStart};
use crate::worker::values::array::Array;
use crate::worker::values::compare::Expectation;
use crate::worker::values::data;
use kernlit_parser::{Argument, Contents, Data, ImageSpec, Span};
use std::sync::Arc;

/// What an `arg_out` expects, as far as the header and its files say, or else the `other_side` of
/// a comparison.
pub fn expectation_of(
    scope: &Scope,
    binding: &Binding,
    argument: &Argument,
    extent: &Extent,
    start: OutputStart,
    other_side: Option<&SavedOutput>,
) -> Result<Option<Expectation>, Finding> {
    let Some(contents) = argument.contents() else {
        return Ok(None);
    };
    let site = site_of(scope.context, argument, binding.parameter.index, extent);
    let array = match (other_side, &contents.data) {
        (Some(saved), _) => extent.array(saved.bytes.clone()).into(),
        (_, Data::Pending | Data::Reference(_)) => return Ok(None),
        (_, Data::Unchanged) => before_launch(scope, binding, contents.span, extent)?,
        // Blessing may make the file. If it is there but does not fit, blessing says so.
        (_, Data::File(path)) if matches!(scope.context.point.expected, Expected::DraftHeader) => {
            match data::read_for(&site, path) {
                Ok(array) => array.into(),
                Err(_) => return Ok(None),
            }
        }
        _ => data::expand(contents, &site, scope)?.into(),
    };
    let (context, program) = (scope.context, scope.launch.program);
    let image = context.case.image_of(argument);
    let mut expectation = expectation_from(context, program, array, contents, image);
    if let Some(marks) = data::marks(contents, &site, scope)? {
        expectation.set_marks(&marks);
    }
    if !expectation.unwritten.is_empty() && contents.unordered {
        let message = "`unwritten` is about a place, so it cannot go with `unordered`";
        return Err(Finding::mistake(contents.span, message));
    }
    if !expectation.unwritten.is_empty() && start == OutputStart::Given {
        expectation.before = Some(before_launch(scope, binding, contents.span, extent)?);
    }
    if let Some(saved) = other_side {
        other_side::adapt(&mut expectation, saved, scope, binding)?;
        return Ok(Some(expectation));
    }
    if contents.needs_unrounded() {
        let unrounded = data::unrounded(contents, &expectation.array, &site, scope)?;
        let is_random = matches!(contents.data, Data::Random { .. });
        if contents.needs_more_than_doubles() && !is_random && !contents.expressions().is_empty() {
            match unrounded.as_ref().filter(|values| values.is_precise()) {
                // A formula has rounded each of its steps, and may have missed the nearest double.
                Some(values) => expectation.array = values.rounded_into(&expectation.array).into(),
                None => expectation.has_rough_doubles = true,
            }
        }
        expectation.unrounded = unrounded.map(Arc::new);
    }
    // Few expectations come this far, so the others do not pay for a second look at the formula.
    if expectation.would_take_zeros() {
        expectation.is_rounding_noise =
            data::is_rounding_noise(contents, &expectation.array, &site, scope);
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
    Ok(Arc::new(extent.array(input.bytes.clone())))
}

/// What an `arg_out` expects of a kernel of `program`, once its `values` are known.
pub fn expectation_from(
    context: CaseContext,
    program: &dyn ProgramFacts,
    values: Arc<Array>,
    contents: &Contents,
    image: Option<&ImageSpec>,
) -> Expectation {
    let mut expectation = Expectation::new(values, contents);
    if let Some(slack) = context.point.slack {
        widening::widen(&mut expectation, slack, image);
    }
    if !contents.ftz {
        return expectation;
    }
    expectation.with_ftz(|scalar| flushing::rule_for(scalar, image, context.device, program))
}
