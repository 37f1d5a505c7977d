//! The launch in which a reference kernel supplies another launch's expected values.
//!
//! The reference works on copies, so it leaves no trace that the tested kernel could use.

use super::{CaseContext, LocalArgument, ReadNamed, arguments, launch};
use crate::common::model::{Finding, Parameter, ParameterKind, Signature};
use crate::worker::launch::types::{Argument, NewMemory, OutputStart, Resolved, Value};
use kernlit_parser::{Diagnostic, Spanned};
use std::rc::Rc;
use std::sync::Arc;

/// The kernel `name`, if it can take the place of that of `tested`.
pub fn reference_kernel(
    context: CaseContext,
    tested: &Resolved,
    name: &Spanned<String>,
) -> Result<Rc<Signature>, Finding> {
    if name.value == tested.kernel.name {
        let message = "a kernel cannot be its own reference: that would check nothing";
        return Err(Finding::mistake(name.span, message));
    }
    let program = context.programs[tested.launch];
    let kernel = launch::find_kernel(program, Some(name), name.span)?;
    check_same_parameters(&tested.kernel, &kernel, name)?;
    let mut local = Vec::new();
    for (index, argument) in tested.arguments.iter().enumerate() {
        if let Value::Local(bytes) = argument.value {
            let bytes = bytes.into();
            local.push(LocalArgument { index, bytes });
        }
    }
    arguments::check_local_memory(context, program, &kernel, &local)?;
    Ok(kernel)
}

/// `tested` with the kernel `name` in its place. Its outputs are those that name this reference.
pub fn reference_launch<'a>(
    context: CaseContext<'a>,
    tested: &Resolved<'a>,
    name: &Spanned<String>,
    read: ReadNamed,
) -> Result<Resolved<'a>, Finding> {
    let kernel = reference_kernel(context, tested, name)?;
    let mut outputs = tested.outputs.clone();
    outputs.retain(|output| output.reference().is_some_and(|it| it.value == name.value));
    for output in &mut outputs {
        // What an earlier launch has had counts as given, since its copy is.
        if let Value::Named(named) = &tested.arguments[output.index].value {
            output.start = if named.is_blank {
                OutputStart::OwnFill
            } else {
                OutputStart::Given
            };
        }
    }
    Ok(Resolved {
        kernel,
        outputs,
        ..on_copies(tested, read)?
    })
}

/// `resolved` as it would run now, but on copies of its named buffers and with nothing expected.
pub fn on_copies<'a>(resolved: &Resolved<'a>, read: ReadNamed) -> Result<Resolved<'a>, Finding> {
    Ok(Resolved {
        kernel: resolved.kernel.clone(),
        arguments: with_named_buffers_copied(resolved, read)?,
        outputs: Vec::new(),
        checks: Vec::new(),
        finals: Vec::new(),
        compared: Vec::new(),
        may_hold_fill: resolved.may_hold_fill.clone(),
        ..*resolved
    })
}

fn check_same_parameters(
    tested: &Signature,
    reference: &Signature,
    name: &Spanned<String>,
) -> Result<(), Diagnostic> {
    // A buffer may have any element type, but a value is passed as its bytes.
    let traits = |parameter: &Parameter| match parameter.kind {
        ParameterKind::Value => (parameter.kind, parameter.built_in_type()),
        _ => (parameter.kind, None),
    };
    let [ours, theirs] = [tested, reference].map(|kernel| kernel.parameters.iter().map(traits));
    if ours.eq(theirs) {
        return Ok(());
    }
    let message = format!(
        "the reference `{}` must have the same parameters as `{}`",
        reference.name, tested.name
    );
    let both = [tested.declaration(), reference.declaration()];
    Err(Diagnostic::new(name.span, message).help(both.join("\n")))
}

fn with_named_buffers_copied<'a>(
    resolved: &Resolved<'a>,
    read: ReadNamed,
) -> Result<Vec<Argument<'a>>, Finding> {
    let mut copies = resolved.arguments.clone();
    for (index, copy) in copies.iter_mut().enumerate() {
        // A flag is about the kernel that the application launches.
        copy.flag = None;
        let Value::Named(named) = &resolved.arguments[index].value else {
            continue;
        };
        // A buffer that is passed twice must stay one buffer.
        if let Some(first) = (0..index).find(|&earlier| resolved.are_same(earlier, index)) {
            copy.value = Value::SameAs(first);
            continue;
        }
        let mut contents = None;
        if !named.is_blank {
            let mut whole = read(named.buffer)?;
            for (start, data) in resolved.data_for(named.buffer) {
                whole[start..][..data.bytes.len()].copy_from_slice(&data.bytes);
            }
            if let Some(part) = named.part.clone() {
                whole = whole[part].to_vec();
            }
            contents = Some(Arc::new(named.extent.array(whole)));
        }
        copy.value = Value::New(NewMemory {
            extent: named.extent.clone(),
            image: named.image,
            contents,
        });
    }
    Ok(copies)
}
