//! What one launch sees of the case's named buffers, and of parts of them.
//!
//! An `arg_in` with data sets its buffer before the launch, so whatever reads that buffer as it is
//! before the launch sees that data.

use super::binding::Binding;
use super::scope::Scope;
use crate::common::model::Finding;
use crate::worker::launch::limits;
use crate::worker::launch::types::{Extent, ImageUse, NamedUse};
use crate::worker::values::array::Array;
use kernlit_parser::{Argument, ArgumentKind, Expr, Span};
use std::ops::Range;

/// What an argument passes of a named buffer.
pub struct Passed {
    pub extent: Extent,
    /// In bytes. It is `None` for the whole buffer.
    pub part: Option<Range<usize>>,
}

/// `whole` is the extent of the buffer that `argument` names. It skips the case if the device
/// cannot start a sub-buffer there.
pub fn passed(scope: &Scope, argument: &Argument, whole: &Extent) -> Result<Passed, Finding> {
    let ArgumentKind::Named {
        part: Some(part), ..
    } = &argument.kind
    else {
        let (extent, part) = (whole.clone(), None);
        return Ok(Passed { extent, part });
    };
    let length = whole.length() as u64;
    let end = |written: &Option<Expr>, otherwise| match written {
        Some(expr) => scope.count(expr, "an end of a part", 0),
        None => Ok(otherwise),
    };
    let (from, to) = (end(&part.from, 0)?, end(&part.to, length)?);
    if from >= to || to > length {
        let message = format!("[{from}:{to}] is no part of a buffer of {length} elements");
        return Err(Finding::mistake(part.span, message));
    }
    let bytes = from as usize * whole.layout.size..to as usize * whole.layout.size;
    limits::check_origin(scope.context.device, bytes.start)?;
    Ok(Passed {
        extent: Extent::line(&whole.layout.ty, to - from),
        part: Some(bytes),
    })
}

/// What `argument` passes of a buffer that holds `whole`.
pub fn part_of(scope: &Scope, argument: &Argument, mut whole: Array) -> Result<Array, Finding> {
    let extent = Extent::line(&whole.layout.ty, whole.length() as u64);
    if let Some(part) = passed(scope, argument, &extent)?.part {
        whole.bytes = whole.bytes[part].to_vec();
    }
    Ok(whole)
}

/// The parameters whose `arg_in` sets the buffer with this index.
fn setters<'s, 'a>(scope: &Scope<'s, 'a>, buffer: usize) -> impl Iterator<Item = &'s Binding<'a>> {
    let bindings = scope.launch.bindings.iter();
    bindings.filter(move |user| user.named_buffer() == Some(buffer) && user.sets_named_buffer())
}

/// What the whole buffer with this index holds when the kernel starts.
pub fn before_launch(scope: &Scope, buffer: usize, used_at: Span) -> Result<Array, Finding> {
    let named = scope.named_buffers(used_at)?;
    let whole = &named.extents[buffer];
    let mut bytes = (named.read)(buffer)?;
    for binding in setters(scope, buffer) {
        let part = passed(scope, binding.given, whole)?.part;
        let start = part.map_or(0, |part| part.start);
        let data = scope.input(binding.parameter.index, used_at)?;
        bytes[start..][..data.bytes.len()].copy_from_slice(&data.bytes);
    }
    Ok(whole.array(bytes))
}

/// What a parameter is given that has the named `buffer`.
pub fn use_of<'a>(
    scope: &Scope<'_, 'a>,
    binding: &Binding<'a>,
    buffer: usize,
    is_blank: bool,
    image: Option<ImageUse<'a>>,
) -> Result<NamedUse<'a>, Finding> {
    let given = binding.given;
    let whole = &scope.named_buffers(given.span)?.extents[buffer];
    let Passed { extent, part } = passed(scope, given, whole)?;
    let mut contents = None;
    if binding.sets_named_buffer() {
        contents = Some(scope.input(binding.parameter.index, given.span)?);
    }
    Ok(NamedUse {
        buffer,
        extent,
        part,
        image,
        is_blank: is_blank && setters(scope, buffer).next().is_none(),
        contents,
    })
}
